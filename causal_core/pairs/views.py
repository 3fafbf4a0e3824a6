"""One column seen in the several ways that the default features need, each worked out once."""

from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from causal_core.pairs.estimators import standardised, unit_range
from causal_core.pairs.sample import Column
from causal_core.pairs.smoother import Smoother, spline_basis

WAVES = 8
_BUMP_CENTRES = np.linspace(-2.8, 2.8, 9)[:, None]
_MOST_LEVELS = 24
_STEPS = 4096


@lru_cache(maxsize=1)
def _wave_table() -> np.ndarray:
    position = (np.arange(_STEPS) + 0.5) / _STEPS
    return np.sqrt(2) * np.cos(np.pi * position[:, None] * np.arange(1, WAVES + 1))


def waves(ranks: np.ndarray) -> np.ndarray:
    """Orthonormal cosines of ranks in (0, 1): the first follows level, the second spread..."""
    return _wave_table().take((ranks * _STEPS).astype(np.intp), axis=0)


def bumps(values: np.ndarray) -> np.ndarray:
    """Gaussian bumps along a standardised column, whose products approximate a Gaussian kernel."""
    return np.exp(-((values - _BUMP_CENTRES) ** 2))


def ranks_of(order: np.ndarray) -> np.ndarray:
    """Ranks in (0, 1), from the order that sorts a column without ties."""
    ranks = np.empty(len(order))
    ranks[order] = (np.arange(len(order)) + 0.5) / len(order)
    return ranks


class View:
    """A column as an input, with its ties, and as a target, with its rounding smoothed away.

    ``unit_values``, and the distinct ``levels`` among them, run from 0 to 1 with their outliers.
    """

    def __init__(self, column: Column, seed: int) -> None:
        self.kind, self.discrete = column.kind, column.discrete
        self.rows = len(column.values)
        levels, self.codes, self.counts = np.unique(
            column.values, return_inverse=True, return_counts=True
        )
        self.levels, self.unit_values = unit_range(levels), unit_range(column.values)
        self._level_ranks = (np.cumsum(self.counts) - self.counts / 2) / self.rows
        self.ranks = self._level_ranks[self.codes]
        levels = self._tamed(levels)
        self.values = standardised(levels[self.codes])
        self.target = standardised(levels[self.codes] + self._dither(levels, seed))
        self.order = np.argsort(self.target)
        self.target_ranks = ranks_of(self.order)

    def _tamed(self, levels: np.ndarray) -> np.ndarray:
        """Pull in values so far out that they alone would set the variance."""
        low, high = levels[np.searchsorted(np.cumsum(self.counts), self.rows * np.r_[0.02, 0.98])]
        reach = (high - low) / 2
        if reach == 0:
            return levels
        inside = np.clip(levels, low - reach, high + reach)
        return inside + 0.2 * reach * np.arcsinh((levels - inside) / (0.2 * reach))

    def _dither(self, levels: np.ndarray, seed: int) -> np.ndarray | float:
        """Spread tied values over the gap to the nearest other value."""
        if len(levels) == self.rows:
            return 0.0
        gaps = np.diff(levels, prepend=levels[0] - 1e9, append=levels[-1] + 1e9)
        widths = np.minimum(gaps[1:], gaps[:-1]) * (self.counts > 1)
        return widths[self.codes] * (np.random.default_rng(seed).random(self.rows) - 0.5)

    @cached_property
    def normal_scores(self) -> np.ndarray:
        return ndtri(self.target_ranks)

    @cached_property
    def smoother(self) -> Smoother:
        """Splines whose knots lie halfway between even in value and even in rank."""
        span = max(np.ptp(self.values), 1e-9)
        position = (self.ranks + (self.values - self.values.min()) / span) / 2
        return Smoother(spline_basis(position, int(np.clip(self.rows**0.46, 8, 24))))

    @cached_property
    def waves(self) -> np.ndarray:
        table = waves(self.ranks)
        return table - np.ones(self.rows) @ table / self.rows

    @cached_property
    def bumps(self) -> np.ndarray:
        table = bumps(self.values)
        return table - table.mean(axis=1, keepdims=True)

    @cached_property
    def log_density(self) -> np.ndarray:
        """At each row, from the distance between its neighbours in sorted order."""
        reach = max(2, int(np.sqrt(self.rows)))
        at = np.arange(self.rows)
        low, high = np.maximum(at - reach, 0), np.minimum(at + reach, self.rows - 1)
        ordered = self.target[self.order]
        density = np.empty(self.rows)
        density[self.order] = (high - low) / self.rows / (ordered[high] - ordered[low] + 1e-4)
        return np.log(density)

    def bins(self, count: int) -> np.ndarray:
        """Codes of about ``count`` equally full bins; a column of few values keeps them all."""
        if len(self.counts) <= (_MOST_LEVELS if self.discrete else count):
            return self.codes
        raw = (self._level_ranks * (_MOST_LEVELS if self.discrete else count)).astype(np.intp)
        return np.cumsum(np.diff(raw, prepend=raw[0]) > 0)[self.codes]
