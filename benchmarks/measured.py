"""Links and arrows on measured systems, and on synthetic ones with their faults."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.tables import Rows, by_row
from causal_core import discover
from causal_core.data.synthetic.changing import CHANGES, changing_table
from causal_core.data.synthetic.instruments import INSTRUMENTS, instrument_table

SETS = (
    "it_mom_1",
    "it_storm",
    "it_web_1",
    "petshop_high",
    "arctic",
    "danube12",
    "flood",
    "lathe_a",
)
# PCMCI+ takes many minutes on these.
_TOO_SLOW = ("flood", "lathe_a")
_PEER_LAG = 3


def measured(methods: list[str], data: Path) -> pd.DataFrame:
    """With no settings: F1 of the links, ignoring direction; right arrows / arrows; seconds."""
    rows: Rows = {name: {} for name in SETS}
    for method in ("gbcausal", "PCMCI+")[: len(methods)]:
        scores = []
        for name in SETS if method == "gbcausal" else (s for s in SETS if s not in _TOO_SLOW):
            (file,) = data.glob(f"*/{name}.parquet")
            frame = pd.read_parquet(file)
            truth = set(pd.read_csv(file.with_suffix(".truth.csv")).itertuples(index=False))
            began = time.perf_counter()
            found = _ours(frame) if method == "gbcausal" else peers.pcmci_plus(frame, _PEER_LAG)
            seconds = time.perf_counter() - began
            scores.append(_score(found, truth))
            rows[name][method] = "{:.2f}; {} / {}; ".format(*scores[-1]) + f"{seconds:.2g} s"
        for label, count in (("the first six", len(SETS) - len(_TOO_SLOW)), ("all", len(SETS))):
            if len(scores) >= count:
                f1, right, shown = np.sum(scores[:count], axis=0)
                rows.setdefault(label, {})[method] = f"{f1 / count:.2f}; {right:.0f} / {shown:.0f}"
    return by_row(rows)


def instruments(seed: int) -> pd.DataFrame:
    """Over 40 tables of each kind."""
    rows: Rows = {}
    for kind in INSTRUMENTS:
        counts = []
        for frame, truth in (instrument_table(kind, seed + i) for i in range(40)):
            graph = discover(frame)
            arrows = set(zip(graph.edges["cause"], graph.edges["effect"], strict=True))
            true = len(arrows & set(truth))
            counts.append((len(arrows) - true, true / len(truth), len(graph.drivers) > 0))
        false, shown, driven = np.mean(counts, axis=0)
        rows[kind] = {
            "false arrows a run": f"{false:.2f}",
            "true arrows shown": f"{shown:.0%}",
            "runs that report a driver": f"{driven:.0%}",
        }
    return by_row(rows)


def changes(seed: int) -> pd.DataFrame:
    """Over 40 tables of each kind."""
    rows: Rows = {}
    for kind in CHANGES:
        counts = []
        for frame, truth, changed in (changing_table(kind, seed + i) for i in range(40)):
            graph = discover(frame)
            listed = set(zip(graph.changes["cause"], graph.changes["effect"], strict=True))
            true = len(listed & set(changed))
            counts.append((graph.evaluate(truth)["f1"], true, len(changed), len(listed) - true))
        f1, true, changing, false = np.mean(counts, axis=0)
        rows[kind] = {
            "F1": f"{f1:.2f}",
            "changes listed": f"{true / changing:.0%}" if changing else "",
            "false changes a run": f"{false:.2f}",
        }
    return by_row(rows)


def _ours(frame: pd.DataFrame) -> pd.DataFrame:
    tests = discover(frame, series="series" if "series" in frame else None).tests
    return tests[tests["verdict"].isin(["edge", "linked"])]


def _score(found: pd.DataFrame, truth: set[tuple[str, str]]) -> tuple[float, int, int]:
    pairs = list(zip(found["cause"], found["effect"], strict=True))
    arrows = {pair for pair, kind in zip(pairs, found["verdict"], strict=True) if kind == "edge"}
    links, real = set(map(frozenset, pairs)), set(map(frozenset, truth))
    return 2 * len(links & real) / (len(links) + len(real)), len(arrows & truth), len(arrows)
