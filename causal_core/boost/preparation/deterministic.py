"""What depends on time alone (levels, trends, seasons, level shifts), found and taken out.

Left in, any of them makes one series look like the cause of another. Terms are fitted to each
*segment* by itself: a run of a panel, or a block of a long table, so that no pass over the whole
table is needed.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.preparation.level_shifts import find_shifts
from causal_core.boost.preparation.seasons import (
    find_frequencies,
    find_period,
    group_means,
    merge_frequencies,
    season_terms,
)
from causal_core.boost.preparation.short_runs import (
    count_run_terms,
    find_run_frequencies,
    remove_run_terms,
    waves_that_fit,
)
from causal_core.boost.preparation.trends import (
    count_slow_terms,
    most_slow_terms,
    slow_terms,
    typical_length,
)
from causal_core.tables.rows import Layout, Rows, Span

_MANY_RUNS = 6
_LONG_SEGMENT = 100
_CYCLES = 4
_WILD = 4.0
_ROBUST_ROUNDS = 3


@dataclass(frozen=True)
class Deterministic:
    """The terms to take out of every variable.

    Attributes:
        slow: How many polynomial terms each segment gets: 1 is its level, 2 a straight trend too.
        frequencies: Of the seasons, in cycles a step.
        period: Of a season too angular for a few waves, such as office hours; else 0.
        shared: Whether the runs of a panel share a course, which is their mean at each time.
    """

    slow: int = 0
    frequencies: tuple[float, ...] = ()
    period: int = 0
    shared: bool = False

    def joined(self, other: "Deterministic", rows: int) -> "Deterministic":
        """The terms of both, for a segment of ``rows``."""
        frequencies = merge_frequencies([*self.frequencies, *other.frequencies], rows)
        slow, shared = max(self.slow, other.slow), self.shared or other.shared
        return Deterministic(slow, frequencies, self.period or other.period, shared)

    def count_terms(self, bounds: np.ndarray) -> int:
        """How many terms `remove_deterministic` fits to these segments, level shifts aside."""
        lengths, alone = np.diff(bounds), _fitted_alone(bounds)
        count = self.shared * int(bounds[-1]) // len(lengths)
        for length in lengths[alone].tolist():
            count += min(self.slow, most_slow_terms(length)) + _season_count(self, length)
            count += self.period * (length >= _CYCLES * self.period)
        each = min(self.slow, 3) + 2 * len(waves_that_fit(self.frequencies, _short_length(bounds)))
        return count + int(np.minimum(lengths[~alone], each).sum())

    def with_overtones(self, rows: int) -> "Deterministic":
        """The terms that a curved function of a seasonal or trending series has."""
        multiples = [k * base for k in (2, 3, 4) for base in self.frequencies[:3] if k * base < 0.5]
        slow = self.slow + 6 * (self.slow > 1 and rows >= _LONG_SEGMENT)
        return self.joined(Deterministic(slow, tuple(multiples)), rows)


def has_long_runs(layout: Layout) -> bool:
    """Whether there are runs enough to share a course, but too long for a block to show it."""
    return layout.n_runs >= _MANY_RUNS and layout.n_rows > 600 * layout.n_runs


def find_segments(rows: Rows, block: int) -> np.ndarray:
    """The bounds of the segments. A gap longer than a whole block ends one too."""
    ends = (np.diff(rows.run) != 0) | (np.diff(rows.tick) > block)
    ends[block - 1 :: block] = True
    return np.r_[0, np.flatnonzero(ends) + 1, len(rows)]


def find_deterministic(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, smooth: np.ndarray
) -> tuple[Deterministic, np.ndarray, list[int]]:
    """The terms that the variables call for, the variables without them, and the rows of level shifts.

    ``smooth`` marks the variables that may be searched for shifts.
    """
    deterministic = Deterministic(shared=_runs_share_course(values, rows, bounds))
    adjusted = remove_deterministic(values, rows, bounds, deterministic, [])
    lengths, alone = np.diff(bounds), _fitted_alone(bounds)
    mostly_short = typical_length(bounds) < _LONG_SEGMENT and not alone.all()
    found = find_run_frequencies(adjusted, rows.tick, bounds) if mostly_short else []
    for i in np.argsort(-lengths, kind="stable")[:4]:
        if alone[i]:
            found += find_frequencies(*_segment(adjusted, rows, bounds, i))
    deterministic = replace(deterministic, frequencies=merge_frequencies(found, int(lengths.max())))
    adjusted = remove_deterministic(values, rows, bounds, deterministic, [])
    shifts = [
        start + step
        for start, stop in zip(bounds[:-1][alone].tolist(), bounds[1:][alone], strict=True)
        if smooth.any()
        for step in find_shifts(adjusted[smooth, start:stop])
    ]
    slow = (
        count_run_terms(adjusted, bounds)
        if mostly_short
        else count_slow_terms(adjusted, rows, bounds, shifts)
    )
    deterministic = replace(deterministic, slow=max(slow, mostly_short and bool(found)))
    adjusted = remove_deterministic(values, rows, bounds, deterministic, shifts)
    longest = _segment(adjusted, rows, bounds, int(lengths.argmax()))
    if alone.any() and (period := find_period(*longest, deterministic.frequencies)):
        deterministic = replace(deterministic, period=period)
        adjusted = remove_deterministic(values, rows, bounds, deterministic, shifts)
    return deterministic, adjusted, shifts


def remove_deterministic(
    values: np.ndarray,
    rows: Rows,
    bounds: np.ndarray,
    deterministic: Deterministic,
    shifts: list[int],
) -> np.ndarray:
    """The variables less their least-squares fit on the deterministic terms. NaN stays NaN."""
    if deterministic.shared:
        values = values - group_means(values, _times(rows, bounds))[0]
    if not (deterministic.slow or deterministic.frequencies or shifts):
        return values
    values = values.copy()
    lengths, alone = np.diff(bounds), _fitted_alone(bounds)
    for start, stop in zip(bounds[:-1][alone], bounds[1:][alone], strict=True):
        part, tick = values[:, start:stop], rows.tick[start:stop]
        inside = [step - start for step in shifts if start < step < stop]
        if deterministic.slow or deterministic.frequencies or inside:
            _project_out(part, _terms(tick, deterministic, inside))
        if len(tick) >= _CYCLES * deterministic.period > 0:
            part -= group_means(part, tick % deterministic.period)[0]
    if not alone.all():
        short, waves = (
            np.repeat(~alone, lengths),
            waves_that_fit(deterministic.frequencies, _short_length(bounds)),
        )
        values[:, short] = remove_run_terms(
            values[:, short], rows.tick[short], lengths[~alone], deterministic.slow, waves
        )
    return values


def _segment(values: np.ndarray, rows: Rows, bounds: np.ndarray, i: int) -> tuple[np.ndarray, Rows]:
    span = Span(bounds[i], bounds[i + 1])
    return values[:, span.start : span.stop], rows.cut(span)


def _fitted_alone(bounds: np.ndarray) -> np.ndarray:
    """Which segments get a fit of their own. The others are many and short, and share one plan."""
    return (np.diff(bounds) >= _LONG_SEGMENT) | (len(bounds) <= _MANY_RUNS)


def _short_length(bounds: np.ndarray) -> int:
    lengths = np.diff(bounds)[~_fitted_alone(bounds)]
    return typical_length(np.r_[0, np.cumsum(lengths)]) if len(lengths) else 0


def _season_count(deterministic: Deterministic, rows: int) -> int:
    """The waves and their growth; or, where the rows are too few, the waves alone."""
    return next(
        n * len(deterministic.frequencies)
        for n in (4, 2, 0)
        if 3 * n * len(deterministic.frequencies) < rows
    )


def _terms(tick: np.ndarray, deterministic: Deterministic, shifts: list[int]) -> np.ndarray:
    seasons = season_terms(tick, deterministic.frequencies)[
        : _season_count(deterministic, len(tick))
    ]
    shifts = np.arange(len(tick)) >= np.array(shifts, dtype=np.int64)[:, None]
    slow = slow_terms(tick, min(max(deterministic.slow, 1), most_slow_terms(len(tick))))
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
