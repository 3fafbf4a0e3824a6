"""Orthogonal boosting: add the submodel that pays most, refit, and stop when none pays."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import chdtri

from causal_core.boost.fit.candidates import Candidates
from causal_core.boost.fit.least_squares import Chosen, Fit

_FALSE_PICKS, _FALSE_CHANGES = 0.1, 0.01
_ROWS_A_COLUMN = 5
_MOST_COLUMNS = 400
# Among heavy-tailed rows there is always one more column that explains a few of them. So a column
# must explain this share of the residual for each that the fit has past the first few.
_CROWDING, _ROOMY = 2e-4, 12
_KNOWN, _NEW, _JOINT = 0, 1, 2


def boost(fit: Fit, allowed: np.ndarray) -> Fit:
    """Grow ``fit`` from the ``allowed`` groups, and return it."""
    candidates = fit.products.candidates
    closed = ~(allowed[:, None] & (candidates.submodels > 0))
    while fit.size < min(fit.products.n / _ROWS_A_COLUMN, _MOST_COLUMNS):
        gains, ranks = fit.gains()
        crowding = _CROWDING * max(fit.size - _ROOMY, 0) * fit.freedom * ranks
        penalty = np.maximum(penalties(candidates, fit.terms, ranks), crowding)
        profit = fit.evidence(gains, ranks) - penalty
        profit[closed] = -np.inf
        # Rounding must not choose between submodels that span the same columns.
        group, last = divmod(int((profit >= profit.max() - 1e-7).argmax()), fit.width)
        if not profit[group, last] > 0:
            break
        fit.add({group: last + 1})
    return fit


def take_in(fit: Fit, series: np.ndarray) -> Fit:
    """Add the best straight line of each of these series that the fit lacks, paying or not."""
    candidates = fit.products.candidates
    for each in series.tolist():
        holding = candidates.holding(each)
        if holding.any() and not holding[list(fit.terms)].any():
            plain = holding & (np.arange(len(holding)) < len(candidates.kept))
            fit.add({int(np.where(plain, fit.gains()[0][:, 0], -1).argmax()): 1})
    return fit


def prune(fit: Fit, fixed: Chosen) -> Fit:
    """Drop the groups that later ones have made idle, all but the ``fixed`` terms."""
    while len(fit.terms) > len(fixed) + 1:
        bars = _quantiles(0.01, fit.width)[(fit.places() >= 0).sum(axis=1)]
        losses = {
            group: fit.freedom * math.log1p(loss / fit.rss) - bar
            for (group, loss), bar in zip(fit.losses().items(), bars.tolist(), strict=True)
            if group not in fixed
        }
        idlest = min(losses, key=losses.__getitem__)
        if losses[idlest] > 0:
            break
        fit = fit.keeping(np.arange(len(fit.products.candidates)) != idlest)
    return fit


def penalties(candidates: Candidates, terms: Chosen, ranks: np.ndarray) -> np.ndarray:
    """The evidence that each submodel must bring, so that chance seldom picks any of its class.

    More of a series already in the fit is a smaller class than a new series, and so is cheaper.
    """
    chosen = list(terms)
    known = np.zeros(candidates.design.basis.sources.series[-1] + 2, bool)
    known[candidates.series[chosen]] = known[candidates.partner[chosen]] = True
    kind = np.where(known[candidates.series], _KNOWN, _NEW)
    kind[len(candidates.kept) :] = _JOINT
    found = _penalties_by_class(candidates)[kind[:, None], ranks]
    for at in np.flatnonzero(candidates.modulated >= 0).tolist():
        chance = candidates.modulations[candidates.modulated[at]].chance
        found[at] = change_penalties(candidates, chance)[ranks[at]]
    return found


def entry_penalties(candidates: Candidates, groups: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Those of some groups, each as the first of its series. A modulated one counts as plain."""
    joint = (groups >= len(candidates.kept)) & (candidates.modulated[groups] < 0)
    return _penalties_by_class(candidates)[np.where(joint, _JOINT, _NEW), ranks]


def change_penalties(candidates: Candidates, chance: float) -> np.ndarray:
    """Those of a modulated group, by rank. ``chance`` is the prior weight of its modulation."""
    basis = candidates.design.basis
    level = _FALSE_CHANGES * chance / (len(basis.sources) * len(basis.lags))
    return _quantiles(level, candidates.width)


def new_penalties(candidates: Candidates) -> np.ndarray:
    return _penalties_by_class(candidates)[_NEW]


def joint_penalties(candidates: Candidates) -> np.ndarray:
    return _penalties_by_class(candidates)[_JOINT]


def _penalties_by_class(candidates: Candidates) -> np.ndarray:
    basis = candidates.design.basis
    return _penalty_table(len(basis.sources), len(basis.lags), candidates.width)


@lru_cache(maxsize=64)
def _penalty_table(n_sources: int, n_lags: int, width: int) -> np.ndarray:
    singles = n_sources * n_lags
    sizes = min(3 * n_lags, singles), singles, singles * singles
    # One column has half of its class's chances, and the wider submodels share the rest.
    table = np.array([_quantiles(_FALSE_PICKS / size / 4, width) for size in sizes])
    table[:, 1] = [chdtri(1, _FALSE_PICKS / size) for size in sizes]
    return table


@lru_cache(maxsize=256)
def _quantiles(level: float, width: int) -> np.ndarray:
    """Chi-square quantiles by rank. A submodel that adds no column can never pay."""
    return np.r_[1e300, chdtri(np.arange(1, width + 1), level)]
