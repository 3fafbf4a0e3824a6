"""An effect's finding, from its fit: each cause's test, strength, lag, shape and curve."""

from dataclasses import replace

import numpy as np

from causal_core.boost.fit.search import Model
from causal_core.boost.inference.changes import find_changes
from causal_core.boost.inference.delays import drop_echoes
from causal_core.boost.inference.finding import JOINT, NONLINEAR, Finding, blank_finding
from causal_core.boost.inference.moments import keep_moments
from causal_core.boost.inference.score_tests import Submodels, weigh_causes
from causal_core.boost.inference.spreads import find_spreads
from causal_core.boost.inference.traces import trace_causes

# A pair's blocks are kept if its p-value is below this, and chance would give only so many others.
_WORTH_A_TRACE, _TRACES = 0.05, 5
_HALVED = 0.5


def describe(model: Model, n_series: int) -> Finding:
    """Test each cause of a variable, and say what its best submodels show."""
    candidates = model.fit.products.candidates
    design = candidates.design
    found = blank_finding(n_series, len(design.basis.lags), model.fit.width)
    tests = weigh_causes(model, n_series)
    best, tested = _BestSubmodels(model, tests), np.unique(tests.cause)
    found.p_value[tested], found.classical[:] = tests.p_value[tested], tests.classical
    found.stand_in[:] = tests.removals.stand_in
    np.maximum.at(found.alone, candidates.series[1 : len(candidates.kept)], model.own.shares[1:])
    gain = np.maximum(best.gain[best.of_each_cause(tests.cause >= 0)], tests.removals.loss[tested])
    found.strength[tested] = np.clip((gain - model.own.slack) / model.own.rss, 0, 1)

    lag = design.groups.lag[tests.origin]
    found.lag[tested] = lag[best.of_each_cause(lag > 0)]
    place = tests.cause[lag > 0], np.searchsorted(design.basis.lags, lag[lag > 0])
    np.maximum.at(found.lag_strengths, place, np.minimum(best.gain[lag > 0] / model.own.rss, 1))
    drop_echoes(model, found.lag_strengths, found.lag)

    at_lag = lag == found.lag[tests.cause]
    main = best.of_each_cause(at_lag & ~best.joint)
    found.source[tested] = design.groups.source[tests.origin[main]]
    found.coefficients[tested] = _coefficients(model, tests, main, best.last[main] + 1, at_lag)
    found.shape[tested[best.curved[best.of_each_cause(at_lag & (~best.joint | best.timed))]]] = (
        NONLINEAR
    )
    _mark_products(model, tests, best, found)
    # A product does not take its sign from a link that one plain curve mostly explains.
    found.signed[tested] |= best.gain[main] > gain / 2

    changes = tuple(find_changes(model, found))
    found.signed[[each.cause for each in changes if each.reverses]] = False
    traced = best.of_each_cause(tests.cause >= 0)
    traced = traced[found.p_value[tested] < min(_WORTH_A_TRACE, _TRACES / n_series)]
    traces = trace_causes(model, tests, traced, best.last[traced] + 1, changes)

    counts = design.counts_for(model.variable, model.needed)
    used, equation = design.on_rows(counts), model.equation
    if not any(each.kind == "time" and min(each.levels) < _HALVED for each in changes):
        # A slight change is too unsure to answer from, so the link stands at its average.
        averaged = tuple(replace(each, last=None) for each in equation.modulations)
        equation = replace(equation, modulations=averaged)
    equation = replace(equation, moments=keep_moments(model, equation))
    fitted = equation.coefficients @ used.read(equation.terms, equation.modulations)
    residual = np.where(counts > 0, used.target(model.variable) - fitted, np.nan)
    allowed = np.isin(np.arange(len(design.starts)), candidates.kept)
    return replace(
        found,
        n_rows=int(model.fit.products.n),
        equations=(equation,),
        residuals=(residual.astype(np.float32),),
        changes=changes,
        spreads=tuple(find_spreads(design, model.variable, residual, allowed)),
        traces=traces,
    )


def _mark_products(model: Model, tests: Submodels, best: _BestSubmodels, found: Finding) -> None:
    """Give its shape and partner to each cause whose product carries much of the link.

    A product must do so beside the rest of the fit. One with the cause's other lags, or with the
    effect's own past, is a curve: it has no second series.
    """
    joint = np.flatnonzero(best.joint & ~best.timed & (best.gain > 0))
    if not len(joint):
        return
    candidates, losses = model.fit.products.candidates, model.fit.losses()
    effect = candidates.design.basis.variables.series[model.variable]
    for at in joint[np.argsort(best.gain[joint], kind="stable")].tolist():
        group, cause = tests.group[at], tests.cause[at]
        gain = min(losses.get(group, np.inf), best.gain[at])
        if group not in losses and tests.removals.loss[cause] > 0:
            continue
        if gain > 0.25 * found.strength[cause] * model.own.rss:
            partner = candidates.series[group] + candidates.partner[group] - cause
            found.signed[cause] = False
            if partner in (cause, effect):
                found.shape[cause] = max(found.shape[cause], NONLINEAR)
            else:
                found.shape[cause], found.partner[cause] = JOINT, partner


class _BestSubmodels:
    """The submodel that speaks for each group: most gain, less its columns' and search's cost."""

    def __init__(self, model: Model, submodels: Submodels) -> None:
        noise = model.fit.rss / model.fit.freedom
        merits = (
            submodels.gains / noise - 2 * submodels.ranks + 2 * np.log(submodels.weights + 1e-300)
        )
        self.last = merits.argmax(axis=1)
        at = np.arange(len(merits)), self.last
        self._cause, self._merit = submodels.cause, merits[at]
        self.joint = submodels.group >= len(model.fit.products.candidates.kept)
        self.timed = model.fit.products.candidates.modulated[submodels.group] >= 0
        self.gain = np.maximum(submodels.gains[at] - (submodels.ranks[at] - 1) * noise, 0)
        self.gain[self.joint & (self._merit < 0)] = 0
        straight = submodels.gains[:, 0]
        self.curved = submodels.gains[at] - straight > np.maximum(
            noise * (8 + 3 * self.last), 0.03 * straight
        )

    def of_each_cause(self, among: np.ndarray) -> np.ndarray:
        """The group of greatest merit ``among`` each cause's, in order of cause."""
        order = np.lexsort((-self._merit, ~among, self._cause))
        return order[np.r_[True, np.diff(self._cause[order]) != 0][: len(order)]]


def _coefficients(
    model: Model, submodels: Submodels, at: np.ndarray, sizes: np.ndarray, at_lag: np.ndarray
) -> np.ndarray:
    """The fit of the first ``sizes`` columns of some groups.

    It is the model's own, unless that lacks the group or shares its lag's work among several.
    """
    fit = model.fit
    alone = submodels.coefficients(at, sizes, fit.tolerance)
    fitted = np.zeros(len(fit.scores))
    fitted[fit.columns] = fit.coefficients()
    fitted = fitted.reshape(-1, fit.width)[submodels.group[at]]
    sharing = np.bincount(submodels.cause, at_lag & np.isin(submodels.group, list(fit.terms)))
    whole = fitted.any(axis=1) & (sharing[submodels.cause[at]] == 1)
    return np.where(whole[:, None], fitted, alone)
