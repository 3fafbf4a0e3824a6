"""Levels and trends: how many polynomial terms each segment of rows needs."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from causal_core.boost.preparation.autoregression import (
    carry_forward,
    lagged,
    own_order,
    regress_first,
)
from causal_core.boost.preparation.loudness import quiet_weights
from causal_core.boost.preparation.readings import WILD_MOVE
from causal_core.tables.rows import Rows

_CHOICES = np.array([0, 1, 2, 4, 7, 12, 20, 32, 50, 80, 128])
_MOST_AT_FIRST = 20
_ROWS_A_TERM = 28
_TOGETHER = 1.9
_CROWD = 15


def count_slow_terms(values: np.ndarray, rows: Rows, bounds: np.ndarray, shifts: list[int]) -> int:
    """How many terms a segment the variables call for, given their own lags and the level shifts.

    The first terms need strong evidence, as a persistent variable wanders by itself. Once the
    variables are known to drift, further terms are cheap: what is left of a shared drift misleads.
    """
    values, most = tame(values, rows), most_slow_terms(typical_length(bounds))
    grams, used, n = _segment_grams(values, rows, bounds, shifts, min(most, _MOST_AT_FIRST))
    # By chance a term explains little more than one of white noise, unless memory is long.
    brief = own_rss(grams, n)[-1] > 0.4 * grams[-1, :, 0, 0]
    count = _enough(own_rss(grams, n), used, n, int(bool(shifts)), np.full(len(values), 4.0), brief)
    if count < 2 and not shifts and not (count and rows.run[0] == rows.run[-1]):
        return count
    grams, used, n = _segment_grams(values, rows, bounds, shifts, most)
    return _enough(own_rss(grams, n), used, n, count, np.where(brief, 1.6, 4.0), brief)


def typical_length(bounds: np.ndarray) -> int:
    """The length of the segment that the median row is in."""
    lengths = np.sort(np.diff(bounds))
    return int(lengths[np.searchsorted(np.cumsum(lengths), bounds[-1] / 2)])


def most_slow_terms(rows: int) -> int:
    return int(min(max(rows // _ROWS_A_TERM, 2 + (rows >= 24)), _CHOICES[-1]))


@lru_cache(maxsize=16)
def polynomials(size: int, count: int) -> np.ndarray:
    """Orthonormal polynomials of degree 0 to ``count`` - 1 on ``size`` points, stacked."""
    return _orthonormal(slow_terms(np.arange(size), min(count, size)))


def slow_terms(tick: np.ndarray, count: int) -> np.ndarray:
    """The first ``count`` Legendre polynomials of time, stacked."""
    time = (tick - tick[0]) * (2 / max(tick[-1] - tick[0], 1)) - 1
    return np.polynomial.legendre.legvander(time, count - 1).T


def _enough(
    rss: np.ndarray,
    used: np.ndarray,
    n: int,
    least: int,
    rate: np.ndarray,
    brief: np.ndarray,
) -> int:
    """The fewest terms past which no variable gains clearly more than its ``rate`` a term.

    A drift that is faint in each still misleads, so ``brief`` variables are judged together too.
    """
    choices = np.unique(np.clip(_CHOICES, least, len(rss) - 1))
    for i, choice in enumerate(choices[:-1]):
        more = choices[i + 1 :]
        extra = (used[more] - used[choice])[:, None]
        gain = np.maximum(n - used[more, None], 0) * np.log(rss[choice] / rss[more])
        alone = gain > rate * (extra + np.sqrt(2 * extra) + 3) + 2 * np.log(len(rate))
        together = gain[:, brief].sum(axis=1, keepdims=True) > max(brief.sum(), 3) * (
            _TOGETHER * extra + 4
        )
        if not (alone.any() or together.any()):
            return int(choice)
    return int(choices[-1])


def _segment_grams(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, shifts: list[int], most: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Products of each variable's lags after 0 to ``most`` terms a segment; the terms; the rows."""
    order = own_order(rows)
    whole = rows.has_history(order)
    whole[
        (np.array([*shifts, *bounds[:-1]])[:, None] + np.arange(order)).clip(0, len(whole) - 1)
    ] = False
    stack, weights = lagged(values, whole, order)[0], quiet_weights(values)
    for i, weight in weights.items():
        used = weight * stack[i].any(axis=0)
        stack[i] = (stack[i] - stack[i, 0] @ used / (used.sum() + 1e-300)) * np.sqrt(used)
    removed, terms = np.zeros((most + 1, *stack.shape[:2], stack.shape[1])), np.zeros(most + 1)
    for start, stop in pairwise(bounds.tolist()):
        at = start + np.flatnonzero(whole[start:stop])
        inside = [shift for shift in shifts if start < shift < stop]
        if len(at) < 4 + len(inside):
            continue
        count, part = min(most, len(at) // 2), np.take(stack, at, axis=2)
        if inside or rows.tick[at[-1]] - rows.tick[at[0]] >= len(at):
            steps = at >= np.array(inside)[:, None]
            basis = _orthonormal(np.vstack([steps, slow_terms(rows.tick[at], count)]))
        else:
            basis = polynomials(len(at), count)
        loads = (part.reshape(-1, len(at)) @ basis.T).T.reshape(-1, *stack.shape[:2])
        for i, weight in weights.items():
            loads[:, i] = _orthonormal(basis * np.sqrt(weight[at] * len(at))) @ part[i].T
        squares = loads[:, :, :, None] * loads[:, :, None, :]
        removed[1] += squares[: len(inside)].sum(axis=0)
        removed[1 : count + 1] += squares[len(inside) :]
        terms[1 : count + 1] += 1
    grams = stack @ stack.transpose(0, 2, 1) - np.cumsum(removed, axis=0)
    return grams, np.cumsum(terms), int(whole.sum())


def own_rss(grams: np.ndarray, n: int) -> np.ndarray:
    return regress_first(grams)[1] + 1e-9 * n + 1e-300


def _orthonormal(terms: np.ndarray) -> np.ndarray:
    gram = terms @ terms.T + 1e-11 * terms.shape[1] * np.eye(len(terms))
    return np.linalg.inv(np.linalg.cholesky(gram)) @ terms


def tame(values: np.ndarray, rows: Rows) -> np.ndarray:
    """The fuller variables without their wildest moves, which would buy terms.

    Short holes are filled. Long ones, and stretches of wild moves, are NaN.
    """
    full = np.isnan(values).mean(axis=1) < 0.5
    values = values[full] if full.any() else values
    moves = np.abs(np.diff(carry_forward(values), axis=1)) * rows.has_history(1)[1:]
    usual = np.sort(moves, axis=1)[:, moves.shape[1] * 9 // 10, None]
    wild = (moves > WILD_MOVE * usual) & (usual > 0)
    holes = np.isnan(values) | np.c_[wild, wild[:, -1]] | np.c_[wild[:, 0], wild]
    if not holes.any():
        return values
    crowded = uniform_filter1d(holes.astype(float), _CROWD, axis=1) > 0.5
    return np.where(crowded, np.nan, carry_forward(np.where(holes | crowded, np.nan, values)))
