"""Levels and trends: how many polynomial terms each stretch of rows needs."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from causal_core.boost.own_past import carry_forward, lagged, regress_first
from causal_core.tables.rows import Rows

LONG_STRETCH = 100
MANY_RUNS = 6
_CHOICES = np.array([0, 1, 2, 4, 7, 12, 20, 32, 50, 80, 128])
_MOST_AT_FIRST = 20
_ROWS_A_TERM = 28
_OWN_LAGS = 3
_WILD = 6.0
_TOGETHER = 1.9


def count_slow_terms(values: np.ndarray, rows: Rows, bounds: np.ndarray, steps: list[int]) -> int:
    """How many terms a stretch the lines call for, given their own lags and the level shifts.

    The first terms need strong evidence, as a persistent line wanders by itself. Once the lines are
    known to drift, further terms are cheap: what is left of a shared drift makes false links.
    """
    full = np.isnan(values).mean(axis=1) < 0.5
    values, lengths = _tame(values[full] if full.any() else values), np.diff(bounds)
    typical = int(np.median(np.repeat(lengths, lengths)))
    if typical < LONG_STRETCH and len(lengths) >= MANY_RUNS:
        return _count_for_short_runs(*_run_fits(values, bounds, int(np.clip(typical - 2, 1, 4))))
    most = most_slow_terms(typical)
    grams, used, n = _stretch_grams(values, rows, bounds, steps, min(most, _MOST_AT_FIRST))
    # By chance a term explains little more than one of white noise, unless memory is long.
    brief = _rss(grams, n)[-1] > 0.4 * grams[-1, :, 0, 0]
    count = _enough(_rss(grams, n), used, n, int(bool(steps)), np.full(len(values), 4.0), brief)
    if count < 2 and not steps and not (count and rows.run[0] == rows.run[-1]):
        return count
    grams, used, n = _stretch_grams(values, rows, bounds, steps, most)
    return _enough(_rss(grams, n), used, n, count, np.where(brief, 1.6, 4.0), brief)


def most_slow_terms(rows: int) -> int:
    return int(min(max(rows // _ROWS_A_TERM, 2 + (rows >= 24)), _CHOICES[-1]))


@lru_cache(maxsize=16)
def polynomials(size: int, count: int) -> np.ndarray:
    """Orthonormal polynomials of degree 0 to ``count`` - 1 on ``size`` points, a line each."""
    return _orthonormal(slow_terms(np.arange(size), min(count, size)))


def slow_terms(tick: np.ndarray, count: int) -> np.ndarray:
    """The first ``count`` Legendre polynomials of time, a line each."""
    time = (tick - tick[0]) * (2 / max(tick[-1] - tick[0], 1)) - 1
    return np.polynomial.legendre.legvander(time, count - 1).T


def remove_run_trends(values: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
    """Take polynomials out of many short runs at once, by Gram-Schmidt within each run."""
    starts = np.cumsum(lengths) - lengths
    seen = ~np.isnan(values)
    time = np.arange(values.shape[1]) - np.repeat(starts + (lengths - 1) / 2, lengths)

    def without(line: np.ndarray, term: np.ndarray) -> np.ndarray:
        norm = np.add.reduceat(term * term, starts, axis=1) + 1e-9
        slope = np.add.reduceat(line * term, starts, axis=1) / norm
        return line - np.repeat(slope, lengths, axis=1) * term

    left = np.nan_to_num(values)
    terms: list[np.ndarray] = []
    for degree in range(min(count, 3)):
        term = seen * time**degree
        for earlier in terms:
            term = without(term, earlier)
        terms.append(term)
        left = without(left, term)
    return np.where(seen, left, np.nan)


def _enough(
    rss: np.ndarray,
    used: np.ndarray,
    n: int,
    least: int,
    rate: np.ndarray,
    brief: np.ndarray,
) -> int:
    """The fewest terms past which no line gains clearly more than its ``rate`` a term.

    A drift that is faint in each line still misleads, so ``brief`` ones are judged together too.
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


def _count_for_short_runs(rss: np.ndarray, used: np.ndarray, n: int) -> int:
    """In a short run any term explains much by chance, so each is held against the next one.

    Runs that only start from different places gain more from each further term, and need none.
    """
    if len(rss) < 3:
        return 1
    runs = np.maximum(np.diff(used), 1)[:, None]
    ratio = -np.diff(rss, axis=0) / runs / (rss[1:] / np.maximum(n - used[1:, None], 1))
    excess = np.quantile(ratio[:-1] / np.maximum(ratio[1:], 1), 0.75, axis=1, method="higher")
    bars = np.array([0.8, 1.0, 2.0])[: len(excess)] * (1 + 4 * np.sqrt(2 / runs[0, 0]))
    return int(np.flatnonzero(np.r_[True, excess > bars])[-1])


def _run_fits(
    values: np.ndarray, bounds: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """First-order autoregressions with 0 to ``most`` terms a run: their `_rss`, terms and rows."""
    lengths = np.diff(bounds)
    stack, complete = lagged(values, ~np.isin(np.arange(bounds[-1]), bounds), 1)
    removed, terms = np.zeros((most + 1, len(values), 2, 2)), np.zeros(most + 1)
    for length in np.unique(lengths[lengths > 1]).tolist():
        places = bounds[:-1][lengths == length, None] + np.arange(1, length)
        loads = (stack[:, :, places] @ polynomials(length - 1, most).T).transpose(3, 0, 1, 2)
        removed[1 : len(loads) + 1] += loads @ loads.transpose(0, 1, 3, 2)
        terms[1 : len(loads) + 1] += len(places)
    n = int(complete[0].sum())
    return (
        _rss(stack @ stack.transpose(0, 2, 1) - np.cumsum(removed, axis=0), n),
        np.cumsum(terms),
        n,
    )


def _stretch_grams(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, steps: list[int], most: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each line's products with its own lags after 0 to ``most`` terms a stretch; terms; rows."""
    whole = rows.has_history(_OWN_LAGS)
    whole[
        (np.array([*steps, *bounds[:-1]])[:, None] + np.arange(_OWN_LAGS)).clip(0, len(whole) - 1)
    ] = False
    stack, _ = lagged(values, whole, _OWN_LAGS)
    removed, terms = np.zeros((most + 1, *stack.shape[:2], stack.shape[1])), np.zeros(most + 1)
    for start, stop in pairwise(bounds.tolist()):
        at = start + np.flatnonzero(whole[start:stop])
        shifts = [step for step in steps if start < step < stop]
        if len(at) < 4 + len(shifts):
            continue
        count = min(most, len(at) // 2)
        if shifts or rows.tick[at[-1]] - rows.tick[at[0]] >= len(at):
            basis = _orthonormal(
                np.vstack([at >= np.array(shifts)[:, None], slow_terms(rows.tick[at], count)])
            )
        else:
            basis = polynomials(len(at), count)
        loads = (np.take(stack, at, axis=2).reshape(-1, len(at)) @ basis.T).T.reshape(
            -1, *stack.shape[:2]
        )
        squares = loads[:, :, :, None] * loads[:, :, None, :]
        removed[1] += squares[: len(shifts)].sum(axis=0)
        removed[1 : count + 1] += squares[len(shifts) :]
        terms[1 : count + 1] += 1
    grams = stack @ stack.transpose(0, 2, 1) - np.cumsum(removed, axis=0)
    return grams, np.cumsum(terms), int(whole.sum())


def _rss(grams: np.ndarray, n: int) -> np.ndarray:
    return regress_first(grams)[1] + 1e-9 * n + 1e-300


def _orthonormal(terms: np.ndarray) -> np.ndarray:
    gram = terms @ terms.T + 1e-11 * terms.shape[1] * np.eye(len(terms))
    return np.linalg.inv(np.linalg.cholesky(gram)) @ terms


def _tame(values: np.ndarray) -> np.ndarray:
    """The lines with no NaN, and without their wildest moves, which would buy terms to fit them."""
    moves = np.abs(np.diff(carry_forward(values), axis=1))
    usual = np.sort(moves, axis=1)[:, moves.shape[1] * 9 // 10, None]
    wild = (moves > _WILD * usual) & (usual > 0)
    return carry_forward(
        np.where(np.c_[wild, wild[:, -1]] | np.c_[wild[:, 0], wild], np.nan, values)
    )
