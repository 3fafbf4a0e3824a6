"""Series as standardised variables: one for a number, and an indicator each for categories."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from causal_core.boost.preparation.filling import MEASURED, find_filling, unfill
from causal_core.boost.preparation.readings import (
    blank_stuck,
    increments,
    meter_range,
    stuck_length,
)
from causal_core.tables.rows import Column, Rows

MOST_LEVELS = 24
# A value this many times the 5%-95% range outside that range is pulled in. No learner needs more,
# and one typing error of 1e15 would otherwise leave no digits for the rest.
_REACH = 30


class _Plan(NamedTuple):
    series: int
    centre: float
    scale: float
    low: float
    high: float
    discrete: bool
    level: float = np.nan
    meter: bool = False
    stuck: float = np.inf
    filled: int = MEASURED
    grain: float = 0.0


@dataclass(frozen=True)
class Variables:
    """Each array has an entry per variable.

    Attributes:
        low: With ``high``, the range into which values are pulled. A meter's increments outside it
            are its resets, and count as missing.
        level: The category that it indicates; NaN for a number.
        meter: Whether the series is a running total, and the variable its increments.
        stuck: So many equal values in a row count as missing.
        filled: How the rows between its measurements were filled in, if they were. Such values
            count as missing. ``grain`` is the last digit to which its values are rounded.
    """

    series: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray
    discrete: np.ndarray
    level: np.ndarray
    meter: np.ndarray
    stuck: np.ndarray
    filled: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    grain: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.series)

    def take(self, kept: np.ndarray) -> Variables:
        return Variables(**{name: values[kept] for name, values in vars(self).items()})

    def read(self, rows: Rows, widen: bool = False) -> np.ndarray:
        """The variables in these rows. Missing values stay NaN.

        With ``widen``, rows from outside the sample keep values that are usual among themselves.
        """
        values = rows.values[self.series]
        for i in np.flatnonzero(~np.isnan(self.level)):
            values[i] = np.where(np.isnan(values[i]), np.nan, values[i] == self.level[i])
        for i in np.flatnonzero(self.meter):
            values[i] = _metered(values[i], rows, self.low[i], self.high[i])
        for i in np.flatnonzero(self.filled):
            values[i] = unfill(values[i], rows.has_history(1), self.filled[i], self.grain[i])
        for i in np.flatnonzero(np.isfinite(self.stuck)):
            blank_stuck(values[i], self.stuck[i])
        low, high = self.low.copy(), self.high.copy()
        for i in np.flatnonzero(
            widen and ((values < low[:, None]) | (values > high[:, None])).any(axis=1)
        ):
            bottom, top = _reach(np.sort(values[i][~np.isnan(values[i])]))
            low[i], high[i] = min(low[i], bottom), max(high[i], top)
        np.clip(values, low[:, None], high[:, None], out=values)
        values -= self.centre[:, None]
        values /= self.scale[:, None]
        return values


def plan_variables(
    columns: tuple[Column, ...], sample: Rows, usable: list[int], stocks: Sequence[int] = ()
) -> Variables:
    """Plan the variables of the ``usable`` series from a sample. ``stocks`` are never meters."""
    plans, follows = [], sample.has_history(1)
    for series in usable:
        values, column = sample.values[series], columns[series]
        if column.levels:
            plans += _indicators(series, values[~np.isnan(values)], len(column.levels))
        elif not (column.logged or series in stocks) and (limits := meter_range(values, follows)):
            plan = _number(series, _metered(values, sample, *limits), *limits)
            plans.append(plan._replace(low=limits[0], high=limits[1], meter=True))
        else:
            filled, grain = find_filling(values, follows)
            plan = _number(series, unfill(values, follows, filled, grain), column.low, column.high)
            plans.append(plan._replace(filled=filled, grain=grain))
    return Variables(*(np.array(each) for each in zip(*plans, strict=True)))


def _metered(readings: np.ndarray, rows: Rows, low: float, high: float) -> np.ndarray:
    moves = increments(readings, rows.has_history(1))
    return np.where((moves >= low) & (moves <= high), moves, np.nan)


def _indicators(series: int, seen: np.ndarray, n_levels: int) -> list[_Plan]:
    """The base is the first of two levels, else the commonest with any past `MOST_LEVELS`."""
    shares = (np.bincount(seen.astype(np.int64), minlength=n_levels) + 0.5) / (len(seen) + 1)
    levels = np.argsort(-shares, kind="stable")[1:MOST_LEVELS] if n_levels > 2 else [1]
    scales = np.sqrt(shares * (1 - shares))
    return [_Plan(series, shares[i], scales[i], 0.0, 1.0, True, float(i)) for i in levels]


def _number(series: int, values: np.ndarray, low: float, high: float) -> _Plan:
    stuck = stuck_length(values)
    blank_stuck(values, stuck)
    ordered = np.sort(values[~np.isnan(values)])
    bottom, top = _reach(ordered)
    if top > bottom:
        low, high = max(low, bottom), min(high, top)
    distinct = np.count_nonzero(np.diff(ordered)) + 1
    shrunk = (np.clip(ordered, low, high) - low) / (high - low)  # whose squares cannot overflow
    centre = low + shrunk.mean() * (high - low)
    scale = (shrunk.std() * (distinct > 1) or 0.01) * (high - low)
    # Mostly one value, as with rain or rare counts: its events are data, not outliers.
    half = len(ordered) // 2
    discrete = distinct <= 5 or bool((ordered[: len(ordered) - half] == ordered[half:]).any())
    return _Plan(series, centre, scale, low, high, bool(discrete), stuck=stuck)


def _reach(ordered: np.ndarray) -> tuple[float, float]:
    tail = len(ordered) // 20
    bottom, top = ordered[tail], ordered[-1 - tail]
    return bottom - _REACH * (top - bottom), top + _REACH * (top - bottom)
