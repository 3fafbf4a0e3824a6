"""Synthetic systems with the faults of measured ones."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.costs import timed
from benchmarks.peers import OURS, Peers, pairs_of
from benchmarks.tables import Rows, by_row, row
from causal_core import discover
from causal_core.data.synthetic.changing import CHANGES, changing_table
from causal_core.data.synthetic.instruments import INSTRUMENTS, instrument_table

_TABLES, _PEER_LAG = 40, 3
# Arrows, whether a hidden driver is reported, and seconds.
Found = tuple[set[tuple[str, str]], bool, float]


def instruments(seed: int) -> pd.DataFrame:
    """Over 40 tables of each kind."""

    def measure(kind: str) -> dict[str, object]:
        tables = (instrument_table(kind, seed + i) for i in range(_TABLES))
        return _figures([(_ours(frame), truth) for frame, truth in tables])

    return by_row({kind: row(measure, kind) for kind in INSTRUMENTS})


def hidden_drivers(peers: Peers, seed: int, count: int) -> pd.DataFrame:
    """The first few tables with hidden drivers. LPCMCI's o-> is a cause or a driver, or both."""
    tables = [instrument_table("hidden-drivers", seed + i) for i in range(count)]
    _ours(tables[0][0])

    def measure(method: str) -> dict[str, object]:
        if method == OURS:
            return _figures([(_ours(frame), truth) for frame, truth in tables])
        calls = [(peers.call(method, frame, _PEER_LAG), truth) for frame, truth in tables]

        def counting(*marks: str) -> dict[str, object]:
            return _figures([(_marked(c.found, marks, c.seconds), truth) for c, truth in calls])

        sure, likely = counting("-->"), counting("-->", "o->")
        return {
            key: value if value == likely[key] else f"{value} ({likely[key]} with o->)"
            for key, value in sure.items()
        }

    return by_row({m: row(measure, m) for m in peers.beside_ours("PCMCI+", "LPCMCI")})


def changes(seed: int) -> pd.DataFrame:
    """Over 40 tables of each kind."""
    rows: Rows = {}
    for kind in CHANGES:
        counts = []
        for frame, truth, changed in (changing_table(kind, seed + i) for i in range(_TABLES)):
            graph = discover(frame)
            listed = pairs_of(graph.changes)
            true = len(listed & set(changed))
            counts.append((graph.evaluate(truth)["f1"], true, len(changed), len(listed) - true))
        f1, found, changing, false = np.mean(counts, axis=0)
        rows[kind] = {
            "F1": f"{f1:.2f}",
            "changes listed": f"{found / changing:.0%}" if changing else "",
            "false changes a run": f"{false:.2f}",
        }
    return by_row(rows)


def _ours(frame: pd.DataFrame) -> Found:
    graph, seconds, _ = timed(partial(discover, frame))
    return pairs_of(graph.edges), len(graph.drivers) > 0, seconds


def _marked(links: pd.DataFrame, marks: tuple[str, ...], seconds: float) -> Found:
    return pairs_of(links[links["mark"].isin(marks)]), (links["mark"] == "<->").any(), seconds


def _figures(runs: list[tuple[Found, list[tuple[str, str]]]]) -> dict[str, object]:
    counts = [
        (len(arrows - set(truth)), len(arrows & set(truth)) / len(truth), driven, seconds)
        for (arrows, driven, seconds), truth in runs
    ]
    false, shown, driven, seconds = np.mean(counts, axis=0)
    return {
        "false arrows a run": f"{false:.2f}",
        "true arrows shown": f"{shown:.0%}",
        "runs that report a driver": f"{driven:.0%}",
        "seconds a run": f"{seconds:.3g}",
    }
