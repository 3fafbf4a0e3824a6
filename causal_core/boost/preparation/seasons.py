"""Seasons: those of the calendar, and any other sharp peaks in a variable's spectrum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from causal_core.boost.preparation.autoregression import (
    autoregress,
    bounded,
    lagged,
    own_order,
    regress_first,
)
from causal_core.tables.cadence import DAY, SECONDS_IN, YEAR
from causal_core.tables.rows import Rows, TimeStep

MOST_FREQUENCIES = 32
FEWEST_CYCLES = 3.5
# A season of so few phases gets a mean for each, which fits however gaps fall among them.
FEW_PHASES = 24
_ROWS_A_FREQUENCY = 20
_CALENDAR_OVERTONES = 6
_BAND = 24
_HARMONIC_RATIO = 7.0


@dataclass(frozen=True)
class Calendar:
    """The steps in a year, a week and a day, if known; and in an hour, if that is whole."""

    periods: tuple[float, ...]
    hour: int

    @staticmethod
    def of(step: TimeStep | None) -> Calendar:
        """Rows with no dates may be hours, or days."""
        if step is None or step.unit not in SECONDS_IN:
            return Calendar((YEAR / DAY,), 1)
        year, week, day, hour = (
            round(SECONDS_IN[unit] / SECONDS_IN[step.unit] / step.count, 6)
            for unit in ("year", "week", "day", "hour")
        )
        periods = tuple(period for period in (year, week, day) if period >= 2)
        return Calendar(periods, int(hour) if hour.is_integer() else 0)

    def few_phases(self, frequencies: tuple[float, ...]) -> int:
        """A whole period of `FEW_PHASES` at most that is among these seasons; else 0."""
        short = (p for p in self.periods if p <= FEW_PHASES and p.is_integer())
        return next((int(period) for period in short if 1 / period in frequencies), 0)


def calendar_frequencies(
    values: np.ndarray, rows: Rows, calendar: Calendar, longest: int
) -> list[float]:
    """The calendar's seasons that some variable has, with their overtones.

    Their frequencies need no search, so they show in fewer cycles, and through any gaps.
    """
    found: list[float] = []
    for period in calendar.periods:
        if np.ptp(rows.tick) < 1.5 * period or period > 2 * longest:
            continue
        count = int(min(period / 2, _CALENDAR_OVERTONES, max(len(rows) / _ROWS_A_FREQUENCY, 1)))
        frequencies = [k / period for k in range(1, count + 1)]
        gains = _gains(values, rows, frequencies).max(axis=1)
        # A daily season is a weekly one's overtone, so a period must show in its first two.
        clear = np.flatnonzero(gains > chdtri(2, 0.001 / len(values)))
        if len(clear) and clear[0] < 2:
            found += frequencies[: clear[-1] + 1]
    return found


def find_frequencies(values: np.ndarray, rows: Rows) -> list[float]:
    """The frequencies, in cycles a step, at which some variable's spectrum has a sharp peak."""
    tick = rows.tick
    span = int(np.ptp(tick)) + 1
    if len(tick) < 48 or span > 16 * len(tick):
        return []
    grid = np.zeros((len(values), span))
    grid[:, tick - tick.min()] = np.nan_to_num(autoregress(values, rows, 1)[1])
    size = 2 << span.bit_length()
    power = np.abs(np.fft.rfft(grid * _taper(span), size)) ** 2 + 1e-300
    per_cycle = size / span
    ratio = power / _background(power, int(_BAND * per_cycle))
    # An exponential tail, widened because the background is a median of only a few values.
    odds = np.log(span * len(values) / 0.02)
    limit = odds * (1 + odds / _BAND)
    best, variable = ratio.max(axis=0), ratio.argmax(axis=0)
    best[: int(FEWEST_CYCLES * per_cycle)] = 0
    reach = int(3 * per_cycle)
    found: list[float] = []
    most = min(MOST_FREQUENCIES, len(tick) // _ROWS_A_FREQUENCY)

    def claim(at: int) -> None:
        found.append(_summit(power[variable[at]], at, reach // 3) / size)
        best[max(at - reach, 0) : at + reach + 1] = 0

    while len(found) < most and best.max() > limit:
        claim(int(best.argmax()))
    showing = variable[np.rint(np.array(found) * size).astype(np.int64).clip(0, len(variable) - 1)]
    shown = zip(found, showing, strict=True)
    found = [f for f, i in shown if _gains(values[[i]], rows, [f]).item() > 2 * odds]
    # A season that is not a pure sine has overtones, and their places are known.
    for base in sorted(found):
        for multiple in range(2, min(int(0.501 / base), 24) + 1):
            at = min(round(base * multiple * size), len(best) - 1)
            if len(found) < most and best[at] > _HARMONIC_RATIO + np.log(len(values)):
                claim(at)
    return found


def find_period(values: np.ndarray, rows: Rows, frequencies: tuple[float, ...]) -> int:
    """A whole period whose pattern is still in variables that have lost their waves; else 0."""
    tick = rows.tick
    near = {round(cycles / base) for base in frequencies[:6] for cycles in range(1, 8)}
    periods = sorted({p + off for p in near for off in (-1, 0, 1) if 2 <= p + off <= len(tick) / 5})
    if not periods:
        return 0
    errors = bounded(autoregress(values, rows, 1)[1])
    excess = []
    for period in periods:
        phase = tick % period
        explained = group_means(errors, phase, period) ** 2 @ np.bincount(phase, minlength=period)
        spent = sum(
            2 for f in frequencies if abs(f * period - round(f * period)) < period / len(tick)
        )
        free = max(period - 1 - spent, 1)
        excess.append(np.sort((explained - free) / np.sqrt(2 * free + 20))[-2:].mean())
    return periods[int(np.argmax(excess))] if max(excess) > 3.5 else 0


def group_means(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Each variable's mean in each of ``count`` groups of rows; 0 where it has no value."""
    means = np.empty((len(values), count))
    for variable, out in zip(values, means, strict=True):
        seen = ~np.isnan(variable)
        totals = np.bincount(groups, np.where(seen, variable, 0), count)
        out[:] = totals / np.maximum(np.bincount(groups, seen, count), 1)
    return means


def merge_frequencies(frequencies: list[float], rows: int) -> tuple[float, ...]:
    """Drop those that a segment of ``rows`` cannot tell from an earlier one."""
    kept: list[float] = []
    for frequency in frequencies:
        if all(abs(frequency - other) * rows > 1 for other in kept):
            kept.append(frequency)
    return tuple(kept[:MOST_FREQUENCIES])


def waves_at(tick: np.ndarray, frequencies: Sequence[float] | np.ndarray) -> np.ndarray:
    """The sine and the cosine of each frequency in turn."""
    angles = 2 * np.pi * np.outer(frequencies, tick)
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(2 * len(angles), len(tick))


def _gains(values: np.ndarray, rows: Rows, frequencies: list[float]) -> np.ndarray:
    """The evidence for each wave after those before it, shaped (frequencies, variables).

    A variable's own lags are allowed for, as they explain its own oscillation.
    """
    order = own_order(rows)
    stack, complete = lagged(values, rows.has_history(order), order)
    waves = np.vstack([np.ones(len(rows)), waves_at(rows.tick, frequencies)])
    own = np.repeat((waves @ waves.T)[None], len(values), axis=0)
    for gram, used in zip(own, complete, strict=True):
        gram -= waves[:, ~used] @ waves[:, ~used].T
    cross = stack @ waves.T
    grams = np.block([[stack @ stack.transpose(0, 2, 1), cross], [cross.transpose(0, 2, 1), own]])
    grams += 1e-9 * len(rows) * np.eye(grams.shape[1])
    sizes = range(order + 2, grams.shape[1] + 1, 2)
    rss = np.array([regress_first(grams[:, :size, :size])[1] for size in sizes]) + 1e-12
    gains = np.maximum(complete.sum(axis=1) - grams.shape[1], 0) * np.log(rss[:-1] / rss[1:])
    # What a smooth variable's own lags leave is far from white, and mimics a wave more easily.
    return gains / np.where(rss[1:] < 0.03 * grams[:, 0, 0], 2.5, 1)


def _taper(span: int) -> np.ndarray:
    """Flat in the middle half, which keeps a strong peak from leaking and a weak one in sight."""
    edge = np.minimum(np.arange(span) + 0.5, np.arange(span)[::-1] + 0.5) / (span / 4)
    return np.sin(np.pi / 2 * np.minimum(edge, 1)) ** 2


def _background(power: np.ndarray, band: int) -> np.ndarray:
    """The mean power round each frequency, from the medians of bands."""
    band = min(band, power.shape[1])
    count = power.shape[1] // band
    thinned = np.sort(power[:, : count * band].reshape(len(power), count, band)[:, :, ::2], axis=2)
    medians = thinned[:, :, thinned.shape[2] // 2] / np.log(2)
    place = np.clip((np.arange(power.shape[1]) + 0.5) / band - 0.5, 0, count - 1)
    below = place.astype(np.int64)
    above = np.minimum(below + 1, count - 1)
    return medians[:, below] + (medians[:, above] - medians[:, below]) * (place - below)


def _summit(power: np.ndarray, near: int, reach: int) -> float:
    """The top of the peak, by a parabola through its highest three points."""
    first = max(near - reach, 1)
    at = first + int(power[first : near + reach + 1].argmax())
    if at >= len(power) - 1:
        return float(at)
    before, top, after = np.log(power[at - 1 : at + 2])
    return at + float(
        np.clip(0.5 * (before - after) / min(before - 2 * top + after, -1e-12), -1, 1)
    )
