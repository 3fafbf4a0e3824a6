"""One effect's model, found on rows in memory."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.sources import LEVELS, VALUE
from causal_core.boost.fit.boosting import boost, prune
from causal_core.boost.fit.candidates import Candidates
from causal_core.boost.fit.changing import screen_changes
from causal_core.boost.fit.equation import Equation
from causal_core.boost.fit.joints import HiddenPairs, screen_pairs
from causal_core.boost.fit.least_squares import Chosen, Fit
from causal_core.boost.fit.products import Products, RowProducts
from causal_core.boost.fit.weights import Reweighting, plan_reweighting

_FIXED_LAGS = 6
_JOINT_ROUNDS, _CHANGE_ROUNDS = 4, 5
_TIGHT = 0.15
_ROUGHNESS = 0.005
_MATTERS = 0.02
_FEWEST_COMPLETE = 50


@dataclass(frozen=True)
class OwnPast:
    """What an effect's own past alone gives.

    Attributes:
        rss: What it leaves unexplained.
        slack: How much of that may be only the roughness of its own fitted curves, which any
            series that knows of its past could take credit for.
        fixed: The terms that every fit of this effect keeps.
        shares: How much of ``rss`` each plain group's first column would explain.
    """

    rss: float
    slack: float
    fixed: Chosen
    shares: np.ndarray


@dataclass(frozen=True)
class FittedRows:
    """The rows behind a fit's robust variance: all of them, or those kept from a long table.

    Each has the weight ``precision`` and stands for ``counts`` rows, of ``total`` in the fit.
    """

    target: np.ndarray
    precision: np.ndarray
    counts: np.ndarray
    total: float


@dataclass(frozen=True)
class Model:
    """An effect's fit.

    Attributes:
        needed: The groups that must have no filled value in a row that is used.
        fitted: Its values in ``rows``.
    """

    variable: int
    fit: Fit
    own: OwnPast
    rows: FittedRows
    needed: np.ndarray
    reweighting: Reweighting | None

    @cached_property
    def fitted(self) -> np.ndarray:
        return _fitted(self.fit)

    @property
    def equation(self) -> Equation:
        candidates = self.fit.products.candidates
        terms = candidates.terms[self.fit.columns]
        modulations = candidates.modulations * bool((terms[:, 2] < 0).any())
        return Equation(self.variable, terms, self.fit.coefficients(), None, modulations)


def search(design: Design, variable: int, allowed: np.ndarray, changes: bool) -> Model:
    """Boost on the ``allowed`` groups; then again, if other rows or weights would do better.

    With ``changes``, modulated groups are sought too.
    """

    def fit(counts: np.ndarray, first: Model | None, plan: Reweighting | None) -> Model:
        own = design.on_rows(counts)
        target, weights = plan.apply(own, counts) if plan else (own.target(variable), counts)
        rows = FittedRows(target, weights / np.where(counts, counts, 1), counts, counts.sum())
        candidates = Candidates(own, np.flatnonzero(allowed))
        if first:
            known = first.fit.products.candidates
            candidates = candidates.widened(known.pairs, known.modulations)
        products = RowProducts(candidates, target, weights, rows.total - own.lost_rows(variable))
        found = _fit_rows(products, variable, allowed, changes and not first)
        return Model(variable, *found, rows, needed, plan)

    needed = np.empty(0, np.int64)
    first = fit(design.counts_for(variable, needed), None, None)
    needed, counts = _needed_groups(design, first)
    plan = None
    if not design.within and not design.basis.variables.discrete[variable]:
        groups = first.fit.columns // first.fit.width
        groups[np.isin(groups, list(first.own.fixed))] = -1
        plan = plan_reweighting(design, first.equation, groups, counts)
    if counts is first.rows.counts and plan is None:
        return replace(first, needed=needed)
    return fit(counts, first, plan)


def fit_own_past(products: Products, variable: int) -> tuple[Fit, OwnPast]:
    candidates = products.candidates
    series = candidates.design.basis.variables.series[variable]
    fixed = _own_lags(candidates, series)
    own = (candidates.series == series) & (candidates.partner == series)
    own &= candidates.modulated < 0
    fit = Fit(products, fixed)
    straight_rss = fit.rss
    boost(fit, own)
    shares = fit.gains()[0][: len(candidates.kept), 0] / fit.rss
    return fit, OwnPast(fit.rss, _ROUGHNESS * (straight_rss - fit.rss), fixed, shares)


def fit_all(fit: Fit, fixed: Chosen) -> Fit:
    """Boost on every candidate, and prune if that added any."""
    size = fit.size
    boost(fit, np.ones(len(fit.products.candidates), bool))
    return prune(fit, fixed) if fit.size > size else fit


def refit_with_changes(model: Model) -> Model | None:
    """A long table's fit on its kept rows alone, if they show that some link changes."""
    used = model.rows.counts > 0
    weights, count = model.rows.precision * model.rows.counts, float(used.sum())
    weights *= count / weights.sum()
    pulls, fixed = (model.rows.target - model.fitted) * weights, model.own.fixed
    wider = screen_changes(model.fit, pulls, weights, fixed)
    if not wider.modulations:
        return None
    products = RowProducts(wider, model.rows.target, weights, count)
    fit = _add_changes(fit_all(Fit(products, model.fit.terms), fixed), fixed)
    if (products.candidates.modulated[list(fit.terms)] < 0).all():
        return None
    rows = FittedRows(model.rows.target, weights, 1.0 * used, count)
    return replace(model, fit=fit, own=fit_own_past(products, model.variable)[1], rows=rows)


def _add_changes(fit: Fit, fixed: Chosen) -> Fit:
    """Boost on modulated groups, for as long as some are found. The fit is one of rows."""
    products = cast(RowProducts, fit.products)
    for _ in range(_CHANGE_ROUNDS):
        terms, wider = dict(fit.terms), screen_changes(fit, _pulls(fit), products.weights, fixed)
        if wider is products.candidates:
            break
        products.widen(wider)
        if (fit := fit_all(Fit(products, terms), fixed)).terms == terms:
            break
    return fit


def _pulls(fit: Fit) -> np.ndarray:
    """The weighted residual."""
    products = cast(RowProducts, fit.products)
    return (products.target - _fitted(fit)) * products.weights


def _fit_rows(
    products: RowProducts, variable: int, allowed: np.ndarray, changes: bool
) -> tuple[Fit, OwnPast]:
    def widened(pairs: np.ndarray) -> Fit:
        if not len(pairs):
            return fit
        products.widen(products.candidates.widened(pairs))
        return Fit(products, fit.terms)

    fit, own = fit_own_past(products, variable)
    fixed, tight = own.fixed, own.rss < _TIGHT * products.total
    smooth, hidden = products.candidates.design.basis.smooth, HiddenPairs(products.weights)
    if smooth and tight:
        fit = widened(hidden.screen(fit, _pulls(fit), allowed))
    fit = fit_all(fit, fixed)
    for _ in range(_JOINT_ROUNDS * smooth):
        terms, left = dict(fit.terms), _pulls(fit)
        if tight:
            fit = widened(hidden.screen(fit, left, allowed))
        fit = fit_all(widened(screen_pairs(fit, left, allowed)), fixed)
        if fit.terms == terms:
            break
    return _add_changes(fit, fixed) if changes else fit, own


def _own_lags(candidates: Candidates, series: int) -> Chosen:
    """The constant, and the series' first few lags as straight lines or indicators."""
    design = candidates.design
    sources, groups = design.basis.sources, design.groups
    terms = {0: 1}
    for at in np.flatnonzero(groups.series[candidates.kept] == series).tolist():
        source, lag = groups.source[candidates.kept[at]], groups.lag[candidates.kept[at]]
        if sources.kind[source] == LEVELS and lag == 1:
            terms[at] = int(sources.width[source])
        elif sources.kind[source] == VALUE and lag in design.basis.lags[:_FIXED_LAGS]:
            terms[at] = 1
    return terms


def _fitted(fit: Fit) -> np.ndarray:
    return fit.coefficients() @ fit.products.candidates.read(fit.columns)


def _needed_groups(design: Design, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The groups that matter, and the rows in which they are complete.

    Rows are given up for the effect's own past while half of them remain. For another series more
    are, since its filled values would let its causes and its other effects pass for causes.
    """
    fit, counts = model.fit, model.rows.counts
    kept, total = fit.products.candidates.kept, counts.sum()
    explained = np.bincount(fit.columns // fit.width, fit.loads**2)[: len(kept)]
    series, needed = design.basis.variables.series[model.variable], []
    for place in np.argsort(-explained, kind="stable")[: len(fit.terms)].tolist():
        if not place:
            continue
        group = kept[place]
        filled = design.filled(group)
        # A group explains nothing in the rows where it was filled.
        if explained[place] <= _MATTERS * fit.rss * (1 - model.rows.counts @ filled / total):
            continue
        own = design.groups.series[group] == series
        fewest = total / 2 if own else min(total / 2, _FEWEST_COMPLETE + total / 25)
        lost = counts @ filled
        if counts.sum() - lost >= fewest + design.lost_rows(model.variable) * (
            not own and lost > 0
        ):
            needed.append(group)
            counts = counts * ~filled if lost else counts
    return np.array(needed, np.int64), counts
