"""What depends on time alone (levels, trends, seasons, level shifts), found and taken out.

Left in, any of them makes one series look like the cause of another. Terms are fitted to each
*stretch* by itself: a run of a panel, or a tile of a long table, so that no pass over the whole
table is needed.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from causal_core.boost.own_past import lagged, regress_first
from causal_core.boost.seasons import find_frequencies, merge_frequencies, season_terms
from causal_core.boost.steps import find_steps
from causal_core.tables.rows import Rows

_SLOW_CHOICES = (0, 1, 2, 4, 7, 12, 20, 32)
_ROWS_A_TERM = 40
_LONG_STRETCH = 100
_FEWEST_RUNS_A_TIME = 6
_OWN_LAGS = 3


@dataclass(frozen=True)
class Clock:
    """The terms to take out of every line.

    Attributes:
        slow: How many polynomial terms each stretch gets: 1 is its level, 2 a straight trend too.
        frequencies: Of the seasons, in cycles a step.
        shared: Whether the runs of a panel share a course, which is their mean at each time.
    """

    slow: int = 0
    frequencies: tuple[float, ...] = ()
    shared: bool = False


def find_stretches(rows: Rows, tile: int) -> np.ndarray:
    """The bounds of the stretches. A gap longer than a whole tile ends one too."""
    ends = (np.diff(rows.run) != 0) | (np.diff(rows.tick) > tile)
    ends[tile - 1 :: tile] = True
    return np.r_[0, np.flatnonzero(ends) + 1, len(rows)]


def find_clock(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, smooth: np.ndarray
) -> tuple[Clock, np.ndarray, list[int]]:
    """The terms that the lines call for, the lines without them, and the rows of level shifts.

    ``smooth`` marks the lines that may be searched for shifts.
    """
    clock = Clock(shared=_runs_share_course(values, rows, bounds))
    calm = remove_clock(values, rows, bounds, clock, [])
    lengths = np.diff(bounds)
    found: list[float] = []
    for i in np.argsort(-lengths, kind="stable")[:4]:
        part = slice(bounds[i], bounds[i + 1])
        if lengths[i] >= _LONG_STRETCH or len(lengths) < _FEWEST_RUNS_A_TIME:
            found += find_frequencies(calm[:, part], rows.tick[part])
    clock = replace(clock, frequencies=merge_frequencies(found, int(lengths.max())))
    steps = locate_steps(values[smooth], rows, bounds, clock)
    calm = remove_clock(values, rows, bounds, clock, steps)
    slow = _count_slow_terms(calm, rows, bounds)
    if slow:
        clock = replace(clock, slow=slow)
        calm = remove_clock(values, rows, bounds, clock, steps)
    return clock, calm, steps


def locate_steps(values: np.ndarray, rows: Rows, bounds: np.ndarray, clock: Clock) -> list[int]:
    """The rows of level shifts, sought with the seasons out of the way."""
    if not len(values):
        return []
    calm = remove_clock(values, rows, bounds, replace(clock, slow=0), [])
    return [
        start + step
        for start, stop in pairwise(bounds.tolist())
        if stop - start >= _LONG_STRETCH or len(bounds) == 2
        for step in find_steps(calm[:, start:stop])
    ]


def remove_clock(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, clock: Clock, steps: list[int]
) -> np.ndarray:
    """The lines less their least-squares fit on the clock terms. NaN stays NaN."""
    if clock.shared:
        values = values - _course(values, _times(rows, bounds))[0]
    if not (clock.slow or clock.frequencies or steps):
        return values
    values = values.copy()
    lengths = np.diff(bounds)
    alone = (lengths >= _LONG_STRETCH) | (len(lengths) < _FEWEST_RUNS_A_TIME)
    for start, stop in zip(bounds[:-1][alone], bounds[1:][alone], strict=True):
        inside = [step - start for step in steps if start < step < stop]
        if clock.slow or clock.frequencies or inside:
            _project_out(values[:, start:stop], _terms(rows.tick[start:stop], clock, inside))
    if clock.slow and not alone.all():
        short = np.repeat(~alone, lengths)
        values[:, short] = _remove_run_trends(values[:, short], lengths[~alone], clock.slow)
    return values


def polynomials(size: int, count: int) -> np.ndarray:
    """Orthonormal polynomials of degree 0 to ``count`` - 1 on ``size`` points, a line each."""
    raw = np.polynomial.legendre.legvander(np.linspace(-1, 1, size), min(count, size) - 1)
    return np.linalg.solve(np.linalg.cholesky(raw.T @ raw), raw.T)


def _terms(tick: np.ndarray, clock: Clock, steps: list[int]) -> np.ndarray:
    time = (tick - tick[0]) * (2 / max(tick[-1] - tick[0], 1)) - 1
    degree = min(max(clock.slow, 1), _most_slow_terms(len(tick))) - 1
    seasons = season_terms(tick, clock.frequencies)
    shifts = np.arange(len(tick)) >= np.array(steps, dtype=np.int64)[:, None]
    enough = 3 * len(seasons) < len(tick)
    slow = np.polynomial.legendre.legvander(time, degree).T
    return np.vstack([slow, shifts, seasons[: len(seasons) * enough]])


def _most_slow_terms(rows: int) -> int:
    return max(rows // _ROWS_A_TERM, 2 + (rows >= 24))


def _project_out(values: np.ndarray, terms: np.ndarray) -> None:
    missing = np.isnan(values)
    gram = terms @ terms.T + 1e-10 * terms.shape[1] * np.eye(len(terms))
    cross = np.where(missing, 0.0, values) @ terms.T
    weights = np.linalg.solve(gram, cross.T).T
    for i in np.flatnonzero(missing.any(axis=1)):
        absent = terms[:, missing[i]]
        weights[i] = np.linalg.solve(gram - absent @ absent.T, cross[i])
    values -= weights @ terms


def _remove_run_trends(values: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
    """Take polynomials out of many short runs at once, by Gram-Schmidt within each run."""
    starts = np.cumsum(lengths) - lengths
    seen = ~np.isnan(values)
    time = np.arange(values.shape[1]) - np.repeat(starts + (lengths - 1) / 2, lengths)

    def without(line: np.ndarray, term: np.ndarray) -> np.ndarray:
        norm = np.add.reduceat(term * term, starts, axis=1) + 1e-9
        slope = np.add.reduceat(line * term, starts, axis=1) / norm
        return line - np.repeat(slope, lengths, axis=1) * term

    left, terms = np.nan_to_num(values), []
    for degree in range(min(count, 3)):
        term = seen * time**degree
        for earlier in terms:
            term = without(term, earlier)
        terms.append(term)
        left = without(left, term)
    return np.where(seen, left, np.nan)


def _times(rows: Rows, bounds: np.ndarray) -> np.ndarray:
    """Number the times that runs may share: dates where runs overlap, else places in the run."""
    times = np.unique(rows.tick, return_inverse=True)[1]
    if len(rows) >= _FEWEST_RUNS_A_TIME * (times.max() + 1):
        return times
    since_start = rows.tick - np.repeat(rows.tick[bounds[:-1]], np.diff(bounds))
    return np.unique(since_start, return_inverse=True)[1]


def _course(values: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's mean over the runs at each row's time, and the number of such means."""
    course, count = np.empty_like(values), np.empty(len(values))
    for i, line in enumerate(values):
        seen = np.bincount(times, ~np.isnan(line))
        course[i] = (np.bincount(times, np.nan_to_num(line)) / np.maximum(seen, 1))[times]
        count[i] = np.count_nonzero(seen)
    return course, count


def _runs_share_course(values: np.ndarray, rows: Rows, bounds: np.ndarray) -> bool:
    if len(np.unique(rows.run[bounds[:-1]])) < _FEWEST_RUNS_A_TIME:
        return False
    times = _times(rows, bounds)
    if len(rows) < _FEWEST_RUNS_A_TIME * (times.max() + 1):
        return False
    within = _remove_run_trends(values, np.diff(bounds), 1)
    course, count = _course(within, times)
    explained = np.where(np.isnan(within), 0.0, course**2).sum(axis=1)
    left = np.nansum((within - course) ** 2, axis=1) + 1e-12
    ratio = (explained / count) / (left / np.maximum((~np.isnan(within)).sum(axis=1) - count, 1))
    # Neighbouring times are alike, so chance moves the ratio more than in an F-test.
    return bool((ratio > 1 + 12 * np.sqrt(2 / count)).any())


def _count_slow_terms(values: np.ndarray, rows: Rows, bounds: np.ndarray) -> int:
    """The fewest polynomial terms a stretch past which no line gains enough, given its own lags."""
    lengths = np.diff(bounds)
    typical = int(np.median(np.repeat(lengths, lengths)))
    order = _OWN_LAGS if typical >= _LONG_STRETCH else 1
    whole = rows.has_history(order)
    stack, complete = lagged(values, whole, order)
    most = min(_most_slow_terms(typical), _SLOW_CHOICES[-1])
    choices = np.unique(np.minimum(_SLOW_CHOICES, most))
    removed = np.zeros((most, len(values), order + 1, order + 1))
    terms = np.zeros(most)
    for length in np.unique(lengths[lengths > order]).tolist():
        places = bounds[:-1][lengths == length, None] + np.arange(order, length)
        basis = polynomials(length - order, min(most, _most_slow_terms(length)))
        loads = (stack[:, :, places] @ basis.T).transpose(3, 0, 1, 2)
        removed[: len(basis)] += loads @ loads.transpose(0, 1, 3, 2)
        terms[: len(basis)] += len(places)
    gram = stack @ stack.transpose(0, 2, 1)
    grams = np.concatenate([gram[None], gram - np.cumsum(removed, axis=0)])[choices]
    n = complete.sum(axis=1)
    rss = regress_first(grams)[1] + 1e-12 * n + 1e-300
    used = np.r_[0, np.cumsum(terms)][choices]
    for i, choice in enumerate(choices[:-1]):
        extra = (used[i + 1 :] - used[i])[:, None]
        gain = np.maximum(n - used[i + 1 :, None], 0) * np.log(rss[i] / rss[i + 1 :])
        # Slow terms explain more of a persistent line by chance than of white noise.
        price = _price(extra, len(values), typical)
        if not (gain > price).any():
            return int(choice)
    return int(choices[-1])


def _price(terms: np.ndarray, n_lines: int, length: int) -> np.ndarray:
    rate = 4.0 if length >= _LONG_STRETCH else 1.5
    return rate * terms + 4 * np.sqrt(2 * terms) + 12 + 2 * np.log(n_lines)
