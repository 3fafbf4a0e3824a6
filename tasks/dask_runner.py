"""Prefect tasks on a given Dask cluster."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client
from prefect_dask import DaskTaskRunner
from prefect_dask.client import PrefectDaskClient

from causal_core.tasks.prefect_api import flush_reports


class _Runner(DaskTaskRunner):
    """Its parent prefers any client that the process has open to the address that it is given."""

    def __init__(self, client: PrefectDaskClient) -> None:
        super().__init__()
        self._given = client

    @property
    def client(self) -> PrefectDaskClient:
        return self._given


@contextmanager
def task_runner(cluster: Client) -> Iterator[DaskTaskRunner]:
    """A runner on the cluster of that client, with its credentials."""
    scheduler: Any = cluster.scheduler
    with (
        PrefectDaskClient(
            scheduler.address, security=cluster.security, set_as_default=False
        ) as client,
        _Runner(client) as runner,
    ):
        # A worker goes on reporting to the server of its first task until it is flushed.
        _flush(client)
        try:
            yield runner
        except Exception:  # An interrupted run does not wait for the workers.
            _flush(client)
            raise
        _flush(client)


def _flush(client: Client) -> None:
    with suppress(OSError):
        client.run(_flush_worker, on_error="ignore")


async def _flush_worker() -> None:
    await asyncio.to_thread(flush_reports)  # On the worker's event loop, Prefect would not wait.
