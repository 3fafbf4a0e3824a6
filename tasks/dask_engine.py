"""Stages on Dask: a cluster started on this machine, or the user's own."""

import logging
from collections.abc import Mapping
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster

from causal_core.data.errors import RunError
from causal_core.data.store import Store
from causal_core.errors import InputError
from causal_core.tasks.engine import Engine, Work, WorkerError, share_threads
from causal_core.tasks.progress import in_flow, progress
from causal_core.tasks.worker_check import worker_check

_WAIT_SECONDS = 120
_LOCAL_SETTINGS = {
    # Dask's default hands every freed array back to the system, to be faulted in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # Its profiler samples every 10 ms, for a dashboard that is off.
    "distributed.worker.profile.enabled": False,
}


class DaskEngine(Engine):
    name = "dask"

    def __init__(
        self, workers: int | None = None, store: Store | None = None, scheduler: str | None = None
    ) -> None:
        super().__init__(workers, store)
        self.scheduler = scheduler

    @cached_property
    def client(self) -> Client:
        """The connection, made on first use."""
        with progress("Connecting to Dask" if self.scheduler else "Starting Dask"):
            return self._connect(self.scheduler) if self.scheduler else self._start()

    @property
    def slots(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def _start(self) -> Client:
        self.enter_context(dask.config.set(_LOCAL_SETTINGS))
        cluster = LocalCluster(
            n_workers=self.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=self.enter_context(TemporaryDirectory(prefix="gbcausal-dask-")),
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        )
        return self.enter_context(Client(self.enter_context(cluster), set_as_default=False))

    def _connect(self, address: str) -> Client:
        try:
            client = self.enter_context(Client(address, set_as_default=False, timeout=10))
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}; check the address, "
                "or leave it out to start a cluster on this machine."
            ) from error
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError as error:
            raise RunError(
                f"The Dask scheduler at {address} has no workers; "
                f"start some with `dask worker {address}`."
            ) from error
        with worker_check(self.store, needs_api=in_flow()) as check:
            for worker, problem in client.run(check).items():
                if problem:
                    raise RunError(f"The Dask worker {worker} {problem}.")
        return client

    @cached_property
    def _runner(self) -> Any:
        from prefect_dask import DaskTaskRunner

        address = self.scheduler or self.client.scheduler_info()["address"]
        return self.enter_context(DaskTaskRunner(address=address))

    def _dispatch(self, label: str, works: Mapping[str, Work]) -> list[Any]:
        works = share_threads(works, cores=1)
        try:
            if in_flow():
                from causal_core.tasks.prefect_tasks import map_tasks

                return map_tasks(self._runner, label, works)
            futures = [self.client.submit(work, pure=False) for work in works.values()]
            return self.client.gather(futures)
        except KilledWorker as error:
            raise WorkerError(
                f'Every Dask worker that took on "{label}" died; give the workers more memory.'
            ) from error
