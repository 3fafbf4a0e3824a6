import pickle
from collections import Counter
from dataclasses import dataclass

import pytest

from causal_core.data.errors import RunError
from causal_core.data.storage import StorageError
from causal_core.tasks.engine import Engine
from causal_core.tasks.findings import examine_effects
from causal_core.tasks.stage import stage
from tests.tasks.test_engine import in_a_flow


@stage("look around")
def look_around(item: int, path: str):
    from prefect.context import TaskRunContext

    context = TaskRunContext.get()
    return context and (context.task.name, context.task_run.name, context.parameters)


def test_outside_a_flow_a_stage_is_a_plain_function_that_pickles_by_name():
    assert look_around(1, path="here") is None
    assert pickle.loads(pickle.dumps(examine_effects)) is examine_effects


def test_in_a_flow_a_stage_is_a_task_with_its_own_name_and_parameters(prefect_server):
    def steps():
        mapped = Engine(1).map(look_around, [2], "there", describe=lambda _: "{odd}")
        return [look_around(1, path="here"), *mapped]

    assert in_a_flow(steps) == [
        ("look around", "look around", {"item": 1, "path": "here"}),
        ("look around", "look around: {odd}", {"item": [2], "path": "there"}),
    ]


def test_prefect_does_not_search_a_stages_arguments(prefect_server):
    reads = []

    @dataclass
    class Large:
        field: int = 0

        def __getattribute__(self, name):
            reads.append(name)
            return super().__getattribute__(name)

    large = Large()

    @stage("same")
    def same(given, shared):
        return given is shared is large

    assert in_a_flow(lambda: [same(large, large), *Engine(1).map(same, [large], large)]) == [1, 1]
    assert "field" not in reads


def test_a_task_does_not_try_again_what_its_own_tasks_gave_up_on(prefect_server):
    attempts = Counter()

    @stage("inner")
    def inner(_):
        attempts["inner"] += 1
        raise StorageError("The disk is full.")

    @stage("outer")
    def outer():
        attempts["outer"] += 1
        Engine(1).map(inner, [0])

    with pytest.raises(RunError, match="disk is full"):
        in_a_flow(lambda: outer())
    assert attempts == {"inner": 3, "outer": 1}
