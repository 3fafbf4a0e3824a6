"""Seasons: sharp peaks in a variable's spectrum."""

import numpy as np

from causal_core.boost.preparation.autoregression import autoregress, lagged, regress_first
from causal_core.tables.rows import Rows

MOST_FREQUENCIES = 32
_FEWEST_CYCLES = 3.5
_BAND = 24
_OWN_LAGS = 3
_HARMONIC_RATIO = 7.0


def find_frequencies(values: np.ndarray, rows: Rows) -> list[float]:
    """The frequencies, in cycles a step, at which some variable stands far above its neighbourhood."""
    tick = rows.tick
    span = int(tick[-1] - tick[0]) + 1
    if len(tick) < 48 or span > 16 * len(tick):
        return []
    grid = np.zeros((len(values), span))
    grid[:, tick - tick[0]] = np.nan_to_num(autoregress(values, rows.has_history(1), 1)[1])
    size = 2 << span.bit_length()
    power = np.abs(np.fft.rfft(grid * _taper(span), size)) ** 2 + 1e-300
    per_cycle = size / span
    ratio = power / _background(power, int(_BAND * per_cycle))
    # An exponential tail, widened because the background is a median of only a few values.
    odds = np.log(span * len(values) / 0.02)
    limit = odds * (1 + odds / _BAND)
    best, variable = ratio.max(axis=0), ratio.argmax(axis=0)
    best[: int(_FEWEST_CYCLES * per_cycle)] = 0
    reach = int(3 * per_cycle)
    found: list[float] = []
    most = min(MOST_FREQUENCIES, len(tick) // 20)

    def claim(at: int) -> None:
        found.append(_summit(power[variable[at]], at, reach // 3) / size)
        best[max(at - reach, 0) : at + reach + 1] = 0

    while len(found) < most and best.max() > limit:
        claim(int(best.argmax()))
    showing = variable[np.rint(np.array(found) * size).astype(np.int64).clip(0, len(variable) - 1)]
    found = [f for f, i in zip(found, showing, strict=True) if _gain(values[i], rows, f) > 2 * odds]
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
    errors = np.nan_to_num(autoregress(values, rows.has_history(1), 1)[1])
    errors = np.clip(errors / (errors.std(axis=1, keepdims=True) + 1e-12), -4, 4)
    excess = []
    for period in periods:
        explained = (group_means(errors, tick % period)[0] ** 2).sum(axis=1)
        spent = sum(
            2 for f in frequencies if abs(f * period - round(f * period)) < period / len(tick)
        )
        free = max(period - 1 - spent, 1)
        excess.append(np.sort((explained - free) / np.sqrt(2 * free + 20))[-2:].mean())
    return periods[int(np.argmax(excess))] if max(excess) > 3.5 else 0


def group_means(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's mean over each row's group, and how many groups it has values in."""
    means, count = np.empty_like(values), np.empty(len(values))
    for i, variable in enumerate(values):
        seen = np.bincount(groups, ~np.isnan(variable))
        means[i] = (np.bincount(groups, np.nan_to_num(variable)) / np.maximum(seen, 1))[groups]
        count[i] = np.count_nonzero(seen)
    return means, count


def merge_frequencies(frequencies: list[float], rows: int) -> tuple[float, ...]:
    """Drop those that a segment of ``rows`` cannot tell from an earlier one."""
    kept: list[float] = []
    for frequency in frequencies:
        if all(abs(frequency - other) * rows > 1 for other in kept):
            kept.append(frequency)
    return tuple(kept[:MOST_FREQUENCIES])


def season_terms(tick: np.ndarray, frequencies: tuple[float, ...]) -> np.ndarray:
    """Sines and cosines, also times time: a season may grow, and its frequency is an estimate."""
    time = tick - tick.mean()
    angles = 2 * np.pi * np.outer(frequencies, time)
    waves = np.vstack([np.sin(angles), np.cos(angles)])
    return np.vstack([waves, waves * (time / max(time[-1], 1))])


def _gain(variable: np.ndarray, rows: Rows, frequency: float) -> float:
    """The evidence for a wave given the variable's own lags, which explain its own oscillation."""
    stack, complete = lagged(variable[None], rows.has_history(_OWN_LAGS), _OWN_LAGS)
    terms = np.vstack([stack[0], complete, season_terms(rows.tick, (frequency,))[:2] * complete])
    gram = terms @ terms.T
    without, with_wave = regress_first(gram[:-2, :-2])[1], regress_first(gram)[1]
    gain = float(complete.sum() * np.log((without + 1e-12) / (with_wave + 1e-12)))
    # What a smooth variable's own lags leave is far from white, and mimics a wave more easily.
    return gain / 2.5 if with_wave < 0.03 * gram[0, 0] else gain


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
