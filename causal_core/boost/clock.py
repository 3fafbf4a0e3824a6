"""What depends on time alone (levels, trends, seasons, level shifts), found and taken out.

Left in, any of them makes one series look like the cause of another. Terms are fitted to each
*stretch* by itself: a run of a panel, or a tile of a long table, so that no pass over the whole
table is needed.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.level_shifts import find_steps
from causal_core.boost.seasons import (
    find_frequencies,
    find_period,
    group_means,
    merge_frequencies,
    season_terms,
)
from causal_core.boost.short_runs import (
    count_run_terms,
    find_run_frequencies,
    remove_run_terms,
    waves_that_fit,
)
from causal_core.boost.trends import count_slow_terms, most_slow_terms, slow_terms, typical_length
from causal_core.tables.rows import Layout, Rows, Span

_MANY_RUNS = 6
_LONG_STRETCH = 100
_CYCLES = 4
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

    def joined(self, other: "Clock", rows: int) -> "Clock":
        """The terms of both, for a stretch of ``rows``."""
        frequencies = merge_frequencies([*self.frequencies, *other.frequencies], rows)
        slow, shared = max(self.slow, other.slow), self.shared or other.shared
        return Clock(slow, frequencies, self.period or other.period, shared)

    def count_terms(self, bounds: np.ndarray) -> int:
        """How many terms `remove_clock` fits to these stretches, level shifts aside."""
        lengths, alone = np.diff(bounds), _fitted_alone(bounds)
        count = self.shared * int(bounds[-1]) // len(lengths)
        for length in lengths[alone].tolist():
            count += min(self.slow, most_slow_terms(length)) + _season_count(self, length)
            count += self.period * (length >= _CYCLES * self.period)
        each = min(self.slow, 3) + 2 * len(waves_that_fit(self.frequencies, _short_length(bounds)))
        return count + int(np.minimum(lengths[~alone], each).sum())

    def with_overtones(self, rows: int) -> "Clock":
        """The terms that a curved function of a seasonal or trending series has."""
        multiples = [k * base for k in (2, 3, 4) for base in self.frequencies[:3] if k * base < 0.5]
        slow = self.slow + 6 * (self.slow > 1 and rows >= _LONG_STRETCH)
        return self.joined(Clock(slow, tuple(multiples)), rows)


def has_long_runs(layout: Layout) -> bool:
    """Whether there are runs enough to share a course, but too long for a tile to show it."""
    return layout.n_runs >= _MANY_RUNS and layout.n_rows > 600 * layout.n_runs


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
    lengths, alone = np.diff(bounds), _fitted_alone(bounds)
    mostly_short = typical_length(bounds) < _LONG_STRETCH and not alone.all()
    found = find_run_frequencies(calm, rows.tick, bounds) if mostly_short else []
    for i in np.argsort(-lengths, kind="stable")[:4]:
        if alone[i]:
            found += find_frequencies(*_stretch(calm, rows, bounds, i))
    clock = replace(clock, frequencies=merge_frequencies(found, int(lengths.max())))
    calm = remove_clock(values, rows, bounds, clock, [])
    steps = [
        start + step
        for start, stop in zip(bounds[:-1][alone].tolist(), bounds[1:][alone], strict=True)
        if smooth.any()
        for step in find_steps(calm[smooth, start:stop])
    ]
    slow = (
        count_run_terms(calm, bounds)
        if mostly_short
        else count_slow_terms(calm, rows, bounds, steps)
    )
    clock = replace(clock, slow=max(slow, mostly_short and bool(found)))
    calm = remove_clock(values, rows, bounds, clock, steps)
    longest = _stretch(calm, rows, bounds, int(lengths.argmax()))
    if alone.any() and (period := find_period(*longest, clock.frequencies)):
        clock = replace(clock, period=period)
        calm = remove_clock(values, rows, bounds, clock, steps)
    return clock, calm, steps


def remove_clock(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, clock: Clock, steps: list[int]
) -> np.ndarray:
    """The lines less their least-squares fit on the clock terms. NaN stays NaN."""
    if clock.shared:
        values = values - group_means(values, _times(rows, bounds))[0]
    if not (clock.slow or clock.frequencies or steps):
        return values
    values = values.copy()
    lengths, alone = np.diff(bounds), _fitted_alone(bounds)
    for start, stop in zip(bounds[:-1][alone], bounds[1:][alone], strict=True):
        part, tick = values[:, start:stop], rows.tick[start:stop]
        inside = [step - start for step in steps if start < step < stop]
        if clock.slow or clock.frequencies or inside:
            _project_out(part, _terms(tick, clock, inside))
        if len(tick) >= _CYCLES * clock.period > 0:
            part -= group_means(part, tick % clock.period)[0]
    if not alone.all():
        short, waves = (
            np.repeat(~alone, lengths),
            waves_that_fit(clock.frequencies, _short_length(bounds)),
        )
        values[:, short] = remove_run_terms(
            values[:, short], rows.tick[short], lengths[~alone], clock.slow, waves
        )
    return values


def _stretch(values: np.ndarray, rows: Rows, bounds: np.ndarray, i: int) -> tuple[np.ndarray, Rows]:
    span = Span(bounds[i], bounds[i + 1])
    return values[:, span.start : span.stop], rows.cut(span)


def _fitted_alone(bounds: np.ndarray) -> np.ndarray:
    """Which stretches get a fit of their own. The others are many and short, and share one plan."""
    return (np.diff(bounds) >= _LONG_STRETCH) | (len(bounds) <= _MANY_RUNS)


def _short_length(bounds: np.ndarray) -> int:
    lengths = np.diff(bounds)[~_fitted_alone(bounds)]
    return typical_length(np.r_[0, np.cumsum(lengths)]) if len(lengths) else 0


def _season_count(clock: Clock, rows: int) -> int:
    """The waves and their growth; or, where the rows are too few, the waves alone."""
    return next(
        n * len(clock.frequencies) for n in (4, 2, 0) if 3 * n * len(clock.frequencies) < rows
    )


def _terms(tick: np.ndarray, clock: Clock, steps: list[int]) -> np.ndarray:
    seasons = season_terms(tick, clock.frequencies)[: _season_count(clock, len(tick))]
    shifts = np.arange(len(tick)) >= np.array(steps, dtype=np.int64)[:, None]
    slow = slow_terms(tick, min(max(clock.slow, 1), most_slow_terms(len(tick))))
    return np.vstack([slow, shifts, seasons])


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
    if len(rows) >= _MANY_RUNS * (times.max() + 1):
        return times
    since_start = rows.tick - np.repeat(rows.tick[bounds[:-1]], np.diff(bounds))
    return np.unique(since_start, return_inverse=True)[1]


def _runs_share_course(values: np.ndarray, rows: Rows, bounds: np.ndarray) -> bool:
    if len(np.unique(rows.run[bounds[:-1]])) < _MANY_RUNS:
        return False
    times = _times(rows, bounds)
    if len(rows) < _MANY_RUNS * (times.max() + 1):
        return False
    within = remove_run_terms(values, rows.tick, np.diff(bounds), 1, ())
    course, count = group_means(within, times)
    explained = np.where(np.isnan(within), 0.0, course**2).sum(axis=1)
    left = np.nansum((within - course) ** 2, axis=1) + 1e-12
    ratio = (explained / count) / (left / np.maximum((~np.isnan(within)).sum(axis=1) - count, 1))
    # Neighbouring times are alike, so chance moves the ratio more than in an F-test.
    return bool((ratio > 1 + 12 * np.sqrt(2 / count)).any())
