"""The Dask cluster that we start, and users' clusters that are adaptive, empty or under TLS."""

import asyncio
from operator import neg

import dask
import httpx
import pytest
from distributed import LocalCluster, Security
from distributed.comm import connect

from causal_core.data.errors import RunError
from causal_core.errors import InputError
from causal_core.tasks.cluster import ELASTIC_SLOTS
from causal_core.tasks.dask_engine import DaskEngine
from tests.flows.dask_runs import IN_PROCESS, reported_from, users_client


def greet(address, security):
    async def handshake():
        comm = await connect(address, timeout=1, **security.get_connection_args("client"))
        await comm.close()

    asyncio.run(handshake())


def test_our_cluster_takes_a_flows_tasks_beside_an_open_client(prefect_server):
    with users_client():
        (scheduler,) = reported_from(prefect_server)
    assert scheduler.startswith("tls://127.0.0.1:")


def test_our_cluster_refuses_strangers_and_serves_no_pages():
    with DaskEngine(1) as engine:
        client, key = engine.client, engine.client.security
        assert dask.config.get("distributed.worker.http.routes")
        client.restart()
        info = client.scheduler_info()
        ((worker, details),) = info["workers"].items()
        other = Security.temporary()
        other.tls_ca_file = key.tls_ca_file  # So that the refusal is the cluster's.
        for address in (info["address"], worker, details["nanny"]):
            assert address.startswith("tls://127.0.0.1:")
            greet(address, key)
            with pytest.raises(OSError):
                greet(address, other)
            with pytest.raises(OSError):
                greet(address.replace("tls", "tcp"), Security())
        for node in (info, details):
            pages = httpx.get(f"http://127.0.0.1:{node['services']['dashboard']}/sitemap.json")
            assert set(pages.json()["paths"]) <= {"/sitemap.json"}
        assert engine.map(neg, [1]) == [-1]


def test_a_cluster_under_tls_is_reached_with_the_users_settings(prefect_server):
    key = Security.temporary()
    tls = {"ca-file": key.tls_ca_file, "client.cert": key.tls_client_cert}
    tls["client.key"] = key.tls_client_key
    with LocalCluster(n_workers=1, threads_per_worker=1, security=key, **IN_PROCESS) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(InputError, match="TLS settings"), DaskEngine(scheduler=address) as bare:
            bare.map(neg, [1])
        with dask.config.set({f"distributed.comm.tls.{name}": tls[name] for name in tls}):
            assert reported_from(prefect_server, address) == {address}


def test_an_empty_cluster_is_named_and_an_adaptive_one_grows(monkeypatch):
    with LocalCluster(n_workers=0, threads_per_worker=1, protocol="tcp", **IN_PROCESS) as cluster:
        address = cluster.scheduler_address
        with monkeypatch.context() as patch, DaskEngine(scheduler=address) as engine:
            patch.setenv("GBCAUSAL_CLUSTER_WAIT", "0.5")
            with pytest.raises(RunError, match=f"No worker came to .* {address} in 0.5 s"):
                engine.map(neg, [1])
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        with DaskEngine(scheduler=address) as engine:
            assert engine.map(neg, [1, 2]) == [-1, -2]
            assert engine.slots == ELASTIC_SLOTS
