"""Jobs on a Spark that may be shared, and that may have no executor until it has work."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import partial
from typing import Any
from uuid import uuid4

from py4j.protocol import Py4JError
from pyspark import SparkContext

from causal_core.data.errors import RunError
from causal_core.tasks.cluster import ELASTIC_SLOTS, wait_seconds
from causal_core.tasks.engine import WorkerError, is_abandoned

_POLL_SECONDS = 0.2


def is_local(master: str | None) -> bool:
    return (master or "").partition("[")[0] == "local"


def count_slots(context: SparkContext) -> int:
    """How many tasks could run at once. Dynamic allocation adds executors only for a backlog."""
    setting, present = context.getConf().get, context.defaultParallelism
    grows = str(setting("spark.dynamicAllocation.enabled")).strip().lower() == "true"
    if not grows or is_local(context.master) or setting("spark.default.parallelism"):
        return present
    executors, cores, in_all = (
        int(setting(f"spark.{name}") or 0)
        for name in ("dynamicAllocation.maxExecutors", "executor.cores", "cores.max")
    )
    limit = min(filter(None, [executors * cores, in_all]), default=max(executors, ELASTIC_SLOTS))
    return max(present, limit)


def collect(label: str, job: Any) -> list[Any]:
    try:
        with watched_jobs(job.context):
            return job.collect()
    except Py4JError as error:
        raise WorkerError(f'Spark failed at "{label}": {first_cause(error)}.') from error


@contextmanager
def watched_jobs(context: Any) -> Iterator[Callable[[], None]]:
    """Cancel this thread's jobs if their run is abandoned, or they are left with no executor.

    Another thread calls what this yields to have its jobs watched too.
    """
    group, patience, java = f"gbcausal-{uuid4()}", wait_seconds(), context._jsc.sc()
    over, starved = threading.Event(), threading.Event()

    def watch() -> None:
        served = time.monotonic()
        with suppress(Py4JError):  # Spark has stopped, which the job itself reports.
            while not (is_abandoned() or starved.is_set()):
                # The driver is listed among the executors.
                if is_local(context.master) or len(java.statusTracker().getExecutorInfos()) > 1:
                    served = time.monotonic()
                elif time.monotonic() - served > patience:
                    starved.set()
                if over.wait(_POLL_SECONDS):
                    return
            java.cancelJobGroupAndFutureJobs(group)

    watch_thread = partial(context.setJobGroup, group, "gbcausal")
    watch_thread()
    watcher = threading.Thread(target=copy_context().run, args=[watch], daemon=True)
    watcher.start()
    try:
        yield watch_thread
    except Exception as error:
        if starved.is_set():
            raise RunError(
                f"No executor came from {context.master} in {patience:g} s; check that it has "
                "a worker with free cores and memory, or raise GBCAUSAL_CLUSTER_WAIT."
            ) from error
        raise
    finally:
        over.set()
        watcher.join()


def first_cause(error: Exception) -> str:
    """The line of a Java trace that says what went wrong."""
    lines = [line.strip(": .") for line in str(error).splitlines() if line[:1].strip()]
    python = [line for line in lines if line.partition(":")[0].isidentifier() and "Error" in line]
    return (python or lines[1:] or lines)[0]
