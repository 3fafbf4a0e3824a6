"""How series move together within one step, and what that does to the lagged links.

Where effects are faster than the sampling, a cause reaches its neighbour's neighbours within the
same step, and each of them shows a lagged link too. Such a link fades once the other series'
present values are known. This is measured on a linear autoregression of all the series.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.autoregression import VectorAutoregression, stack_lags
from causal_core.boost.preparation.variables import Variables

_MOST_COLUMNS = 1500
_SHARED = 0.1
_CLEAR = 1e-3
_ABSENT = 0.05


@dataclass(frozen=True)
class WithinStep:
    """Matrices have the shape (effects, causes), and zeros for categorical series.

    Attributes:
        shared: The share of each series' innovations that the others' explain, in the same step.
        correlation: Of the series' innovations.
        closeness: Their partial correlation, given all the others'.
        lagged: The gain from the cause's lags, as a share of what is left of the effect.
        lasting: The same when the present values of all other series are known too.
        relayed: The share of that gain which the cause's own present value takes over, where the
            lags show that it acts within the step; otherwise 0.
    """

    shared: np.ndarray
    correlation: np.ndarray
    closeness: np.ndarray
    lagged: np.ndarray
    lasting: np.ndarray
    relayed: np.ndarray


def measure_within_step(
    adjusted: Adjusted, variables: Variables, lags: tuple[int, ...], n_series: int
) -> WithinStep | None:
    """None where no series move together within a step, or the rows are too few to tell."""
    single = np.flatnonzero(np.bincount(variables.series)[variables.series] == 1)
    at = np.flatnonzero(adjusted.rows.has_history(max(lags)))[:8192]
    count, size = len(single), len(single) * (len(lags) + 1)
    if count < 2 or size > min(len(at) / 4, _MOST_COLUMNS):
        return None
    columns = stack_lags(adjusted.values[single], at, lags)
    columns -= columns.mean(axis=1, keepdims=True)
    fit = VectorAutoregression.fit(columns, count)
    past, slopes, errors = fit.inverse, fit.slopes, fit.residuals(columns, fit.slopes)
    left = (errors**2).sum(axis=1) + 1e-8 * len(at)
    # Softened, so that a few floods or crashes do not decide.
    errors = np.tanh(errors / (2 * np.abs(errors).mean(axis=1, keepdims=True) + 1e-12))
    errors -= errors.mean(axis=1, keepdims=True)
    errors /= np.sqrt((errors**2).sum(axis=1, keepdims=True)) + 1e-12
    correlation = errors @ errors.T
    np.fill_diagonal(correlation, 1 + 1e-8)
    precision = np.linalg.inv(correlation)
    shared = 1 - 1 / precision.diagonal() - 2 * (count + 10) / len(at)
    beyond_chance = np.triu(correlation, 1) ** 2 * len(at) > 2 * np.log(100 * count**2)
    if shared.max() < _SHARED and not beyond_chance.any():
        return None
    closeness = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))

    places = np.arange(count)[:, None] + count * np.arange(len(lags))
    solved = np.linalg.solve(past[places[:, :, None], places[:, None, :]], slopes[places])
    lagged = (slopes[places] * solved).sum(axis=1).T / left[:, None]
    series = variables.series[single]

    def spread(matrix: np.ndarray) -> np.ndarray:
        out = np.zeros((n_series, n_series))
        out[np.ix_(series, series)] = matrix * (1 - np.eye(count))
        return out

    lasting, remaining = _gains_given_present(np.linalg.inv(fit.gram), places + count)
    relayed = _relayed(lagged, lasting, remaining, len(at) - size, len(lags))
    shares = np.bincount(series, shared * (shared >= _SHARED), n_series)
    return WithinStep(shares, *map(spread, (correlation, closeness, lagged, lasting, relayed)))


def _gains_given_present(precision: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The gains from each cause's lags given all else: without its present value, then with it."""
    count = len(places)
    out = np.zeros((2, count, count))
    for cause, lags in enumerate(places):
        others = np.flatnonzero(np.arange(count) != cause)
        kept = np.c_[others, np.tile(lags, (len(others), 1))]
        link = precision[kept, cause]
        given = precision[kept[:, :, None], kept[:, None, :]]
        both = np.array(
            [given - link[:, :, None] * link[:, None, :] / precision[cause, cause], given]
        )
        out[:, others, cause] = both[..., 0, 0] * np.linalg.inv(both)[..., 0, 0] - 1
    return out


def _relayed(
    lagged: np.ndarray, lasting: np.ndarray, remaining: np.ndarray, freedom: int, n_lags: int
) -> np.ndarray:
    """If a acts on b within the step, a's past foretells b until a's present is known.

    And b's past says nothing of a until b's present is known. All four parts must hold.
    """
    alone, before, after = chdtrc(n_lags, freedom * np.maximum([lagged, lasting, remaining], 0))
    passed_on = (np.maximum(alone, before) < _CLEAR) & (after > _ABSENT)
    not_back = (alone.T > _ABSENT) & (after.T < _CLEAR)
    return (passed_on & not_back) * (1 - remaining / np.maximum(lasting, 1e-12))
