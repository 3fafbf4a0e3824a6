"""Stages as Prefect tasks, each with the name and the parameters of its function.

Prefect's own cache is off: it pickles, and a hit may name a deleted file. Stages that are in the
store are left out before any task is made.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import signature
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect.states import State
from prefect.task_runners import TaskRunner
from prefect.utilities import annotations

from causal_core.data.errors import RunError
from causal_core.data.storage import StorageError

_opaque: Any = annotations.opaque  # mypy fails on a subclass of this generic tuple.


class _Opaque(_opaque):
    """An argument that Prefect does not search for futures, as it would every field of it."""

    def __getnewargs__(self) -> tuple[Any]:
        """Its parent comes back from a pickle with the value inside a tuple."""
        return (self.unwrap(),)


def run_task[Result](
    stage: Callable[..., Result], title: str, /, *args: Any, **kwargs: Any
) -> Result:
    """A task run in this thread."""
    with _nested():
        return _task(stage, title)(**_parameters(stage, *args, **kwargs))


def map_tasks[Result](
    runner: TaskRunner[Any],
    stage: Callable[..., Result],
    batches: Mapping[str, Any],
    shared: tuple[Any, ...],
) -> list[Result]:
    """A task run for each batch, under its title. The first failure is raised."""
    with _nested():
        futures = [
            runner.submit(_task(stage, title), _parameters(stage, batch, *shared))
            for title, batch in batches.items()
        ]
        return [future.result() for future in futures]


def _task(stage: Callable[..., Any], title: str) -> Task[..., Any]:
    return Task(
        stage,
        task_run_name=lambda: title,  # A text would be a template, and titles hold users' names.
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=2,
        retry_delay_seconds=1,
        retry_condition_fn=_may_pass,
    )


def _may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, StorageError)


def _parameters(stage: Callable[..., Any], /, *args: Any, **kwargs: Any) -> dict[str, Any]:
    given = signature(stage).bind(*args, **kwargs).arguments
    return {name: _Opaque(value) for name, value in given.items()}


@contextmanager
def _nested() -> Iterator[None]:
    """For tasks that another task starts, as the profile starts its scans."""
    parent = TaskRunContext.get()
    if parent is None:
        yield
        return
    # Prefect sends a parent's arguments to the workers, and the engine is among them.
    with parent.model_copy(update={"parameters": {}}):
        try:
            yield
        except StorageError as error:  # It has had its tries, which the parent would multiply.
            raise RunError(str(error)) from error
