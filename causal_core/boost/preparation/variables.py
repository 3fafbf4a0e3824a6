"""Series as variables of standardised numbers: one for a number, an indicator each for categories."""

from dataclasses import dataclass

import numpy as np

from causal_core.tables.rows import Column

MOST_LEVELS = 24
# A value this many times the 5%-95% range outside that range is pulled in. No learner needs more,
# and one typing error of 1e15 would otherwise leave no digits for the rest.
_REACH = 30


@dataclass(frozen=True)
class Variables:
    """Per variable: its series, the category it indicates (NaN for a number), and its scaling."""

    series: np.ndarray
    level: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray
    discrete: np.ndarray

    def __len__(self) -> int:
        return len(self.series)

    def take(self, kept: np.ndarray) -> "Variables":
        return Variables(**{name: values[kept] for name, values in vars(self).items()})

    def read(self, values: np.ndarray, widen: bool = False) -> np.ndarray:
        """The variables of a table's values. Missing values stay NaN.

        With ``widen``, rows from outside the sample keep values that are usual among themselves.
        """
        variables = values[self.series]
        for i in np.flatnonzero(~np.isnan(self.level)):
            variables[i] = np.where(np.isnan(variables[i]), np.nan, variables[i] == self.level[i])
        low, high = self.low.copy(), self.high.copy()
        for i in np.flatnonzero(
            widen and ((variables < low[:, None]) | (variables > high[:, None])).any(axis=1)
        ):
            bottom, top = _reach(np.sort(variables[i][~np.isnan(variables[i])]))
            low[i], high[i] = min(low[i], bottom), max(high[i], top)
        np.clip(variables, low[:, None], high[:, None], out=variables)
        variables -= self.centre[:, None]
        variables /= self.scale[:, None]
        return variables


def plan_variables(columns: tuple[Column, ...], values: np.ndarray, usable: list[int]) -> Variables:
    """Plan the variables of the ``usable`` series from a sample of the table."""
    plans: list[tuple[float, ...]] = []
    for series in usable:
        seen = values[series][~np.isnan(values[series])]
        if columns[series].levels:
            plans += [(series, *plan) for plan in _indicators(seen, len(columns[series].levels))]
        else:
            plans.append((series, *_number(seen, columns[series])))
    table = np.array(plans, dtype=float).reshape(-1, 7).T.copy()
    owner, level, centre, scale, low, high, discrete = table
    return Variables(owner.astype(np.int64), level, centre, scale, low, high, discrete > 0)


def _indicators(seen: np.ndarray, n_levels: int) -> list[tuple[float, ...]]:
    """The base is the first of two levels, else the commonest with any past `MOST_LEVELS`."""
    shares = (np.bincount(seen.astype(np.int64), minlength=n_levels) + 0.5) / (len(seen) + 1)
    levels = np.argsort(-shares, kind="stable")[1:MOST_LEVELS] if n_levels > 2 else [1]
    return [(i, shares[i], np.sqrt(shares[i] * (1 - shares[i])), 0, 1, True) for i in levels]


def _number(seen: np.ndarray, column: Column) -> tuple[float, ...]:
    ordered = np.sort(seen)
    bottom, top = _reach(ordered)
    low, high = column.low, column.high
    if top > bottom:
        low, high = max(low, bottom), min(high, top)
    distinct = np.count_nonzero(np.diff(ordered)) + 1
    shrunk = (np.clip(ordered, low, high) - low) / (high - low)  # whose squares cannot overflow
    centre = low + shrunk.mean() * (high - low)
    scale = (shrunk.std() * (distinct > 1) or 0.01) * (high - low)
    # Mostly one value, as with rain or rare counts: its events are data, not outliers.
    half = len(ordered) // 2
    discrete = distinct <= 5 or bool((ordered[: len(ordered) - half] == ordered[half:]).any())
    return np.nan, centre, scale, low, high, float(discrete)


def _reach(ordered: np.ndarray) -> tuple[float, float]:
    tail = len(ordered) // 20
    bottom, top = ordered[tail], ordered[-1 - tail]
    return bottom - _REACH * (top - bottom), top + _REACH * (top - bottom)
