"""The lag table that the published methods share: its series, its rows and its cross-products."""

from dataclasses import dataclass

import numpy as np

from causal_core.tables.rows import Column, Rows
from causal_core.threads import thread_map

_BLOCK_CELLS = 1 << 17
_CURVE_POINTS = 16


@dataclass(frozen=True)
class Design:
    """Which series enter the lag table, and in what units.

    ``series`` holds their positions in the layout; everything else numbers them from 0. The table
    has each series' lags side by side, and then every series' present value. ``grid`` holds
    quantiles of each series, at which its curves are drawn.
    """

    lag: int
    series: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    grid: np.ndarray

    @property
    def n_lagged(self) -> int:
        return len(self.series) * self.lag

    def lags_of(self, series: int) -> slice:
        return slice(series * self.lag, (series + 1) * self.lag)

    def present_of(self, series: int) -> int:
        return self.n_lagged + series

    def number(self, position: int) -> int | None:
        """The table's number for a series of the layout, or None if it is left out."""
        found = np.flatnonzero(self.series == position)
        return int(found[0]) if len(found) else None


@dataclass(frozen=True)
class Moments:
    """The means and the covariances of the lag table's columns."""

    n_rows: int
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def from_products(cls, products: np.ndarray) -> Moments:
        n_rows = products[-1, -1]
        mean = products[-1, :-1] / n_rows
        return cls(round(n_rows), mean, products[:-1, :-1] / n_rows - np.outer(mean, mean))


def why_left_out(column: Column, n_rows: int) -> str:
    """Why a series cannot enter a regression on complete rows; "" if it can."""
    if 2 * column.missing > n_rows:
        return f"{column.name} is missing in most rows"
    if not column.high > column.low:
        return f"{column.name} is constant"
    if len(column.levels) > 2:
        return f"{column.name} is categorical, which only the default method can test"
    return ""


def plan_design(columns: tuple[Column, ...], series: list[int], sample: Rows, lag: int) -> Design:
    """Centre each series on its median and scale it by its range, which keeps sums accurate."""
    shares = (np.arange(_CURVE_POINTS) + 0.5) / _CURVE_POINTS
    grid = np.empty((len(series), _CURVE_POINTS))
    for line, position in zip(grid, series, strict=True):
        column = columns[position]
        seen = np.append(thin(sample.values[position]), [column.low, column.high])
        line[:] = np.nanquantile(seen, shares, method="nearest")
        if line[0] == line[-1]:
            line[[0, -1]] = column.low, column.high
    scale = np.array([columns[position].high - columns[position].low for position in series])
    return Design(lag, np.array(series), grid[:, _CURVE_POINTS // 2].copy(), scale, grid)


def thin(values: np.ndarray, most: int = 1 << 17) -> np.ndarray:
    """At most ``most`` of the values, in order, from irregular places so as to miss no season."""
    if len(values) <= most:
        return values
    return values[np.sort(np.random.default_rng(0).choice(len(values), most, replace=False))]


def complete_rows(design: Design, rows: Rows) -> np.ndarray:
    """The positions of the rows whose present and lagged values are all there."""
    holes = np.zeros(len(rows), dtype=bool)
    for position in design.series:
        holes |= np.isnan(rows.values[position])
    whole = rows.has_history(design.lag) & ~holes
    if holes.any():
        for back in range(1, design.lag + 1):
            whole[back:] &= ~holes[:-back]
    return np.flatnonzero(whole)


def lag_table(design: Design, rows: Rows, at: np.ndarray) -> np.ndarray:
    """The scaled table at the complete rows ``at``: a line per column, and last a line of ones."""
    table = np.ones((design.n_lagged + len(design.series) + 1, len(at)))
    if len(at) == 0:
        return table
    unbroken = at[-1] - at[0] == len(at) - 1
    for back in range(design.lag + 1):
        if unbroken:
            values = rows.values[design.series, at[0] - back : at[-1] + 1 - back]
        else:
            values = rows.values[design.series[:, None], at - back]
        lines = (
            table[back - 1 : design.n_lagged : design.lag] if back else table[design.n_lagged : -1]
        )
        np.subtract(values, design.centre[:, None], out=lines)
        lines /= design.scale[:, None]
    return table


def cross_products(design: Design, rows: Rows, at: np.ndarray) -> np.ndarray:
    """The sums of products of the lag table's lines, which add up over chunks of rows."""
    width = design.n_lagged + len(design.series) + 1
    size = max(_BLOCK_CELLS // width, width)

    def multiply(start: int) -> np.ndarray:
        table = lag_table(design, rows, at[start : start + size])
        return table @ table.T

    return sum(thread_map(multiply, range(0, len(at), size)), np.zeros((width, width)))
