"""Stages on Spark: in local mode, or on the user's cluster.

A stage is one Spark job with a partition for each batch. The executors read their own Parquet
parts and call the library's kernels, so only the names of results come back to the driver.
"""

import os
import socket
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from causal_core.data.errors import RunError
from causal_core.data.store import Store
from causal_core.errors import InputError
from causal_core.tasks.engine import Engine, Result, Work, WorkerError, share_threads
from causal_core.tasks.progress import progress
from causal_core.tasks.worker_check import worker_check
from causal_core.threads import limit_threads, thread_count

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_WAIT_SECONDS = 120
_ATTEMPTS = 4
# Spark's errors reach the user as one sentence, so its own log is kept quiet.
_LOG_SETTINGS = """
rootLogger.level = warn
rootLogger.appenderRef.stderr.ref = console
rootLogger.appenderRef.stderr.level = off
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
"""


class SparkEngine(Engine):
    name = "spark"

    def __init__(
        self, workers: int | None = None, store: Store | None = None, master: str | None = None
    ) -> None:
        super().__init__(workers, store)
        self.master = master or f"local[{self.workers},{_ATTEMPTS}]"

    @cached_property
    def session(self) -> "SparkSession":
        """The session, started on first use. One that the caller has open is used and left open."""
        from pyspark.sql import SparkSession

        if (active := SparkSession.getActiveSession()) is not None:
            return active
        with progress("Starting Spark"):
            session = self._start()
            if not self.master.startswith("local"):
                self._check_executors(session)
        return session

    @property
    def slots(self) -> int:
        return self.session.sparkContext.defaultParallelism

    @staticmethod
    def run(label: str, stage: Callable[..., Result], *args: Any) -> Result:
        """A signal that lands in a call to Java garbles the connection, so those run aside."""
        return Engine.run(label, _aside, stage, *args)

    def _start(self) -> "SparkSession":
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession

        _require_master(self.master)
        scratch = self.enter_context(TemporaryDirectory(prefix="gbcausal-spark-"))
        log_settings = Path(scratch, "log4j2.properties")
        log_settings.write_text(_LOG_SETTINGS)
        config: dict[str, Any] = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": scratch,
            "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={log_settings}",
        }
        if self.master.startswith(("local", "spark://127.0.0.1:", "spark://localhost:")):
            config |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        self.callback(_stop_java)
        try:
            builder = SparkSession.builder.master(self.master).appName("gbcausal")
            session = builder.config(map=config).getOrCreate()
        except (Py4JError, PySparkException) as error:
            raise RunError(
                f"Spark did not start on {self.master} ({_first_cause(error)}); "
                "check the master's URL, and that Java is version 17 or later."
            ) from error
        self.callback(session.stop)
        return session

    def _check_executors(self, session: "SparkSession") -> None:
        context: Any = session.sparkContext
        deadline = time.monotonic() + _WAIT_SECONDS
        # The driver is listed among the executors.
        while len(context._jsc.sc().statusTracker().getExecutorInfos()) < 2:
            if time.monotonic() > deadline or context._jsc.sc().isStopped():
                raise RunError(
                    f"No executor came from {self.master}; "
                    "check that the master is running and has a worker with free cores."
                )
            time.sleep(0.2)
        count = context.defaultParallelism
        with worker_check(self.store, needs_api=False) as check:
            problems = _collect("check", context.parallelize(range(count), count).map(check))
        for problem in filter(None, problems):
            raise RunError(f"A Spark executor {problem}.")

    def _dispatch(self, label: str, works: Mapping[str, Work]) -> list[Any]:
        batches = list(share_threads(works, cores=1).values())
        job = self.session.sparkContext.parallelize(batches, len(batches)).map(_attempt)
        results = self.run(f"{label} on Spark", _collect, label, job)
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results


def _aside(stage: Callable[..., Result], *args: Any) -> Result:
    threads = thread_count()

    def work() -> Result:
        with limit_threads(threads):
            return stage(*args)

    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(copy_context().run, work).result()
    finally:
        pool.shutdown(wait=False)  # Stopping the session ends what the thread waits for.


def _require_master(master: str) -> None:
    """Spark itself tries for a minute, and then names another cause."""
    if not master.startswith("spark://"):
        return
    for address in master.removeprefix("spark://").split(","):
        host, _, port = address.rpartition(":")
        with (
            suppress(OSError, ValueError),
            socket.create_connection((host.strip("[]"), int(port)), 10),
        ):
            return
    raise InputError(
        f"No Spark master answers at {master}; check the URL, "
        "or leave it out to run Spark on this machine."
    )


def _attempt(work: Work) -> Any:
    """Spark would turn an error into a Java trace, so ours travel back as values."""
    try:
        return work()
    except (InputError, RunError) as error:
        return error


def _collect(label: str, job: Any) -> list[Any]:
    from py4j.protocol import Py4JError

    try:
        return job.collect()
    except Py4JError as error:
        raise WorkerError(f'Spark failed at "{label}": {_first_cause(error)}.') from error


def _first_cause(error: Exception) -> str:
    """The line of a Java trace that says what went wrong."""
    lines = [line.strip(": .") for line in str(error).splitlines() if line[:1].strip()]
    python = [line for line in lines if line.partition(":")[0].isidentifier() and "Error" in line]
    return (python or lines[1:] or lines)[0]


def _stop_java() -> None:
    """PySpark leaves its Java process running after the session stops."""
    from pyspark import SparkContext

    gateway: Any = SparkContext._gateway
    if gateway is None or gateway.proc is None:
        return
    gateway.shutdown()
    gateway.proc.stdin.close()
    try:
        gateway.proc.wait(10)
    except subprocess.TimeoutExpired:
        gateway.proc.kill()
    SparkContext._gateway = SparkContext._jvm = None
