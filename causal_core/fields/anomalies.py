"""The deterministic terms of a field, and each cell without them."""

import numpy as np
from scipy.linalg import orth

from causal_core.boost.preparation.seasons import find_frequencies, waves_at
from causal_core.tables.cadence import DAY, SECONDS_IN, YEAR, Spacing, elapsed
from causal_core.tables.rows import Rows

_OVERTONES = 6
# A cell varies if its anomalies are larger than this share of its values; rounding is smaller.
_STEADY = 3e-7


def deterministic_terms(times: np.ndarray, degree: int, seasons: bool = True) -> np.ndarray:
    """Orthonormal rows: a trend of this ``degree``, and the seasons that dates imply."""
    since, steps = _since_start(times), steps_of(times)
    terms = [np.polynomial.legendre.legvander(2 * steps / steps[-1] - 1, degree).T]
    if seasons and times.dtype.kind == "M":
        step = Spacing.of(np.diff(since), times).typical()
        if since[-1] > 1.5 * YEAR and step < 0.75 * YEAR:
            monthly = step > 0.9 * SECONDS_IN["month"]
            years = np.round(since / SECONDS_IN["month"]) / 12 if monthly else since / YEAR
            year = waves_at(years, np.arange(1, _OVERTONES + 1))
            # A season may grow or shift over a long record.
            terms += [year, year[:2] * steps / steps[-1]] if degree > 1 else [year]
        if step < 0.75 * DAY and since[-1] > 3 * DAY:
            terms.append(waves_at(steps / round(DAY / step), np.arange(1, 5)))
    return _orthonormal(np.vstack(terms))


def with_cycles(terms: np.ndarray, series: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The terms, and a wave for each sharp peak that they leave in the spectra of ``series``."""
    left, ticks = anomalies(series, terms), steps_of(times)
    left = left[~np.isnan(left).all(axis=1)]
    left /= np.nanstd(left, axis=1, keepdims=True)
    found = find_frequencies(left, Rows(left, ticks, np.zeros_like(ticks))) if len(left) else []
    # The top of a peak is known only so well, and a wave that drifts makes up for that.
    waves = waves_at(ticks, found)
    return _orthonormal(np.vstack([terms, waves, waves * ticks / ticks[-1]]))


def steps_of(times: np.ndarray) -> np.ndarray:
    """How many steps each time lies after the first."""
    intervals = np.diff(_since_start(times))
    step = Spacing.of(intervals, times).typical()
    return np.r_[0, np.cumsum(np.maximum(np.round(intervals / step), 1))].astype(np.int64)


def anomalies(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Each row less its fit on the terms; all NaN if it has too few values or never varies."""
    left = (values @ terms.T) @ terms
    np.subtract(values, left, out=left)
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    broken = np.flatnonzero((counts < values.shape[1]) & (counts > 2 * len(terms)))
    if len(broken):
        seen = ~np.isnan(values[broken])
        grams = np.stack([seen @ (terms * term).T for term in terms], axis=1)
        centred = values[broken] - np.nanmean(values[broken], axis=1, keepdims=True)
        sums = np.where(seen, centred, 0) @ terms.T
        fit = np.linalg.solve(grams + 1e-10 * np.eye(len(terms)), sums[..., None])[..., 0]
        left[broken] = centred - fit @ terms
    spread, size = (np.fmax.reduce(np.abs(each), axis=1) for each in (left, values))
    left[~(spread > _STEADY * size)] = np.nan
    return left


def _since_start(times: np.ndarray) -> np.ndarray:
    if times.dtype.kind == "m":
        return (times - times[0]) / np.timedelta64(1, "s")
    return elapsed(times[:1], times).astype(float)


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(orth(rows.T, 1e-6).T)
