"""What is found of one effect: for each cause, how surely, how strongly, at what lag and how."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.score_tests import Views, weigh_causes
from causal_core.boost.search import Model

LINEAR, NONLINEAR, JOINT = 0, 1, 2
RESIDUAL_ROWS = 8192


@dataclass(frozen=True)
class Finding:
    """Arrays have a place per series; one that was not tested has a NaN p-value.

    Attributes:
        alone: The strength of its best straight line if no other series is allowed for.
        lag_strengths: The strength of each lag in use, by itself.
        source: The source at the main lag, and ``coefficients`` the fit of its columns.
        residual: The first residuals, NaN in rows that were not used.
        reason: Why the effect could not be tested, if so.
    """

    p_value: np.ndarray
    strength: np.ndarray
    alone: np.ndarray
    lag: np.ndarray
    shape: np.ndarray
    lag_strengths: np.ndarray
    source: np.ndarray
    coefficients: np.ndarray
    residual: np.ndarray
    n_rows: int
    reason: str = ""

    def overlay(self, other: "Finding", where: np.ndarray) -> "Finding":
        """This finding, with the other's results for the causes in ``where``."""
        mixed = {}
        for name in vars(self).keys() - {"residual", "n_rows", "reason"}:
            mixed[name] = getattr(self, name).copy()
            mixed[name][where] = getattr(other, name)[where]
        return replace(self, **mixed)


def blank_finding(n_series: int, n_lags: int, width: int, reason: str = "") -> Finding:
    return Finding(
        p_value=np.full(n_series, np.nan),
        strength=np.zeros(n_series),
        alone=np.zeros(n_series),
        lag=np.zeros(n_series, np.int32),
        shape=np.zeros(n_series, np.int8),
        lag_strengths=np.zeros((n_series, n_lags), np.float32),
        source=np.zeros(n_series, np.int32),
        coefficients=np.zeros((n_series, width), np.float32),
        residual=np.empty(0, np.float32),
        n_rows=0,
        reason=reason,
    )


def describe(model: Model, line: int, n_series: int) -> Finding:
    """Test each cause of a line, and say what its best views show."""
    fit, own_rss = model.fit, model.own.rss
    candidates = fit.products.candidates
    design = candidates.design
    found = blank_finding(n_series, len(design.encoding.lags), fit.width)
    views = weigh_causes(model, line, n_series)
    cause, tested = views.cause, np.unique(views.cause)
    found.p_value[tested] = views.p_value[tested]
    np.maximum.at(found.alone, candidates.series[1 : len(candidates.kept)], model.own.shares[1:])

    # A block is spoken for by its best view: most gain, less the price of its columns and search.
    noise = fit.rss / fit.freedom
    merit = views.gains / noise - 2 * views.ranks + 2 * np.log(views.weights + 1e-300)
    each, last = np.arange(len(merit)), merit.argmax(axis=1)
    merit, joint = merit[each, last], views.block >= len(candidates.kept)
    gain = np.maximum(views.gains[each, last] - (views.ranks[each, last] - 1) * noise, 0)
    gain[joint & (merit < 0)] = 0
    best = _best_of_each(cause, merit, np.ones(len(merit), bool))
    found.strength[tested] = np.clip(
        (np.maximum(gain[best], views.loss[tested]) - model.own.slack) / own_rss, 0, 1
    )

    lag = design.blocks.lag[views.origin]
    found.lag[tested] = lag[_best_of_each(cause, merit, lag > 0)]
    place = cause[lag > 0], np.searchsorted(design.encoding.lags, lag[lag > 0])
    np.maximum.at(found.lag_strengths, place, np.minimum(gain[lag > 0] / own_rss, 1))

    main = _best_of_each(cause, merit, ~joint & (lag == found.lag[cause]))
    found.source[tested] = design.blocks.source[views.origin[main]]
    found.coefficients[tested] = _coefficients(model, views, main, last[main] + 1)
    bent = views.gains[main, last[main]] - views.gains[main, 0]
    curved = (bent > noise * (8 + 3 * last[main])) & (bent > 0.03 * views.gains[main, 0])
    found.shape[tested[curved]] = NONLINEAR
    if joint.any():
        telling = joint & (gain > 0.25 * found.strength[cause] * own_rss)
        # A product with the cause's other lags is a curve, not a second series.
        found.shape[cause[telling]] = NONLINEAR
        telling &= (candidates.series != candidates.partner)[views.block]
        found.shape[cause[telling]] = JOINT

    residual = design.targets(np.array([line]))[0] - model.fitted()
    residual = np.where(model.weights > 0, residual, np.nan)[: min(design.n_rows, RESIDUAL_ROWS)]
    return replace(found, residual=residual.astype(np.float32), n_rows=int(fit.products.n))


def pool_levels(findings: list[Finding]) -> Finding:
    """One finding for a categorical effect, from those of its indicators."""
    if len(findings) == 1:
        return findings[0]
    p_values = np.array([finding.p_value for finding in findings])
    best = np.nan_to_num(p_values, nan=1.0).argmin(axis=0)
    pooled = findings[0]
    for i, finding in enumerate(findings):
        pooled = pooled.overlay(finding, best == i)
    return replace(
        pooled,
        p_value=np.minimum(len(findings) * pooled.p_value, 1),
        strength=np.mean([finding.strength for finding in findings], axis=0),
        shape=np.maximum(pooled.shape, NONLINEAR),
        residual=np.empty(0, np.float32),
    )


def _best_of_each(cause: np.ndarray, merit: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The line of greatest merit ``among`` each cause's, in order of cause."""
    order = np.lexsort((-merit, ~among, cause))
    return order[np.r_[True, np.diff(cause[order]) != 0][: len(order)]]


def _coefficients(model: Model, views: Views, lines: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The fit of the first ``sizes`` columns of some blocks: the model's own, where it has one."""
    fit = model.fit
    used = np.arange(fit.width) < sizes[:, None]
    grams = views.grams[lines] * used[:, :, None] * used[:, None, :]
    grams += 1e3 * fit.tolerance * np.eye(fit.width)
    alone = np.linalg.solve(grams, (views.scores[lines] * used)[:, :, None])[:, :, 0]
    fitted = np.zeros(len(fit.scores))
    fitted[fit.columns] = fit.coefficients()
    fitted = fitted.reshape(-1, fit.width)[views.block[lines]]
    return np.where(fitted.any(axis=1, keepdims=True), fitted, alone)
