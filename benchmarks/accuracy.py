"""Accuracy on freshly drawn systems with a known graph."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.peers import OURS, Peers
from benchmarks.tables import Rows, by_row, cell, row
from causal_core import discover
from causal_core.data.synthetic.awkward import KINDS, awkward_table
from causal_core.data.synthetic.random_graphs import FAMILIES
from causal_core.data.synthetic.systems import make_system
from causal_core.metrics import evaluate, in_truth

LAG = 3
_LONG_ROWS = 30_000


def synthetic(peers: Peers, seed: int) -> pd.DataFrame:
    """Mean F1 at 300 / 2,000 rows, over 48 / 24 systems of 8 series and 12 edges."""

    def mean_f1(method: str, family: str, rows: int, count: int) -> float:
        systems = [make_system("random", seed=seed + i, family=family) for i in range(count)]
        found = [evaluate(peers.call(method, s.frame(rows), LAG).found, s.truth) for s in systems]
        return float(np.mean([scores["f1"] or 0 for scores in found]))

    def measure(method: str, family: str) -> str:
        return f"{mean_f1(method, family, 300, 48):.2f} / {mean_f1(method, family, 2000, 24):.2f}"

    methods = peers.beside_ours("VAR", "PCMCI")
    return by_row({family: {m: cell(measure, m, family) for m in methods} for family in FAMILIES})


def nonlinear_peer(peers: Peers, seed: int) -> pd.DataFrame:
    """PCMCI's nonlinear test, at a size where it finishes: 4 series of 300 rows, 4 edges."""
    systems = [make_system("random", seed=seed + i, n_series=4, n_edges=4) for i in range(4)]
    peers.call(OURS, systems[0].frame(300), LAG)

    def measure(method: str) -> dict[str, object]:
        calls = [peers.call(method, system.frame(300), LAG) for system in systems]
        found = [evaluate(call.found, s.truth) for call, s in zip(calls, systems, strict=True)]
        return {
            "F1": np.mean([scores["f1"] or 0 for scores in found]),
            "AUROC": np.mean([scores["auroc"] for scores in found]),
            "seconds a system": np.mean([call.seconds for call in calls]),
        }

    return by_row({method: row(measure, method) for method in peers.beside_ours("GPDC")})


def no_links(seed: int) -> pd.DataFrame:
    """False alarms at 300 / 1,500 rows, over 200 systems of 6 series and no edges."""
    rows: Rows = {}
    for family in ("linear", "heavy-tailed", "changing-variance", "long-memory"):
        draw = partial(make_system, "random", family=family, n_series=6, n_edges=0)
        graphs = [
            [discover(draw(seed=seed + size + i).frame(size), LAG) for i in range(200)]
            for size in (300, 1500)
        ]
        low = [np.mean([graph.tests["p_value"] < 0.05 for graph in each]) for each in graphs]
        alarmed = [np.mean([len(graph.edges) > 0 for graph in each]) for each in graphs]
        rows[family] = {
            "p-values under 0.05": "{:.1%} / {:.1%}".format(*low),
            "runs with an edge": "{:.1%} / {:.1%}".format(*alarmed),
        }
    return by_row(rows)


def awkward(peers: Peers, seed: int) -> pd.DataFrame:
    """False edges a run (and the share of true links found), over 30 tables of each kind.

    A long kind has 10, and PCMCI is not run on it.
    """

    def count(method: str, kind: str) -> str:
        if method == "PCMCI" and KINDS[kind].rows >= _LONG_ROWS:
            return "not run"
        false, found = [], []
        for i in range(30 if KINDS[kind].rows < _LONG_ROWS else 10):
            frame, truth, keywords = awkward_table(kind, seed + i)
            tests = peers.call(method, frame, KINDS[kind].lag, **keywords).found
            true, edge = in_truth(tests, truth), (tests["verdict"] == "edge").to_numpy()
            false.append((edge & ~true).sum())
            found.append(edge[true].mean())
        return f"{np.mean(false):.2f} ({np.mean(found):.0%})"

    methods = peers.beside_ours("VAR", "PCMCI")
    return by_row({kind: {m: cell(count, m, kind) for m in methods} for kind in KINDS})
