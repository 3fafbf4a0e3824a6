"""Running stages: here on threads, and through its subclasses on Dask and Spark.

A stage is a plain function that takes paths and small values, and leaves what is large in the
store. Inside a Prefect flow each call is a task run; outside one, Prefect is never imported.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from math import ceil
from operator import call
from typing import Any, ClassVar, Self, TypeVar

from causal_core.data.errors import RunError
from causal_core.data.store import Store
from causal_core.tasks.progress import in_flow, progress
from causal_core.threads import limit_threads, one_blas_thread, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[], Any]

_FEW_TASKS = 16
_TASKS_PER_SLOT = 4
_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


class WorkerError(RunError):
    """The cluster gave up on a task, which could therefore not say what it was working on."""


class Engine(ExitStack):
    """Threads of this process. Leaving the ``with`` block stops whatever an engine started."""

    name: ClassVar[str] = "local"

    def __init__(self, workers: int | None = None, store: Store | None = None) -> None:
        """Workers on other machines are checked for access to ``store`` before their first task."""
        super().__init__()
        self.workers = workers or thread_count()
        self.store = store

    def __enter__(self) -> Self:
        self.enter_context(limit_threads(self.workers))
        return self

    @property
    def slots(self) -> int:
        """How many tasks run at once. Asking starts the engine."""
        return self.workers

    @staticmethod
    def run(label: str, stage: Callable[..., Result], *args: Any) -> Result:
        """Run one stage in this process."""
        if not in_flow():
            return stage(*args)
        from causal_core.tasks.prefect_tasks import stage_task

        return stage_task(label)(partial(stage, *args), label)

    def map(
        self,
        label: str,
        stage: Callable[[Item], Result],
        items: Iterable[Item],
        describe: Callable[[Item], str] | None = None,
    ) -> list[Result]:
        """Run a picklable stage on each item, on the workers. Many items share a task."""
        items = list(items)
        if not items:
            return []
        size = ceil(len(items) / max(_FEW_TASKS, _TASKS_PER_SLOT * self.slots))
        works: dict[str, Work] = {}
        for at in range(0, len(items), size):
            title = describe(items[at]) if describe and size == 1 else f"batch {at // size + 1}"
            works[f"{label}: {title}"] = partial(_run_batch, stage, items[at : at + size])
        return [result for batch in self._dispatch(label, works) for result in batch]

    def fill(
        self, label: str, store: Store, stage: Callable[[Item], Any], items: Mapping[str, Item]
    ) -> int:
        """Store ``stage(item)`` under each key that is not there yet, and count those."""
        missing = [(key, item) for key, item in items.items() if not store.has(key)]
        if missing:
            with progress(label, len(items), lambda: len(store.keys() & items.keys())):
                self.map(label, partial(_store_result, store, stage), missing)
        return len(missing)

    def _dispatch(self, label: str, works: Mapping[str, Work]) -> list[Any]:
        abandoned = threading.Event()
        works = {
            title: partial(heeding, abandoned, work)
            for title, work in share_threads(works, self.slots).items()
        }
        # Either pool waits for its running tasks when it closes, so they are told to stop first.
        with ExitStack() as stack:
            if in_flow():
                from prefect.task_runners import ThreadPoolTaskRunner

                from causal_core.tasks.prefect_tasks import map_tasks

                runner = stack.enter_context(ThreadPoolTaskRunner[Any](max_workers=self.slots))
                stack.callback(abandoned.set)
                return map_tasks(runner, label, works)
            if len(works) == 1:
                return [work() for work in works.values()]
            pool = ThreadPoolExecutor(self.slots)
            stack.callback(pool.shutdown, cancel_futures=True)
            stack.callback(abandoned.set)
            return list(pool.map(call, works.values()))


def in_groups(items: list[Item], most: int) -> list[list[Item]]:
    """Neighbours in groups of up to ``most``, whatever the engine; a few items stay single."""
    size = min(ceil(len(items) / _FEW_TASKS), most) or 1
    return [items[at : at + size] for at in range(0, len(items), size)]


def until_abandoned(items: Iterable[Item]) -> Iterator[Item]:
    """A thread cannot be killed, so a long task looks up between items whether its run goes on."""
    for item in items:
        yield item
        if is_abandoned():
            raise RunError("The run was stopped.")


def is_abandoned() -> bool:
    abandoned = _abandoned.get(None)
    return abandoned is not None and abandoned.is_set()


def share_threads(works: Mapping[str, Work], cores: int) -> dict[str, Work]:
    """Divide the cores among tasks that run at once, so that their kernels do not crowd them."""
    threads = max(cores // len(works), 1)
    return {title: partial(_on_threads, threads, work) for title, work in works.items()}


def heeding(abandoned: threading.Event, work: Work) -> Any:
    """Do the work, for which `is_abandoned` is true once the event is set."""
    token = _abandoned.set(abandoned)
    try:
        return work()
    finally:
        _abandoned.reset(token)


def _on_threads(count: int, work: Work) -> Any:
    with limit_threads(count), one_blas_thread():
        return work()


def _run_batch(stage: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [stage(item) for item in until_abandoned(items)]


def _store_result(store: Store, stage: Callable[[Item], Any], entry: tuple[str, Item]) -> None:
    key, item = entry
    if not store.has(key):
        store.put(key, stage(item))
