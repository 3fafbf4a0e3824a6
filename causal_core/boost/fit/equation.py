"""One variable's fitted equation, and the sums from which it can be solved with other lags."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.basis.groups import Terms
from causal_core.boost.basis.modulations import MODULATED, Modulation
from causal_core.boost.basis.sources import CHANGE, LEVELS, VALUE, Sources

MOST_TERMS = 80
# Lags this far past a cause's last chosen one may hold the tail of its effect.
_TAIL = 2


@dataclass(frozen=True)
class Moments:
    """The weighted products of some ``terms``: with each other, and with the target (``scores``).

    ``meat`` has each row weighted by its squared residual too, for White's covariance.
    """

    terms: Terms
    gram: np.ndarray
    scores: np.ndarray
    meat: np.ndarray


@dataclass(frozen=True)
class Equation:
    """The adjusted ``variable`` is its ``terms`` times their ``coefficients``, plus noise.

    It has ``moments`` where plain least squares on the model's history could not repeat its fit.
    One that a model keeps has no ``modulations``: see `standing`.
    """

    variable: int
    terms: Terms
    coefficients: np.ndarray
    moments: Moments | None = None
    modulations: tuple[Modulation, ...] = ()

    @property
    def standing(self) -> Equation:
        """With each link that changes held as it stands in the last row."""
        if not self.modulations:
            return self
        terms, coefficients = self.terms.copy(), self.coefficients.copy()
        for at in np.flatnonzero(terms[:, 2] <= MODULATED).tolist():
            coefficients[at] *= self.modulations[MODULATED - terms[at, 2]].now
            terms[at, 2] = 0
        plain = distinct(terms)
        summed = (plain[:, None] == terms).all(axis=2) @ coefficients
        return replace(self, terms=plain, coefficients=summed, modulations=())

    def predict(self, features: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Its value in the rows ``at``, from features shaped (features, rows, ...)."""
        first, lag, second, other_lag = self.terms.T[:, :, None]
        columns = features[first, at - lag] * features[second, at - other_lag]
        return np.tensordot(self.coefficients, columns, 1)


def source_of_features(sources: Sources) -> np.ndarray:
    """The source of each feature; -1 for the constant."""
    return np.r_[-1, np.repeat(np.arange(len(sources)), sources.width)]


def series_of_terms(sources: Sources, terms: Terms) -> np.ndarray:
    """The series of each term's two factors; -1 for the constant and for a modulation."""
    return np.r_[sources.series, -1][source_of_features(sources)[terms[:, ::2].clip(0)]]


def straight_terms(sources: Sources, series: int, lags: Iterable[int], size: int = 1) -> Terms:
    """A series' value, or its indicators, at each lag; with a larger ``size``, its curves too."""
    own = np.flatnonzero(sources.series == series)
    first, width = 1 + sources.first[own[0]], sources.width[own]
    count = width.sum() if sources.kind[own[0]] == LEVELS else min(size, width[0])
    terms = [(first + k, lag, 0, 0) for lag in lags for k in range(count)]
    return np.array(terms, np.int64).reshape(-1, 4)


def widen(sources: Sources, effect: int, terms: Terms, near: int) -> Terms:
    """The terms, then those that selection may have dropped for being faint.

    While there is room, each series gets its other lags, and each curve its other columns.
    """
    series, source = series_of_terms(sources, terms), source_of_features(sources)
    lags = [
        straight_terms(sources, each, range(1, min(near, last + _TAIL) + 1))
        for each in np.unique(series[series >= 0]).tolist()
        for last in [int(terms[:, 1::2][series == each].max())]
    ]
    curves = [
        _whole_curve(sources, source[feature], lag, effect)
        for feature, lag, second, _ in terms.tolist()
        if feature and not second and feature == 2 + sources.first[source[feature]]
    ]
    for more in (lags, curves):
        if len(wider := distinct(np.vstack([terms, *more]))) <= MOST_TERMS:
            terms = wider
    return terms


def _whole_curve(sources: Sources, source: int, lag: int, effect: int) -> Terms:
    """Cosines of ranks are flat in the tails, which is where a change takes a series.

    So a curve also gets the value times its first cosine, which is a soft hinge, and its square.
    The effect's own curves do not, as steep tails would feed on themselves.
    """
    value, width = 1 + sources.first[source], sources.width[source]
    terms = [(value + k, lag, 0, 0) for k in range(width)]
    if sources.kind[source] in (VALUE, CHANGE) and sources.series[source] != effect:
        terms += [(value, lag, value + 2, lag), (value, lag, value, lag)]
    return np.array(terms, np.int64)


def distinct(terms: Terms) -> Terms:
    return np.array(list(dict.fromkeys(map(tuple, terms.tolist()))), np.int64)
