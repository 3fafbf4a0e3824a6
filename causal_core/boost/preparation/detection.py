"""Which deterministic terms some rows call for, and which variables need each."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from causal_core.boost.preparation.autoregression import noise_spectrum
from causal_core.boost.preparation.clock_changes import clock_offsets
from causal_core.boost.preparation.deterministic import (
    LONG_SEGMENT,
    Deterministic,
    Shifts,
    fitted_alone,
)
from causal_core.boost.preparation.deterministic_fit import remove_deterministic
from causal_core.boost.preparation.level_shifts import find_shifts
from causal_core.boost.preparation.run_terms import count_run_terms, find_run_frequencies
from causal_core.boost.preparation.seasons import (
    FEW_PHASES,
    Calendar,
    calendar_frequencies,
    find_frequencies,
    find_period,
    merge_frequencies,
)
from causal_core.boost.preparation.segment_fit import SegmentFit
from causal_core.boost.preparation.trends import count_slow_terms, typical_length
from causal_core.tables.rows import Rows, Span

_MOST_SEARCHED = 4
# A variable gets a term that another has shown if chance would give it so much this seldom. What
# is then left in is too little to mislead: a false link needs it in two series at once.
_CHANCE = 0.002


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
    left = remove_deterministic(values, rows, bounds, seasons)[0]
    starts = [
        span.start + row
        for span in _long_spans(bounds)
        if smooth.any()
        for row in find_shifts(left[smooth, span.start : span.stop])
    ]
    slow = _count_slow(left, rows, bounds, starts)
    slow = max(slow, int(_mostly_short(bounds) and bool(seasons)))
    return replace(seasons, slow=slow, shifts=Shifts.at(rows, starts, len(values)))


def keep_needed(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, terms: Deterministic
) -> Deterministic:
    """The terms, each in the variables that have it. Short runs are all treated alike."""
    if _mostly_short(bounds) or not replace(terms, slow=terms.slow * (terms.slow > 1)):
        return terms
    left, fit = remove_deterministic(values, rows, bounds, terms)
    if len(terms.shifts):
        # A shift and a trend stand in for each other, so the trends are judged after the shifts.
        moves = _shift_evidence(fit.long, terms, noise_spectrum(left, rows, [0])[0])
        shifts = replace(terms.shifts, moves=moves > chdtri(1, _CHANCE))
        terms = replace(terms, shifts=shifts.take(shifts.moves.sum(axis=1) > 0))
        left, fit = remove_deterministic(values, rows, bounds, terms)
    phases = np.arange(1, terms.period // 2 + 1) / max(terms.period, 1)
    noise = noise_spectrum(left, rows, [0, *terms.frequencies, *phases])
    at_zero, at_waves, at_phases = np.split(noise, [1, 1 + len(terms.frequencies)])
    trended = _is_needed([_trend_energy(each) for each in fit.long], at_zero)[0]
    waves = _is_needed([_wave_energy(each, terms) for each in fit.long], at_waves)
    patterned = _is_needed([_pattern_evidence(each, at_phases) for each in fit.long], 1.0)[0]
    patterned |= waves.any(axis=0) & (terms.period <= FEW_PHASES)
    met = waves.any(axis=1)
    return replace(
        terms,
        slow=terms.slow if trended.any() else min(terms.slow, 1),
        trended=trended,
        frequencies=tuple(np.array(terms.frequencies)[met].tolist()),
        waves=waves[met],
        period=terms.period * bool(patterned.any()),
        patterned=patterned,
    )


def _find_seasons(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, calendar: Calendar
) -> Deterministic:
    spans = sorted(_long_spans(bounds), key=lambda span: span.start - span.stop)[:_MOST_SEARCHED]
    parts = [(values[:, span.start : span.stop], rows.cut(span)) for span in spans]
    longest = int(np.diff(bounds).max())
    if _mostly_short(bounds):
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


def _count_slow(values: np.ndarray, rows: Rows, bounds: np.ndarray, shifts: list[int]) -> int:
    if _mostly_short(bounds):
        return count_run_terms(values, rows, bounds)
    return count_slow_terms(values, rows, bounds, shifts)


def _mostly_short(bounds: np.ndarray) -> bool:
    return typical_length(bounds) < LONG_SEGMENT and not fitted_alone(bounds).all()


def _long_spans(bounds: np.ndarray) -> list[Span]:
    alone = fitted_alone(bounds)
    return list(map(Span, bounds[:-1][alone].tolist(), bounds[1:][alone].tolist()))


Energy = tuple[np.ndarray, np.ndarray]
"""Sums of squares, shaped (terms, variables), and each term's degrees of freedom."""


def _is_needed(segments: list[Energy], noise: np.ndarray | float) -> np.ndarray:
    """Whether a term is clear over all segments together, or in one of them."""
    evidence = np.array([energy / noise for energy, _ in segments])
    freedom = np.maximum([each[:, None] for _, each in segments], 1e-3)
    in_one = (evidence > chdtri(freedom, _CHANCE / len(segments))).any(axis=0)
    return in_one | (evidence.sum(axis=0) > chdtri(freedom.sum(axis=0), _CHANCE))


def _trend_energy(fit: SegmentFit) -> Energy:
    degrees = np.arange(1, fit.slow)
    squares = fit.n_rows / (2 * degrees + 1) @ fit.split()[0][1:] ** 2
    return squares[None], np.array([len(degrees)])


def _wave_energy(fit: SegmentFit, terms: Deterministic) -> Energy:
    count, size = len(fit.coefficients), len(terms.frequencies)
    squares, freedom = np.zeros((size, count)), np.zeros(size)
    waves, growth = ((part**2).reshape(-1, 2, count).sum(axis=1) for part in fit.split()[2:])
    if len(fit.frequencies):
        squares += waves * fit.n_rows / 2
        squares[fit.growing] += growth * fit.n_rows / 6
        freedom += 2 + 2 * fit.growing
    return squares, freedom


def _pattern_evidence(fit: SegmentFit, noise: np.ndarray) -> Energy:
    period = fit.pattern.shape[1]
    if not period:
        return np.zeros((1, len(fit.pattern))), np.zeros(1)
    power = np.abs(np.fft.rfft(fit.pattern)[:, 1:].T / period) ** 2 * 2 * fit.n_rows
    # The waves have taken their own frequencies out of the pattern.
    freedom = max(period - 1 - 2 * len(fit.frequencies), period / 2)
    return (power / noise).sum(axis=0)[None], np.array([freedom])


def _shift_evidence(
    fits: tuple[SegmentFit, ...], terms: Deterministic, noise: np.ndarray
) -> np.ndarray:
    """Wald's statistic of each shift in each variable, beside the segment's polynomials."""
    evidence = np.zeros(terms.shifts.moves.shape)
    for fit in (fit for fit in fits if len(fit.shifts)):
        ticks = np.linspace(fit.first, fit.last, fit.n_rows).astype(np.int64)
        columns = fit.columns(ticks)[: fit.slow + len(fit.shifts)]
        variance = np.linalg.pinv(columns @ columns.T, hermitian=True).diagonal()[fit.slow :, None]
        own = terms.shifts.inside(fit.run, fit.first, fit.last)
        evidence[own] = fit.split()[1] ** 2 / (variance * noise + 1e-300)
    return evidence
