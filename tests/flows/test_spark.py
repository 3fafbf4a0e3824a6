"""The command on Spark: in local mode, and on a standalone master with a worker."""

import os
import subprocess
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest

from causal_core.flows.pipeline import Job, run_job
from causal_core.settings import Settings
from causal_core.tasks.options import EngineOptions
from causal_core.tasks.spark_engine import SparkEngine
from tests.flows.runs import (
    COMMAND,
    all_gone,
    assert_same_tests,
    descendants,
    driver_that_reads_no_rows,
    free_port,
    is_listening,
    library_tests,
    read_run,
    started,
    the_error,
    wait_for,
    with_faults,
    write_long_table,
    write_table,
)

VAR = ["discover", "table.csv", "--method=var", "--max-lag=3", "--out=out", "--engine=spark"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def master(work):
    home, port = Path(find_spec("pyspark").origin).parent, free_port()
    url = f"spark://127.0.0.1:{port}"
    env = {
        **os.environ,
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }

    def daemon(kind, *arguments):
        name = f"org.apache.spark.deploy.{kind.lower()}.{kind}"
        options = ["--host", "127.0.0.1", "--webui-port", free_port(), *arguments]
        return started([home / "bin" / "spark-class", name, *options], env=env)

    with ExitStack() as stack:
        stack.enter_context(daemon("Master", "--port", port))
        wait_for(lambda: is_listening(port))
        stack.enter_context(daemon("Worker", "--cores", 2, "--work-dir", work, url))
        yield url


@pytest.mark.slow
def test_a_cluster_reads_the_rows_itself_and_gives_the_librarys_answer(
    master, work, prefect_server, gbcausal, tmp_path
):
    file = write_long_table(tmp_path / "long.parquet")
    arguments = ["discover", file.name, "--max-lag=3", "--out=out"]
    command = [*driver_that_reads_no_rows(), *arguments, f"--master={master}"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert read_run(tmp_path / "out")["engine"] == "spark"
    assert list(work.glob("app-*"))
    assert_same_tests(tmp_path / "out", library_tests(file))

    gbcausal(*arguments, "--direct")
    assert read_run(tmp_path / "out")["test_lists"]["computed"] == 0


def allocating(monkeypatch, executor_cores):
    """Set Spark up, as a user would, to have no executor until it has work."""
    settings = {
        "dynamicAllocation.enabled": "true",
        "dynamicAllocation.shuffleTracking.enabled": "true",
        "dynamicAllocation.minExecutors": 0,
        "dynamicAllocation.initialExecutors": 0,
        "dynamicAllocation.maxExecutors": 4,
        "executor.cores": executor_cores,
    }
    options = [f"--conf spark.{name}={value}" for name, value in settings.items()]
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", " ".join([*options, "pyspark-shell"]))


@pytest.mark.slow
def test_dynamic_allocation_starts_from_no_executor_and_scales_out(
    master, work, monkeypatch, tmp_path
):
    allocating(monkeypatch, executor_cores=1)
    file, out = write_table(tmp_path / "table.csv"), tmp_path / "out"
    with SparkEngine(master=master) as engine:
        assert engine.slots == 4
        run_job(Job(str(file), str(out), Settings(3, "var"), engine=EngineOptions(master=master)))
        assert engine.session.conf.get("spark.authenticate", None) is None
        executors = work / engine.session.sparkContext.applicationId
    assert len(list(executors.iterdir())) == 2
    assert_same_tests(out, library_tests(file, "var"))


@pytest.mark.slow
def test_a_cluster_that_gives_no_executor_is_named(master, gbcausal, monkeypatch, tmp_path):
    allocating(monkeypatch, executor_cores=64)
    monkeypatch.setenv("GBCAUSAL_CLUSTER_WAIT", "2")
    write_table(tmp_path / "table.csv")
    done = gbcausal(*VAR, "--direct", f"--master={master}", check=False)
    assert f"No executor came from {master} in 2 s" in the_error(done, status=1)


@pytest.mark.slow
def test_local_mode_outlasts_a_killed_worker_and_leaves_no_process(tmp_path):
    file, plan = write_table(tmp_path / "table.csv"), tmp_path / "plan"
    plan.write_text("die once")
    with started([*COMMAND, *VAR, "--direct"], cwd=tmp_path, env=with_faults(plan)) as run:
        wait_for(lambda: not plan.exists() or run.poll() is not None)
        family = descendants(run)
        assert run.wait() == 0
    assert family
    wait_for(lambda: all_gone(family))
    assert_same_tests(tmp_path / "out", library_tests(file, "var"))


def test_a_master_that_is_not_there_is_named(gbcausal, tmp_path):
    write_table(tmp_path / "table.csv")
    url = f"spark://127.0.0.1:{free_port()}"
    done = gbcausal(*VAR, "--direct", f"--master={url}", check=False)
    assert f"No Spark master answers at {url}" in the_error(done, status=2)


@pytest.mark.slow
def test_a_list_that_fails_on_an_executor_is_named(gbcausal, tmp_path):
    write_table(tmp_path / "table.csv")
    (tmp_path / "plan").write_text("fail")
    done = gbcausal(*VAR, "--direct", env=with_faults(tmp_path / "plan"), check=False)
    assert "test lists of x3 failed" in the_error(done, status=1)


@pytest.mark.slow
def test_the_published_method_runs_on_mllib_under_keys_of_its_own(gbcausal, tmp_path):
    file = write_table(tmp_path / "table.csv", system="linear")
    arguments = ["discover", file, "--method=gbc-linear", "--max-lag=1", "--columns=x2,x3"]
    arguments += ["--threshold=1e-9", "--direct"]
    on_threads = gbcausal(*arguments, "--out=local").stdout
    on_spark = gbcausal(*arguments, "--out=spark", "--engine=spark", "--level-one").stdout
    assert read_run(tmp_path / "spark")["test_lists"] == {"total": 2, "computed": 2, "cached": 0}
    edges = [
        [line.split()[:3] for line in out.splitlines() if "->" in line]
        for out in (on_threads, on_spark)
    ]
    assert edges == [[["x2", "->", "x3"]]] * 2
