"""One effect's model, found on rows in memory."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.boosting import boost, prune
from causal_core.boost.candidates import Candidates, Products, RowProducts
from causal_core.boost.design import Design
from causal_core.boost.fit import Fit, Terms
from causal_core.boost.joints import screen_pairs
from causal_core.boost.sources import LEVELS, VALUE
from causal_core.boost.weights import choose_softness, forecast_spread, soften

_FIXED_LAGS = 6
_JOINT_ROUNDS = 4


@dataclass(frozen=True)
class Model:
    """An effect's fit, with the rows behind its robust variance.

    Attributes:
        own_rss: What the effect's own past alone leaves unexplained.
        fixed: The terms that every fit of this effect has.
        needed: The blocks that must have no filled value in a row that is used.
    """

    fit: Fit
    own_rss: float
    fixed: Terms
    target: np.ndarray
    weights: np.ndarray
    needed: np.ndarray

    def residual(self) -> np.ndarray:
        return self.target - _fitted(self.fit)


def search(design: Design, line: int, allowed: np.ndarray, smooth: bool, weigh: bool) -> Model:
    """Boost the line on the ``allowed`` blocks; then again, if other weights would do better."""
    candidates = Candidates(design, np.flatnonzero(allowed))
    target, needed = design.targets(np.array([line]))[0], np.empty(0, np.int64)
    weights = design.weights_for(line, needed)
    model = _fit_rows(RowProducts(candidates, target, weights), line, allowed, smooth, needed)
    if design.calm.missing.any():
        needed, weights = _drop_filled(model, line)
    if weigh and not design.encoding.lines.discrete[line]:
        target, weights = _reweigh(model, line, weights)
    if weights is model.weights and target is model.target:
        return model
    products = RowProducts(model.fit.products.candidates, target, weights)
    return _fit_rows(products, line, allowed, smooth, needed)


def fit_products(products: Products, line: int) -> tuple[Fit, float, Terms]:
    """The boosted fit, what the line's own past alone leaves, and the terms fixed in both."""
    candidates = products.candidates
    series = candidates.design.encoding.lines.series[line]
    fixed = _own_lags(candidates, series)
    fit = boost(
        Fit(products, fixed), (candidates.series == series) & (candidates.partner == series)
    )
    own_rss = fit.rss
    return prune(boost(fit, np.ones(len(candidates), bool)), fixed), own_rss, fixed


def _fit_rows(
    products: RowProducts, line: int, allowed: np.ndarray, smooth: bool, needed: np.ndarray
) -> Model:
    fit, own_rss, fixed = fit_products(products, line)
    for _ in range(_JOINT_ROUNDS * smooth):
        before = products.candidates
        pairs = screen_pairs(fit, (products.target - _fitted(fit)) * products.weights, allowed)
        if not len(pairs):
            break
        products.widen(Candidates(before.design, before.kept, np.vstack([before.pairs, pairs])))
        terms = dict(fit.terms)
        fit = boost(Fit(products, terms), np.ones(len(products.candidates), bool))
        if fit.terms == terms:
            break
        fit = prune(fit, fixed)
    return Model(fit, own_rss, fixed, products.target, products.weights, needed)


def _own_lags(candidates: Candidates, series: int) -> Terms:
    """The constant, and the series' first few lags as straight lines or indicators."""
    design = candidates.design
    sources, blocks = design.encoding.sources, design.blocks
    terms = {0: 1}
    for at in np.flatnonzero(blocks.series[candidates.kept] == series).tolist():
        source, lag = blocks.source[candidates.kept[at]], blocks.lag[candidates.kept[at]]
        if sources.kind[source] == LEVELS and lag == 1:
            terms[at] = int(sources.width[source])
        elif sources.kind[source] == VALUE and lag in design.encoding.lags[:_FIXED_LAGS]:
            terms[at] = 1
    return terms


def _fitted(fit: Fit) -> np.ndarray:
    return fit.coefficients() @ fit.products.candidates.read(fit.columns)


def _drop_filled(model: Model, line: int) -> tuple[np.ndarray, np.ndarray]:
    """Need the blocks that matter most to be complete, while half of the rows remain."""
    fit = model.fit
    candidates = fit.products.candidates
    explained = np.bincount(fit.columns // fit.width, fit.loads**2)[: len(candidates.kept)]
    needed, weights = np.empty(0, np.int64), model.weights
    for block in np.argsort(-explained, kind="stable")[: len(fit.terms)]:
        if block and explained[block] > 0.02 * fit.rss:
            more = np.r_[needed, candidates.kept[block]]
            fewer = candidates.design.weights_for(line, more)
            if model.weights.sum() / 2 <= fewer.sum() < weights.sum():
                needed, weights = more, fewer
    return needed, weights


def _reweigh(model: Model, line: int, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    fit, target, weights = model.fit, model.target, seen
    candidates = fit.products.candidates
    design = candidates.design
    residual = model.residual()
    if not design.contrasts:
        level = np.clip(design.calm.values[line, design.reach - 1 : -1], -3, 3)
        spread = forecast_spread(residual, seen, np.vstack([design.unrest, level]))
        if spread is not None:
            weights = seen / spread**2
    scale = choose_softness(residual * np.sqrt(weights), seen)
    if scale is not None:
        target = soften(candidates.read(fit.columns), target, weights, target - residual, scale)
    return target, weights
