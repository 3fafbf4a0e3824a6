"""Which deterministic terms some rows call for."""

from dataclasses import replace

import numpy as np

from causal_core.boost.preparation.clock_changes import clock_offsets
from causal_core.boost.preparation.deterministic import (
    Deterministic,
    Shifts,
    long_spans,
    mostly_short,
)
from causal_core.boost.preparation.deterministic_fit import remove_deterministic
from causal_core.boost.preparation.level_shifts import find_shifts
from causal_core.boost.preparation.run_terms import count_run_terms, find_run_frequencies
from causal_core.boost.preparation.seasons import (
    Calendar,
    calendar_frequencies,
    find_frequencies,
    find_period,
    merge_frequencies,
)
from causal_core.boost.preparation.trends import count_slow_terms
from causal_core.tables.rows import Rows

_MOST_SEARCHED = 4


def find_levels(values: np.ndarray, rows: Rows, bounds: np.ndarray) -> Deterministic:
    """No more than each run's level."""
    panel = rows.run[0] != rows.run[-1]
    return Deterministic.for_all(
        len(values), min(_count_slow(values, rows, bounds, []), int(panel))
    )


def find_terms(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, smooth: np.ndarray, calendar: Calendar
) -> Deterministic:
    """The terms that any variable calls for, in all. ``smooth`` marks those that may shift."""
    seasons = _find_seasons(values, rows, bounds, calendar)
    terms, starts = seasons, list[int]()
    # A shift bends the seasons that are fitted without it, so the search is made again beside it.
    for _ in range(1 + bool(seasons)):
        left = _without_seasons(values, rows, bounds, terms)
        starts = [
            span.start + row
            for span in long_spans(bounds)
            if smooth.any()
            for row in find_shifts(left[smooth, span.start : span.stop])
        ]
        terms = replace(seasons, shifts=Shifts.at(rows, starts, len(values)))
        if not starts:
            break
    slow = max(_count_slow(left, rows, bounds, starts), int(mostly_short(bounds) and bool(seasons)))
    return terms.with_slow(slow)


def _find_seasons(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, calendar: Calendar
) -> Deterministic:
    spans = sorted(long_spans(bounds), key=lambda span: span.start - span.stop)[:_MOST_SEARCHED]
    parts = [(values[:, span.start : span.stop], rows.cut(span)) for span in spans]
    longest = int(np.diff(bounds).max())
    if mostly_short(bounds):
        known = find_run_frequencies(values, rows, bounds)
    else:
        known = calendar_frequencies(values, rows, calendar, longest)

    def spectral() -> tuple[float, ...]:
        found = [frequency for part in parts for frequency in find_frequencies(*part)]
        # A peak beside a calendar's season, and clearly not on it, is what made that season show.
        apart = np.abs(np.subtract.outer(known, found)).min(axis=1, initial=np.inf) * longest
        kept = [f for f, cycles in zip(known, apart, strict=True) if not 0.25 < cycles <= 1]
        return merge_frequencies([*kept, *found], longest)

    frequencies = spectral()
    hour = calendar.hour * any(abs(24 * calendar.hour * f - 1) < 0.01 for f in frequencies)
    offsets = [clock_offsets(*part, hour) for part in parts] if hour else []
    if any(each.any() for each in offsets):
        moved = zip(parts, offsets, strict=True)
        parts = [(part, replace(own, tick=own.tick + each)) for (part, own), each in moved]
        frequencies = spectral()
    terms = Deterministic.for_all(len(values), 0, frequencies, 0, hour)
    if not (parts and frequencies):
        return terms
    left = remove_deterministic(values, rows, bounds, terms)[0][:, slice(*spans[0])]
    period = find_period(left, parts[0][1], frequencies) or calendar.few_phases(frequencies)
    return replace(terms, period=period)


def _without_seasons(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, terms: Deterministic
) -> np.ndarray:
    """The seasons are fitted beside a trend and the shifts, which bend them, and stay in."""
    if not terms.frequencies:
        return values
    if mostly_short(bounds):
        return remove_deterministic(values, rows, bounds, terms)[0]
    # Over a cycle or so, a slope and a wave cannot be told apart.
    cycles = min(terms.frequencies) * np.diff(bounds).max()
    left, fit = remove_deterministic(values, rows, bounds, terms.with_slow(1 + int(cycles > 1.5)))
    for span, each in zip(long_spans(bounds), fit.long, strict=True):
        slow = slice(each.slow + len(each.shifts))
        left[:, slice(*span)] += (
            each.coefficients[:, slow] @ each.columns(rows.tick[slice(*span)])[slow]
        )
    return left


def _count_slow(values: np.ndarray, rows: Rows, bounds: np.ndarray, shifts: list[int]) -> int:
    if mostly_short(bounds):
        return count_run_terms(values, rows, bounds)
    return count_slow_terms(values, rows, bounds, shifts)
