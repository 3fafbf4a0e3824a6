"""The learners: groups of columns, all of one width, padded with zeros.

Group 0 is the constant. Each source then has a group per lag, and one holding its first column at
every lag. A *submodel* is a group's first few columns: a slope, a slope and a fold, and so on.
"""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.basis.modulations import MODULATED
from causal_core.boost.basis.plan import Basis
from causal_core.boost.basis.sources import LEVELS

# A joint group's columns, as products of the first cosine (0), the second (1) and the value (2).
JOINT_FACTORS = ((2, 2), (0, 0), (1, 1), (0, 1), (1, 0))
_ALL_LAGS_WEIGHT = 0.12

Terms = np.ndarray
"""A row per column of a design: a feature and its lag, times a second feature at its lag.

Feature 0 is the constant, so a plain column ends in zeros. A feature of -1 makes a column of zeros.
A second feature of `MODULATED` or less is a modulation, and so is such a second group of a pair.
"""


@dataclass(frozen=True)
class Groups:
    """Each array has an entry per group.

    Attributes:
        series: Whose past the group holds; -1 for the constant.
        source: Its source.
        lag: Its lag; 0 if it has several.
        feature: Each column's place among the design's features; -1 for padding.
        delay: Each column's lag.
        submodels: The prior weight of the submodel that ends at each column. Each series has 1.
        factors: The features of its first cosine, its second and its value; or its first three.
    """

    series: np.ndarray
    source: np.ndarray
    lag: np.ndarray
    feature: np.ndarray
    delay: np.ndarray
    submodels: np.ndarray
    factors: np.ndarray

    @property
    def width(self) -> int:
        return int(self.feature.shape[1])

    def terms(self, kept: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """The columns of some groups, then of the joint groups of some pairs, as `Terms`."""
        terms = np.zeros((len(kept) + len(pairs), self.width, 4), np.int64)
        terms[: len(kept), :, 0], terms[: len(kept), :, 1] = self.feature[kept], self.delay[kept]
        joint, used = terms[len(kept) :], slice(len(JOINT_FACTORS))
        joint[:, :, 0] = -1
        timed, numbers, pairs = pairs[:, 1] <= MODULATED, pairs[:, 1], pairs.clip(0)
        for side, choice in enumerate(np.transpose(JOINT_FACTORS)):
            joint[:, used, 2 * side] = self.factors[pairs[:, side]][:, choice]
            joint[:, used, 2 * side + 1] = self.lag[pairs[:, side], None]
        if timed.any():
            first = pairs[timed, 0]
            joint[timed, :, 0], joint[timed, :, 1] = self.feature[first], self.delay[first]
            joint[timed, :, 2], joint[timed, :, 3] = numbers[timed, None], 0
        return terms.reshape(-1, 4)


def lay_out_groups(basis: Basis) -> Groups:
    sources, lags = basis.sources, np.array(basis.lags)
    width, count = sources.most_columns, len(sources)
    place = np.arange(width)
    single = np.where(place < sources.width[:, None], 1 + sources.first[:, None] + place, -1)
    nested = np.array([_nested_weights(size, width) for size in range(width + 1)])[sources.width]
    indicators = sources.kind == LEVELS
    nested[indicators] = place == sources.width[indicators, None] - 1
    # A lag picked for looking good shares one lag's weight with all that might have been picked.
    picked = lags > basis.near
    shares = np.where(picked, 1 / max(basis.searched, 1), 1) / np.count_nonzero(~picked)
    parts = [
        (np.full(count, lag), single, np.full(width, lag), nested * share)
        for lag, share in zip(lags, shares, strict=True)
    ]
    given = lags[~picked]
    for at in range(0, len(given) - 1, width):
        group = given[at : at + width]
        feature = np.where(place < len(group), single[:, :1], -1)
        weight = _ALL_LAGS_WEIGHT * len(group) / len(given) * (place == len(group) - 1)
        submodels = np.outer(~indicators, weight)
        parts.append((np.zeros(count, np.int64), feature, np.resize(group, width), submodels))
    source = np.r_[0, np.tile(np.arange(count), len(parts))]
    series = np.r_[-1, sources.series[source[1:]]]
    lag = np.concatenate([[0], *(part[0] for part in parts)])
    submodels = np.vstack([np.zeros(width), *(part[3] for part in parts)])
    feature = np.vstack([np.where(place == 0, 0, -1), *(part[1] for part in parts)])
    delay = np.vstack([0 * place, *(np.tile(part[2], (count, 1)) for part in parts)])
    far = set(basis.far)
    kept = (lag <= basis.near) | [at in far for at in zip(series, lag, strict=True)]
    series, source, lag, feature, delay, submodels = (
        each[kept] for each in (series, source, lag, feature, delay, submodels)
    )
    submodels[1:] /= np.bincount(series[1:], submodels[1:].sum(axis=1))[series[1:], None]
    smooth = (feature[:, 2] >= 0) & ~indicators[source]
    factors = np.where(smooth[:, None], feature[:, [2, 1, 0]], feature[:, :3])
    return Groups(series, source, lag, feature, delay, submodels, factors)


def _nested_weights(size: int, width: int) -> np.ndarray:
    weights = np.zeros(width)
    for columns, weight in ((1, 0.45), (2, 0.2), (4, 0.22), (width, 0.13)):
        weights[min(columns, size) - 1] += weight
    return weights
