"""Stages on Dask: a cluster started on this machine, or the user's own."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from tempfile import TemporaryDirectory
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster

from causal_core.data.errors import RunError
from causal_core.data.store import Store
from causal_core.errors import InputError
from causal_core.tasks.cluster import ELASTIC_SLOTS, wait_seconds
from causal_core.tasks.engine import Batches, Engine, WorkerError, batched
from causal_core.tasks.progress import in_flow, progress
from causal_core.tasks.worker_check import worker_check

_LOCAL_SETTINGS: dict[str, Any] = {
    # Dask's default hands every freed array back to the system, to be faulted in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # Its profiler samples every 10 ms, for a dashboard that is off.
    "distributed.worker.profile.enabled": False,
    # These pages ask for no key.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
_settings_lock = threading.Lock()


class DaskEngine(Engine):
    name = "dask"

    def __init__(
        self, workers: int | None = None, store: Store | None = None, scheduler: str | None = None
    ) -> None:
        super().__init__(workers, store)
        self.scheduler = scheduler
        self._least_slots = 1

    @cached_property
    def client(self) -> Client:
        """The connection, made on first use."""
        with progress("Connecting to Dask" if self.scheduler else "Starting Dask"):
            return self._connect(self.scheduler) if self.scheduler else self._start()

    @property
    def slots(self) -> int:
        return max(sum(self.client.nthreads().values()), self._least_slots)

    def _start(self) -> Client:
        scratch = self.enter_context(TemporaryDirectory(prefix="gbcausal-dask-"))
        # Dask's settings are the whole process's, so the caller has them back at once.
        try:
            with _settings_lock, dask.config.set(_LOCAL_SETTINGS):
                cluster = LocalCluster(
                    n_workers=self.workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    security=True,  # TLS, with a new key that every connection must hold.
                    dashboard_address=None,
                    scheduler_kwargs={
                        "dashboard_address": "127.0.0.1:0",
                        "dashboard": False,
                        "local_directory": scratch,
                    },
                    local_directory=scratch,
                    memory_limit=0,
                    silence_logs=logging.CRITICAL,
                    config=_LOCAL_SETTINGS,  # For a worker that is started again.
                )
        except (OSError, RuntimeError) as error:
            raise RunError(
                "Dask's workers did not start on this machine; "
                "check that /dev/shm can be written to, or give --engine local."
            ) from error
        return self.enter_context(Client(self.enter_context(cluster), set_as_default=False))

    def _connect(self, address: str) -> Client:
        try:
            client = self.enter_context(Client(address, set_as_default=False, timeout=10))
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}; check the address, "
                "or leave it out to start a cluster on this machine."
            ) from error
        except (TypeError, RuntimeError) as error:
            raise InputError(
                f"Dask's TLS settings do not fit {address}; a tls:// address needs "
                "distributed.comm.tls.ca-file and client.cert, and any other forbids "
                "distributed.comm.require-encryption."
            ) from error
        with ExitStack() as stack:
            if not client.nthreads():
                # An adaptive cluster starts workers only while it has tasks.
                self._least_slots = ELASTIC_SLOTS
                stack.callback(client.submit(int, pure=False).release)
                _await_worker(client, address)
            check = stack.enter_context(worker_check(self.store, needs_api=in_flow()))
            for worker, problem in client.run(check).items():
                if problem:
                    raise RunError(f"The Dask worker {worker} {problem}.")
        return client

    @cached_property
    def _runner(self) -> Any:
        from causal_core.tasks.dask_runner import task_runner

        return self.enter_context(task_runner(self.client))

    def _dispatch(
        self, title: str, stage: Callable[..., Any], batches: Batches, shared: tuple[Any, ...]
    ) -> list[Any]:
        run = batched(stage)
        try:
            if in_flow():
                from causal_core.tasks.prefect_tasks import map_tasks

                return map_tasks(self._runner, run, batches, shared)
            # Dask would search plain arguments for futures and keys.
            works = (partial(run, batch, *shared) for batch in batches.values())
            return self.client.gather([self.client.submit(work, pure=False) for work in works])
        except KilledWorker as error:
            raise WorkerError(
                f'Every Dask worker that took on "{title}" died; give the workers more memory.'
            ) from error


def _await_worker(client: Client, address: str) -> None:
    patience = wait_seconds()
    try:
        client.wait_for_workers(1, timeout=patience)
    except TimeoutError as error:
        raise RunError(
            f"No worker came to the Dask scheduler at {address} in {patience:g} s; "
            f"start some with `dask worker {address}`, or raise GBCAUSAL_CLUSTER_WAIT."
        ) from error
