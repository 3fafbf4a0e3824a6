"""The command on a real ``dask scheduler`` with two ``dask worker`` processes."""

import os
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.flows.dask_runs import reported_from, users_client
from tests.flows.runs import (
    assert_same_tests,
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

DASK = [sys.executable, "-m", "dask"]
ON_LOOPBACK = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
VAR = ["discover", "table.csv", "--method=var", "--max-lag=3", "--out=out"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import Client

    folder, port = tmp_path_factory.mktemp("dask"), free_port()
    address, plan = f"tcp://127.0.0.1:{port}", folder / "plan"
    worker = [*DASK, "worker", address, "--nthreads=1", f"--local-directory={folder}", *ON_LOOPBACK]
    with ExitStack() as stack:
        stack.enter_context(started([*DASK, "scheduler", f"--port={port}", *ON_LOOPBACK]))
        for _ in range(2):
            stack.enter_context(started(worker, env=with_faults(plan), cwd=folder))
        wait_for(lambda: is_listening(port))
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2)
        yield SimpleNamespace(
            address=address, option=f"--scheduler={address}", plan=plan, client=client
        )


@pytest.fixture
def plan(cluster):
    yield cluster.plan
    cluster.plan.unlink(missing_ok=True)


def test_the_workers_read_a_long_table_and_share_the_cache(
    cluster, prefect_server, gbcausal, tmp_path
):
    file = write_long_table(tmp_path / "long.parquet")
    arguments = ["discover", file.name, "--max-lag=3", "--out=out"]
    subprocess.run(
        [*driver_that_reads_no_rows(), *arguments, cluster.option], cwd=tmp_path, check=True
    )
    assert read_run(tmp_path / "out")["engine"] == "dask"
    assert_same_tests(tmp_path / "out", library_tests(file))
    counts = cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(counts) == 2
    assert all(counts.values())

    gbcausal(*arguments, "--direct")
    assert read_run(tmp_path / "out")["test_lists"]["computed"] == 0


@pytest.mark.slow
def test_workers_report_to_each_runs_server_with_its_login(
    cluster, prefect_server, gbcausal, tmp_path
):
    write_table(tmp_path / "table.csv")
    own_server = {name: value for name, value in os.environ.items() if "PREFECT_API" not in name}
    gbcausal(*VAR, cluster.option, env=own_server)
    assert not any(cluster.client.run(os.getenv, "PREFECT_API_AUTH_STRING").values())
    assert reported_from(prefect_server, cluster.address) == {cluster.address}


def test_a_flow_runs_on_the_given_scheduler_and_leaves_the_open_client(cluster, prefect_server):
    with users_client():
        assert reported_from(prefect_server, cluster.address) == {cluster.address}


def test_a_worker_killed_mid_run_changes_nothing(cluster, plan, prefect_server, gbcausal, tmp_path):
    file = write_table(tmp_path / "table.csv")
    plan.write_text("die once")
    gbcausal(*VAR, cluster.option)
    assert not plan.exists()
    assert_same_tests(tmp_path / "out", library_tests(file, "var"))


@pytest.mark.parametrize(("fault", "message"), [("fail", "planted"), ("die", "died")])
def test_a_list_that_keeps_failing_fails_the_run_by_name(
    cluster, plan, gbcausal, tmp_path, fault, message
):
    write_table(tmp_path / "table.csv")
    plan.write_text(fault)
    error = the_error(gbcausal(*VAR, cluster.option, "--direct", check=False), status=1)
    assert message in error
    assert "x3" in error
    assert not (tmp_path / "out").exists()


def test_workers_that_cannot_see_the_cache_say_so(cluster, gbcausal, tmp_path):
    write_table(tmp_path / "table.csv")
    done = gbcausal(*VAR, cluster.option, "--direct", "--cache=memory://mine", check=False)
    assert "cannot see the cache at memory://mine" in the_error(done, status=1)


def test_workers_that_cannot_see_the_api_say_so(cluster):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from causal_core.tasks.worker_check import worker_check

    url = f"http://127.0.0.1:{free_port()}/api"
    with temporary_settings({PREFECT_API_URL: url}), worker_check(None, needs_api=True) as check:
        problems = cluster.client.run(check).values()
    assert all(f"cannot reach the Prefect API at {url}" in problem for problem in problems)


def test_workers_that_the_api_refuses_say_so(cluster, prefect_server):
    from prefect.settings import PREFECT_API_AUTH_STRING, temporary_settings

    from causal_core.tasks.worker_check import worker_check

    with (
        temporary_settings({PREFECT_API_AUTH_STRING: "admin:wrong"}),
        worker_check(None, needs_api=True) as check,
    ):
        (problem,) = set(cluster.client.run(check).values())
    assert f"is refused by the Prefect API at {prefect_server}" in problem


def test_a_worker_without_the_package_says_so():
    import cloudpickle

    from causal_core.tasks.worker_check import worker_check

    script = "import pickle, sys; sys.modules['causal_core'] = None\n"
    script += "print(pickle.load(sys.stdin.buffer)())"
    with worker_check(None, needs_api=False) as check:
        said = subprocess.check_output(
            [sys.executable, "-c", script], input=cloudpickle.dumps(check)
        )
    assert b"cannot import gbcausal" in said
