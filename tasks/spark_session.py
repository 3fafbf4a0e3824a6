"""The one Spark session that a process can have: the caller's own, or one that our runs share.

What the caller started is never stopped. What was started here stops when its last run ends.
"""

import os
import shlex
import socket
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from causal_core.data.errors import RunError
from causal_core.errors import InputError
from causal_core.home import home
from causal_core.tasks.progress import progress
from causal_core.tasks.spark_jobs import first_cause, is_local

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

_lock = threading.Lock()
_started = ExitStack()
_runs = 0


@contextmanager
def spark_session(master: str | None, workers: int) -> Iterator[SparkSession]:
    """The open session or else a new one: on ``master``, or with none on ``workers`` threads."""
    global _runs
    if {"SPARK_CONNECT_MODE_ENABLED", "SPARK_REMOTE"} & os.environ.keys():
        raise InputError(
            "This process is set up for Spark Connect, which cannot run gbcausal's jobs; "
            "run them in a process without SPARK_REMOTE, and give --master."
        )
    with _lock:
        _runs += 1
    try:
        with _lock:
            session = _open_session(master) or _start(master or f"local[{workers},{_ATTEMPTS}]")
        yield session
    finally:
        with _lock:
            _runs -= 1
            if not _runs:
                _started.close()


def _open_session(master: str | None) -> SparkSession | None:
    # A session is active in one thread only, but its context is the whole process's.
    context = SparkContext._active_spark_context
    if context is None:
        return None
    if master and master != context.master:
        raise InputError(
            f"Spark is already open on {context.master} in this process, so it cannot run on "
            f"{master}; stop that session first, or leave the master out to use it."
        )
    return SparkSession.builder.getOrCreate()


def _start(master: str) -> SparkSession:
    _require_master(master)
    scratch = Path(_started.enter_context(TemporaryDirectory(prefix="gbcausal-spark-")))
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    if SparkContext._gateway is None:
        _started.callback(_stop_java)
    try:
        with progress("Starting Spark"):
            builder = SparkSession.builder.master(master).appName("gbcausal")
            session = builder.config(map=_settings(master, scratch)).getOrCreate()
    except (Py4JError, PySparkException) as error:
        cause = first_cause(error)
        remedy = "check the master's URL, and that Java is version 17 or later"
        if "Invalid UID" in cause:
            remedy = "it needs a user who is named in /etc/passwd, which --engine local does not"
        raise RunError(f"Spark did not start on {master} ({cause}); {remedy}.") from error
    _started.callback(_stop_session, session)
    return session


def _settings(master: str, scratch: Path) -> dict[str, Any]:
    """These go on Java's command line."""
    log_settings = scratch / "log4j2.properties"
    log_settings.write_text(_LOG_SETTINGS)
    java = {
        "log4j2.configurationFile": log_settings.as_uri(),
        # Java ignores TMPDIR, and knows no home for a user who is not in /etc/passwd.
        "java.io.tmpdir": scratch.parent,
        "user.home": home(),
    }
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": scratch.as_uri(),
        "spark.driver.defaultJavaOptions": shlex.join(f"-D{k}={v}" for k, v in java.items()),
    }
    if master.startswith(("local", "spark://127.0.0.1:", "spark://localhost:")):
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    if is_local(master):
        settings["spark.authenticate"] = "true"  # Spark makes the secret, and keeps it in memory.
    return settings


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


def _stop_session(session: SparkSession) -> None:
    """Stopping it twice would make PySpark forget a session that the caller has opened since."""
    if SparkContext._active_spark_context is session.sparkContext:
        session.stop()


def _stop_java() -> None:
    """PySpark leaves its Java process running after the session stops."""
    gateway: Any = SparkContext._gateway
    if gateway is None or gateway.proc is None or SparkContext._active_spark_context:
        return
    gateway.shutdown()
    gateway.proc.stdin.close()
    try:
        gateway.proc.wait(10)
    except subprocess.TimeoutExpired:
        gateway.proc.kill()
    SparkContext._gateway = SparkContext._jvm = None
