"""Levels, trends and seasons in a panel of many short runs, where each run has few terms."""

import numpy as np

from causal_core.boost.preparation.autoregression import autoregress, lagged
from causal_core.boost.preparation.trends import own_rss, polynomials, tame, typical_length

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

    def without(variable: np.ndarray, term: np.ndarray) -> np.ndarray:
        norm = np.add.reduceat(term * term, starts, axis=1) + 1e-9
        slope = np.add.reduceat(variable * term, starts, axis=1) / norm
        return variable - np.repeat(slope, lengths, axis=1) * term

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
    """How many polynomial terms each run needs, given the variables' previous values.

    In a short run any term explains much by chance, so each is held against the next one: runs that
    only start from different places gain more from each further term, and need none. A term costs
    much power too, so past the level it must be seen to mislead; and one that misleads far more
    than the last is needed, however small.
    """
    most = int(np.clip(typical_length(bounds) - 2, 1, 4))
    if most < 2:
        return 1
    gram, loads, n = _run_loads(tame(values), bounds, most)
    runs = loads.shape[-1]
    removed = np.cumsum(loads @ loads.transpose(0, 1, 3, 2), axis=0)
    grams = np.concatenate([gram[None], gram - removed])
    rss = own_rss(grams, n)
    freedom = np.maximum(n - runs * np.arange(1, most + 1), 1)[:, None]
    ratio = -np.diff(rss, axis=0) / runs / (rss[1:] / freedom)
    excess = np.quantile(ratio[:-1] / np.maximum(ratio[1:], 1), 0.75, axis=1, method="higher")
    excess /= np.array([0.8, 1.0, 2.0])[: most - 1] * (1 + 4 * np.sqrt(2 / runs))
    harm = np.array([_harm(*each) for each in zip(grams, loads, rss / n, strict=False)])
    needed = (harm[:-1] > 5 + 2.5 * harm[-1]) | ((excess > 1) & (harm[:-1] > 2))
    needed[0] |= excess[0] > 1
    return int(np.flatnonzero(np.r_[True, needed])[-1])


def _run_loads(
    values: np.ndarray, bounds: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each variable and its previous value: their products, their loads on each run's terms, and rows.

    The loads are shaped (terms, variables, 2, runs).
    """
    lengths = np.diff(bounds)
    stack, complete = lagged(values, ~np.isin(np.arange(bounds[-1]), bounds), 1)
    loads = np.zeros((most, len(values), 2, len(lengths)))
    for length in np.unique(lengths[lengths > 1]).tolist():
        runs = np.flatnonzero(lengths == length)
        basis = polynomials(length - 1, most)
        found = stack[:, :, bounds[runs, None] + np.arange(1, length)] @ basis.T
        loads[: len(basis), :, :, runs] = found.transpose(3, 0, 1, 2)
    return stack @ stack.transpose(0, 2, 1), loads[..., lengths > 1], int(complete[0].sum())


def _harm(gram: np.ndarray, loads: np.ndarray, noise: np.ndarray) -> float:
    """What one term, left in, would add to a pair's chi-square: the mean, or part of the most."""
    size = gram[:, 1, 1, None] + 1e-12
    errors = (loads[:, 0] - gram[:, 0, 1, None] / size * loads[:, 1]) / np.sqrt(noise)[:, None]
    squares = (errors @ (loads[:, 1] / np.sqrt(size)).T) ** 2
    np.fill_diagonal(squares, 0)
    return float(max(squares.sum() / max(squares.size - len(gram), 1), squares.max() / 20))
