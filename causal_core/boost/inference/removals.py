"""An effect's fit without each of its causes in turn."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from causal_core.boost.fit.boosting import boost, entry_penalties, new_penalties
from causal_core.boost.fit.least_squares import Fit

_CLEAR = 50.0
_ALIKE = 0.9
# A series chosen by luck takes its penalty's share of the rows off the noise. Below this share that
# misleads no test, and it never gives a cause this much evidence.
_LUCKY_SHARE, _BEYOND_LUCK = 0.05, 80.0


@dataclass(frozen=True)
class Removals:
    """What becomes of the fit without each series.

    Attributes:
        fits: For each series in the fit, the fit without it, boosted again so others can stand in.
            Among few rows it also lacks any that paid only beside that series, since two series
            that were chosen for each other's sake would vouch for each other.
        loss: How much that fit adds to the residual sum of squares.
        stand_in: The near twin that took the place of a cause that was clearly needed, or -1.
    """

    fits: dict[int, Fit]
    loss: np.ndarray
    stand_in: np.ndarray


def remove_each(full: Fit, effect: int, n_series: int) -> Removals:
    candidates, chosen = full.products.candidates, list(full.terms)
    found = Removals({}, np.zeros(n_series), np.full(n_series, -1))
    in_fit = np.union1d(candidates.series[chosen], candidates.partner[chosen])
    causes = np.setdiff1d(in_fit, [-1, effect]).tolist()
    few_rows = new_penalties(candidates)[1] > _LUCKY_SHARE * full.freedom
    pays_in_full = cache(partial(_pays, full))
    for cause in causes:
        others = ~candidates.holding(cause)
        fit = full.keeping(others)
        count, evidence = len(fit.terms), full.freedom * np.log(fit.rss / full.rss)
        added = list(boost(fit, others).terms)[count:]
        found.loss[cause] = fit.rss - full.rss
        if few_rows and evidence < _BEYOND_LUCK:
            for other in causes:
                if other != cause and not _pays(fit, other) and pays_in_full(other):
                    fit = fit.keeping(~candidates.holding(other))
        found.fits[cause] = fit
        if evidence > _CLEAR and added and (_alike(full, added[0]) & ~others).any():
            found.stand_in[cause] = candidates.series[added[0]]
    return found


def _pays(fit: Fit, series: int) -> bool:
    """Whether boosting would take the series in, if it had all the rest of the fit."""
    candidates = fit.products.candidates
    group = fit.columns // fit.width
    if not (own := candidates.holding(series)[group]).any():
        return True
    (loss,) = fit.losses_of(np.flatnonzero(own)[None])
    bar = entry_penalties(candidates, *np.unique(group[own], return_counts=True)).min()
    return bool(fit.freedom * np.log1p(loss / fit.rss) > bar)


def _alike(fit: Fit, group: int) -> np.ndarray:
    """The groups whose first column is nearly that of this one."""
    sizes = fit.products.grams[:, 0, 0]
    cross = fit.products.cross(np.array([group * fit.width]))[0, :: fit.width]
    return cross**2 > _ALIKE * sizes * sizes[group]
