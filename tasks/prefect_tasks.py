"""Stages as Prefect tasks.

Prefect's own cache is off: it pickles, and a hit may name a deleted file. Stages that are in the
store are left out before any task is made.
"""

from collections.abc import Callable, Mapping
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.states import State
from prefect.task_runners import TaskRunner

from causal_core.data.storage import StorageError


def _may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, StorageError)


@task(
    task_run_name="{title}",
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=2,
    retry_delay_seconds=1,
    retry_condition_fn=_may_pass,
)
def _stage(work: Callable[[], Any], title: str) -> Any:
    return work()


def stage_task(label: str) -> Task[..., Any]:
    return _stage.with_options(name=label)


def map_tasks(
    runner: TaskRunner[Any], label: str, works: Mapping[str, Callable[[], Any]]
) -> list[Any]:
    """A task run for each work, under its title. The first failure is raised."""
    futures = runner.map(stage_task(label), {"work": list(works.values()), "title": list(works)})
    return [future.result() for future in futures]
