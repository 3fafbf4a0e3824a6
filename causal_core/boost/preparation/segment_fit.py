"""The deterministic terms of one long segment, fitted by least squares."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.preparation.clock_changes import clock_offsets
from causal_core.boost.preparation.deterministic import Deterministic
from causal_core.boost.preparation.loudness import quiet_weights
from causal_core.boost.preparation.seasons import FEWEST_CYCLES, group_means, waves_at
from causal_core.boost.preparation.trends import most_slow_terms
from causal_core.boost.squares import some_squares
from causal_core.tables.rows import Rows
from causal_core.threads import thread_map

_OUTLIER = 4.0
_ROBUST_ROUNDS = 3
_AT_ONCE, _THREADS_PAY = 6, 2e5


@dataclass(frozen=True)
class SegmentFit:
    """The terms of the ticks ``first`` to ``last`` of a run.

    Attributes:
        shifts: The ticks at which its level shifts begin.
        growing: Which of the ``frequencies`` have waves that may grow over the segment.
        coefficients: Shaped (variables, terms), with the terms in the order of `columns`.
        ahead: The same for later ticks. A curved trend cannot be carried on, and it shares its work
            with slow waves in ways that cancel only inside; so these hold its last level.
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
    ahead: np.ndarray
    pattern: np.ndarray

    @property
    def n_terms(self) -> np.ndarray:
        return np.count_nonzero(np.hstack([self.coefficients, self.pattern]), axis=1)

    def columns(self, tick: np.ndarray) -> np.ndarray:
        """Polynomials, shifts, waves, and waves times time. Waves stop growing at the ends."""
        time = (tick - self.first) * (2 / max(self.last - self.first, 1)) - 1
        within = np.clip(time, -1, 1)
        slow = np.polynomial.legendre.legvander(time if self.slow == 2 else within, self.slow - 1)
        waves = waves_at(self.local(tick) - self.first, self.frequencies)
        growth = waves[np.repeat(self.growing, 2)] * within
        return np.vstack([slow.T, tick >= self.shifts[:, None], waves, growth])

    def at(self, tick: np.ndarray) -> np.ndarray:
        """The deterministic part of each variable."""
        columns = self.columns(tick)
        part = np.where(tick > self.last, self.ahead @ columns, self.coefficients @ columns)
        period = self.pattern.shape[1]
        return part + self.pattern[:, self.local(tick) % period] if period else part

    def split(self, coefficients: np.ndarray) -> list[np.ndarray]:
        """Those of the four kinds of `columns`, each shaped (terms, variables)."""
        sizes = [self.slow, len(self.shifts), 2 * len(self.frequencies)]
        return np.split(coefficients.T, np.cumsum(sizes))

    def local(self, tick: np.ndarray) -> np.ndarray:
        return tick + self.offsets[np.searchsorted(self.changes, tick, "right")]


def fit_segment(
    values: np.ndarray, rows: Rows, terms: Deterministic, clock: SegmentFit | None, weighted: bool
) -> SegmentFit:
    """Take the terms out of ``values``, in place, and return their fit.

    ``clock`` is another fit of these rows, whose changes of the clock are taken over.
    """
    tick, n = rows.tick, len(rows)
    run, first, last = int(rows.run[0]), int(tick[0]), int(tick[-1])
    shifts = terms.shifts.take(terms.shifts.inside(run, first, last))
    offsets = clock.local(tick) - tick if clock else 0 * tick
    if terms.hour and not clock:
        offsets = clock_offsets(values[terms.seasonal], rows, terms.hour)
    changed = np.flatnonzero(np.diff(offsets)) + 1
    frequencies = np.array(terms.frequencies if 6 * len(terms.frequencies) < n else ())
    # A season may grow, and its frequency is an estimate. Both show only over several cycles.
    growing = (frequencies * (last - first) >= FEWEST_CYCLES) & (12 * len(frequencies) < n)
    slow, empty = min(max(terms.slow, 1), most_slow_terms(n)), np.empty((len(values), 0))
    fit = SegmentFit(
        run, first, last, n, slow, shifts.tick, frequencies, growing,
        tick[changed], offsets[np.r_[0, changed]], empty, empty, empty,
    )  # fmt: skip
    waves = terms.waves[: len(frequencies)]
    has = np.vstack(
        [
            np.arange(slow)[:, None] < np.maximum(terms.polynomials, 1),
            shifts.moves,
            np.repeat(np.vstack([waves, waves[growing]]), 2, axis=0),
        ]
    )
    weights, columns = quiet_weights(values) if weighted else {}, fit.columns(tick)
    straight = has.T & ~np.isin(np.arange(len(has)), range(2, slow))
    fits = _project_out(values, columns, [has.T, straight][: 1 + (slow > 2)], weights)
    coefficients, ahead = fits[0], fits[-1]
    if slow > 2:
        ahead[:, 1] = 0
        ahead[:, 0] += (coefficients - ahead) @ columns[:, -max(n // slow, 1) :].mean(axis=1)
    fit = replace(fit, coefficients=coefficients, ahead=ahead)
    if not n >= FEWEST_CYCLES * terms.period > 0:
        return fit
    phase = (tick + offsets) % terms.period
    pattern = group_means(values, phase, terms.period) * terms.patterned[:, None]
    values -= pattern[:, phase]
    return replace(fit, pattern=pattern)


def _project_out(
    values: np.ndarray,
    columns: np.ndarray,
    choices: list[np.ndarray],
    weights: dict[int, np.ndarray],
) -> np.ndarray:
    """The coefficients for each choice of every variable's terms. The first fit is subtracted."""
    by_row, ridge = np.ascontiguousarray(columns.T), 1e-10 * columns.shape[1] * np.eye(len(columns))
    gram = by_row.T @ by_row

    def fit_some(first: int) -> np.ndarray:
        some = slice(first, first + _AT_ONCE)
        own = values[some]
        scales, grams = np.ones(own.shape), np.repeat(gram[None], len(own), axis=0)
        for i in (i for i in range(len(own)) if first + i in weights):
            # All but the loud rows have the same weight.
            scales[i], most = weights[first + i], weights[first + i].max()
            grams[i] = most * gram - some_squares(by_row, most - scales[i])
        fits = np.array(
            [_fit_robustly(own, by_row, scales, grams + ridge, has[some]) for has in choices]
        )
        own -= fits[0] @ columns
        return fits

    batches = range(0, len(values), _AT_ONCE)
    fits = thread_map(fit_some, batches, columns.size > _THREADS_PAY)
    return np.concatenate([np.empty((len(choices), 0, len(columns))), *fits], axis=1)


def _fit_robustly(
    values: np.ndarray, by_row: np.ndarray, weights: np.ndarray, grams: np.ndarray, has: np.ndarray
) -> np.ndarray:
    """Made again without outliers, which would bend the fit into a shared pattern.

    ``grams`` are those of all rows. The rows that are ignored are taken off them.
    """
    ignored = wild = np.isnan(values)
    pulls, roots = np.where(ignored, 0, values) * weights, np.sqrt(weights)
    coefficients, pending = np.zeros(has.shape), np.arange(len(values))
    terms = np.flatnonzero(has.any(axis=0))
    held, identity = has[:, terms], np.eye(len(terms))
    for _ in range(_ROBUST_ROUNDS):
        for i in np.flatnonzero(wild.any(axis=1)).tolist():
            grams[i] -= some_squares(by_row, weights[i] * wild[i])
        pulls[wild] = 0
        own, cross = held[pending, :, None], (pulls[pending] @ by_row)[:, terms, None]
        blocks = np.where(own & own.mT, grams[pending].take(terms, 1).take(terms, 2), identity)
        coefficients[pending[:, None], terms] = np.linalg.solve(blocks, cross * own)[:, :, 0]
        sizes = np.abs(values - coefficients @ by_row.T) * roots
        ordered = np.sort(sizes[:, :: max(sizes.shape[1] // 1000, 1)], axis=1)
        usual = ordered[np.arange(len(sizes)), (~np.isnan(ordered)).sum(axis=1) * 9 // 10, None]
        wild = (sizes > _OUTLIER * usual + 1e-6) & ~ignored
        if not len(pending := np.flatnonzero(wild.any(axis=1))):
            break
        ignored = ignored | wild
    return coefficients
