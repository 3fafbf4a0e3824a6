"""How strongly a cause acts at each of its lags."""

import numpy as np
from scipy.special import chdtri

from causal_core.boost.fit.equation import series_of_terms
from causal_core.boost.fit.search import Model

_BY_CHANCE = 0.01


def drop_echoes(model: Model, strengths: np.ndarray, main: np.ndarray) -> None:
    """Lower each lag of a fitted cause, but its ``main`` one, to what no other lag explains.

    By itself, any lag of a smooth cause looks strong, even one inside the dead time.
    ``strengths`` is shaped (series, lags), and is changed in place.
    """
    fit, candidates = model.fit, model.fit.products.candidates
    design, terms = candidates.design, candidates.terms[fit.columns]
    series, lags = series_of_terms(design.basis.sources, terms), design.basis.lags
    causes = [each for each in np.unique(series[series >= 0]).tolist() if main[each]]
    if not causes:
        return
    whitener, coefficients, noise = fit.whitener(), fit.coefficients(), fit.rss / fit.freedom
    bars = noise * chdtri(np.arange(1, max(fit.size, fit.width) + 1), _BY_CHANCE)
    gains = fit.gains()[0][: len(candidates.kept)]
    added = np.where(gains > bars[: fit.width], gains, 0).max(axis=1)
    lag_of = design.groups.lag[candidates.kept]
    unique = np.zeros(strengths.shape)
    single = lag_of > 0
    place = candidates.series[: len(single)][single], np.searchsorted(lags, lag_of[single])
    np.maximum.at(unique, place, added[single])
    for cause in causes:
        for lag in set(terms[:, 1::2][series == cause].tolist()) - {main[cause]}:
            own = ((series == cause) & (terms[:, 1::2] == lag)).any(axis=1)
            inverse = whitener[:, own].T @ whitener[:, own]
            loss = coefficients[own] @ np.linalg.solve(inverse, coefficients[own])
            unique[cause, lags.index(lag)] += loss * (loss > bars[own.sum() - 1])
        unique[cause, lags.index(main[cause])] = np.inf
    strengths[causes] = np.minimum(strengths[causes], unique[causes] / model.own.rss)
