import threading
from collections import Counter
from operator import call

import pytest

from causal_core.data.storage import StorageError
from causal_core.data.store import Store, content_key
from causal_core.tasks.engine import Engine, until_abandoned
from causal_core.threads import thread_count


def in_a_flow(steps):
    from prefect import flow

    return flow(steps, name="test", persist_result=False)()


def test_many_items_come_back_in_order():
    with Engine(2) as engine:
        assert engine.map(lambda item: -item, range(999)) == [-at for at in range(999)]
        assert engine.map(lambda item: -item, []) == []


def test_fill_computes_only_what_is_missing(tmp_path):
    store, computed = Store(str(tmp_path)), []
    items = {content_key("square", at): at for at in range(5)}

    def square(item):
        computed.append(item)
        return item**2

    with Engine(1) as engine:
        assert engine.fill("squares", store, square, items) == 5
        (tmp_path / content_key("square", 3)).write_bytes(b"")
        assert engine.fill("squares", store, square, items) == 1
    assert computed == [0, 1, 2, 3, 4, 3]
    assert [store.need(key, int) for key in items] == [0, 1, 4, 9, 16]


def test_tasks_divide_the_cores_and_many_items_share_one(prefect_server):
    from prefect.runtime import task_run

    def steps():
        with Engine(4) as engine:
            threads = [engine.map(lambda _: thread_count(), range(n)) for n in (1, 2, 4)]
            return threads, set(engine.map(lambda _: task_run.id, range(1600)))

    threads, task_runs = in_a_flow(steps)
    assert threads == [[4], [2, 2], [1, 1, 1, 1]]
    assert len(task_runs) == 16


def test_only_a_fault_that_may_pass_is_tried_again(prefect_server):
    attempts = Counter()

    def fail_once(error):
        attempts[error] += 1
        if attempts[error] == 1:
            raise error("once")
        return "passed"

    assert in_a_flow(lambda: Engine().map(fail_once, [StorageError])) == ["passed"]
    with pytest.raises(ZeroDivisionError):
        in_a_flow(lambda: Engine().map(fail_once, [ZeroDivisionError]))
    assert attempts == {StorageError: 2, ZeroDivisionError: 1}


@pytest.mark.parametrize("run", [in_a_flow, call])
def test_a_failed_run_does_not_wait_for_its_long_tasks(prefect_server, run):
    started, steps_done = threading.Event(), []

    def stage(fails):
        if fails:
            started.wait()
            raise ZeroDivisionError
        for step in until_abandoned(range(600)):
            started.set()
            steps_done.append(step)
            threading.Event().wait(0.1)

    with pytest.raises(ZeroDivisionError):
        run(lambda: Engine(2).map(stage, [True, False]))
    assert 0 < len(steps_done) < 600
