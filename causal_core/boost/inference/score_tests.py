"""The test of each cause: score tests on its submodels, given a fit that does without it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from causal_core.boost.basis.design import weighted_grams
from causal_core.boost.basis.kernels import CACHED_ROWS, add_cauchy_terms, robust_evidence
from causal_core.boost.basis.sources import CHANGE, VALUE
from causal_core.boost.fit.candidates import Candidates
from causal_core.boost.fit.least_squares import Fit, submodel_gains
from causal_core.boost.fit.search import Model
from causal_core.boost.inference.removals import Removals, remove_each
from causal_core.boost.preparation.autoregression import LONG_MEMORY

# The shares of a cause's prior weight that go to its joint and its modulated submodels.
_JOINT_WEIGHT, _MODULATED_WEIGHT = 0.15, 0.05
_MOST_ON_ONE_LINE = 0.75
_BIAS_SHARE = 0.3  # of the worst case; set by simulation, on runs of 15 rows
_AT_ONCE = 4
_WORTH_CHECKING = 0.15


@dataclass(frozen=True)
class Submodels:
    """The evidence on each cause. The first fields have an entry per group of each cause.

    Attributes:
        group: Its number among the candidates. A joint group comes once for each of its series.
        origin: The design's group behind it: for a joint one, the cause's half.
        weights: Each submodel's prior weight.
        ranks: Its degrees of freedom.
        gains: What each submodel takes off the residual sum of squares.
        grams: The group's cross-products, and ``scores`` its products with the residual.
        statistics: Each submodel's, chi-square where there is no effect.
        p_value: By series; and ``classical`` the same if the variance were steady.
    """

    cause: np.ndarray
    group: np.ndarray
    origin: np.ndarray
    weights: np.ndarray
    ranks: np.ndarray
    gains: np.ndarray
    grams: np.ndarray
    scores: np.ndarray
    statistics: np.ndarray
    p_value: np.ndarray
    classical: np.ndarray
    removals: Removals

    def coefficients(self, at: np.ndarray, sizes: np.ndarray, tolerance: float) -> np.ndarray:
        """The fit of the first ``sizes`` columns of some entries, each by itself."""
        used = np.arange(self.scores.shape[1]) < sizes[:, None]
        grams = self.grams[at] * used[:, :, None] * used[:, None, :]
        grams += 1e3 * tolerance * np.eye(used.shape[1])
        return np.linalg.solve(grams, (self.scores[at] * used)[:, :, None])[:, :, 0]


def weigh_causes(model: Model, n_series: int) -> Submodels:
    """Test every series among the candidates, other than the variable's own.

    A submodel's statistic is the smaller of the classical and the heteroskedasticity-robust one, so
    the dear robust one is needed only where the classical p-values of a cause and of its group
    are both small.
    """
    full, candidates = model.fit, model.fit.products.candidates
    effect = candidates.design.basis.variables.series[model.variable]
    cause, group, origin = _groups_by_cause(candidates, effect)
    removals = remove_each(full, effect, n_series)
    fits = [(fit, cause == series) for series, fit in removals.fits.items()]
    fits.append((full, ~np.isin(cause, list(removals.fits))))
    shape = len(group), full.width
    grams, scores, statistics = np.empty((*shape, full.width)), np.empty(shape), np.empty(shape)
    for fit, own in fits:
        grams[own], scores[own] = (
            fit.grams[group[own]],
            fit.scores.reshape(-1, fit.width)[group[own]],
        )
    gains, ranks = submodel_gains(grams, scores, full.tolerance)
    for fit, own in fits:
        statistics[own] = fit.evidence(gains[own], ranks[own])
    weights, caution = _prior_weights(full, cause, group), _persistence_factor(model, origin)

    def pulls(at: np.ndarray | slice) -> np.ndarray:
        return _cauchy_terms(statistics[at] / caution[at, None], ranks[at], weights[at])

    terms = pulls(slice(None))
    classical = _cauchy_p_values(terms, ranks * weights, cause, n_series)
    bars = chdtri(np.arange(full.width + 1).clip(1), _WORTH_CHECKING)
    promising = (classical < _WORTH_CHECKING)[cause]
    promising &= ((statistics > bars[ranks]) & (weights > 0)).any(axis=1)
    for fit, own in fits:
        if len(at := np.flatnonzero(own & promising)):
            robust = _robust_statistics(model, fit, group[at], grams[at], scores[at])
            statistics[at] = np.minimum(statistics[at], robust)
    terms[promising] = pulls(promising)
    p_value = _cauchy_p_values(terms, ranks * weights, cause, n_series)
    fields = weights, ranks, gains, grams, scores, statistics / caution[:, None]
    return Submodels(cause, group, origin, *fields, p_value, classical, removals)


def weigh_addition(model: Model, fit: Fit, groups: np.ndarray) -> tuple[float, np.ndarray]:
    """The p-value of some paired groups of one cause beside a fit, and the gain of each."""
    candidates, cause = fit.products.candidates, np.zeros(len(groups), np.int64)
    grams, scores = fit.grams[groups], fit.scores.reshape(-1, fit.width)[groups]
    gains, ranks = submodel_gains(grams, scores, fit.tolerance)
    robust = _robust_statistics(model, fit, groups, grams, scores)
    statistics = np.minimum(fit.evidence(gains, ranks), robust)
    origin = candidates.ends[groups - len(candidates.kept), 0]
    statistics /= _persistence_factor(model, origin)[:, None]
    weights = candidates.submodels[groups] * _search_shares(candidates, groups)[:, None]
    gains -= ranks * fit.rss / fit.freedom
    return float(combine(statistics, ranks, weights, cause, 1)[0]), gains.max(axis=1)


def combine(
    statistics: np.ndarray, ranks: np.ndarray, weights: np.ndarray, cause: np.ndarray, size: int
) -> np.ndarray:
    """Each cause's p-value over its submodels, by the Cauchy combination (Liu and Xie 2020)."""
    return _cauchy_p_values(_cauchy_terms(statistics, ranks, weights), ranks * weights, cause, size)


def _cauchy_terms(statistics: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What each group adds to its cause's sum."""
    terms = np.zeros(len(statistics))
    add_cauchy_terms(statistics, ranks, weights, terms)
    return terms


def _cauchy_p_values(
    terms: np.ndarray, tested: np.ndarray, cause: np.ndarray, size: int
) -> np.ndarray:
    has_test = np.bincount(cause, tested.any(axis=1), size)
    return np.where(has_test, np.arctan2(1, np.bincount(cause, terms, size)) / np.pi, 1.0)


def _groups_by_cause(candidates: Candidates, effect: int) -> tuple[np.ndarray, ...]:
    """The ``cause``, ``group`` and ``origin`` of `Submodels`."""
    joints = len(candidates.kept) + np.arange(len(candidates.pairs))
    group = np.concatenate([np.arange(len(candidates)), joints])
    origin = np.concatenate([candidates.kept, *candidates.ends.T])
    cause = candidates.design.groups.series[origin]
    wanted = (cause >= 0) & (cause != effect)
    wanted[len(candidates) :] &= candidates.series[joints] != candidates.partner[joints]
    return cause[wanted], group[wanted], origin[wanted]


def _prior_weights(fit: Fit, cause: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each submodel's share of its cause's false alarms.

    Where the rows are few beside the series, little but a straight line at lag 1 could pass the
    correction, so that gets most of the weight.
    """
    candidates = fit.products.candidates
    weights, basis, groups = (
        candidates.submodels[group],
        candidates.design.basis,
        candidates.design.groups,
    )
    joint = group >= len(candidates.kept)
    weights[~joint] *= 1 - _JOINT_WEIGHT * basis.smooth - _MODULATED_WEIGHT
    if joint.any():
        kinds = np.where(candidates.modulated[group[joint]] < 0, _JOINT_WEIGHT, _MODULATED_WEIGHT)
        weights[joint] *= (kinds * _search_shares(candidates, group[joint]))[:, None]
    crowding = min(1.5 * len(basis.variables) / fit.products.n, _MOST_ON_ONE_LINE)
    origin = candidates.kept[np.where(joint, 0, group)]
    first = (groups.lag[origin] == 1) & (basis.sources.kind[groups.source[origin]] == VALUE)
    weights *= 1 - crowding * np.isin(cause, cause[first])[:, None]
    weights[first, 0] += crowding
    return weights


def _search_shares(candidates: Candidates, groups: np.ndarray) -> np.ndarray:
    """A paired group shares its weight with all that the search might have chosen instead."""
    basis = candidates.design.basis
    joint = 1 / (len(basis.sources) * len(basis.lags) ** 2)
    chances = [*(each.chance for each in candidates.modulations), joint]
    return np.array(chances)[candidates.modulated[groups]]


def _persistence_factor(model: Model, origin: np.ndarray) -> np.ndarray:
    """How much too large the statistics of some of the design's groups run, under long memory.

    The effect's slope on its own past is then biased (Kendall 1954), and a cause whose level
    happens to resemble that past picks up the bias: the spurious regression of random walks. In
    short runs the bias is corrected, which adds to the variance; where the rows are too few for
    that, it stays, and misleads as far as the noise is shared.
    """
    fit, design, variable = model.fit, model.fit.products.candidates.design, model.variable
    basis, n, terms = design.basis, design.n_rows, design.adjusted.terms
    memory = np.clip(basis.preparation.memory, 0, 1 - 4 / n)
    source = design.groups.source[origin]
    if design.within:
        lost = design.within.overlap[0] / len(design.within.rows)
        if design.inflation:
            return np.full(len(origin), design.inflation)
        innovations = design.adjusted.innovations
        squares = np.einsum("it,it->i", innovations, innovations) + 1e-12
        alike = (innovations @ innovations[variable]) ** 2 / (squares * squares[variable])
        return 1 + _BIAS_SHARE * fit.products.n * lost**2 * alike[basis.sources.variable[source]]
    if memory[variable] < LONG_MEMORY:
        return np.ones(len(origin))
    own_lags = np.isin(fit.columns, np.array(list(model.own.fixed)[1:]) * fit.width)
    own = np.clip(fit.coefficients()[own_lags].sum(), 0, memory[variable])
    slow = max(terms.count_slow()[variable], 1)
    bias = (slow * (1 + own) + 2 * own) / np.sqrt(n * (1 - own**2))
    both = own * memory[basis.sources.variable[source]] * (basis.sources.kind[source] != CHANGE)
    resemblance = (1 + both) / (n * (1 - both))
    return 1 + np.minimum(3 * bias * resemblance, 0.5 + 0.2 * slow)


def _robust_statistics(
    model: Model, fit: Fit, groups: np.ndarray, grams: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """The submodels' statistics, with the variance from each row's own residual (White 1980)."""
    candidates, rows = fit.products.candidates, model.rows
    orthonormal = fit.whitener() @ candidates.read(fit.columns)
    # A residual is smaller than the noise, and much smaller in a row that the fit leans on.
    leverage = np.minimum(np.einsum("it,it->t", orthonormal, orthonormal) * rows.precision, 0.999)
    shrunk = fit.products.n / rows.total * (1 - leverage) ** (1 + leverage)
    scale = np.sqrt(rows.precision / shrunk)
    errors = (rows.target - fit.loads @ orthonormal) * scale
    squares = errors**2
    if fit is not model.fit and not (model.reweighting and model.reweighting.spread):
        # Residuals that keep all of a real effect count it as noise. Where the variance is steady
        # it is safe to go halfway to those of the full fit.
        squares = (squares + ((rows.target - model.fitted) * scale) ** 2) / 2
    squares *= rows.counts * rows.precision
    variance, slopes_alone = 1e-3 * fit.rss / fit.freedom * grams, np.empty(len(groups))
    root = np.sqrt(rows.precision)
    # Padding is left out, though never a group's first column.
    live = (fit.products.grams[groups].diagonal(0, 1, 2) > 0) | (np.arange(fit.width) == 0)
    for at in range(0, len(groups), _AT_ONCE):
        some = slice(at, at + _AT_ONCE)
        columns = (groups[some, None] * fit.width + np.arange(fit.width))[live[some]]
        place = np.where(live[some], live[some].cumsum().reshape(-1, fit.width) - 1, -1)
        firsts, explained = np.empty((len(place), len(squares))), fit.projected[:, columns].T
        for first in range(0, len(squares), CACHED_ROWS):
            part = slice(first, first + CACHED_ROWS)
            left = candidates.read(columns, part)
            left -= explained @ orthonormal[:, part]
            starts = np.maximum(place * left.shape[1], -1)
            variance[some] += weighted_grams(left.ravel(), starts, squares[part])
            firsts[:, part] = left[place[:, 0]] * root[part]
        for i, column in enumerate(firsts, at):
            slopes_alone[i] = robust_evidence(errors, column, rows.counts, scores[i, 0])
    statistics = submodel_gains(variance, scores, 1e-3 * fit.tolerance * fit.rss / fit.freedom)[0]
    statistics[:, 0] = np.maximum(statistics[:, 0], slopes_alone)
    return statistics
