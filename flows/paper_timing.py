"""The paper's timing experiments. Each figure is one whole job, from Parquet file to report."""

import io
import platform
import time
from collections.abc import Sequence
from contextlib import redirect_stderr
from contextvars import Context
from dataclasses import asdict, dataclass, replace
from functools import partial
from tempfile import TemporaryDirectory

import pandas as pd

from causal_core.data.storage import storage_errors
from causal_core.data.store import Store, code_digest, content_key
from causal_core.data.synthetic.systems import make_system, write_system
from causal_core.flows.pipeline import Job, run_job
from causal_core.published.stages import PAPER_LAG
from causal_core.settings import MethodName, Settings
from causal_core.tasks.choice import open_engine
from causal_core.tasks.engine import Engine
from causal_core.tasks.options import CacheOptions, EngineOptions
from causal_core.tasks.paper_accuracy import method_code
from causal_core.tasks.progress import say
from causal_core.tasks.stage import stage

_PUBLISHED: tuple[MethodName, ...] = ("gbc-linear", "gbc-tree")
_WARM_UP_ROWS = 10_000


@dataclass(frozen=True)
class Timed:
    """A job to time: on MLlib if it has ``levels`` of parallelism, and otherwise on threads."""

    method: MethodName
    rows: int
    workers: int
    levels: int | None = None
    targets: tuple[str, ...] | None = None

    def __str__(self) -> str:
        where = f"MLlib, {self.levels} of 2 levels" if self.levels else f"workers: {self.workers}"
        return f"{self.method} on {self.rows:,} rows ({where})"


def by_rows(sizes: Sequence[int], workers: int) -> list[Timed]:
    methods = (*_PUBLISHED, Settings.method)
    return [Timed(method, rows, workers) for method in methods for rows in sizes]


def by_workers(rows: int, most: int) -> list[Timed]:
    counts = sorted({most, *(1 << power for power in range(most.bit_length()))})
    return [Timed(method, rows, count) for method in _PUBLISHED for count in counts]


def by_levels(sizes: Sequence[int], workers: int, targets: tuple[str, ...] | None) -> list[Timed]:
    return [
        Timed(method, rows, workers, levels, targets)
        for method in _PUBLISHED
        for rows in sizes
        for levels in (2, 1)
    ]


class Stopwatch:
    """Times jobs one after another, and remembers each time for this machine and this code."""

    def __init__(self, store: Store, engine: Engine, *, afresh: bool) -> None:
        self._store = store
        self._engine = engine
        self._afresh = afresh
        self._timed: set[Timed] = set()
        self._warm: set[tuple[str, int | None]] = set()
        self._spark_is_up = False
        plumbing = code_digest("causal_core.data", "causal_core.tasks", "causal_core.flows")
        self._key = partial(content_key, "timing", platform.node(), method_code(), plumbing)

    def measure(self, jobs: list[Timed]) -> pd.DataFrame:
        due = list(filter(self._is_due, jobs))
        for job in due:
            self._warm_up(job)
        for job in due:
            say(f"Timing {job}...")
            self._store.put(self._key(job), _time(job))
            self._timed.add(job)
        seconds = [self._store.need(self._key(job), float) for job in jobs]
        table = pd.DataFrame(map(asdict, jobs)).drop(columns="targets")
        return table.astype({"levels": "Int64"}).assign(seconds=seconds)

    def _is_due(self, job: Timed) -> bool:
        return (self._afresh and job not in self._timed) or not self._store.has(self._key(job))

    def _warm_up(self, job: Timed) -> None:
        """Keep imports, compilation and Spark's start out of the times."""
        if job.levels and not self._spark_is_up:
            spark = self._engine.enter_context(open_engine(_engine_options(job)))
            self._spark_is_up = spark.slots > 0
        if (kind := (job.method, job.levels)) not in self._warm:
            say(f"Warming up {job.method}{' on MLlib' if job.levels else ''}...")
            # Only a table of more rows than cells reaches all of the trees' kernels.
            rows = min(job.rows, _WARM_UP_ROWS if job.levels else 10 * _WARM_UP_ROWS)
            _time(replace(job, rows=rows, targets=("x4",)))
            self._warm.add(kind)


def _engine_options(job: Timed) -> EngineOptions:
    return EngineOptions("spark" if job.levels else "local", workers=job.workers)


@stage("timing")
def _time(job: Timed) -> float:
    system = make_system("linear" if job.method == "gbc-linear" else "nonlinear")
    with TemporaryDirectory(prefix="gbcausal-timing-") as folder:
        file = f"{folder}/rows.parquet"
        with storage_errors("write a table to time", folder):
            write_system(system, job.rows, file)
        whole = Job(
            file,
            f"{folder}/out",
            Settings(PAPER_LAG, job.method, targets=job.targets),
            engine=_engine_options(job),
            cache=CacheOptions(f"{folder}/cache"),
            level_one=job.levels == 1,
        )
        with redirect_stderr(io.StringIO()):
            start = time.perf_counter()
            # An empty context holds no flow, so the job runs as it does under --direct.
            Context().run(run_job, whole)
            return time.perf_counter() - start
