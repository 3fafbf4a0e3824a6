"""The deterministic terms of one long segment, fitted by least squares."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from causal_core.boost.preparation.clock_changes import clock_offsets
from causal_core.boost.preparation.deterministic import Deterministic
from causal_core.boost.preparation.seasons import FEWEST_CYCLES, group_means, waves_at
from causal_core.boost.preparation.trends import most_slow_terms
from causal_core.tables.rows import Rows

_OUTLIER = 4.0
_ROBUST_ROUNDS = 3
_LOCAL_ROWS = 64


@dataclass(frozen=True)
class SegmentFit:
    """The terms of the ticks ``first`` to ``last`` of a run.

    Attributes:
        shifts: The ticks at which its level shifts begin.
        growing: Which of the ``frequencies`` have waves that may grow over the segment.
        coefficients: Shaped (variables, terms), with the terms in the order of `columns`.
        pattern: Each variable's mean at each phase; it has no phases if there is no period.
        changes: The ticks at which the local clock changes, and ``offsets`` how far ahead it is
            before the first of them and after each.
    """

    run: int
    first: int
    last: int
    n_rows: int
    slow: int
    shifts: np.ndarray
    frequencies: np.ndarray
    growing: np.ndarray
    changes: np.ndarray
    offsets: np.ndarray
    coefficients: np.ndarray
    pattern: np.ndarray

    @property
    def n_terms(self) -> np.ndarray:
        return np.count_nonzero(np.hstack([self.coefficients, self.pattern]), axis=1)

    def columns(self, tick: np.ndarray) -> np.ndarray:
        """Polynomials, shifts, waves, and waves times time. Only a straight trend goes on."""
        time = (tick - self.first) * (2 / max(self.last - self.first, 1)) - 1
        within = np.clip(time, -1, 1)
        slow = np.polynomial.legendre.legvander(time if self.slow == 2 else within, self.slow - 1)
        waves = waves_at(self._local(tick) - self.first, self.frequencies)
        growth = waves[np.repeat(self.growing, 2)] * within
        return np.vstack([slow.T, tick >= self.shifts[:, None], waves, growth])

    def at(self, tick: np.ndarray) -> np.ndarray:
        """The deterministic part of each variable."""
        part = self.coefficients @ self.columns(tick)
        period = self.pattern.shape[1]
        return part + self.pattern[:, self._local(tick) % period] if period else part

    def split(self) -> list[np.ndarray]:
        """The coefficients of the four kinds of `columns`, each shaped (terms, variables)."""
        sizes = [self.slow, len(self.shifts), 2 * len(self.frequencies)]
        return np.split(self.coefficients.T, np.cumsum(sizes))

    def _local(self, tick: np.ndarray) -> np.ndarray:
        return tick + self.offsets[np.searchsorted(self.changes, tick, "right")]


def fit_segment(values: np.ndarray, rows: Rows, terms: Deterministic) -> SegmentFit:
    """Take the terms out of ``values``, in place, and return their fit."""
    tick, n = rows.tick, len(rows)
    run, first, last = int(rows.run[0]), int(tick[0]), int(tick[-1])
    shifts = terms.shifts.take(terms.shifts.inside(run, first, last))
    offsets = clock_offsets(values[terms.seasonal], rows, terms.hour) if terms.hour else 0 * tick
    changed = np.flatnonzero(np.diff(offsets)) + 1
    frequencies = np.array(terms.frequencies if 6 * len(terms.frequencies) < n else ())
    # A season may grow, and its frequency is an estimate. Both show only over several cycles.
    growing = (frequencies * (last - first) >= FEWEST_CYCLES) & (12 * len(frequencies) < n)
    slow, empty = min(max(terms.slow, 1), most_slow_terms(n)), np.empty((len(values), 0))
    fit = SegmentFit(
        run, first, last, n, slow, shifts.tick, frequencies, growing,
        tick[changed], offsets[np.r_[0, changed]], empty, empty,
    )  # fmt: skip
    waves = terms.waves[: len(frequencies)]
    has = np.vstack(
        [
            terms.trended | (np.arange(slow) == 0)[:, None],
            shifts.moves,
            np.repeat(np.vstack([waves, waves[growing]]), 2, axis=0),
        ]
    )
    fit = replace(fit, coefficients=_project_out(values, fit.columns(tick), has.T))
    if not n >= FEWEST_CYCLES * terms.period > 0:
        return fit
    phase = (tick + offsets) % terms.period
    pattern = group_means(values, phase, terms.period) * terms.patterned[:, None]
    values -= pattern[:, phase]
    return replace(fit, pattern=pattern)


def _project_out(values: np.ndarray, columns: np.ndarray, has: np.ndarray) -> np.ndarray:
    """Subtract the fit, made again without outliers, which would bend it into a shared pattern."""
    ridge = 1e-10 * columns.shape[1] * np.eye(len(columns))
    gram, weights = columns @ columns.T + ridge, _quiet_weights(values)
    ignored, known = np.isnan(values), np.nan_to_num(values)
    coefficients, pending = np.zeros(has.shape), np.arange(len(values))
    for _ in range(_ROBUST_ROUNDS):
        for i in pending.tolist():
            if i in weights:
                weighted = columns * (weights[i] * ~ignored[i])
                own, cross = weighted @ columns.T + 1e-3 * ridge, weighted @ known[i]
            else:
                absent = columns[:, ignored[i]]
                own, cross = gram - absent @ absent.T, columns @ (known[i] * ~ignored[i])
            coefficients[i, has[i]] = np.linalg.solve(own[has[i]][:, has[i]], cross[has[i]])
        left = values - coefficients @ columns
        sizes = np.abs(left)
        ordered = np.sort(sizes[:, :: max(sizes.shape[1] // 1000, 1)], axis=1)
        usual = ordered[np.arange(len(left)), (~np.isnan(ordered)).sum(axis=1) * 9 // 10, None]
        wild = (sizes > _OUTLIER * usual + 1e-6) & ~ignored
        if not len(pending := np.flatnonzero(wild.any(axis=1))):
            break
        ignored |= wild
    values[:] = left
    return coefficients


def _quiet_weights(values: np.ndarray) -> dict[int, np.ndarray]:
    """Weights for the variables that have loud stretches, whose noise would shift the quiet ones."""
    count = values.shape[1] // _LOCAL_ROWS
    if count < 4:
        return {}
    moves = np.abs(np.diff(values[:, : count * _LOCAL_ROWS].reshape(len(values), count, -1)))
    # A median, so that one jump or spike does not make its stretch loud. It is NaN among holes.
    local = np.sort(moves, axis=2)[:, :, _LOCAL_ROWS // 2]
    quiet = np.sort(local, axis=1)[:, count // 4]
    stretch, weights = np.minimum(np.arange(values.shape[1]) // _LOCAL_ROWS, count - 1), {}
    for i in np.flatnonzero((quiet > 0) & (local > _OUTLIER * quiet[:, None]).any(axis=1)).tolist():
        loudness = maximum_filter1d(np.fmax(local[i] / (2 * quiet[i]), 1), 3)
        weights[i] = loudness[stretch] ** -2.0
    return weights
