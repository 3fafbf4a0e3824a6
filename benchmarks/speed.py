"""Warm library calls, side by side, each method in a process of its own."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from benchmarks import peers
from benchmarks.scale import peak_memory
from benchmarks.tables import by_row
from causal_core.data.synthetic.systems import make_system
from causal_core.method import HeldTable, choose_method, chunk_spans, settle, with_lead
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.threads import thread_map

SIZES = ((4, 1000), (4, 100_000), (4, 1_000_000), (30, 5000), (10, 30_000), (6, 400_000))
_MOST_ROWS_FOR_PCMCI = 100_000


class Cost(NamedTuple):
    tests: pd.DataFrame
    seconds: float
    peak_mb: float


def sample_frame(n_series: int, rows: int) -> pd.DataFrame:
    if n_series == 4:
        return make_system("nonlinear", seed=11).frame(rows)
    return make_system("random", seed=11, n_series=n_series, n_edges=n_series * 3 // 2).frame(rows)


def best_seconds(call: Callable[[], object], budget: float = 2.0) -> float:
    """The quickest of as many calls as fit in the budget; at least one."""
    times: list[float] = []
    while sum(times) < budget:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def measure(method: str, frame: pd.DataFrame, lag: int, series: str | None = None) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure_here, method, frame, lag, series).result()


def ratios(methods: list[str]) -> pd.DataFrame:
    """Seconds (and peak MB) to test all pairs at lag 3, and how many times faster we are."""
    rows: dict[str, dict[str, object]] = {}
    for n_series, n_rows in SIZES:
        frame = sample_frame(n_series, n_rows)
        slow = ["PCMCI"] if n_rows > _MOST_ROWS_FOR_PCMCI else []
        costs = {method: measure(method, frame, 3) for method in methods if method not in slow}
        row = rows[f"{n_series} × {n_rows:,}"] = {}
        for method, cost in costs.items():
            row[method] = f"{cost.seconds:.3g} s ({cost.peak_mb:.0f} MB)"
            if method != "gbcausal":
                row[f"faster than {method}"] = f"{cost.seconds / costs['gbcausal'].seconds:.1f}×"
    return by_row(rows)


def kernel() -> pd.DataFrame:
    """The pass over 4 × 10,000,000 rows, beside one pass that only reads them."""
    layout, rows = prepare(sample_frame(4, 10_000_000), TableOptions())
    method = choose_method(layout, Settings(max_lag=3))
    profile = settle(method, HeldTable(layout, rows))[0]
    chunks = chunk_spans(layout)
    read = best_seconds(lambda: list(thread_map(np.max, rows.values)))
    gather = best_seconds(
        lambda: [method.gather(profile, rows.cut(with_lead(c)), c) for c in chunks], 6
    )
    columns = len(method.gather(profile, rows.cut(chunks[0]), chunks[0])["all/0"])
    figures = {
        "read (s)": read,
        "gather (s)": gather,
        "ratio": gather / read,
        "columns": columns,
        "GFLOP/s": columns**2 * layout.n_rows / gather / 1e9,
    }
    return by_row({"4 × 10,000,000": figures})


def _measure_here(method: str, frame: pd.DataFrame, lag: int, series: str | None) -> Cost:
    run, found = peers.METHODS[method], []
    run(sample_frame(4, 200), 1)
    seconds = best_seconds(lambda: found.append(run(frame, lag, series)))
    return Cost(found[0], seconds, _peak_mb())


def _peak_mb() -> float:
    # On Linux a child inherits its parent's ru_maxrss, but not its VmHWM.
    if sys.platform == "linux":
        return peak_memory(psutil.Process()) / 1024e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
