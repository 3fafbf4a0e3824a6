"""Warm library calls, side by side, each method in a process of its own."""

import numpy as np
import pandas as pd

from benchmarks.costs import best_seconds
from benchmarks.peers import OURS, Peers
from benchmarks.tables import by_row, cell
from causal_core.data.synthetic.systems import make_system
from causal_core.method import HeldTable, choose_method, chunk_spans, settle, with_lead
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.threads import thread_map

SIZES = ((4, 1000), (4, 100_000), (4, 1_000_000), (30, 5000), (10, 30_000), (6, 400_000))
_MOST_ROWS_FOR_PCMCI = 100_000


def sample_frame(n_series: int, rows: int) -> pd.DataFrame:
    if n_series == 4:
        return make_system("nonlinear", seed=11).frame(rows)
    return make_system("random", seed=11, n_series=n_series, n_edges=n_series * 3 // 2).frame(rows)


def ratios(peers: Peers) -> pd.DataFrame:
    """Seconds (and peak MB) to test all pairs at lag 3, and how many times faster we are."""
    sizes = {f"{n_series} × {n_rows:,}": (n_series, n_rows) for n_series, n_rows in SIZES}
    our_seconds: dict[str, float] = {}

    def measure(method: str, size: str) -> str:
        if method == "PCMCI" and sizes[size][1] > _MOST_ROWS_FOR_PCMCI:
            return "not run"
        _, seconds, peak_mb = peers.measure(method, sample_frame(*sizes[size]), 3)
        ours, figures = our_seconds.setdefault(size, seconds), f"{seconds:.3g} s ({peak_mb:.0f} MB)"
        return figures if method == OURS else f"{figures}, {seconds / ours:.1f}× ours"

    methods = peers.beside_ours("VAR", "PCMCI")
    return by_row({size: {m: cell(measure, m, size) for m in methods} for size in sizes})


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
