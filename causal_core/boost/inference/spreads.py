"""The causes that move an effect's spread: the size of its residual, and not its mean.

Series that are loud at the same times foretell each other's sizes too, but as well backwards as
forwards. So a cause's past must also say more of the size than its future does.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, chdtri, ndtri

from causal_core.boost.basis.design import Design, dots
from causal_core.boost.blocks import sum_by_block
from causal_core.boost.fit.modulation_search import seasons_of
from causal_core.boost.fit.weights import size_predictors
from causal_core.boost.inference.finding import SpreadLink, Trace
from causal_core.boost.preparation.seasons import find_frequencies, waves_at
from causal_core.tables.rows import Span

_FEWEST_ROWS, _LARGEST_SIZE, _CANDIDATES, _MOST_CAUSES = 100, 4.0, 6, 4
_WORTH_A_LOOK, LEAST_SPREAD = chdtri(2, 1e-4), 0.01
_OVERTONES = 3
_BEYOND_FUTURE = -ndtri(1e-3)


def find_spreads(
    design: Design, variable: int, residual: np.ndarray, allowed: np.ndarray
) -> Iterator[SpreadLink]:
    """Forward selection among the value and the fold of the ``allowed`` groups of one lag.

    ``residual`` is NaN in the rows that were not used.
    """
    groups, used = design.groups, ~np.isnan(residual)
    if used.sum() < _FEWEST_ROWS or design.within or design.basis.variables.discrete[variable]:
        return
    sizes = np.abs(np.nan_to_num(residual), dtype=float)
    sizes /= sizes.sum() / used.sum() + 1e-300
    target = np.minimum(sizes, _LARGEST_SIZE)
    target = (target - target.sum() / used.sum()) * used
    effect = design.basis.variables.series[variable]
    singles = np.flatnonzero(allowed & (groups.lag > 0) & (groups.series != effect))
    scores = dots(design.flat, design.starts[singles, :2].ravel(), target[None])
    squares = design.grams[singles][:, (0, 1), (0, 1)] * (target @ target / used.sum())
    evidence = (scores.reshape(-1, 2) ** 2 / (squares + 1e-9)).sum(axis=1)
    order = np.argsort(-evidence, kind="stable")[:_CANDIDATES]
    bar = max(_WORTH_A_LOOK, LEAST_SPREAD * used.sum())
    if not len(singles := singles[order[evidence[order] > bar]]):
        return

    fitted = np.nan_to_num(design.target(variable) - residual)
    own = size_predictors(design, variable, sizes)
    given = np.vstack([used, own, fitted, np.abs(fitted), _seasons(design, target)])
    given, offered = given * used, {at: _shifted(design, at, 1) * used for at in singles.tolist()}
    for _ in range(_MOST_CAUSES):
        left = _beside(np.vstack([target, *offered.values()]), given)
        fits = [_regress(left[0], columns) for columns in np.split(left[1:], len(offered))]
        best = max(range(len(fits)), key=lambda at: fits[at][0])
        group, (statistic, slopes, share) = list(offered)[best], fits[best]
        if statistic < _WORTH_A_LOOK or share < LEAST_SPREAD:
            return
        columns, cause = offered[group], int(groups.series[group])
        future = slopes @ _shifted(design, group, -1) * used
        if _leads(target, slopes @ columns, future, given):
            p_value = chdtrc(2, statistic) * np.count_nonzero(
                groups.series[groups.lag > 0] == cause
            )
            sign = int(np.sign(slopes[0]) * (abs(slopes[0]) > 2 * abs(slopes[1])))
            curve = slopes @ left[1 + 2 * best : 3 + 2 * best] * (sign or 1)
            (sums,) = sum_by_block(np.array([[curve, left[0]]]), 1.0 * used, design.times.tick)
            trace = Trace(cause, statistic, sums[:3], sums)
            yield SpreadLink(cause, int(groups.lag[group]), min(p_value, 1.0), share, sign, trace)
        given = np.vstack(
            [given, *(offered.pop(at) for at in list(offered) if groups.series[at] == cause)]
        )
        if not offered:
            return


def _seasons(design: Design, sizes: np.ndarray) -> np.ndarray:
    """Waves that the sizes may follow. Two series may be loud in turn, each in its own season."""
    rows = design.adjusted.rows.cut(Span(design.reach, len(design.adjusted.rows)))
    known = np.outer(seasons_of(design), np.arange(1, _OVERTONES + 1)).ravel()
    return waves_at(rows.tick, [*known[known <= 0.5], *find_frequencies(sizes[None], rows)])


def _shifted(design: Design, group: int, way: int) -> np.ndarray:
    """A group's value and fold, at its lag or (with a ``way`` of -1) as far ahead."""
    features = design.groups.feature[group, :2]
    values = design.features[features].clip(-3, 3) * (features >= 0)[:, None]
    return np.roll(values, way * design.groups.lag[group], axis=1)[:, design.reach :]


def _beside(columns: np.ndarray, given: np.ndarray) -> np.ndarray:
    return columns - columns @ given.T @ np.linalg.pinv(given @ given.T, hermitian=True) @ given


def _regress(target: np.ndarray, columns: np.ndarray) -> tuple[float, np.ndarray, float]:
    """White's score statistic, the slopes, and the share explained."""
    scores, pulls, ridge = columns @ target, columns * target, 1e-6 * np.eye(len(columns))
    slopes = np.linalg.solve(columns @ columns.T + ridge, scores)
    statistic = scores @ np.linalg.solve(pulls @ pulls.T + ridge, scores)
    return float(statistic), slopes, float(slopes @ scores / (target @ target + 1e-300))


def _leads(target: np.ndarray, past: np.ndarray, future: np.ndarray, given: np.ndarray) -> bool:
    """Whether the slope on the past is clearly above that on the future."""
    target, apart = _beside(np.array([target, past - future]), np.vstack([given, past + future]))
    pulls = target * apart
    return bool(pulls.sum() > _BEYOND_FUTURE * np.sqrt(pulls @ pulls))
