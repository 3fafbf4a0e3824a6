"""What depends on time alone (levels, trends, seasons, level shifts), found and taken out.

Left in, any of them makes one series look like the cause of another. Terms are fitted to each
*stretch* by itself: a run of a panel, or a tile of a long table, so that no pass over the whole
table is needed.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from causal_core.boost.seasons import (
    find_frequencies,
    find_period,
    group_means,
    merge_frequencies,
    season_terms,
)
from causal_core.boost.steps import find_steps
from causal_core.boost.trends import (
    LONG_STRETCH,
    MANY_RUNS,
    count_slow_terms,
    most_slow_terms,
    remove_run_trends,
    slow_terms,
)
from causal_core.tables.rows import Rows

_FEWEST_RUNS_A_TIME = 6
_WILD = 4.0
_ROBUST_ROUNDS = 3


@dataclass(frozen=True)
class Clock:
    """The terms to take out of every line.

    Attributes:
        slow: How many polynomial terms each stretch gets: 1 is its level, 2 a straight trend too.
        frequencies: Of the seasons, in cycles a step.
        period: Of a season too angular for a few waves, such as office hours; else 0.
        shared: Whether the runs of a panel share a course, which is their mean at each time.
    """

    slow: int = 0
    frequencies: tuple[float, ...] = ()
    period: int = 0
    shared: bool = False

    @property
    def size(self) -> int:
        """The terms in a stretch."""
        return self.slow + 4 * len(self.frequencies) + self.period

    def with_overtones(self, rows: int) -> "Clock":
        """The terms that a curved function of a seasonal or trending series has."""
        multiples = [k * base for k in (2, 3, 4) for base in self.frequencies[:3] if k * base < 0.5]
        slow = self.slow + 6 * (self.slow > 1 and rows >= LONG_STRETCH)
        frequencies = merge_frequencies([*self.frequencies, *multiples], rows)
        return replace(self, slow=slow, frequencies=frequencies)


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
        if lengths[i] >= LONG_STRETCH or len(lengths) < MANY_RUNS:
            found += find_frequencies(calm[:, part], rows.tick[part])
    clock = replace(clock, frequencies=merge_frequencies(found, int(lengths.max())))
    calm = remove_clock(values, rows, bounds, clock, [])
    steps = locate_steps(calm[smooth], bounds)
    clock = replace(clock, slow=count_slow_terms(calm, rows, bounds, steps))
    calm = remove_clock(values, rows, bounds, clock, steps)
    longest = slice(*bounds[lengths.argmax() :][:2])
    if period := find_period(calm[:, longest], rows.tick[longest], clock.frequencies):
        clock = replace(clock, period=period)
        calm = remove_clock(values, rows, bounds, clock, steps)
    return clock, calm, steps


def locate_steps(values: np.ndarray, bounds: np.ndarray) -> list[int]:
    """The rows of level shifts, in lines that have lost their seasons."""
    if not len(values):
        return []
    return [
        start + step
        for start, stop in pairwise(bounds.tolist())
        if stop - start >= LONG_STRETCH or len(bounds) == 2
        for step in find_steps(values[:, start:stop])
    ]


def remove_clock(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, clock: Clock, steps: list[int]
) -> np.ndarray:
    """The lines less their least-squares fit on the clock terms. NaN stays NaN."""
    if clock.shared:
        values = values - group_means(values, _times(rows, bounds))[0]
    if not (clock.slow or clock.frequencies or steps):
        return values
    values = values.copy()
    lengths = np.diff(bounds)
    alone = (lengths >= LONG_STRETCH) | (len(lengths) < MANY_RUNS)
    for start, stop in zip(bounds[:-1][alone], bounds[1:][alone], strict=True):
        inside = [step - start for step in steps if start < step < stop]
        if clock.slow or clock.frequencies or inside:
            _project_out(values[:, start:stop], _terms(rows.tick[start:stop], clock, inside))
        if stop - start >= 4 * clock.period > 0:
            part = values[:, start:stop]
            part -= group_means(part, rows.tick[start:stop] % clock.period)[0]
    if clock.slow and not alone.all():
        short = np.repeat(~alone, lengths)
        values[:, short] = remove_run_trends(values[:, short], lengths[~alone], clock.slow)
    return values


def _terms(tick: np.ndarray, clock: Clock, steps: list[int]) -> np.ndarray:
    seasons = season_terms(tick, clock.frequencies)
    shifts = np.arange(len(tick)) >= np.array(steps, dtype=np.int64)[:, None]
    enough = 3 * len(seasons) < len(tick)
    slow = slow_terms(tick, min(max(clock.slow, 1), most_slow_terms(len(tick))))
    return np.vstack([slow, shifts, seasons[: len(seasons) * enough]])


def _project_out(values: np.ndarray, terms: np.ndarray) -> None:
    """Subtract the fit, made again without outliers, which would bend it into a shared pattern."""
    gram = terms @ terms.T + 1e-10 * terms.shape[1] * np.eye(len(terms))
    ignored = np.isnan(values)
    for _ in range(_ROBUST_ROUNDS):
        cross = np.where(ignored, 0.0, values) @ terms.T
        weights = np.linalg.solve(gram, cross.T).T
        for i in np.flatnonzero(ignored.any(axis=1)):
            absent = terms[:, ignored[i]]
            weights[i] = np.linalg.solve(gram - absent @ absent.T, cross[i])
        left = values - weights @ terms
        sizes = np.abs(left)
        ordered = np.sort(sizes[:, :: max(sizes.shape[1] // 1000, 1)], axis=1)
        usual = ordered[np.arange(len(left)), (~np.isnan(ordered)).sum(axis=1) * 9 // 10, None]
        wild = (sizes > _WILD * usual + 1e-6) & ~ignored
        if not wild.any():
            break
        ignored |= wild
    values[:] = left


def _times(rows: Rows, bounds: np.ndarray) -> np.ndarray:
    """Number the times that runs may share: dates where runs overlap, else places in the run."""
    times = np.unique(rows.tick, return_inverse=True)[1]
    if len(rows) >= _FEWEST_RUNS_A_TIME * (times.max() + 1):
        return times
    since_start = rows.tick - np.repeat(rows.tick[bounds[:-1]], np.diff(bounds))
    return np.unique(since_start, return_inverse=True)[1]


def _runs_share_course(values: np.ndarray, rows: Rows, bounds: np.ndarray) -> bool:
    if len(np.unique(rows.run[bounds[:-1]])) < _FEWEST_RUNS_A_TIME:
        return False
    times = _times(rows, bounds)
    if len(rows) < _FEWEST_RUNS_A_TIME * (times.max() + 1):
        return False
    within = remove_run_trends(values, np.diff(bounds), 1)
    course, count = group_means(within, times)
    explained = np.where(np.isnan(within), 0.0, course**2).sum(axis=1)
    left = np.nansum((within - course) ** 2, axis=1) + 1e-12
    ratio = (explained / count) / (left / np.maximum((~np.isnan(within)).sum(axis=1) - count, 1))
    # Neighbouring times are alike, so chance moves the ratio more than in an F-test.
    return bool((ratio > 1 + 12 * np.sqrt(2 / count)).any())
