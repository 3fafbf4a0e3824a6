"""Accuracy on freshly drawn systems with a known graph."""

import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks import peers
from benchmarks.tables import by_row
from causal_core import discover
from causal_core.data.synthetic.awkward import KINDS, awkward_table
from causal_core.data.synthetic.random_graphs import FAMILIES
from causal_core.data.synthetic.systems import make_system
from causal_core.metrics import evaluate, in_truth

LAG = 3
Rows = dict[str, dict[str, object]]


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
    """False edges a run (and the share of true links found), over 30 tables of each kind."""

    def count(method: str, kind: str) -> str:
        false, found = [], []
        for i in range(30):
            frame, truth, keywords = awkward_table(kind, seed + i)
            tests = peers.METHODS[method](frame, LAG, **keywords)
            true, edge = in_truth(tests, truth), (tests["verdict"] == "edge").to_numpy()
            false.append((edge & ~true).sum())
            found.append(edge[true].mean())
        return f"{np.mean(false):.2f} ({np.mean(found):.0%})"

    return by_row({kind: {method: count(method, kind) for method in methods} for kind in KINDS})


def same_time(seed: int) -> pd.DataFrame:
    """Links within a step, beside PCMCI+: 20 systems of 6 series, 1,500 rows and 4 such links."""
    methods = {
        "gbcausal": lambda frame: discover(frame, 2, same_time=True).same_time,
        "PCMCI+": lambda frame: peers.pcmci_plus(frame, 2),
    }
    rows: Rows = {}
    for kind in ("linear, Gaussian", "linear, uniform", "nonlinear"):
        systems = [_same_time_system(kind, np.random.default_rng(seed + i)) for i in range(20)]
        for name, method in methods.items():
            counts = np.sum([_tally(method(frame), truth) for frame, truth in systems], axis=0)
            right, wrong, undecided, false = counts / len(systems)
            rows[f"{kind}: {name}"] = {
                "found, right way": right,
                "wrong way": wrong,
                "undecided": undecided,
                "false links": false,
            }
    return by_row(rows)


def _same_time_system(
    kind: str, rng: np.random.Generator
) -> tuple[pd.DataFrame, set[tuple[str, str]]]:
    """Each series keeps some of its last value, and takes from earlier series in the same step."""
    names = [f"x{i}" for i in rng.permutation(6)]
    links = np.transpose(np.triu_indices(6, 1))[rng.choice(15, 4, replace=False)]
    values = (
        rng.uniform(-1.73, 1.73, (6, 1500)) if "uniform" in kind else rng.normal(size=(6, 1500))
    )
    for effect in range(6):
        for cause in links[links[:, 1] == effect, 0]:
            given = values[cause] / values[cause].std()
            shaped = 1.5 * rng.choice([np.abs, np.sin])(given) if kind == "nonlinear" else given
            values[effect] += rng.choice([-1, 1]) * rng.uniform(0.5, 0.9) * shaped
        values[effect] = lfilter([1], [1, -rng.uniform(0.2, 0.6)], values[effect])
    frame = pd.DataFrame(values.T, columns=names).sort_index(axis=1)
    return frame, {(names[cause], names[effect]) for cause, effect in links}


def _tally(links: pd.DataFrame, truth: set[tuple[str, str]]) -> list[int]:
    counts = [0, 0, 0, 0]
    for a, b, verdict in links[["a", "b", "verdict"]].itertuples(index=False):
        if (a, b) not in truth and (b, a) not in truth:
            counts[3] += 1
        elif verdict == "undecided":
            counts[2] += 1
        else:
            counts[((a, b) in truth) != (verdict == "a->b")] += 1
    return counts
