"""Which variables need each of the deterministic terms that some variable has shown."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from causal_core.boost.preparation.autoregression import noise_spectrum
from causal_core.boost.preparation.deterministic import Deterministic, long_spans, mostly_short
from causal_core.boost.preparation.deterministic_fit import remove_deterministic
from causal_core.boost.preparation.readings import is_stepwise
from causal_core.boost.preparation.seasons import FEW_PHASES
from causal_core.boost.preparation.segment_fit import SegmentFit
from causal_core.tables.rows import Rows

# A variable gets a term that another has shown if chance would give it so much this seldom. What
# is then left in is too little to mislead: a false link needs it in two series at once.
_CHANCE = 0.002

Energy = tuple[np.ndarray, np.ndarray]
"""Sums of squares, shaped (terms, variables), and each term's degrees of freedom."""


def keep_needed(
    values: np.ndarray, rows: Rows, bounds: np.ndarray, terms: Deterministic
) -> Deterministic:
    """The terms, each in the variables that have it. Short runs are all treated alike."""
    if mostly_short(bounds) or not replace(terms, slow=terms.slow * (terms.slow > 1)):
        return terms
    left, fit = remove_deterministic(values, rows, bounds, terms)
    # A state's own last value tells its level, and a curve through its steps would only blur them.
    free = ~is_stepwise(values, rows.has_history(1))
    if len(terms.shifts):
        # A shift and a trend stand in for each other, so the trends are judged after the shifts.
        moves = _shift_evidence(fit.long, terms, noise_spectrum(left, rows, [0])[0])
        shifts = replace(terms.shifts, moves=free & (moves > chdtri(1, _CHANCE)))
        terms = replace(terms, shifts=shifts.take(shifts.moves.sum(axis=1) > 0))
        left, fit = remove_deterministic(values, rows, bounds, terms, fit)
    phases = np.arange(1, terms.period // 2 + 1) / max(terms.period, 1)
    noise = noise_spectrum(left, rows, [0, *terms.frequencies, *phases])
    at_zero, at_waves, at_phases = np.split(noise, [1, 1 + len(terms.frequencies)])
    ticks = [rows.tick[slice(*span)] for span in long_spans(bounds)]
    straight, curved = _is_needed(list(map(_trend_energy, fit.long, ticks, strict=True)), at_zero)
    polynomials = np.select([curved & free, straight & free], [terms.slow, 2], min(terms.slow, 1))
    waves = _is_needed([_wave_energy(each, terms) for each in fit.long], at_waves)
    patterned = _is_needed([_pattern_evidence(each, at_phases) for each in fit.long], 1.0)[0]
    patterned |= waves.any(axis=0) & (terms.period <= FEW_PHASES)
    met = waves.any(axis=1)
    return replace(
        terms,
        slow=int(polynomials.max()),
        polynomials=polynomials,
        frequencies=tuple(np.array(terms.frequencies)[met].tolist()),
        waves=waves[met],
        period=terms.period * bool(patterned.any()),
        patterned=patterned,
    )


def _is_needed(segments: list[Energy], noise: np.ndarray | float) -> np.ndarray:
    """Whether a term is clear over all segments together, or in one of them."""
    evidence = np.array([energy / noise for energy, _ in segments])
    freedom = np.maximum([each[:, None] for _, each in segments], 1e-3)
    in_one = (evidence > chdtri(freedom, _CHANCE / len(segments))).any(axis=0)
    return in_one | (evidence.sum(axis=0) > chdtri(freedom.sum(axis=0), _CHANCE))


def _trend_energy(fit: SegmentFit, tick: np.ndarray) -> Energy:
    """Of the straight part of the trend, and of its curve."""
    weights = fit.coefficients.copy()
    weights[:, fit.slow :] -= fit.ahead[:, fit.slow :]
    trend, time = weights @ fit.columns(tick), tick - tick.mean()
    straight = (trend @ time) ** 2 / max(time @ time, 1) * (fit.slow > 1)
    curved = (len(tick) * trend.var(axis=1) - straight) * (fit.slow > 2)
    return np.array([straight, curved]), np.array([1, max(fit.slow - 2, 0)])


def _wave_energy(fit: SegmentFit, terms: Deterministic) -> Energy:
    count, size = len(fit.coefficients), len(terms.frequencies)
    squares, freedom = np.zeros((size, count)), np.zeros(size)
    waves, growth = (
        (part**2).reshape(-1, 2, count).sum(axis=1) for part in fit.split(fit.ahead)[2:]
    )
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
        evidence[own] = fit.split(fit.coefficients)[1] ** 2 / (variance * noise + 1e-300)
    return evidence
