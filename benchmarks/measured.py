"""Links, arrows and speed on measured systems, whose graphs come from their experts."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.costs import Timed, timed_alone
from benchmarks.peers import OURS, Peers, found_links, pairs_of
from benchmarks.public import read_set
from benchmarks.tables import Rows, by_row, cell
from causal_core import discover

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
_PEER_LAG = 3
Score = tuple[float, int, int]


def measured(peers: Peers, data: Path, sets: Sequence[str]) -> pd.DataFrame:
    """F1 of the links, ignoring direction; right arrows / arrows; seconds. We have no settings."""
    methods = peers.beside_ours("PCMCI+", "CDNOTS+")
    scores: dict[str, dict[str, Score]] = {method: {} for method in methods}
    files = known_sets(data)
    our_seconds: dict[str, float] = {}

    def measure(method: str, name: str) -> str:
        frame, truth = read_set(files[name])
        cost = _find(peers, method, frame)
        score = scores[method][name] = _score(cost.found, set(truth))
        figures = f"{_summary([score])}; {cost.seconds:.3g} s"
        if method == OURS:
            our_seconds[name] = cost.seconds
            return f"{figures}, {cost.peak_mb:.0f} MB"
        return f"{figures}, {cost.seconds / our_seconds[name]:.1f}× ours"

    rows: Rows = {name: {m: cell(measure, m, name) for m in methods} for name in sets}
    for done in sorted({tuple(each) for each in scores.values() if each}, key=len):
        left_out = ", ".join(name for name in sets if name not in done)
        rows[f"all but {left_out}" if left_out else "all"] = {
            method: _summary([each[name] for name in done]) if set(done) <= set(each) else ""
            for method, each in scores.items()
        }
    return by_row(rows)


def known_sets(data: Path) -> dict[str, Path]:
    files = data.glob("*/*.parquet")
    return {file.stem: file for file in files if file.with_suffix(".truth.csv").exists()}


def _find(peers: Peers, method: str, frame: pd.DataFrame) -> Timed[pd.DataFrame]:
    series = "series" if "series" in frame else None
    if method != OURS:
        return peers.measure(method, frame, _PEER_LAG, series)
    call = partial(_ours, frame, series)
    return timed_alone(call, warm_up=call)


def _ours(frame: pd.DataFrame, series: str | None) -> pd.DataFrame:
    return found_links(discover(frame, series=series).tests)


def _score(found: pd.DataFrame, truth: set[tuple[str, str]]) -> Score:
    arrows = pairs_of(found[found["verdict"] == "edge"])
    links, real = set(map(frozenset, pairs_of(found))), set(map(frozenset, truth))
    return 2 * len(links & real) / (len(links) + len(real)), len(arrows & truth), len(arrows)


def _summary(scores: list[Score]) -> str:
    f1, right, shown = np.sum(scores, axis=0)
    return f"{f1 / len(scores):.2f}; {right:.0f} / {shown:.0f}"
