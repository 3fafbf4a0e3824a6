"""Stages on Spark: in local mode, or on the user's cluster.

A stage is one Spark job with a partition for each batch. The executors read their own Parquet
parts and call the library's kernels, so only the names of results come back to the driver.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any

from causal_core.data.errors import RunError
from causal_core.data.store import Store
from causal_core.errors import InputError
from causal_core.tasks.engine import Batches, Engine, batched, heeding
from causal_core.tasks.progress import in_flow, progress
from causal_core.tasks.spark_jobs import collect, count_slots, is_local
from causal_core.tasks.spark_session import spark_session
from causal_core.tasks.worker_check import worker_check
from causal_core.threads import limit_threads, thread_count

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession


class SparkEngine(Engine):
    name = "spark"

    def __init__(
        self, workers: int | None = None, store: Store | None = None, master: str | None = None
    ) -> None:
        super().__init__(workers, store)
        self.master = master

    @cached_property
    def session(self) -> "SparkSession":
        """The session, started on first use. One that the caller has open is used and left open."""
        return self._start()

    @property
    def slots(self) -> int:
        return count_slots(self.session.sparkContext)

    @staticmethod
    def aside[Result](work: Callable[..., Result], *args: Any) -> Result:
        """A signal that lands in a call to Java garbles the connection, so those run aside."""
        threads, abandoned = thread_count(), threading.Event()

        def heedful() -> Result:
            with heeding(abandoned), limit_threads(threads):
                return work(*args)

        pool = ThreadPoolExecutor(1)
        try:
            return pool.submit(copy_context().run, heedful).result()
        finally:
            abandoned.set()  # This cancels the jobs that the thread waits for.
            pool.shutdown(wait=False)

    def _start(self) -> "SparkSession":
        session = self.enter_context(spark_session(self.master, self.workers))
        if not is_local(session.sparkContext.master):
            with progress("Waiting for an executor"):
                self.aside(self._check_executors, session.sparkContext)
        return session

    def _check_executors(self, context: "SparkContext") -> None:
        """This job is also what makes a cluster with dynamic allocation start its first."""
        count = context.defaultParallelism
        with worker_check(self.store, needs_api=False) as check:
            problems = collect("check", context.parallelize(range(count), count).map(check))
        for problem in filter(None, problems):
            raise RunError(f"A Spark executor {problem}.")

    def _dispatch(
        self, title: str, stage: Callable[..., Any], batches: Batches, shared: tuple[Any, ...]
    ) -> list[Any]:
        context, run = self.session.sparkContext, batched(stage)

        @wraps(stage)
        def as_job(parts: list[Any], /, *shared: Any) -> list[Any]:
            job = context.parallelize(parts, len(parts)).map(partial(_attempt, run, shared))
            results = self.aside(collect, title, job)
            for result in results:
                if isinstance(result, Exception):
                    raise result
            return results

        if not in_flow():
            return as_job(list(batches.values()), *shared)
        from causal_core.tasks.prefect_tasks import run_task

        return run_task(as_job, f"{title} on Spark", list(batches.values()), *shared)


def _attempt(run: Callable[..., Any], shared: tuple[Any, ...], batch: list[Any]) -> Any:
    """Spark would turn an error into a Java trace, so ours travel back as values."""
    try:
        return run(batch, *shared)
    except (InputError, RunError) as error:
        return error
