"""Correcting p-values for many tests."""

import numpy as np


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
        rank = np.searchsorted(self._ordered, p_values, "right")
        return np.minimum(p_values * self.count / np.maximum(rank, 1), self._rates[rank])

    def bar(self, alpha: float) -> float:
        """The largest p-value that would be a discovery, which may be the first."""
        found = np.count_nonzero(self._rates[:-1] <= alpha)
        return alpha * max(int(found), 1) / max(self.count, 1)


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """The q-values of a family. A NaN stays NaN."""
    return Correction(p_values)(p_values)
