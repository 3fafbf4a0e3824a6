"""Sources: the few columns made from one series at one time, whose lags are the learners.

A number gives its standardised value, then cosines of its rank in the order 2, 1, 3, 4, ...: the
first cosine nearly repeats the value, and the second is the fold that a slope cannot see. A random
walk gives the same of its changes too, and a series with a large trend or season the same of its
raw values, since a curved response may follow either. A categorical series gives its indicators.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.variables import Variables
from causal_core.compiled import kernel

VALUE, CHANGE, LEVELS, RAW = 0, 1, 2, 3
_BINS = 256
_TIE = 1e-9
_DETERMINISTIC_SHARE = 0.15

Changes = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class Sources:
    """Per source: its series, first variable and kind, how many columns it has, and their making.

    A number is divided by ``scale``; ``edges`` then give its bin, and ``table`` that bin's cosines.
    ``quantiles`` holds its percentiles 0 to 100, so divided.
    """

    series: np.ndarray
    variable: np.ndarray
    kind: np.ndarray
    width: np.ndarray
    scale: np.ndarray
    edges: np.ndarray
    table: np.ndarray
    quantiles: np.ndarray

    def __len__(self) -> int:
        return len(self.series)

    @property
    def most_columns(self) -> int:
        return int(self.table.shape[1]) + 1

    @property
    def first(self) -> np.ndarray:
        """Where each source's columns start among those of all."""
        return np.cumsum(self.width) - self.width

    @property
    def raw_columns(self) -> np.ndarray:
        """Which columns are of raw values, and so have deterministic terms of their own."""
        return np.repeat(self.kind == RAW, self.width)

    def expand(
        self, values: np.ndarray, changes: Changes, raw: np.ndarray, out: np.ndarray
    ) -> None:
        """Write the columns of all sources to ``out``, stacked."""
        for i, (first, variable) in enumerate(zip(self.first, self.variable, strict=True)):
            columns = out[first : first + self.width[i]]
            if self.kind[i] == LEVELS:
                columns[:] = values[variable : variable + len(columns)]
            else:
                numbers = _numbers(self.kind[i], variable, values, changes, raw)
                _expand(numbers, 1 / self.scale[i], self.edges[i], self.table[i], columns)

    def features(self, adjusted: Adjusted) -> np.ndarray:
        """The constant and then all columns."""
        features = np.empty((1 + self.width.sum(), len(adjusted.rows)))
        features[0], columns, raw = 1.0, features[1:], self.raw_columns
        self.expand(adjusted.values, adjusted.changes, adjusted.raw, columns)
        if raw.any():
            missing = adjusted.missing[np.repeat(self.variable, self.width)[raw]]
            columns[raw] = adjusted.adjust_curves(np.where(missing, np.nan, columns[raw]))
        return features

    def expected(self, deterministic: np.ndarray) -> np.ndarray:
        """The mean of the `raw_columns` where the variables have this deterministic part."""
        means = []
        for i in np.flatnonzero(self.kind == RAW).tolist():
            (own,) = np.flatnonzero((self.variable == self.variable[i]) & (self.kind == VALUE))
            spread = self.quantiles[own, 2::4, None] * self.scale[own]
            raw = (spread - spread.mean() + deterministic[self.variable[i]]) / self.scale[i]
            columns = self.at(i, raw.ravel())[: self.width[i]]
            means.append(columns.reshape(-1, *raw.shape).mean(axis=1))
        return np.vstack([np.empty((0, deterministic.shape[1])), *means])

    def at(self, source: int, numbers: np.ndarray, spare: int = 0) -> np.ndarray:
        """The columns of a numeric source at these numbers, stacked, then ``spare`` zero ones."""
        out = np.empty((self.most_columns + spare, len(numbers)))
        out[self.width[source] :] = 0
        _expand(numbers, 1.0, self.edges[source], self.table[source], out[: self.width[source]])
        return out


def plan_sources(variables: Variables, adjusted: Adjusted, smooth: bool) -> Sources:
    """Plan the sources from a sample."""
    memory = adjusted.memory
    width = 1 + int(np.clip(round(1.3 * len(adjusted.rows) ** 0.2), 4, 7))
    # By Dickey and Fuller, a random walk's slope falls short of 1 by a few parts in the length.
    shortfall = (1 - memory) * len(adjusted.rows) / (len(adjusted.bounds) - 1)
    walks = (memory > 0.9) & (shortfall < 16 + 8 * adjusted.terms.count_slow())
    has_raw = smooth & (np.nanvar(adjusted.raw - adjusted.values, axis=1) > _DETERMINISTIC_SHARE)
    walks, has_raw = walks & ~variables.discrete, has_raw & ~variables.discrete
    plans = []
    blank = np.full(_BINS, np.inf), np.zeros((width - 1, _BINS)), np.zeros(101)
    for series in np.unique(variables.series).tolist():
        own = np.flatnonzero(variables.series == series)
        if len(own) > 1:
            firsts = own[::width].tolist()
            plans += [(series, i, LEVELS, min(own[-1] + 1 - i, width), 1.0, *blank) for i in firsts]
            continue
        variable = int(own[0])
        # Two values have no curve, though a level taken out of each run would give them many.
        curved = smooth and not (
            variables.discrete[variable] and _is_binary(adjusted.raw[variable])
        )
        wanted = [True, walks[variable], has_raw[variable]]
        for kind in np.array([VALUE, CHANGE, RAW])[wanted].tolist():
            numbers = _numbers(kind, variable, adjusted.values, adjusted.changes, adjusted.raw)
            numbers = numbers[~adjusted.missing[variable]]
            plans.append((series, variable, kind, *_plan_number(numbers, width, curved)))
    return Sources(*(np.array(field) for field in zip(*plans, strict=True)))


def _is_binary(values: np.ndarray) -> bool:
    return len(np.unique(values[~np.isnan(values)])) <= 2


def _numbers(
    kind: int, variable: int, values: np.ndarray, changes: Changes, raw: np.ndarray
) -> np.ndarray:
    if kind == CHANGE:
        return changes(variable)
    return np.nan_to_num(raw[variable]) if kind == RAW else values[variable]


def _plan_number(
    numbers: np.ndarray, width: int, smooth: bool
) -> tuple[int, float, np.ndarray, np.ndarray, np.ndarray]:
    ordered = np.sort(numbers)
    scale = float(ordered.std())
    scale = scale if scale > 1e-7 else 1.0
    ordered /= scale
    # Edges lie midway between distinct values, where rounding cannot move a value across them.
    breaks = np.flatnonzero(np.diff(ordered) > _TIE) + 1
    if len(breaks) >= _BINS:
        wanted = np.arange(1, _BINS) * (len(ordered) / _BINS)
        breaks = breaks[np.unique(np.searchsorted((breaks[1:] + breaks[:-1]) / 2, wanted))]
    edges = np.full(_BINS, np.inf)
    edges[: len(breaks)] = (ordered[breaks - 1] + ordered[breaks]) / 2
    bounds = np.r_[0, breaks, len(ordered)] / max(len(ordered), 1)
    shares = np.diff(bounds)
    orders = np.r_[2, 1, 3:width][: width - 1]
    cosines = np.cos(np.pi * np.outer(orders, bounds[:-1] + shares / 2))
    cosines -= (cosines @ shares)[:, None]
    table = np.zeros((width - 1, _BINS))
    table[:, : len(shares)] = cosines / np.sqrt(np.maximum(cosines**2 @ shares, 1e-6))[:, None]
    quantiles = ordered[np.arange(101) * (len(ordered) - 1) // 100]
    quantiles[[0, -1]] += (quantiles[0] == quantiles[-1]) * np.array([0, 1])
    return (width if smooth and len(breaks) > 1 else 1), scale, edges, table, quantiles


@kernel()
def _expand(
    numbers: np.ndarray, factor: float, edges: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    scaled = out[0]
    bins = np.zeros(len(numbers), np.uint8)
    for t in range(len(numbers)):
        scaled[t] = numbers[t] * factor
    # A binary search of all values at once, a level at a time, has no branch to mispredict.
    half = _BINS // 2 if len(out) > 1 else 0
    while half:
        for t in range(len(numbers)):
            bins[t] += half * (scaled[t] > edges[np.uint8(bins[t] + half - 1)])
        half //= 2
    for k in range(1, len(out)):
        column, cosines = out[k], table[k - 1]
        for t in range(len(numbers)):
            column[t] = cosines[bins[t]]
