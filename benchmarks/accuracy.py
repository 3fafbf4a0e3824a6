"""Accuracy on freshly drawn systems with a known graph."""

import time
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.tables import Rows, by_row
from causal_core import discover
from causal_core.data.synthetic.awkward import KINDS, awkward_table
from causal_core.data.synthetic.random_graphs import FAMILIES
from causal_core.data.synthetic.systems import make_system
from causal_core.metrics import evaluate, in_truth

LAG = 3
_LONG_ROWS = 30_000


def synthetic(methods: list[str], seed: int) -> pd.DataFrame:
    """Mean F1 at 300 / 2,000 rows, over 48 / 24 systems of 8 series and 12 edges."""

    def mean_f1(method: str, family: str, rows: int, count: int) -> float:
        systems = [make_system("random", seed=seed + i, family=family) for i in range(count)]
        found = [evaluate(peers.METHODS[method](s.frame(rows), LAG), s.truth) for s in systems]
        return float(np.mean([scores["f1"] or 0 for scores in found]))

    return by_row(
        {
            family: {
                m: f"{mean_f1(m, family, 300, 48):.2f} / {mean_f1(m, family, 2000, 24):.2f}"
                for m in methods
            }
            for family in FAMILIES
        }
    )


def nonlinear_peer(seed: int) -> pd.DataFrame:
    """PCMCI's nonlinear test, at a size where it finishes: 4 series of 300 rows, 4 edges."""
    systems = [make_system("random", seed=seed + i, n_series=4, n_edges=4) for i in range(4)]
    methods = {"gbcausal": peers.gbcausal, "PCMCI, GPDC": partial(peers.pcmci, nonlinear=True)}
    peers.gbcausal(systems[0].frame(300), LAG)
    rows: Rows = {}
    for name, method in methods.items():
        began = time.perf_counter()
        found = [evaluate(method(system.frame(300), LAG), system.truth) for system in systems]
        rows[name] = {
            "F1": np.mean([scores["f1"] or 0 for scores in found]),
            "AUROC": np.mean([scores["auroc"] for scores in found]),
            "seconds a system": (time.perf_counter() - began) / len(systems),
        }
    return by_row(rows)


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


def awkward(methods: list[str], seed: int) -> pd.DataFrame:
    """False edges a run (and the share of true links found), over 30 tables of each kind.

    A long kind has 10, and PCMCI is not run on it.
    """

    def count(method: str, kind: str) -> str:
        if method == "PCMCI" and KINDS[kind].rows >= _LONG_ROWS:
            return "not run"
        false, found = [], []
        for i in range(30 if KINDS[kind].rows < _LONG_ROWS else 10):
            frame, truth, keywords = awkward_table(kind, seed + i)
            tests = peers.METHODS[method](frame, KINDS[kind].lag, **keywords)
            true, edge = in_truth(tests, truth), (tests["verdict"] == "edge").to_numpy()
            false.append((edge & ~true).sum())
            found.append(edge[true].mean())
        return f"{np.mean(false):.2f} ({np.mean(found):.0%})"

    return by_row({kind: {method: count(method, kind) for method in methods} for kind in KINDS})
