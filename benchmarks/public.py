"""Accuracy, time and memory on the public sets."""

import re
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import OURS, Peers
from benchmarks.tables import Rows, by_row, cell
from causal_core import direction
from causal_core.metrics import evaluate
from causal_core.pairs.evaluation import accuracy

_LAGS = {"dream": 2, "var100": 5}
# Past this the peers take from many minutes to hours a file.
_MOST_SERIES_FOR_PEERS = 50


def read_set(file: Path) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    truth = pd.read_csv(file.with_suffix(".truth.csv"))
    return pd.read_parquet(file), list(truth.itertuples(index=False))


def graphs(peers: Peers, data: Path) -> pd.DataFrame:
    """AUROC / F1, then seconds and peak MB, averaged over the files of each set."""
    groups: dict[str, list[Path]] = {}
    for file in sorted((data / "graphs").glob("*.parquet")):
        groups.setdefault(re.sub(r"_(\d|(ecoli|yeast)\d)$", "", file.stem), []).append(file)

    def measure(method: str, group: str) -> str:
        lag = next((lag for name, lag in _LAGS.items() if group.startswith(name)), 3)
        figures = []
        for frame, truth in map(read_set, groups[group]):
            if method != OURS and frame.shape[1] > _MOST_SERIES_FOR_PEERS:
                return "not run"
            tests, *cost = peers.measure(
                method, frame, lag, "series" if "series" in frame else None
            )
            scores, edges = evaluate(tests, truth), (tests["verdict"] == "edge").sum()
            figures.append((scores["auroc"], scores["f1"] or 0, edges, *cost))
        auroc, f1, edges, seconds, mb = pd.DataFrame(figures, dtype=float).mean()
        score = f"{edges:.0f} false edges" if pd.isna(auroc) else f"{auroc:.3f} / {f1:.2f}"
        return f"{score} ({seconds:.2g} s, {mb:.0f} MB)"

    methods = peers.beside_ours("VAR", "PCMCI")
    return by_row({group: {m: cell(measure, m, group) for m in methods} for group in groups})


def pair_peer(data: Path, count: int = 10) -> pd.DataFrame:
    """causal-learn's ANM on the first few pairs of each suite, cut to 1,000 rows: it is slow."""
    from causallearn.search.FCMBased.ANM.ANM import ANM

    def anm(a: np.ndarray, b: np.ndarray) -> float:
        a, b = (((x - x.mean()) / x.std())[:, None] for x in (a, b))
        forward, backward = ANM().cause_or_effect(a, b)
        return float(forward - backward)

    files = sorted((data / "pairs").glob("*.parquet"))
    pairs = pd.concat([pd.read_parquet(file).head(count) for file in files])
    picks = [np.random.default_rng(0).permutation(len(a))[:1000] for a in pairs["a"]]
    samples = [(a[at], b[at]) for a, b, at in zip(pairs["a"], pairs["b"], picks, strict=True)]
    direction(*samples[0])
    rows: Rows = {}
    for name, method in (("gbcausal", lambda a, b: direction(a, b).score), ("ANM", anm)):
        began = time.perf_counter()
        scores = np.array([method(a, b) for a, b in samples])
        rows[name] = {
            "pairs": len(samples),
            "accuracy": accuracy(pairs["label"].to_numpy(), scores),
            "ms a pair": round(1000 * (time.perf_counter() - began) / len(samples)),
        }
    return by_row(rows)
