"""One effect's model, found on rows in memory."""

from dataclasses import dataclass, field

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.sources import LEVELS, VALUE
from causal_core.boost.fit.boosting import boost, prune
from causal_core.boost.fit.candidates import NO_PAIRS, Candidates, Products, RowProducts
from causal_core.boost.fit.joints import screen_hidden_pairs, screen_pairs
from causal_core.boost.fit.least_squares import Fit, Terms
from causal_core.boost.fit.weights import choose_softness, forecast_spread, soften

_FIXED_LAGS = 6
_JOINT_ROUNDS = 4
_TIGHT = 0.15
_ROUGHNESS = 0.005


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
    fixed: Terms
    shares: np.ndarray


@dataclass(frozen=True)
class Model:
    """An effect's fit, with the rows behind its robust variance.

    Attributes:
        needed: The groups that must have no filled value in a row that is used.
    """

    fit: Fit
    own: OwnPast
    target: np.ndarray
    weights: np.ndarray
    needed: np.ndarray
    fitted: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "fitted", _fitted(self.fit))


def search(design: Design, variable: int, allowed: np.ndarray, weigh: bool) -> Model:
    """Boost the variable on the ``allowed`` groups; then again, if other weights would do better."""

    def fit(target: np.ndarray | None, weights: np.ndarray, pairs: np.ndarray) -> Model:
        own, weights = design.on_rows(weights)
        target = own.targets(np.array([variable]))[0] if target is None else target
        products = RowProducts(Candidates(own, np.flatnonzero(allowed), pairs), target, weights)
        return _fit_rows(products, variable, allowed, needed)

    needed = np.empty(0, np.int64)
    weights = first_weights = design.weights_for(variable, needed)
    model, target = fit(None, weights, NO_PAIRS), None
    if design.adjusted.missing.any():
        needed, weights = _drop_filled(design, model.fit, variable, weights)
    if weigh and not design.contrasts and not design.basis.variables.discrete[variable]:
        target, weights = _reweigh(model, variable, weights)
    if weights is first_weights and target is None:
        return model
    return fit(target, weights, model.fit.products.candidates.pairs)


def fit_own_past(products: Products, variable: int) -> tuple[Fit, OwnPast]:
    candidates = products.candidates
    series = candidates.design.basis.variables.series[variable]
    fixed = _own_lags(candidates, series)
    own = (candidates.series == series) & (candidates.partner == series)
    fit = Fit(products, fixed)
    straight_rss = fit.rss
    boost(fit, own)
    return fit, OwnPast(
        fit.rss,
        _ROUGHNESS * (straight_rss - fit.rss),
        fixed,
        fit.gains()[0][: len(candidates.kept), 0] / fit.rss,
    )


def fit_all(fit: Fit, fixed: Terms) -> Fit:
    """Boost on every candidate, and prune if that added any."""
    size = fit.size
    boost(fit, np.ones(len(fit.products.candidates), bool))
    return prune(fit, fixed) if fit.size > size else fit


def _fit_rows(
    products: RowProducts, variable: int, allowed: np.ndarray, needed: np.ndarray
) -> Model:
    def residual() -> np.ndarray:
        return (products.target - _fitted(fit)) * products.weights

    def widened(pairs: np.ndarray) -> Fit:
        if not len(pairs):
            return fit
        old = products.candidates
        products.widen(Candidates(old.design, old.kept, np.vstack([old.pairs, pairs])))
        return Fit(products, fit.terms)

    fit, own = fit_own_past(products, variable)
    fixed, tight = own.fixed, own.rss < _TIGHT * products.total
    smooth = products.candidates.design.basis.smooth
    if smooth and tight:
        fit = widened(screen_hidden_pairs(fit, residual(), products.weights, allowed))
    fit = fit_all(fit, fixed)
    for _ in range(_JOINT_ROUNDS * smooth):
        terms, left = dict(fit.terms), residual()
        if tight:
            fit = widened(screen_hidden_pairs(fit, left, products.weights, allowed))
        fit = fit_all(widened(screen_pairs(fit, left, allowed)), fixed)
        if fit.terms == terms:
            break
    return Model(fit, own, products.target, products.weights, needed)


def _own_lags(candidates: Candidates, series: int) -> Terms:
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


def _drop_filled(
    design: Design, fit: Fit, variable: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Need the groups that matter most to be complete, while half of the rows remain."""
    kept = fit.products.candidates.kept
    explained = np.bincount(fit.columns // fit.width, fit.loads**2)[: len(kept)]
    needed, half = np.empty(0, np.int64), weights[: design.n_rows].sum() / 2
    for group in np.argsort(-explained, kind="stable")[: len(fit.terms)]:
        if group and explained[group] > 0.02 * fit.rss:
            fewer = design.weights_for(variable, np.r_[needed, kept[group]])
            if fewer[: design.n_rows].sum() >= half and fewer.sum() < weights.sum():
                needed, weights = np.r_[needed, kept[group]], fewer
    return needed, weights


def _reweigh(model: Model, variable: int, seen: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """A softened target, if tails are heavy, and weights for the ``seen`` rows."""
    candidates, fitted = model.fit.products.candidates, model.fitted
    design, residual = candidates.design, model.target - fitted
    level = np.clip(design.adjusted.values[variable, design.reach - 1 : -1], -3, 3)
    spread = forecast_spread(residual, seen, np.vstack([design.volatility, level]))
    weights = seen if spread is None else seen / spread**2
    softness = choose_softness((residual * np.sqrt(weights))[seen > 0])
    if softness is None:
        return None, weights
    columns = candidates.read(model.fit.columns)
    return soften(columns, model.target, weights, fitted, softness), weights
