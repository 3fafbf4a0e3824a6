"""A regression tree on binned values.

Rows whose lags fall in the same bins are alike to every split, so the tree is grown on such cells
and not on rows: 32 bins at lag 3 make at most 32,768 cells, however long the table is.
"""

import numpy as np

from causal_core.compiled import kernel


@kernel()
def grow_tree(
    bins: np.ndarray, counts: np.ndarray, sums: np.ndarray, n_bins: int, depth: int, leaf_size: int
) -> np.ndarray:
    """Each cell's fitted value, given its bin at each lag, its count of rows and their sum."""
    cells = np.arange(len(counts))
    fitted = np.empty(len(counts))
    bin_counts = np.empty((bins.shape[1], n_bins))
    bin_sums = np.empty((bins.shape[1], n_bins))
    nodes = [(0, len(cells), 0)]
    while nodes:
        start, stop, level = nodes.pop()
        members = cells[start:stop]
        lags = bins.shape[1] if level < depth else 1
        bin_counts[:] = 0
        bin_sums[:] = 0
        for cell in members:
            for lag in range(lags):
                bin_counts[lag, bins[cell, lag]] += counts[cell]
                bin_sums[lag, bins[cell, lag]] += sums[cell]
        lag, cut = _best_split(bin_counts, bin_sums, leaf_size) if level < depth else (-1, 0)
        if lag < 0:
            mean = bin_sums[0].sum() / bin_counts[0].sum()
            for cell in members:
                fitted[cell] = mean
        else:
            middle = start + _partition(members, bins, lag, cut)
            nodes.append((start, middle, level + 1))
            nodes.append((middle, stop, level + 1))
    return fitted


@kernel()
def _best_split(counts: np.ndarray, sums: np.ndarray, leaf_size: int) -> tuple[int, int]:
    """The lag and the last bin of the left side; lag -1 if no split lowers the error."""
    n_rows, total = counts[0].sum(), sums[0].sum()
    best, best_lag, best_cut = 0.0, -1, 0
    for lag in range(len(counts)):
        n_left = left = 0.0
        for cut in range(counts.shape[1] - 1):
            n_left += counts[lag, cut]
            left += sums[lag, cut]
            n_right = n_rows - n_left
            if min(n_left, n_right) >= leaf_size:
                gain = (left / n_left - (total - left) / n_right) ** 2 * n_left * n_right
                if gain > best:
                    best, best_lag, best_cut = gain, lag, cut
    return best_lag, best_cut


@kernel()
def _partition(members: np.ndarray, bins: np.ndarray, lag: int, cut: int) -> int:
    """Move the left side's cells to the front, and count them."""
    n_left = 0
    for place in range(len(members)):
        cell = members[place]
        members[place] = members[n_left]
        members[n_left] = cell
        n_left += bins[cell, lag] <= cut
    return n_left
