"""Series that were measured less often than the table has rows, and filled in between.

A value carried forward is stale, and an interpolated one knows the future. Either makes a series
seem to follow its own effects, or to lead its causes.
"""

import numpy as np

MEASURED, GAPS, CARRIED, INTERPOLATED = range(4)
_FEWEST_MEASUREMENTS = 40
_LEAST_SHARE = 0.15
# Past this many rows, a flat or straight stretch is the series' own, unless most are equally long.
_LONGEST_WAIT, _ON_SCHEDULE = 12, 0.8
_FINE = 0.05


def find_filling(values: np.ndarray, follows: np.ndarray) -> tuple[int, float]:
    """How a series was filled in, or `GAPS` if it mostly was not; and the grain of its values."""
    moves = _moves(values, follows)
    sizes = np.abs(moves[~np.isnan(moves)])
    if 2 * len(sizes) < np.count_nonzero(~np.isnan(values) & follows):
        return GAPS, 0.0
    if np.count_nonzero(sizes) < _FEWEST_MEASUREMENTS:
        return MEASURED, 0.0
    usual = float(sizes[sizes > 0].mean())
    kind = CARRIED if (sizes == 0).mean() > _LEAST_SHARE else INTERPOLATED
    bent = np.abs(np.diff(moves))
    if kind == INTERPOLATED and np.count_nonzero(bent < _FINE * usual) < _LEAST_SHARE * len(sizes):
        return MEASURED, 0.0
    measured = values[~np.isnan(values) & (moves != 0)]
    grain = _grain(measured, usual)
    made = _made_up(values, follows, kind, grain)
    waits = np.diff(np.flatnonzero(~made))
    if grain > _FINE * usual or made.mean() < _LEAST_SHARE or len(waits) < _FEWEST_MEASUREMENTS:
        return MEASURED, 0.0
    brief = (
        waits.mean() <= _LONGEST_WAIT and waits[waits > 2 * _LONGEST_WAIT].sum() < len(values) / 10
    )
    scheduled = np.bincount(waits).max() > _ON_SCHEDULE * len(waits)
    # Rain rests at zero and a valve at its stops, and a smooth curve is nearly straight anywhere.
    commonest = np.unique(values[made], return_counts=True)[1].max()
    kinks = np.nan_to_num(bent[~made[:-1]])
    kinked = kind == CARRIED or np.median(kinks) > 4 * _FINE * usual
    if (brief or scheduled) and kinked and commonest < made.sum() / 5:
        return kind, grain
    return MEASURED, 0.0


def unfill(values: np.ndarray, follows: np.ndarray, kind: int, grain: float) -> np.ndarray:
    """A copy with NaN for the values that were filled in."""
    if kind in (MEASURED, GAPS):
        return values.copy()
    return np.where(_made_up(values, follows, kind, grain), np.nan, values)


def _moves(values: np.ndarray, follows: np.ndarray) -> np.ndarray:
    return np.where(follows, np.diff(values, prepend=np.nan), np.nan)


def _made_up(values: np.ndarray, follows: np.ndarray, kind: int, grain: float) -> np.ndarray:
    moves = _moves(values, follows)
    if kind == CARRIED:
        return moves == 0
    return np.abs(np.diff(moves, append=np.nan)) <= 2.01 * grain


def _grain(values: np.ndarray, usual: float) -> float:
    """The largest power of ten of which all values are multiples, or their rounding error."""
    error = max(np.abs(values).max() * 1e-7, usual * 1e-9)
    for grain in 10.0 ** np.arange(np.ceil(np.log10(usual)), np.log10(error) + 1, -1):
        if np.abs(values - np.round(values / grain) * grain).max() <= error:
            return float(grain)
    return float(error)
