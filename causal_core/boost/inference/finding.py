"""What is found of one effect: for each cause, how surely, how strongly, at what lag and how."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.fit.search import Model
from causal_core.boost.inference.score_tests import Submodels, weigh_causes

LINEAR, NONLINEAR, JOINT = 0, 1, 2
RESIDUAL_ROWS = 8192


@dataclass(frozen=True)
class Finding:
    """Arrays have a place per series; one that was not tested has a NaN p-value.

    Attributes:
        alone: The strength of its best straight line if no other series is allowed for.
        stand_in: The series that can take its place in the model, or -1.
        lag_strengths: The strength of each lag in use, by itself.
        source: The source at the main lag, and ``coefficients`` the fit of its columns.
        residual: The first residuals, NaN in rows that were not used.
        reason: Why the effect could not be tested, if so.
    """

    p_value: np.ndarray
    strength: np.ndarray
    alone: np.ndarray
    stand_in: np.ndarray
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
        stand_in=np.full(n_series, -1, np.int32),
        lag=np.zeros(n_series, np.int32),
        shape=np.zeros(n_series, np.int8),
        lag_strengths=np.zeros((n_series, n_lags), np.float32),
        source=np.zeros(n_series, np.int32),
        coefficients=np.zeros((n_series, width), np.float32),
        residual=np.empty(0, np.float32),
        n_rows=0,
        reason=reason,
    )


def describe(model: Model, variable: int, n_series: int) -> Finding:
    """Test each cause of a variable, and say what its best submodels show."""
    candidates = model.fit.products.candidates
    design = candidates.design
    found = blank_finding(n_series, len(design.basis.lags), model.fit.width)
    submodels = weigh_causes(model, variable, n_series)
    best, tested = _BestSubmodels(model, submodels), np.unique(submodels.cause)
    found.p_value[tested], found.stand_in[:] = submodels.p_value[tested], submodels.stand_in
    np.maximum.at(found.alone, candidates.series[1 : len(candidates.kept)], model.own.shares[1:])
    gain = np.maximum(best.gain[best.of_each_cause(submodels.cause >= 0)], submodels.loss[tested])
    found.strength[tested] = np.clip((gain - model.own.slack) / model.own.rss, 0, 1)

    lag = design.groups.lag[submodels.origin]
    found.lag[tested] = lag[best.of_each_cause(lag > 0)]
    place = submodels.cause[lag > 0], np.searchsorted(design.basis.lags, lag[lag > 0])
    np.maximum.at(found.lag_strengths, place, np.minimum(best.gain[lag > 0] / model.own.rss, 1))

    at_lag = lag == found.lag[submodels.cause]
    main = best.of_each_cause(at_lag & ~best.joint)
    found.source[tested] = design.groups.source[submodels.origin[main]]
    found.coefficients[tested] = _coefficients(model, submodels, main, best.last[main] + 1, at_lag)
    found.shape[tested[best.curved[main]]] = NONLINEAR
    telling = best.joint & (best.gain > 0.25 * found.strength[submodels.cause] * model.own.rss)
    # A product with the cause's other lags is a curve, not a second series.
    found.shape[submodels.cause[telling]] = NONLINEAR
    found.shape[
        submodels.cause[telling & (candidates.series != candidates.partner)[submodels.group]]
    ] = JOINT

    residual = design.targets(np.array([variable]))[0] - model.fitted
    residual = np.where(model.weights > 0, residual, np.nan)[: min(design.n_rows, RESIDUAL_ROWS)]
    return replace(found, residual=residual.astype(np.float32), n_rows=int(model.fit.products.n))


class _BestSubmodels:
    """The submodel that speaks for each group: most gain, less the penalty of its columns and search."""

    def __init__(self, model: Model, submodels: Submodels) -> None:
        noise = model.fit.rss / model.fit.freedom
        merits = (
            submodels.gains / noise - 2 * submodels.ranks + 2 * np.log(submodels.weights + 1e-300)
        )
        self.last = merits.argmax(axis=1)
        at = np.arange(len(merits)), self.last
        self._cause, self._merit = submodels.cause, merits[at]
        self.joint = submodels.group >= len(model.fit.products.candidates.kept)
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


def _coefficients(
    model: Model, submodels: Submodels, variables: np.ndarray, sizes: np.ndarray, at_lag: np.ndarray
) -> np.ndarray:
    """The fit of the first ``sizes`` columns of some groups.

    It is the model's own, unless that lacks the group or shares its lag's work among several.
    """
    fit = model.fit
    used = np.arange(fit.width) < sizes[:, None]
    grams = submodels.grams[variables] * used[:, :, None] * used[:, None, :]
    grams += 1e3 * fit.tolerance * np.eye(fit.width)
    alone = np.linalg.solve(grams, (submodels.scores[variables] * used)[:, :, None])[:, :, 0]
    fitted = np.zeros(len(fit.scores))
    fitted[fit.columns] = fit.coefficients()
    fitted = fitted.reshape(-1, fit.width)[submodels.group[variables]]
    sharing = np.bincount(submodels.cause, at_lag & np.isin(submodels.group, list(fit.terms)))
    whole = fitted.any(axis=1) & (sharing[submodels.cause[variables]] == 1)
    return np.where(whole[:, None], fitted, alone)
