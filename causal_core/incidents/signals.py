"""Normal rows and an incident on one grid of steps, with each category as a signal of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from causal_core.tables.rows import Column, Rows

LEAST_NORMAL_ROWS = 20
MOST_NORMAL_ROWS = 4000
_MOST_LAG = 12
_ROWS_A_LAG = 20
# A reading stands in for this many missing ones after it.
_FRESH = 3
_BITS = 40
_WIDEST_GAP = _MOST_LAG + _FRESH + 1


@dataclass(frozen=True)
class Signals:
    """``values`` has a row a signal and a column a step; the incident begins at step ``first``.

    ``row`` is the table's row at each step, or -1 within a gap. ``owner`` is each signal's series,
    and ``level`` the category that it indicates, if any.
    """

    values: np.ndarray
    row: np.ndarray
    first: int
    owner: np.ndarray
    level: tuple[str | None, ...]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def normal(self) -> np.ndarray:
        return self.values[:, : self.first]

    @property
    def max_lag(self) -> int:
        return int(np.clip(self.first // _ROWS_A_LAG, 1, _MOST_LAG))

    def row_at(self, step: int) -> int:
        """The table's row at that step, or the next one if it lies within a gap."""
        return int(self.row[step + np.argmax(self.row[step:] >= 0)])

    def presence(self, signal: int) -> np.ndarray:
        """1 where there is a reading and 0 where not, less the share of normal rows with one."""
        there = np.where(self.row >= 0, np.isfinite(self.values[signal]), np.nan)
        return there - np.nanmean(there[: self.first])

    @cached_property
    def seen(self) -> np.ndarray:
        """How many normal readings each signal has."""
        return np.isfinite(self.normal).sum(axis=1)

    @cached_property
    def centre(self) -> np.ndarray:
        return pd.DataFrame(self.normal.T).median().fillna(0).to_numpy()

    @cached_property
    def spread(self) -> np.ndarray:
        """Exactly zero for a signal that was constant or absent."""
        return pd.DataFrame(self.normal.T - self.centre).std().fillna(0).to_numpy()

    @cached_property
    def binary(self) -> np.ndarray:
        return np.array([len(pd.unique(x[np.isfinite(x)])) == 2 for x in self.values])

    @cached_property
    def scores(self) -> np.ndarray:
        """The values in normal standard deviations from their centre."""
        return (self.values - self.centre[:, None]) / np.where(self.spread, self.spread, 1)[:, None]

    @cached_property
    def latest(self) -> np.ndarray:
        """The scores as causes: the latest reading, while it is fresh."""
        return np.ascontiguousarray(pd.DataFrame(self.scores.T).ffill(limit=_FRESH).to_numpy().T)

    @cached_property
    def usable(self) -> np.ndarray:
        """Which signals varied, and were read often enough, to serve as causes."""
        return (self.spread > 0) & (2 * self.seen > (self.row[: self.first] >= 0).sum())


def make_signals(columns: tuple[Column, ...], rows: Rows, first: int, stop: int) -> Signals:
    """The latest rows before ``first`` are the normal ones, and the incident ends at ``stop``."""
    begin = max(first - MOST_NORMAL_ROWS, 0)
    kept = slice(begin, stop)
    jumps = np.where(np.diff(rows.run[kept]), _WIDEST_GAP, np.diff(rows.tick[kept]))
    step = np.concatenate([[0], np.clip(jumps, 1, _WIDEST_GAP).cumsum()])
    lines, owner, level = [], [], list[str | None]()
    for at, (column, x) in enumerate(zip(columns, rows.values[:, kept], strict=True)):
        x = _without_rounding_errors(x)
        shown = [np.where(np.isnan(x), np.nan, x == code) for code in range(len(column.levels))]
        lines += shown or [x]
        level += column.levels or [None]
        owner += [at] * (len(shown) or 1)
    values, row = np.full((len(lines), step[-1] + 1), np.nan), np.full(step[-1] + 1, -1)
    values[:, step], row[step] = lines, np.arange(begin, stop)
    return Signals(values, row, int(step[first - begin]), np.array(owner), tuple(level))


def _without_rounding_errors(x: np.ndarray) -> np.ndarray:
    """A constant that was computed differs in its last bits, which must not pass for its noise."""
    fraction, exponent = np.frexp(np.where(np.isfinite(x), x, np.nan))
    return np.ldexp(np.round(np.ldexp(fraction, _BITS)), exponent - _BITS)


def delayed(x: np.ndarray, lag: int) -> np.ndarray:
    """Along the last axis, the value ``lag`` steps earlier, or NaN where there is none."""
    out, n = np.full(x.shape, np.nan), x.shape[-1]
    if lag >= 0:
        out[..., lag:] = x[..., : max(n - lag, 0)]
    else:
        out[..., :lag] = x[..., -lag:]
    return out
