"""Mapping a stage over items: here on threads, and through its subclasses on Dask and Spark."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from math import ceil
from typing import Any, ClassVar, Self

from causal_core.data.errors import RunError
from causal_core.data.store import Store
from causal_core.tasks.progress import in_flow, progress
from causal_core.threads import limit_threads, one_blas_thread, thread_count

# Each task's items, by the task's title.
Batches = Mapping[str, list[Any]]

_FEW_TASKS = 16
_TASKS_PER_SLOT = 4
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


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

    def map[Item, *Shared, Result](
        self,
        stage: Callable[[Item, *Shared], Result],
        items: Iterable[Item],
        *shared: *Shared,
        title: str | None = None,
        describe: Callable[[Item], str] | None = None,
    ) -> list[Result]:
        """Run ``stage(item, *shared)`` for each item, on the workers. Many items share a task.

        A task is called by ``title``, or else by the stage's name, and then by what it holds.
        """
        items, title = list(items), title or stage.__name__
        if not items:
            return []
        size = ceil(len(items) / max(_FEW_TASKS, _TASKS_PER_SLOT * self.slots))
        batches = {}
        for at in range(0, len(items), size):
            holds = describe(items[at]) if describe and size == 1 else f"batch {at // size + 1}"
            batches[f"{title}: {holds}"] = items[at : at + size]
        return [each for batch in self._dispatch(title, stage, batches, shared) for each in batch]

    def fill[Item, *Shared](
        self,
        label: str,
        store: Store,
        stage: Callable[[Item, *Shared], Any],
        items: Mapping[str, Item],
        *shared: *Shared,
        title: str | None = None,
    ) -> int:
        """Store the stage's result under each key that is not there yet, and count those."""

        @wraps(stage)
        def keep(entry: tuple[str, Item], /, *shared: *Shared) -> None:
            key, item = entry
            if not store.has(key):
                store.put(key, stage(item, *shared))

        missing = [(key, item) for key, item in items.items() if not store.has(key)]
        if missing:
            with progress(label, len(items), lambda: len(store.keys() & items.keys())):
                self.map(keep, missing, *shared, title=title)
        return len(missing)

    def _dispatch(
        self, title: str, stage: Callable[..., Any], batches: Batches, shared: tuple[Any, ...]
    ) -> list[Any]:
        abandoned = threading.Event()
        # The cores are divided among the tasks, so that their kernels do not crowd them.
        run = batched(stage, max(self.slots // len(batches), 1), abandoned)
        # Either pool waits for its running tasks when it closes, so they are told to stop first.
        with ExitStack() as stack:
            if in_flow():
                from prefect.task_runners import ThreadPoolTaskRunner

                from causal_core.tasks.prefect_tasks import map_tasks

                runner = stack.enter_context(ThreadPoolTaskRunner[Any](max_workers=self.slots))
                stack.callback(abandoned.set)
                return map_tasks(runner, run, batches, shared)
            if len(batches) == 1:
                return [run(batch, *shared) for batch in batches.values()]
            pool = ThreadPoolExecutor(self.slots)
            stack.callback(pool.shutdown, cancel_futures=True)
            stack.callback(abandoned.set)
            return list(pool.map(lambda batch: run(batch, *shared), batches.values()))


def batched[Result](
    stage: Callable[..., Result], threads: int = 1, abandoned: threading.Event | None = None
) -> Callable[..., list[Result]]:
    """The stage as a task runs it: on a list of items in place of one."""

    @wraps(stage)
    def run(items: list[Any], /, *shared: Any) -> list[Result]:
        with heeding(abandoned), limit_threads(threads), one_blas_thread():
            return [stage(item, *shared) for item in until_abandoned(items)]

    return run


def in_groups[Item](items: list[Item], most: int) -> list[list[Item]]:
    """Neighbours in groups of up to ``most``, whatever the engine; a few items stay single."""
    size = min(ceil(len(items) / _FEW_TASKS), most) or 1
    return [items[at : at + size] for at in range(0, len(items), size)]


def until_abandoned[Item](items: Iterable[Item]) -> Iterator[Item]:
    """A thread cannot be killed, so a long task looks up between items whether its run goes on."""
    for item in items:
        yield item
        if is_abandoned():
            raise RunError("The run was stopped.")


def is_abandoned() -> bool:
    abandoned = _abandoned.get()
    return abandoned is not None and abandoned.is_set()


@contextmanager
def heeding(abandoned: threading.Event | None) -> Iterator[None]:
    """In this block, `is_abandoned` is true once the event is set."""
    token = _abandoned.set(abandoned)
    try:
        yield
    finally:
        _abandoned.reset(token)
