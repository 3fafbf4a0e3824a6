"""Scoring a result against a known graph."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


def evaluate(tests: pd.DataFrame, truth: Iterable[tuple[str, str]]) -> dict[str, float | None]:
    """Jaccard, precision, recall and F1 of the edges, and the AUROC of ``score``.

    Self-links and the causes of series that were not targets are left aside. A figure is None where
    it would divide by zero, and the AUROC also if ``tests`` does not list every pair.
    """
    links = {(cause, effect) for cause, effect in truth if cause != effect}
    causes, effects = (set(tests[end].unique()) for end in ("cause", "effect"))
    names, real = causes | effects, in_truth(tests, links)
    found = (tests["verdict"] == "edge").to_numpy(dtype=bool)
    hits, n_found = int((real & found).sum()), int(found.sum())
    n_real = sum(cause in names and effect in effects for cause, effect in links)
    whole = len(tests) >= len(effects) * (len(names) - 1)
    return {
        "jaccard": _ratio(hits, n_found + n_real - hits),
        "precision": _ratio(hits, n_found),
        "recall": _ratio(hits, n_real),
        "f1": _ratio(2 * hits, n_found + n_real),
        "auroc": auroc(real, tests["score"].to_numpy(dtype=float)) if whole else None,
    }


def in_truth(tests: pd.DataFrame, truth: Iterable[tuple[str, str]]) -> np.ndarray:
    """Which rows of ``tests`` are true links."""
    links = [(cause, effect) for cause, effect in truth]
    if not links:
        return np.zeros(len(tests), dtype=bool)
    return pd.MultiIndex.from_frame(tests[["cause", "effect"]]).isin(links)


def auroc(positive: np.ndarray, scores: np.ndarray) -> float | None:
    """The chance that a positive outscores a negative, with a tie counting half."""
    hits, others = scores[positive], np.sort(scores[~positive])
    beaten = np.searchsorted(others, hits, "left") + np.searchsorted(others, hits, "right")
    return _ratio(int(beaten.sum()), 2 * len(hits) * len(others))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
