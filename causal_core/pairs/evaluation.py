"""How good scores are, given the truth: 1 (a causes b), -1 (b causes a) or 0 (neither)."""

import numpy as np

from causal_core.metrics import auroc


def chalearn_measure(labels: np.ndarray, scores: np.ndarray) -> float | None:
    """The mean of AUC(class 1, score) and AUC(class -1, -score), of those that are defined."""
    areas = [auroc(labels == side, side * scores) for side in (1, -1)]
    known = [area for area in areas if area is not None]
    return float(np.mean(known)) if known else None


def accuracy(
    labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None
) -> float | None:
    """The share of causal pairs whose score has the right sign. A zero is half right."""
    weights = (labels != 0) * (1.0 if weights is None else weights)
    right = (1 + np.sign(scores) * labels) / 2
    return float(right @ weights / weights.sum()) if weights.any() else None


def reliability(labels: np.ndarray, chances: np.ndarray) -> list[dict[str, float]]:
    """For each tenth of the probability scale: the mean forecast, and how often it came true."""
    hits = (labels[:, None] == np.array([1, -1])).ravel()
    forecasts = chances.ravel()
    tenths = np.minimum(forecasts * 10, 9).astype(int)
    return [
        {
            "forecast": float(forecasts[at].mean()),
            "observed": float(hits[at].mean()),
            "count": int(at.sum()),
        }
        for at in (tenths == tenth for tenth in np.unique(tenths))
    ]
