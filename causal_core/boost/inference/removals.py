"""An effect's fit without each of its causes in turn."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.fit.boosting import boost
from causal_core.boost.fit.least_squares import Fit

_CLEAR = 50.0
_ALIKE = 0.9


@dataclass(frozen=True)
class Removals:
    """What becomes of the fit without each series.

    Attributes:
        fits: For each series in the fit, the fit without it, boosted again so others can stand in.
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
    for cause in np.setdiff1d(in_fit, [-1, effect]).tolist():
        others = ~candidates.holding(cause)
        fit = Fit(full.products, {at: size for at, size in full.terms.items() if others[at]})
        count = len(fit.terms)
        missed = full.freedom * np.log(fit.rss / full.rss) > _CLEAR
        added = list(boost(fit, others).terms)[count:]
        found.fits[cause], found.loss[cause] = fit, fit.rss - full.rss
        if missed and added and (_alike(full, added[0]) & ~others).any():
            found.stand_in[cause] = candidates.series[added[0]]
    return found


def _alike(fit: Fit, group: int) -> np.ndarray:
    """The groups whose first column is nearly that of this one."""
    sizes = fit.products.grams[:, 0, 0]
    cross = fit.products.cross(np.array([group * fit.width]))[0, :: fit.width]
    return cross**2 > _ALIKE * sizes * sizes[group]
