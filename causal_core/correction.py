"""Correcting p-values for many tests."""

import numpy as np

_AT_ONCE = 1 << 20


class Correction:
    """Benjamini and Hochberg's, over one family of p-values. A NaN does not count as a test."""

    def __init__(self, p_values: np.ndarray, count: int = 0) -> None:
        """With a ``count`` of tests, the p-values that are not given are 1."""
        self._ordered = np.sort(p_values[~np.isnan(p_values)])
        self.count = max(len(self._ordered), int(count))
        scaled = self._ordered * self.count / np.arange(1, len(self._ordered) + 1)
        self._rates = np.append(np.minimum.accumulate(scaled[::-1])[::-1], 1)

    def __call__(self, p_values: np.ndarray) -> np.ndarray:
        """The q-values. That of a p-value outside the family is as if it stood in its place."""
        if np.ndim(p_values) < 2:
            return self._rate(p_values)
        # A block at a time and in order, or a search of millions would miss the cache at each step.
        flat, rates = p_values.ravel(), np.empty(p_values.size)
        for at in range(0, len(flat), _AT_ONCE):
            order = at + np.argsort(flat[at : at + _AT_ONCE])
            rates[order] = self._rate(flat[order])
        return rates.reshape(p_values.shape)

    def _rate(self, p_values: np.ndarray) -> np.ndarray:
        rank = np.searchsorted(self._ordered, p_values, "right")
        return np.minimum(p_values * self.count / np.maximum(rank, 1), self._rates[rank])

    def bar(self, alpha: float) -> float:
        """The largest p-value that would be a discovery, which may be the first."""
        found = np.count_nonzero(self._rates[:-1] <= alpha)
        return alpha * max(int(found), 1) / max(self.count, 1)


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """The q-values of a family. A NaN stays NaN."""
    return Correction(p_values)(p_values)
