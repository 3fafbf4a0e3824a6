"""Series as what their own past does not foretell, in the scales on which they are compared."""

import numpy as np
from scipy.special import ndtri

from causal_core.tables.rows import Rows

_SOFTNESS = 0.7
_LARGEST = 5.0


def standardise(values: np.ndarray) -> np.ndarray:
    """Each line with mean 0 and variance 1, and 0 where it is missing."""
    seen = ~np.isnan(values)
    count = np.maximum(seen.sum(axis=-1, keepdims=True), 1)
    values = np.where(seen, values, 0)
    values -= values.sum(axis=-1, keepdims=True) / count * seen
    return values / np.sqrt((values * values).sum(axis=-1, keepdims=True) / count + 1e-24)


def clipped(values: np.ndarray) -> np.ndarray:
    """Standardised, with the few wildest values pulled in."""
    return standardise(np.clip(standardise(values), -_LARGEST, _LARGEST) + 0 * values)


def softened(values: np.ndarray) -> np.ndarray:
    """Standardised, with tails that grow as logarithms, so that a few floods do not decide."""
    return standardise(np.arcsinh(standardise(values) / _SOFTNESS) + 0 * values)


def normal_scores(values: np.ndarray) -> np.ndarray:
    scores = np.full(values.shape, np.nan)
    for own, out in zip(values, scores, strict=True):
        seen = ~np.isnan(own)
        _, place, counts = np.unique(own[seen].round(9), return_inverse=True, return_counts=True)
        out[seen] = ndtri((counts.cumsum() - (counts - 1) / 2) / (seen.sum() + 1))[place]
    return standardise(scores)


def delayed(values: np.ndarray, lag: int) -> np.ndarray:
    out = np.zeros_like(values)
    out[..., lag:] = values[..., : max(values.shape[-1] - lag, 0)]
    return out


def innovations(values: np.ndarray, rows: Rows, order: int, step: int = 1) -> np.ndarray:
    """The residuals on ``order`` own lags, ``step`` rows apart. ``values`` has no gaps."""
    whole = rows.has_history(order * step)
    out = np.full(values.shape, np.nan)
    at = np.flatnonzero(whole)
    for own, left in zip(values, out, strict=True):
        lags = own[at - step * np.arange(order + 1)[:, None]]
        lags -= lags.sum(axis=1, keepdims=True) / max(len(at), 1)
        gram = lags @ lags.T + 1e-9 * np.eye(order + 1)
        left[at] = lags[0] - np.linalg.solve(gram[1:, 1:], gram[0, 1:]) @ lags[1:]
    return out
