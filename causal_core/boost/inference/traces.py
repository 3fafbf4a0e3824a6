"""A link's evidence in each block of rows, from which come its stability and its course."""

import numpy as np

from causal_core.boost.blocks import sum_by_block
from causal_core.boost.fit.least_squares import Fit
from causal_core.boost.fit.products import RowProducts
from causal_core.boost.fit.search import Model
from causal_core.boost.inference.finding import Change, Trace
from causal_core.boost.inference.score_tests import Submodels

_PHASES = 12


def trace_causes(
    model: Model,
    tests: Submodels,
    best: np.ndarray,
    sizes: np.ndarray,
    changes: tuple[Change, ...],
) -> tuple[Trace, ...]:
    """``best`` holds the entry of ``tests`` that speaks for each cause, with so many columns."""
    products, width = model.fit.products, model.fit.width
    candidates, pairs = products.candidates, []
    if not len(best):
        return ()
    causes, groups = tests.cause[best].tolist(), tests.group[best]
    timed = candidates.modulated[groups] >= 0
    plain = np.where(timed, candidates.plain(tests.origin[best]), groups)
    curves = tests.coefficients(best, sizes, model.fit.tolerance)
    # A curve that mostly falls is turned over, so that a course above 0 means "raises".
    gram = tests.grams[best]
    slope = np.einsum("ij,ij->i", gram[:, 0], curves)
    falls = slope * np.abs(slope) < -0.25 * gram[:, 0, 0] * (curves * tests.scores[best]).sum(
        axis=1
    )
    for cause, group, base, curve in zip(causes, groups, plain, curves, strict=True):
        fit = tests.removals.fits.get(cause, model.fit)
        pairs += [_beside(fit, at * width + np.arange(width), curve) for at in {group: 0, base: 0}]
    columns = np.flatnonzero(np.any(pairs, axis=(0, 1))[:-1])
    vectors = np.array(pairs)[:, :, np.r_[columns, -1]]
    sums, first = products.by_block(columns, vectors), np.cumsum(1 + timed) - 1 - timed
    courses = list(sums[first + timed])
    for change in changes:
        if change.kind == "season" and change.cause in causes:
            assert isinstance(products, RowProducts)
            at, tick = causes.index(change.cause), candidates.times.tick
            phase = (tick * change.places[0] * _PHASES + 1e-6) % _PHASES
            values = products.combine(columns, vectors[[first[at] + timed[at]]])
            courses[at] = sum_by_block(values, products.weights, tick, phase.astype(np.int64))[0]
    statistics = tests.statistics[best, sizes - 1].tolist()
    turned = np.where(falls[:, None], [-1, 1, 1, 1, 1], 1)[:, :, None]
    return tuple(
        Trace(cause, statistics[at], sums[first[at], :3], courses[at] * turned[at])
        for at, cause in enumerate(causes)
    )


def _beside(fit: Fit, columns: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """What the fit leaves of a curve and of the target, in terms of all columns and the target."""
    vectors = np.zeros((2, len(fit.scores) + 1))
    vectors[0, columns], vectors[1, -1] = curve, 1
    vectors[:, fit.columns] -= (
        np.array([fit.projected[:, columns] @ curve, fit.loads]) @ fit.whitener()
    )
    return vectors
