"""Accuracy, time and memory on the public sets."""

import re
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import measure
from benchmarks.tables import by_row
from causal_core import direction
from causal_core.metrics import evaluate
from causal_core.pairs.evaluation import accuracy

_LAGS = {"dream": 2, "var100": 5}
# Past this the peers take from many minutes to hours a file.
_MOST_SERIES_FOR_PEERS = 50


def graphs(methods: list[str], data: Path) -> pd.DataFrame:
    """AUROC / F1, then seconds and peak MB, averaged over the files of each set."""
    records = []
    for file in sorted((data / "graphs").glob("*.parquet")):
        frame = pd.read_parquet(file)
        truth = list(pd.read_csv(file.with_suffix(".truth.csv")).itertuples(index=False))
        lag = next((lag for name, lag in _LAGS.items() if file.stem.startswith(name)), 3)
        group = re.sub(r"_(\d|(ecoli|yeast)\d)$", "", file.stem)
        for method in methods if frame.shape[1] <= _MOST_SERIES_FOR_PEERS else methods[:1]:
            cost = measure(method, frame, lag, "series" if "series" in frame else None)
            scores = evaluate(cost.tests, truth)
            edges = (cost.tests["verdict"] == "edge").sum()
            figures = scores["auroc"], scores["f1"] or 0, edges, cost.seconds, cost.peak_mb
            records.append((group, method, *figures))
    columns = ["set", "method", "auroc", "f1", "edges", "seconds", "mb"]
    means = pd.DataFrame(records, columns=columns).groupby(["set", "method"], sort=False).mean()
    rows: dict[str, dict[str, object]] = {}
    for (group, method), mean in means.iterrows():
        score = f"{mean.auroc:.3f} / {mean.f1:.2f}"
        score = f"{mean.edges:.0f} false edges" if pd.isna(mean.auroc) else score
        rows.setdefault(group, {})[method] = f"{score} ({mean.seconds:.2g} s, {mean.mb:.0f} MB)"
    return by_row(rows)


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
    rows: dict[str, dict[str, object]] = {}
    for name, method in (("gbcausal", lambda a, b: direction(a, b).score), ("ANM", anm)):
        began = time.perf_counter()
        scores = np.array([method(a, b) for a, b in samples])
        rows[name] = {
            "pairs": len(samples),
            "accuracy": accuracy(pairs["label"].to_numpy(), scores),
            "ms a pair": round(1000 * (time.perf_counter() - began) / len(samples)),
        }
    return by_row(rows)
