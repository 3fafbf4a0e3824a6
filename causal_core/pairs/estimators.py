"""Small statistics that several features share."""

import numpy as np

TINY = 1e-9


def standardised(values: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1; a constant column becomes zeros."""
    centred = values - values.sum() / len(values)
    spread = np.sqrt(centred @ centred / len(values))
    return centred / spread if spread > 1e-12 else np.zeros(len(values))


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    return float(standardised(x) @ standardised(y)) / len(x)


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
