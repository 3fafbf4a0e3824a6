"""Whether a link within a step changes.

A change in either series' noise alters the slope of one on the other, but not the reverse slope.
So both must change, and in the same way.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, chdtri

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.modulations import Modulation, Times
from causal_core.boost.fit.modulation_search import FEWEST_ROWS, ModulationSearch
from causal_core.boost.inference.changes import LEAST_STRENGTH, describe_change
from causal_core.boost.inference.finding import Change

_WORTH_A_TEST = 0.01
# Noise that is clipped bends a slope a little, so a change must be this share of the link.
_LEAST_SHARE = 0.05


def changes_within_step(
    design: Design, present: np.ndarray, effect: int, causes: np.ndarray
) -> Iterator[Change]:
    """``present`` holds what is new in each series, with NaN where that is unknown."""
    rows = slice(present.shape[1])
    counts, times = design.counts[rows], design.times
    if np.count_nonzero(counts) < FEWEST_ROWS or not len(causes):
        return
    times = times if len(counts) == design.n_rows else Times(times.tick[rows], times.part[rows])
    known = ~np.isnan(present[causes] + present[effect]) & (counts > 0)
    ends = np.where(known, [present[causes], np.broadcast_to(present[effect], known.shape)], 0.0)
    squares, products = ends**2, ends[0] * ends[1]
    slopes = products.sum(axis=1) / (squares.sum(axis=2) + 1e-300)
    pulls = products - slopes[:, :, None] * squares
    columns = pulls[0].ravel(), np.arange(len(causes)) * len(counts)
    offers = list(ModulationSearch(design, times, columns, counts, counts).offers())
    for at, cause in enumerate(causes.tolist()):
        tests = [
            (*_test(settle(at), times, pulls[:, at], squares[:, at]), number)
            for number, (evidence, chance, settle) in enumerate(offers)
            if evidence[at] > chdtri(1, _WORTH_A_TEST * chance)
        ]
        if tests:
            p_value, shift, strength, number = min(tests)
            if strength > max(LEAST_STRENGTH, _LEAST_SHARE * slopes[:, at].prod()):
                course = [(offers[number][2](at), shift)]
                yield describe_change(cause, p_value, times, float(slopes[0, at]), course)


def _test(
    modulation: Modulation, times: Times, pulls: np.ndarray, squares: np.ndarray
) -> tuple[float, float, float]:
    """The larger p-value of the two slopes, the first one's shift, and what they explain.

    Variances come from the bins of time, as the products of two residuals may have a memory.
    """
    values = modulation.values(times.tick, times.part)
    values = values - (squares @ values / (squares.sum(axis=1) + 1e-300))[:, None]
    binned = np.array([np.bincount(times.bin, each) for each in pulls * values])
    scores, sizes = binned.sum(axis=1), (squares * values**2).sum(axis=1) + 1e-300
    statistic = (scores**2 / ((binned**2).sum(axis=1) + 1e-300)).min() * (scores.prod() > 0)
    strength = (scores**2 / sizes / squares.sum(axis=1)[::-1]).min()
    p_value = min(chdtrc(1, statistic) / modulation.chance, 1)
    return float(p_value), float(scores[0] / sizes[0]), float(strength)
