"""From the scans of a table's pieces to the place of every row: its run, and its tick."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from causal_core.errors import InputError
from causal_core.tables.cadence import Cadence, Spacing, elapsed, find_cadence, show_time
from causal_core.tables.labels import label_text, number_labels
from causal_core.tables.pieces import Piece, Scan, Segments, TooClose
from causal_core.tables.plan import Plan
from causal_core.tables.resampling import Interval, advised_step, step_near
from causal_core.tables.rows import MOST_VALUES, Rows, Span

# The steps that each segment of a piece spans, and the piece's gaps.
Extents = tuple[np.ndarray, int]
Measure = Callable[[Cadence, list[int]], Sequence[Extents]]
_PER_SEGMENT = ("piece", "start", "count", "run", "tick")


class Overlap(Exception):
    """Pieces overlap in time, so only sorting the whole table can put it in order."""


@dataclass(frozen=True)
class Arrangement:
    """The segments that have rows, in their final order, and what was found on the way.

    Each array has an entry per segment: its piece, first row there, rows, run and first tick.
    """

    piece: np.ndarray
    start: np.ndarray
    count: np.ndarray
    run: np.ndarray
    tick: np.ndarray
    cadence: Cadence
    steady: tuple[bool, ...]
    gaps: int
    lost_steps: int
    period: tuple[np.generic, np.generic]
    run_labels: tuple[str, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        """Millions of short runs are sent to every worker, and their differences pack to little."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        changes = np.diff([state.pop(name) for name in _PER_SEGMENT], prepend=0)
        return state | {"packed": zlib.compress(changes.astype(np.int64).tobytes(), 1)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        changes = np.frombuffer(zlib.decompress(state.pop("packed")), np.int64)
        arrays = changes.reshape(len(_PER_SEGMENT), -1).cumsum(axis=1)
        self.__dict__.update(state | dict(zip(_PER_SEGMENT, arrays, strict=True)))

    @cached_property
    def stops(self) -> np.ndarray:
        return np.cumsum(self.count)

    @property
    def n_rows(self) -> int:
        return int(self.stops[-1])

    def rereads(self) -> float:
        """How many times a piece is loaded, on average, to read the table from end to end."""
        n_pieces = len(self.steady)
        stretch = (self.stops - 1) * n_pieces // self.n_rows
        return len(np.unique(stretch * n_pieces + self.piece)) / n_pieces

    def place(self, piece: Piece, number: int) -> Rows:
        """Piece ``number`` with its ticks and runs."""
        own = np.flatnonzero(self.piece == number)
        own = own[np.argsort(self.start[own])]
        tick = np.arange(len(piece)) if self.steady[number] else piece.count_steps(self.cadence)[0]
        shift = self.tick[own] - tick[self.start[own]]
        if shift.any():
            tick += np.repeat(shift, self.count[own])
        run = np.zeros(len(piece), np.int64)
        if self.run[own].any():
            run = np.repeat(self.run[own], self.count[own])
        return Rows(piece.values, tick, run)

    def assemble(self, span: Span, n_series: int, load: Callable[[int], Rows]) -> Rows:
        """Rows by their position in the whole table. ``load`` gives a piece, placed."""
        first, last = np.searchsorted(self.stops, [span.start, span.stop - 1], side="right")
        near = slice(first, last + 1)
        piece, stops = self.piece[near], self.stops[near]
        begins = np.clip(stops - self.count[near], *span)
        counts = np.clip(stops, *span) - begins
        sources = self.start[near] + begins - (stops - self.count[near])
        size = int(counts.sum())
        rows = Rows(np.empty((n_series, size)), np.empty(size, np.int64), np.empty(size, np.int64))
        for number in np.unique(piece[counts > 0]).tolist():
            own = (piece == number) & (counts > 0)
            source = _stretches(sources[own], counts[own])
            target = _stretches(begins[own] - span.start, counts[own])
            part = load(number)
            rows.values[:, target] = part.values[:, source]
            rows.tick[target], rows.run[target] = part.tick[source], part.run[source]
        return rows


def _stretches(starts: np.ndarray, counts: np.ndarray) -> slice | np.ndarray:
    shifts = starts - (np.cumsum(counts) - counts)
    if (shifts == shifts[0]).all():
        return slice(starts[0], starts[0] + counts.sum())
    return np.arange(counts.sum()) + np.repeat(shifts, counts)


def measure_piece(piece: Piece, cadence: Cadence) -> Extents:
    steps, gaps = piece.count_steps(cadence)
    starts, counts = piece.segments.starts, piece.segments.counts
    return steps.take(starts + counts - 1, mode="clip") - steps.take(starts, mode="clip"), gaps


def arrange(plan: Plan, scans: Sequence[Scan], measure: Measure) -> Arrangement:
    """Chain each run's segments by time. ``measure`` reads again the pieces that have gaps."""
    parts = [scan.segments for scan in scans]
    count = np.concatenate([part.counts for part in parts])
    if not count.any():
        raise InputError("The table has no rows with values.")
    run = number_labels([part.labels for part in parts])
    first, last = _times(parts, run, timed=plan.roles.time is not None)
    order = np.flatnonzero(count)
    order = order[np.lexsort((first[order], run[order]))]
    first, last = first[order], last[order]
    opens = np.concatenate([[True], run[order[1:]] != run[order[:-1]]])
    before, after = last[:-1][~opens[1:]], first[1:][~opens[1:]]
    if (after <= before).any():
        raise Overlap
    between = Spacing.of(elapsed(before, after), after)
    spacing = Spacing.merge([between, *(scan.spacing for scan in scans)])
    cadence = _cadence(plan, spacing, scans)
    joins = cadence.steps(before, after)
    steady = tuple(cadence.is_steady(scan.spacing) for scan in scans)
    extents = [(part.counts - 1, 0) for part in parts]
    unsteady = [at for at, part in enumerate(parts) if not steady[at] and part.counts.any()]
    with _explained(plan, cadence):
        if (joins < 1).any():
            raise TooClose(before[joins.argmin()], after[joins.argmin()])
        for at, measured in zip(unsteady, measure(cadence, unsteady), strict=True):
            extents[at] = measured
    extent = np.concatenate([spans for spans, _ in extents])[order]
    run, labels = (
        np.cumsum(opens) - 1,
        np.concatenate([part.labels for part in parts])[order[opens]],
    )
    moves = np.zeros(len(order), np.int64)
    moves[~opens] = extent[:-1][~opens[1:]] + joins
    moved = np.cumsum(moves)
    origin = first.min(keepdims=True)
    return Arrangement(
        piece=np.repeat(np.arange(len(parts)), [len(part.counts) for part in parts])[order],
        start=np.concatenate([part.starts for part in parts])[order],
        count=count[order],
        run=run,
        tick=moved + (cadence.steps(origin, first[opens]) - moved[opens])[run],
        cadence=cadence,
        steady=steady,
        gaps=int(sum(gaps for _, gaps in extents) + np.count_nonzero(joins > 1)),
        lost_steps=int((extent - count[order] + 1).sum() + (joins - 1).sum()),
        period=(origin[0], last.max()),
        run_labels=tuple(map(label_text, labels.tolist())) if len(labels) <= MOST_VALUES else (),
    )


def _times(parts: list[Segments], run: np.ndarray, timed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's first and last time. With no time column, a run's pieces follow on."""
    first = np.concatenate([part.first for part in parts])
    last = np.concatenate([part.last for part in parts])
    if timed or len(parts) == 1:
        return first, last
    order = np.argsort(run, kind="stable")
    lengths = np.concatenate([part.lengths for part in parts])[order]
    earlier = np.cumsum(lengths) - lengths
    offset = np.empty(len(run))
    offset[order] = earlier - earlier[np.searchsorted(run[order], run[order])]
    return first + offset, last + offset


def _cadence(plan: Plan, spacing: Spacing, scans: Sequence[Scan]) -> Cadence:
    time, resample = plan.roles.time, plan.options.resample
    if time is None:
        return Cadence()
    if resample is None and len(spacing.sizes) and not spacing.is_regular(spacing.typical()):
        advice = advised_step(max((scan.first_times for scan in scans), key=len), time).advice
        in_order = not (plan.roles.long or any(scan.changes.falling for scan in scans))
        raise InputError(
            f"The times in {time.name!r} are irregular, so lags have no length; average the rows "
            f"over a step with {advice}"
            f"{', or keep each as a step with --time none' * in_order}."
        )
    size = Interval.parse(resample, time).size if resample else None
    return find_cadence(spacing, time.seconds, size)


@contextmanager
def _explained(plan: Plan, cadence: Cadence) -> Iterator[None]:
    try:
        yield
    except TooClose as error:
        assert plan.roles.time is not None
        earlier, later = map(show_time, error.args)
        raise InputError(
            f"The times in {plan.time_name!r} are irregular: most are {cadence.describe()} apart, "
            f"but {later} follows {earlier}; correct that time, or average the rows that share a "
            f"step with {step_near(cadence.size, plan.roles.time, 6).advice}."
        ) from None
