"""Weighted cross-products, as the symmetric product that costs BLAS half."""

import numpy as np


def some_squares(by_row: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Those of a (rows, columns) array, over its rows of positive weight."""
    at = np.flatnonzero(weights > 0)
    rows = by_row.take(at, axis=0)
    rows *= np.sqrt(weights[at, None])
    return rows.T @ rows
