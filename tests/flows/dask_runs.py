"""What the tests of the Dask engine share."""

from contextlib import contextmanager

from distributed import Client, default_client, get_worker

from causal_core.tasks.dask_engine import DaskEngine
from tests.flows.runs import search, wait_for

IN_PROCESS = {"processes": False, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@contextmanager
def users_client():
    """The user's own default client, which must outlast the block as that."""
    with Client(n_workers=1, threads_per_worker=1, protocol="tcp", **IN_PROCESS) as client:
        yield client
        assert default_client() is client
        assert client.submit(abs, -1).result() == 1


def reported_from(api, scheduler=None):
    """The schedulers that ran a flow's tasks, once the server has heard of them and their logs."""
    from prefect import flow, get_run_logger
    from prefect.runtime import flow_run

    def stage(item, shared):
        assert (type(item), shared) == (int, "shared")
        get_run_logger().warning("on a worker")
        return get_worker().scheduler.address

    def steps():
        with DaskEngine(1, scheduler=scheduler) as engine:
            return flow_run.id, engine.map(stage, range(4), "shared")

    run, schedulers = flow(steps, name="test", persist_result=False)()
    ours = {"flow_run_id": {"any_": [run]}}
    completed = {**ours, "state": {"type": {"any_": ["COMPLETED"]}}}
    wait_for(lambda: len(search(api, "task_runs", task_runs=completed)) == 4)
    wait_for(lambda: len(search(api, "logs", logs={**ours, "level": {"ge_": 30}})) == 4)
    return set(schedulers)
