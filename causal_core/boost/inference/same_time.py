"""Links within one step: series whose residuals depend on each other, given the rest."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from causal_core.correction import false_discovery_rates
from causal_core.graph import SAME_TIME_COLUMNS
from causal_core.threads import thread_map

_MOST_NEIGHBOURS = 12
_MOST_IN_SUBSETS = 4
_NEGLIGIBLE = 0.005


def standardise(residuals: np.ndarray) -> np.ndarray:
    """Residuals of unit variance with their tails pulled in, and 0 where they are missing."""
    seen = ~np.isnan(residuals)
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    values = np.where(seen, residuals, 0)
    for _ in range(2):
        values = (values - values.sum(axis=1, keepdims=True) / count) * seen
        values = np.clip(
            values / np.sqrt((values**2).sum(axis=1, keepdims=True) / count + 1e-30), -5, 5
        )
    return values


def find_same_time(
    names: list[str], residuals: np.ndarray, discrete: np.ndarray, relayed: np.ndarray, alpha: float
) -> pd.DataFrame:
    """The links among series with these residuals, each oriented if it can be.

    A link must hold with nothing given, given each few of the pair's neighbours, and given all of
    them. So neither a chain nor two causes of one effect make one. The residuals of a ``discrete``
    series take their shape from its few values, which says nothing of direction. ``relayed`` is as
    in `WithinStep`.
    """
    links = []
    for a, b, strength, q_value in _find_links(residuals, alpha) if len(names) > 1 else []:
        a, b = sorted((a, b), key=names.__getitem__)
        score, verdict = 0.0, "undecided"
        if not discrete[[a, b]].any():
            score, verdict = _orient(residuals[a], residuals[b], relayed[b, a] - relayed[a, b])
        links.append((names[a], names[b], strength, q_value, score, verdict))
    kinds = dict(zip(SAME_TIME_COLUMNS, ("str", "str", float, float, float, "str"), strict=True))
    table = pd.DataFrame(links, columns=list(kinds)).astype(kinds)
    return table.sort_values("strength", ascending=False, ignore_index=True)


def _orient(a: np.ndarray, b: np.ndarray, relayed: float) -> tuple[float, str]:
    """By the pair model, and by the lags if they say which way; the two must not disagree."""
    from causal_core.pairs.scoring import direction

    way = direction(a, b)
    if not relayed:
        return way.score, way.verdict
    verdict = "a->b" if relayed > 0 else "b->a"
    return (relayed, verdict) if way.verdict in (verdict, "undecided") else (0.0, "undecided")


def _find_links(residuals: np.ndarray, alpha: float) -> list[tuple[int, int, float, float]]:
    values = standardise(residuals.astype(float))
    curves = np.array(
        [_curves(residual, ~np.isnan(raw)) for residual, raw in zip(values, residuals, strict=True)]
    )
    first, second = np.triu_indices(len(values), 1)
    marginal = _marginal_p_values(values, curves)
    p_value, strength = marginal[first, second], np.zeros(len(first))
    near = np.zeros(marginal.shape, bool)
    near[first, second] = false_discovery_rates(p_value) <= alpha
    near |= near.T
    closeness = np.abs(values @ values.T)

    def test(pair: int) -> tuple[float, float]:
        a, b = first[pair], second[pair]
        others = np.setdiff1d(np.flatnonzero(near[a] | near[b]), [a, b])
        others = others[np.argsort(-(closeness[a] + closeness[b])[others])][:_MOST_NEIGHBOURS]
        few = [list(c) for size in (1, 2) for c in combinations(others[:_MOST_IN_SUBSETS], size)]
        worst, share = _dependence(curves, a, b, list(others))
        for given in few:
            if worst <= alpha:
                worst = max(worst, _dependence(curves, a, b, given)[0])
        return max(worst, p_value[pair]), share

    candidates = np.flatnonzero(near[first, second]).tolist()
    for pair, result in zip(candidates, list(thread_map(test, candidates)), strict=True):
        p_value[pair], strength[pair] = result
    q_value = false_discovery_rates(p_value)
    found = (q_value <= alpha) & (strength >= _NEGLIGIBLE)
    return list(zip(first[found], second[found], strength[found], q_value[found], strict=True))


def _curves(residual: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The residual itself and three cosines of its rank, orthonormal."""
    ordered = np.sort(residual[seen])
    rank = (np.searchsorted(ordered, residual) + np.searchsorted(ordered, residual, "right")) / 2
    cosines = np.cos(np.pi * np.outer([2, 1, 3], rank / max(len(ordered), 1)))
    columns = np.vstack([np.ones(len(residual)), residual, cosines]) * seen
    factor = np.linalg.cholesky(columns @ columns.T + 1e-6 * len(residual) * np.eye(len(columns)))
    return np.linalg.solve(factor, columns)[1:]


def _combine(linear: np.ndarray, forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """One p-value from the statistics of the straight line and of a curve either way."""
    return np.minimum(
        np.minimum(2 * chdtrc(1, linear), 4 * chdtrc(4, np.maximum(forward, backward))), 1
    )


def _marginal_p_values(values: np.ndarray, curves: np.ndarray) -> np.ndarray:
    squares = values**2
    parts = [
        (values @ curve.T) ** 2 / (squares @ (curve**2).T + 1e-12)
        for curve in curves.transpose(1, 0, 2)
    ]
    curved = np.sum(parts, axis=0)
    return _combine(parts[0], curved, curved.T)


def _dependence(curves: np.ndarray, a: int, b: int, given: list[int]) -> tuple[float, float]:
    """The robust p-value of a and b given others, and the larger share that one explains."""
    known, pair = curves[given].reshape(-1, curves.shape[2]), np.vstack([curves[a], curves[b]])
    slopes = np.linalg.solve(known @ known.T + 1e-9 * np.eye(len(known)), known @ pair.T)
    left = (pair - slopes.T @ known).reshape(2, -1, curves.shape[2])
    ridge = 1e-12 * np.eye(left.shape[1])
    curved, shares = [], []
    for target, columns in ((left[0, 0], left[1]), (left[1, 0], left[0])):
        pulls = columns * target
        score = pulls.sum(axis=1)
        curved.append(score @ np.linalg.solve(pulls @ pulls.T + ridge, score))
        gain = score @ np.linalg.solve(columns @ columns.T + 1e3 * ridge, score)
        shares.append(gain / (target @ target + 1e-12))
    linear = score[0] ** 2 / (pulls[0] @ pulls[0] + 1e-12)
    return float(_combine(linear, *curved)), float(max(shares))
