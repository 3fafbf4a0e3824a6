"""One piece of a table, read by a plan and put in order. A table in memory is a single piece."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.tables.cadence import Cadence, Spacing, elapsed
from causal_core.tables.frames import as_floats, bad_cell
from causal_core.tables.labels import level_codes, run_codes
from causal_core.tables.numbers import read_numbers
from causal_core.tables.plan import MOST_LEVELS, Plan
from causal_core.tables.repeats import repeated_time
from causal_core.tables.resampling import Interval
from causal_core.tables.tails import Tails, tails_of


class TooClose(InputError):
    """Its two times, in order, are less than a step apart."""


@dataclass
class Changes:
    """What reading did to a piece. ``rising`` and ``falling`` tell how time moved in the file."""

    source_rows: int
    empty_rows: int = 0
    timeless_rows: int = 0
    rising: bool = False
    falling: bool = False
    infinite: dict[str, int] = field(default_factory=dict)
    masked: dict[str, int] = field(default_factory=dict)
    unseen: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Segments:
    """The stretch of each run within a piece: its label, rows, and first and last time.

    With no time column, time is the position in the stretch, and ``lengths`` also counts the empty
    rows that were dropped.
    """

    labels: np.ndarray
    counts: np.ndarray
    lengths: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts


@dataclass(frozen=True)
class Scan:
    """All that a table's layout needs to know of one piece, and its longest run's first times."""

    segments: Segments
    spacing: Spacing
    tails: list[Tails]
    changes: Changes
    first_times: np.ndarray


@dataclass(frozen=True)
class Piece:
    """Rows in order of run and time. ``times`` is None where they simply follow one another."""

    values: np.ndarray
    times: np.ndarray | None
    segments: Segments
    changes: Changes

    def __len__(self) -> int:
        return self.values.shape[1]

    def scan(self, plan: Plan) -> Scan:
        if self.times is None:
            spacing = Spacing.steady(len(self) - int(np.count_nonzero(self.segments.counts)))
        else:
            intervals = self._within_runs(elapsed(self.times[:-1], self.times[1:]))
            if len(intervals) and intervals.min() == 0:
                assert plan.roles.time is not None
                first = self._within_runs(self.times[1:])[intervals.argmin()]
                raise repeated_time(plan.roles.time, self.times, first)
            spacing = Spacing.of(intervals, self.times)
        longest = self.segments.starts[self.segments.counts.argmax()] if len(self) else 0
        count = min(self.segments.counts.max(initial=0), 3_000)
        tails = [tails_of(line) for line in self.values]
        first = np.zeros(0) if self.times is None else self.times[longest:][:count].copy()
        return Scan(self.segments, spacing, tails, self.changes, first)

    def _run_ends(self) -> np.ndarray:
        """The rows that end a run and are followed by another."""
        return self.segments.starts[self.segments.counts > 0][1:] - 1

    def _within_runs(self, between_rows: np.ndarray) -> np.ndarray:
        ends = self._run_ends()
        return np.delete(between_rows, ends) if len(ends) else between_rows

    def count_steps(self, cadence: Cadence) -> tuple[np.ndarray, int]:
        """Steps from the piece's first row, with one from each run to the next; and the gaps."""
        if self.times is None:
            return np.arange(len(self)), 0
        steps = cadence.steps(self.times[:-1], self.times[1:])
        steps[self._run_ends()] = 1
        if (steps < 1).any():
            at = int(np.argmax(steps < 1))
            raise TooClose(self.times[at], self.times[at + 1])
        return np.r_[0, np.cumsum(steps)][: len(self)], int(np.count_nonzero(steps > 1))


def read_piece(frame: pd.DataFrame, times: np.ndarray | None, plan: Plan) -> Piece:
    """The planned series of ``frame``, whose rows have these ``times``."""
    changes = Changes(len(frame))
    values = _read_values(frame, plan, changes)
    kept = _kept_rows(values, times, changes)
    run = plan.roles.run
    codes, labels = run_codes(frame[run]) if run else (None, np.zeros(1))
    if run and codes is not None and (bad := (codes < 0) & (True if kept is None else kept)).any():
        raise bad_cell(frame[run], bad, "so the row belongs to no run; fill it in")
    lengths = _count_runs(codes, len(labels), len(frame))
    if kept is not None:
        if times is None:
            times = _positions(codes, len(frame))
        values, times = values.compress(kept, axis=1), times[kept]
        codes = None if codes is None else codes[kept]
    order = _order(times, codes, changes)
    if order is not None:
        values = values.take(order, axis=1)
        times = None if times is None else times[order]
    counts = lengths if kept is None else _count_runs(codes, len(labels), values.shape[1])
    return Piece(values, times, segments_of(labels, counts, lengths, times), changes)


def segments_of(
    labels: np.ndarray, counts: np.ndarray, lengths: np.ndarray, times: np.ndarray | None
) -> Segments:
    if times is None:
        return Segments(labels, counts, lengths, np.zeros(len(counts)), counts - 1.0)
    # A run whose rows were all dropped has no times; what stands in for them is never used.
    known = times if len(times) else np.zeros(1, times.dtype)
    stops = np.cumsum(counts)
    first, last = known.take(stops - counts, mode="clip"), known.take(stops - 1, mode="clip")
    return Segments(labels, counts, lengths, first, last)


def _count_runs(codes: np.ndarray | None, n_labels: int, n_rows: int) -> np.ndarray:
    return (
        np.array([n_rows]) if codes is None else np.bincount(codes + 1, minlength=n_labels + 1)[1:]
    )


def _positions(codes: np.ndarray | None, n_rows: int) -> np.ndarray:
    if codes is None:
        return np.arange(n_rows, dtype=np.float64)
    return pd.Series(codes).groupby(codes).cumcount().to_numpy(np.float64)


def _read_values(frame: pd.DataFrame, plan: Plan, changes: Changes) -> np.ndarray:
    """One line per series. A frame that is laid out so already is not copied, and never changed."""
    values = _as_laid_out(frame, plan)
    shared = values is not None
    if values is None:
        values = np.empty((len(plan.series), len(frame)))
        for line, series in zip(values, plan.series, strict=True):
            column = frame[series.name]
            if series.levels is None:
                line[:] = as_floats(read_numbers(column, series.spelling))
                continue
            line[:], unseen = level_codes(column, series.levels, plan.options.missing_words)
            if unseen:
                changes.unseen[series.name] = unseen[: MOST_LEVELS + 1]
    declared = plan.options.missing_numbers
    for at, series in enumerate(plan.series):
        codes = (*declared, *series.sentinels) if series.levels is None else ()
        infinite = np.isinf(values[at])
        if not codes and not infinite.any():
            continue
        if shared:
            values, shared = values.copy(), False
        with np.errstate(over="ignore"):
            coded = np.isin(values[at], [*codes, *np.array(codes, np.float32)])
        changes.infinite[series.name] = int(np.count_nonzero(infinite))
        changes.masked[series.name] = int(np.count_nonzero(coded))
        values[at, infinite | coded] = np.nan
    return values


def _as_laid_out(frame: pd.DataFrame, plan: Plan) -> np.ndarray | None:
    names = [series.name for series in plan.series]
    chosen = frame if names == frame.columns.tolist() else frame[names]
    numbers = all(series.levels is None for series in plan.series)
    if not numbers or any(kind != np.float64 for kind in chosen.dtypes.tolist()):
        return None
    values = np.ascontiguousarray(chosen.to_numpy().T)
    try:
        # Compiled kernels would be compiled a second time for a read-only array.
        values.flags.writeable = True
    except ValueError:
        return values.copy()
    return values


def _kept_rows(values: np.ndarray, times: np.ndarray | None, changes: Changes) -> np.ndarray | None:
    """Which rows have a time and some value; None if all do."""
    empty = np.isnan(values[0])
    for line in values[1:]:
        if not empty.any():
            break
        empty &= np.isnan(line)
    dropped = empty
    if times is not None:
        timeless = np.isnan(times)
        changes.timeless_rows = int(np.count_nonzero(timeless & ~empty))
        dropped, empty = empty | timeless, empty & ~timeless
    changes.empty_rows = int(np.count_nonzero(empty))
    return ~dropped if dropped.any() else None


def _order(
    times: np.ndarray | None, codes: np.ndarray | None, changes: Changes
) -> np.ndarray | None:
    """The order of rows by run and then time; None if they are in it."""
    order = None
    if codes is not None and (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
        codes, times = codes[order], None if times is None else times[order]
    if times is None:
        return order
    same_run = True if codes is None else codes[1:] == codes[:-1]
    changes.rising = bool(((times[1:] > times[:-1]) & same_run).any())
    changes.falling = bool(((times[1:] < times[:-1]) & same_run).any())
    if not changes.falling:
        return order
    keys = times.view(np.int64) if times.dtype.kind == "M" else times
    by_time = np.argsort(keys, kind="stable") if codes is None else np.lexsort((keys, codes))
    return by_time if order is None else order[by_time]


def resampled(piece: Piece, plan: Plan, interval: Interval) -> Piece:
    """The mean of each interval's known values, or a category's last."""
    assert piece.times is not None
    times, old = interval.floor(piece.times), piece.segments
    run = np.repeat(np.arange(len(old.counts)), old.counts)
    opens = np.r_[True, (times[1:] != times[:-1]) | (run[1:] != run[:-1])]
    groups = pd.DataFrame(piece.values.T, copy=False).groupby(opens.cumsum(), sort=False)
    means, times = groups.mean(), times[opens]
    if categories := [at for at, series in enumerate(plan.series) if series.levels]:
        means[categories] = groups[categories].last()
    counts = np.bincount(run[opens], minlength=len(old.counts))
    values = np.array(means.to_numpy().T, order="C")
    return Piece(values, times, segments_of(old.labels, counts, counts, times), piece.changes)
