"""Small statistics that several features share."""

import numpy as np
from scipy.special import digamma

TINY = 1e-9


def standardised(values: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1; a constant column becomes zeros."""
    centred = values - values.sum() / len(values)
    spread = np.sqrt(centred @ centred / len(values))
    return centred / spread if spread > 1e-12 else np.zeros(len(values))


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    return float(standardised(x) @ standardised(y)) / len(x)


def spread(values: np.ndarray, weights: np.ndarray) -> float:
    """The standard deviation, under weights that sum to 1."""
    return float(np.sqrt(weights @ (values - weights @ values) ** 2))


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks scaled into (0, 1), with tied values sharing their mean rank."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[codes]


def count_table(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """How often each pair of codes occurs."""
    height, width = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def entropies(counts: np.ndarray) -> np.ndarray:
    """The entropy, in nats, of counts along the last axis."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), TINY)
    return -(shares * np.log(np.maximum(shares, TINY))).sum(axis=-1)


def mutual_information(table: np.ndarray) -> float:
    margins = entropies(table.sum(axis=0)) + entropies(table.sum(axis=1))
    return float(margins - entropies(table.ravel()))


def gap_entropy(values: np.ndarray) -> float:
    """Differential entropy from the gaps between neighbouring distinct values."""
    levels = np.unique(values)
    if len(levels) < 2:
        return 0.0
    return float(digamma(len(levels)) - digamma(1) + np.log(np.diff(levels)).mean())


def unit_range(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (np.ptp(values) + TINY)


def mean_log_slope(x: np.ndarray, y: np.ndarray) -> float:
    """Of y between neighbouring values of x. Ties count as a slope of 1."""
    steps = np.diff(np.sort(x + 1j * y))
    steps = steps[(steps.real != 0) & (steps.imag != 0)]
    return float(np.log(np.abs(steps.imag / steps.real)).sum()) / (len(x) - 1)
