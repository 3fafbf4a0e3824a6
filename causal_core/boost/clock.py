"""What depends on time alone (levels, trends, seasons, level shifts), found and taken out.

Left in, any of them makes one series look like the cause of another. Terms are fitted to each
*stretch* by itself: a run of a panel, or a tile of a long table, so that no pass over the whole
table is needed.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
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
_WILD = 6.0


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

    def with_overtones(self, rows: int) -> "Clock":
        """The terms that a curved function of a seasonal or trending series has."""
        multiples = [k * base for k in (2, 3, 4) for base in self.frequencies[:3] if k * base < 0.5]
        slow = self.slow + 6 * (self.slow > 1 and rows >= _LONG_STRETCH)
        return Clock(slow, merge_frequencies([*self.frequencies, *multiples], rows), self.shared)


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


@lru_cache(maxsize=64)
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
    """How many polynomial terms a stretch the lines call for, given their own lags."""
    lengths = np.diff(bounds)
    typical = int(np.median(np.repeat(lengths, lengths)))
    if typical < _LONG_STRETCH and len(lengths) >= _FEWEST_RUNS_A_TIME:
        return _count_for_short_runs(*_slow_fits(values, rows, bounds, 1, min(4, typical - 2)))
    most = min(_most_slow_terms(typical), _SLOW_CHOICES[-1])
    choices = np.unique(np.minimum(_SLOW_CHOICES, most))
    rss, used, n = _slow_fits(values, rows, bounds, _OWN_LAGS, most)
    for i, choice in enumerate(choices[:-1]):
        more = choices[i + 1 :]
        extra = (used[more] - used[choice])[:, None]
        gain = np.maximum(n - used[more, None], 0) * np.log(rss[choice] / rss[more])
        # Slow terms explain several times more of a persistent line than of white noise.
        if not (gain > 4 * extra + 4 * np.sqrt(2 * extra) + 12 + 2 * np.log(len(values))).any():
            return int(choice)
    return int(choices[-1])


def _count_for_short_runs(rss: np.ndarray, used: np.ndarray, n: np.ndarray) -> int:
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


def _slow_fits(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, order: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Autoregressions with 0 to ``most`` terms a stretch: sums of squares, terms used, and rows."""
    lengths, most = np.diff(bounds), max(most, 1)
    stack, complete = lagged(_tame(values), rows.has_history(order), order)
    removed = np.zeros((most + 1, len(values), order + 1, order + 1))
    terms = np.zeros(most + 1)
    for length in np.unique(lengths[lengths > order]).tolist():
        places = bounds[:-1][lengths == length, None] + np.arange(order, length)
        basis = polynomials(length - order, most)
        loads = (np.take(stack, places, axis=2).reshape(-1, length - order) @ basis.T).T
        loads = loads.reshape(len(basis), len(values), order + 1, len(places))
        removed[1 : len(basis) + 1] += loads @ loads.transpose(0, 1, 3, 2)
        terms[1 : len(basis) + 1] += len(places)
    grams = stack @ stack.transpose(0, 2, 1) - np.cumsum(removed, axis=0)
    n = complete.sum(axis=1)
    return regress_first(grams)[1] + 1e-12 * n + 1e-300, np.cumsum(terms), n


def _tame(values: np.ndarray) -> np.ndarray:
    """The lines without their wildest values, which would buy terms to fit themselves."""
    wild = np.abs(values) > _WILD
    return np.where(wild, np.nan, values) if wild.any() else values
