"""Whose Spark is used, who stops it, and who may connect to it."""

import os
import signal
import socket
import struct
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from operator import neg

import psutil
import pytest
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from causal_core.errors import InputError
from causal_core.tasks.spark_engine import SparkEngine
from tests.flows.runs import wait_for


def negated(master=None):
    """A whole run, in a thread that has no active session."""

    def run():
        with SparkEngine(1, master=master) as engine:
            return engine.map(neg, [1, 2])

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def answer_to_a_stranger(session):
    """What the driver's port says to a request from a client that has not logged in."""
    request = struct.pack(">bqi", 3, 1, 4) + bytes(4)  # Its kind, number and body.
    port = int(session.conf.get("spark.driver.port"))
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
        client.sendall(struct.pack(">q", 8 + len(request)) + request)
        with client.makefile("rb") as reply:
            return reply.read(int.from_bytes(reply.read(8)) - 8)


@pytest.fixture(scope="class")
def first_run(tmp_path_factory):
    odd = tmp_path_factory.mktemp("spark") / "a b'c\"é%20#?:,;${x}\\"
    odd.mkdir()
    with pytest.MonkeyPatch.context() as patch, SparkEngine(1) as engine:
        patch.setattr(tempfile, "tempdir", str(odd))
        patch.chdir(odd.parent)  # Spark takes what follows the comma for a second folder.
        assert engine.slots == 1
        yield engine


@pytest.fixture(scope="class")
def java():
    """A Java process that the user started."""
    SparkContext._ensure_initialized()
    gateway, on_interrupt = SparkContext._gateway, signal.getsignal(signal.SIGINT)
    yield gateway
    signal.signal(signal.SIGINT, on_interrupt)
    gateway.shutdown()
    gateway.proc.communicate()
    SparkContext._gateway = SparkContext._jvm = None


@pytest.fixture
def context(java, monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    with SparkContext("local[2]", "theirs", conf=SparkConf().setAll(settings.items())) as context:
        yield context


@pytest.fixture
def session(context):
    with SparkSession(context) as session:
        yield session


class TestOurOwn:
    def test_it_runs_in_a_temporary_folder_of_any_name(self, first_run):
        assert first_run.map(neg, [1]) == [-1]
        assert first_run.session.sql("show tables").collect() == []
        log4j = first_run.session._jvm.org.apache.logging.log4j
        source = log4j.LogManager.getContext(False).getConfiguration().getConfigurationSource()
        assert source.getFile().getPath().startswith(tempfile.gettempdir())

    def test_a_client_without_the_secret_is_refused(self, first_run):
        assert b"Expected SaslMessage" in answer_to_a_stranger(first_run.session)
        command = psutil.Process(SparkContext._gateway.proc.pid).cmdline()
        assert not [word for word in command if "authenticate.secret" in word]

    def test_the_last_of_overlapping_runs_stops_it(self, first_run):
        java = SparkContext._gateway.proc
        assert negated() == [-1, -2]
        with SparkEngine(1) as second:
            assert second.session is first_run.session
            first_run.close()
            assert second.map(neg, [3]) == [-3]
        assert java.poll() is not None


class TestTheUsers:
    def test_a_session_is_used_as_it_is_and_stays_open(self, session):
        settings = session.conf.getAll
        assert negated() == negated("local[2]") == [-1, -2]
        assert session.sparkContext.parallelize([1, 2]).sum() == 3
        assert session.conf.getAll == settings
        assert b"Sasl" not in answer_to_a_stranger(session)

    def test_another_master_than_the_open_sessions_is_refused(self, session):
        with pytest.raises(InputError, match=r"already open on local\[2\].*local\[3\]"):
            SparkEngine(master="local[3]").map(neg, [1])

    def test_an_interrupted_run_cancels_its_own_jobs_alone(self, session, tmp_path):
        def stay(name):
            (tmp_path / name).touch()
            while (tmp_path / name).exists():
                threading.Event().wait(0.05)
            return name

        def interrupt():
            wait_for((tmp_path / "ours").exists)
            os.kill(os.getpid(), signal.SIGINT)

        context = session.sparkContext
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with ThreadPoolExecutor(2) as pool:
            theirs = pool.submit(context.parallelize(["theirs"], 1).map(stay).collect)
            wait_for((tmp_path / "theirs").exists)
            try:
                pool.submit(interrupt)
                with pytest.raises(KeyboardInterrupt), SparkEngine() as engine:
                    engine.map(stay, ["ours"])
                wait_for(lambda: len(context.statusTracker().getActiveJobsIds()) == 1)
            finally:
                (tmp_path / "theirs").unlink()
            assert theirs.result() == ["theirs"]

    def test_a_bare_context_stays_open(self, context):
        assert negated() == [-1, -2]
        assert context.parallelize([1, 2]).sum() == 3

    def test_a_java_process_with_no_context_stays_and_our_context_goes(self, java):
        assert negated() == [-1, -2]
        assert SparkContext._active_spark_context is None
        assert java.jvm.Math.abs(-1) == 1


def test_spark_connect_is_refused(monkeypatch):
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    with pytest.raises(InputError, match="Spark Connect"):
        negated()
