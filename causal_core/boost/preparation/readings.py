"""What an instrument adds to a series: a meter's running total, and a reading that has stuck."""

import numpy as np

from causal_core.compiled import kernel

# A move this many times the usual ones is a reset, a typing error or a shift, and no measurement.
WILD_MOVE = 6.0
_SHORTEST_STUCK = 20
_FEWEST_MOVES = 30
_SUMMED_MOVES = 16
_HELD, _MOST_STATES = 0.85, 24


def increments(readings: np.ndarray, follows: np.ndarray) -> np.ndarray:
    return np.where(follows, np.diff(readings, prepend=np.nan), np.nan)


def meter_range(readings: np.ndarray, follows: np.ndarray) -> tuple[float, float] | None:
    """For a running total, the range of its true increments; None for any other series."""
    moves = increments(readings, follows)
    moves = moves[~np.isnan(moves)]
    rises = np.sort(moves[moves > 0])
    if len(rises) < max(_FEWEST_MOVES, 4 * int((moves < 0).sum())):
        return None
    low, high = -2 * rises[len(rises) // 2], WILD_MOVE**2 * rises[len(rises) * 9 // 10]
    usual = moves[(moves >= low) & (moves <= high)]
    # A series that only tends to grow, such as a price, falls a little now and then, and no more.
    falls, resets = np.count_nonzero(usual < 0), len(moves) - len(usual)
    if falls > len(rises) / 10 or (falls and not resets):
        return None
    # The moves of noise round a steep trend cancel when they are added up. A meter's do not.
    usual /= high
    sums = np.convolve(usual, np.ones(_SUMMED_MOVES), "valid")
    return (low, high) if sums.var() > _SUMMED_MOVES / 4 * usual.var() else None


def is_stepwise(values: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """Which variables hold one of a few values for long stretches: states and setpoints."""
    moves = np.diff(values, axis=1)[:, follows[1:]]
    held = (moves == 0).sum(axis=1) > _HELD * (~np.isnan(moves)).sum(axis=1)
    for i in np.flatnonzero(held):
        few = len(np.unique(values[i])) <= _MOST_STATES
        held[i] = few and np.nanmean(moves[i] ** 2) < np.nanvar(values[i]) / 2
    return held


def stuck_length(values: np.ndarray) -> float:
    """How many equal values in a row show that this series has stuck; infinite if none do.

    Rain, a valve or a coarse sensor repeats itself by nature: often, and between short changes.
    """
    ends = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
    lengths = np.diff(ends)[~np.isnan(values[ends[:-1]])]
    short = lengths[lengths < _SHORTEST_STUCK]
    n_long = len(lengths) - len(short)
    if len(short) < _FEWEST_MOVES * (n_long + 1) or n_long > max(len(values) / 1000, 3):
        return np.inf
    repeats = 1 - len(short) / (short.sum() + 1)
    return max(_SHORTEST_STUCK, np.log(1e-9) / np.log(repeats)) if repeats < 0.5 else np.inf


@kernel()
def blank_stuck(values: np.ndarray, length: float) -> None:
    """Make NaN of every stretch of ``length`` or more equal values, in place."""
    start = 0
    for t in range(1, len(values) + 1):
        if t == len(values) or values[t] != values[start]:
            if t - start >= length:
                values[start:t] = np.nan
            start = t
