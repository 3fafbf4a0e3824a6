"""Tree stages: two passes over the rows for each, and a tree grown on cells between them."""

from typing import NamedTuple

import numpy as np

from causal_core.compiled import kernel
from causal_core.published.lagged import Design, Moments, complete_rows, thin
from causal_core.published.trees import grow_tree
from causal_core.settings import PublishedOptions
from causal_core.tables.rows import Rows
from causal_core.threads import thread_map


class Cells(NamedTuple):
    """One series' rows, grouped by the bins of their lags."""

    of_row: np.ndarray
    bins: np.ndarray
    counts: np.ndarray


def bin_edges(values: np.ndarray, n_bins: int) -> np.ndarray:
    """The highest value of each bin but the last. Bins are as equal in size as ties allow."""
    seen = thin(values)
    distinct, counts = np.unique(seen[~np.isnan(seen)], return_counts=True)
    if len(distinct) <= n_bins:
        return distinct[: n_bins - 1]
    shares = np.cumsum(counts[:-1]) / counts.sum()
    nearest = np.interp(np.arange(1, n_bins) / n_bins, shares, np.arange(len(shares)))
    return distinct[np.unique(nearest.round().astype(int))]


class TreeLearner:
    """A residual is a value for each complete row, and a fit a value for each cell of a series."""

    def __init__(
        self, design: Design, moments: Moments, rows: Rows, options: PublishedOptions
    ) -> None:
        self._design = design
        self._moments = moments
        self._values = [rows.values[position] for position in design.series]
        self._options = options
        self._at = complete_rows(design, rows)
        self._cells = list(thread_map(self._group, self._values))

    def _group(self, values: np.ndarray) -> Cells:
        at, lag = self._at, self._design.lag
        edges = bin_edges(values, self._options.bins)
        binned, n_bins = _bin(values, edges), len(edges) + 1
        if n_bins**lag > len(at):
            bins = np.stack([binned[at - back] for back in range(1, lag + 1)], axis=1)
            return Cells(np.arange(len(at), dtype=np.int32), bins, np.ones(len(at)))
        of_row, counts = _number_cells(binned, at, lag, n_bins)
        digits = np.unravel_index(np.arange(len(counts)), (n_bins,) * lag)
        return Cells(of_row, np.stack(digits, axis=1).astype(np.uint8), counts)

    def start(self, effect: int) -> np.ndarray:
        design = self._design
        target = self._values[effect][self._at]
        target -= design.centre[effect]
        target /= design.scale[effect]
        target -= self._moments.mean[design.present_of(effect)]
        return target

    def fit(self, residual: np.ndarray, series: int) -> tuple[tuple[int, np.ndarray], float]:
        cells, options = self._cells[series], self._options
        sums = _sum_by_cell(residual, cells.of_row, len(cells.counts))
        fitted = grow_tree(
            cells.bins, cells.counts, sums, options.bins, options.depth, options.leaf_size
        )
        return (series, fitted), float(fitted @ sums) / len(residual)

    def subtract(
        self, residual: np.ndarray, fit: tuple[int, np.ndarray], rate: float
    ) -> np.ndarray:
        series, fitted = fit
        result = np.empty_like(residual)
        _subtract_by_cell(residual, self._cells[series].of_row, rate * fitted, result)
        return result


@kernel()
def _bin(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    binned = np.empty(len(values), dtype=np.uint8)
    for row in range(len(values)):
        passed = 0
        for place in range(len(edges)):
            passed += values[row] > edges[place]
        binned[row] = passed
    return binned


@kernel()
def _number_cells(
    binned: np.ndarray, at: np.ndarray, lag: int, n_bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cell, whose digits are the bins of its lags, and each cell's count of rows."""
    of_row = np.empty(len(at), dtype=np.int32)
    counts = np.zeros(n_bins**lag)
    for row in range(len(at)):
        cell = 0
        for back in range(1, lag + 1):
            cell = cell * n_bins + binned[at[row] - back]
        of_row[row] = cell
        counts[cell] += 1
    return of_row, counts


@kernel()
def _sum_by_cell(residual: np.ndarray, of_row: np.ndarray, n_cells: int) -> np.ndarray:
    sums = np.zeros(n_cells)
    for row in range(len(residual)):
        sums[of_row[row]] += residual[row]
    return sums


@kernel()
def _subtract_by_cell(
    residual: np.ndarray, of_row: np.ndarray, fitted: np.ndarray, result: np.ndarray
) -> None:
    for row in range(len(residual)):
        result[row] = residual[row] - fitted[of_row[row]]
