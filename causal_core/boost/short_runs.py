"""Levels, trends and seasons in a panel of many short runs, where each run has few terms."""

import numpy as np

from causal_core.boost.own_past import autoregress, lagged
from causal_core.boost.trends import own_rss, polynomials, tame, typical_length

_MOST_WAVES = 4
_SHORTEST_FOR_WAVES = 24
_SPECTRUM = 1024


def remove_run_terms(
    values: np.ndarray, tick: np.ndarray, lengths: np.ndarray, slow: int, waves: tuple[float, ...]
) -> np.ndarray:
    """Take polynomials and waves out of many runs at once, by Gram-Schmidt within each run."""
    starts = np.cumsum(lengths) - lengths
    seen = ~np.isnan(values)
    time = tick - np.repeat(np.add.reduceat(tick, starts) / lengths, lengths)
    shapes = [time**degree for degree in range(min(slow, 3))]
    shapes += [
        wave(2 * np.pi * frequency * time) for frequency in waves for wave in (np.sin, np.cos)
    ]

    def without(line: np.ndarray, term: np.ndarray) -> np.ndarray:
        norm = np.add.reduceat(term * term, starts, axis=1) + 1e-9
        slope = np.add.reduceat(line * term, starts, axis=1) / norm
        return line - np.repeat(slope, lengths, axis=1) * term

    left = np.nan_to_num(values)
    terms: list[np.ndarray] = []
    for shape in shapes:
        term = (seen[:1] if seen.all() else seen) * shape
        for earlier in terms:
            term = without(term, earlier)
        terms.append(term)
        left = without(left, term)
    return np.where(seen, left, np.nan)


def waves_that_fit(frequencies: tuple[float, ...], length: int) -> tuple[float, ...]:
    """The strongest few seasons that a run of this length holds a cycle of, and has rows for."""
    return tuple(f for f in frequencies if f * length >= 1)[: min(_MOST_WAVES, length // 8)]


def find_run_frequencies(values: np.ndarray, tick: np.ndarray, bounds: np.ndarray) -> list[float]:
    """Peaks in the runs' mean spectrum, whatever the phase at which each run meets the season."""
    length = typical_length(bounds)
    starts = bounds[:-1][np.diff(bounds) >= length][:200]
    if length < _SHORTEST_FOR_WAVES:
        return []
    places = (starts[:, None] + np.arange(length)).ravel()
    runs = remove_run_terms(values[:, places], tick[places], np.full(len(starts), length), 2, ())
    follows = np.r_[False, np.diff(tick[places]) == 1] & (np.arange(len(places)) % length > 0)
    errors = np.nan_to_num(autoregress(runs, follows, 1)[1]).reshape(len(values), -1, length)
    # The mean spectrum is the transform of the runs' mean autocovariance.
    products = errors.transpose(0, 2, 1) @ errors
    covariance = np.stack([np.trace(products, lag, 1, 2) for lag in range(length)], axis=1)
    power = np.maximum(2 * np.fft.rfft(covariance, _SPECTRUM).real - covariance[:, :1], 1e-12)
    cycle = _SPECTRUM // length
    padded = np.pad(power, ((0, 0), (3 * cycle, 3 * cycle)), mode="reflect")
    sides = [padded[:, k * cycle :][:, : power.shape[1]] for k in (0, 1, 5, 6)]
    ratio = (power / np.maximum(sides[0] + sides[1], sides[2] + sides[3]) * 2).max(axis=0)
    ratio[: 2 * cycle] = 0
    found: list[float] = []
    while len(found) < _MOST_WAVES and ratio.max() > 1.3 + 7 / np.sqrt(len(starts)):
        at = int(ratio.argmax())
        near = slice(max(at - cycle, 0), at + cycle + 1)
        shares = (power[:, near] / power.mean(axis=1, keepdims=True)).sum(axis=0)
        found.append((near.start + int(shares.argmax())) / _SPECTRUM)
        ratio[max(at - 2 * cycle, 0) : at + 2 * cycle] = 0
    return found


def count_run_terms(values: np.ndarray, bounds: np.ndarray) -> int:
    """In a short run any term explains much by chance, so each is held against the next one.

    Runs that only start from different places gain more from each further term, and need none.
    """
    rss, used, n = _run_fits(tame(values), bounds, int(np.clip(typical_length(bounds) - 2, 1, 4)))
    if len(rss) < 3:
        return 1
    runs = np.maximum(np.diff(used), 1)[:, None]
    ratio = -np.diff(rss, axis=0) / runs / (rss[1:] / np.maximum(n - used[1:, None], 1))
    excess = np.quantile(ratio[:-1] / np.maximum(ratio[1:], 1), 0.75, axis=1, method="higher")
    bars = np.array([0.8, 1.0, 2.0])[: len(excess)] * (1 + 4 * np.sqrt(2 / runs[0, 0]))
    return int(np.flatnonzero(np.r_[True, excess > bars])[-1])


def _run_fits(
    values: np.ndarray, bounds: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Autoregressions with 0 to ``most`` terms a run: their sums of squares, terms and rows."""
    lengths = np.diff(bounds)
    stack, complete = lagged(values, ~np.isin(np.arange(bounds[-1]), bounds), 1)
    removed, terms = np.zeros((most + 1, len(values), 2, 2)), np.zeros(most + 1)
    for length in np.unique(lengths[lengths > 1]).tolist():
        places = bounds[:-1][lengths == length, None] + np.arange(1, length)
        loads = (stack[:, :, places] @ polynomials(length - 1, most).T).transpose(3, 0, 1, 2)
        removed[1 : len(loads) + 1] += loads @ loads.transpose(0, 1, 3, 2)
        terms[1 : len(loads) + 1] += len(places)
    n = int(complete[0].sum())
    return (
        own_rss(stack @ stack.transpose(0, 2, 1) - np.cumsum(removed, axis=0), n),
        np.cumsum(terms),
        n,
    )
