"""The prepared table that every method reads: its layout, and stretches of its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal_core.durations import spell_duration
from causal_core.notes import Note

# From this many runs, a panel can show a course that they share.
MANY_RUNS = 6
# The most values of a column that can each make a part of the table.
MOST_VALUES = 200


@dataclass(frozen=True)
class Column:
    """One series over the whole table. A categorical one holds positions in ``levels``.

    If ``logged``, its values are the natural logarithms of the user's.
    """

    name: str
    low: float
    high: float
    missing: int = 0
    levels: tuple[str, ...] = ()
    logged: bool = False


@dataclass(frozen=True)
class TimeStep:
    """The time between rows, such as 15 of "minute" or 1 of "working day"."""

    count: float
    unit: str

    def describe(self, lag: float) -> str:
        """A lag in time units: "45 minutes"."""
        return spell_duration(self.count * lag, self.unit)


@dataclass(frozen=True)
class TimeAxis:
    """The time of each tick: ``start``, a number or an ISO date, and then steps of ``size``.

    Between dates a step is ``size`` seconds, or else whole ``months``. On a calendar of working
    days, ``days`` (counted from 1970) are those that have rows, and ``ticks`` are theirs. Dates
    that came with a ``zone`` are held in UTC.
    """

    start: str | float
    size: float
    months: int = 0
    days: tuple[int, ...] = ()
    ticks: tuple[int, ...] = ()
    zone: str = ""

    def at(self, tick: int) -> np.generic:
        return self.times(np.array([tick]))[0]

    def times(self, tick: np.ndarray) -> np.ndarray:
        if not isinstance(self.start, str):
            return np.asarray(self.start + tick * self.size, float)
        if self.days:
            known = np.maximum(np.searchsorted(self.ticks, tick, "right") - 1, 0)
            day = np.array(self.days, "datetime64[D]")[known]
            beyond = tick - np.array(self.ticks)[known]
            return np.where(beyond, np.busday_offset(day, beyond, "backward"), day)
        start = np.datetime64(self.start, "us")
        if self.months:
            return _months_later(start, tick * self.months)
        return start + np.rint(tick * self.size * 1e6).astype("timedelta64[us]")

    def on_clock(self, tick: np.ndarray) -> np.ndarray:
        """The dates as the clock on the wall shows them."""
        if not self.zone:
            return self.times(tick)
        import pandas as pd

        dates = pd.DatetimeIndex(self.times(tick), tz="UTC")
        return dates.tz_convert(self.zone).tz_localize(None).to_numpy()

    def shown(self, tick: np.ndarray, notes: Iterable[Note]) -> np.ndarray:
        """The times to give the user. A zone that the table's ``notes`` only guess moves none."""
        guessed = any(note.topic == "clock-change" for note in notes)
        return self.on_clock(tick) if guessed else self.times(tick)


def _months_later(start: np.datetime64, count: np.ndarray) -> np.ndarray:
    """The same day of the month, or its last day if it is shorter or ``start`` ends a month."""
    day, month = start.astype("datetime64[D]"), start.astype("datetime64[M]")
    months, one = (count + more for more in (0, 1)), np.timedelta64(1, "D")
    first, following = ((month + each.astype("m8[M]")).astype("datetime64[D]") for each in months)
    ends_month = (day + one).astype("datetime64[M]") != month
    later = following - one if ends_month else np.minimum(first + (day - month), following - one)
    return later + (start - day)


@dataclass(frozen=True)
class Layout:
    """What is known of a prepared table without holding its rows.

    ``axis`` gives the ticks their times, if there is a time column. ``run_starts`` holds each run's
    first tick, where many runs follow one another in time; it is empty if they share their times.
    The runs have ``run_labels``, if they are few, in the column ``run_name``.
    """

    columns: tuple[Column, ...]
    n_rows: int
    n_runs: int = 1
    step: TimeStep | None = None
    notes: tuple[Note, ...] = ()
    axis: TimeAxis | None = None
    run_starts: tuple[int, ...] = ()
    run_name: str = ""
    run_labels: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def name_tick(self, tick: int) -> str:
        """Its time, or its row if there is no time column."""
        from causal_core.tables.cadence import show_time

        if self.axis is None:
            return f"row {tick + 1:,}"
        return show_time(self.axis.shown(np.array([tick]), self.notes)[0])

    def most_rows_with_history(self, lag: int) -> int:
        """An upper bound: every run loses its first row, and some run its first ``lag``."""
        return max(self.n_rows - lag - (self.n_runs - 1), 0)


class Span(NamedTuple):
    """Rows ``start`` up to, but not including, ``stop``."""

    start: int
    stop: int


@dataclass(frozen=True)
class Rows:
    """Rows of a prepared table, in order of run and then of time.

    ``values`` is float64 with one C-contiguous row per series, and NaN where missing. ``tick``
    (int64) counts time steps from the table's earliest time, so it jumps at a gap. ``run``
    (int64) numbers the runs of a panel. ``weight``, if given, is how many times each row counts as
    an effect; causes reach back past it.
    """

    values: np.ndarray
    tick: np.ndarray
    run: np.ndarray
    weight: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.tick)

    def cut(self, span: Span) -> Rows:
        return self.take(slice(*span))

    def take(self, part: slice | np.ndarray) -> Rows:
        weight = None if self.weight is None else self.weight[part]
        return Rows(self.values[:, part], self.tick[part], self.run[part], weight)

    def has_history(self, lag: int) -> np.ndarray:
        """Which rows follow ``lag`` unbroken steps of their own run: no lag crosses a gap."""
        whole = np.zeros(len(self), dtype=bool)
        kept = max(len(self) - lag, 0)
        whole[lag:] = (self.tick[lag:] - self.tick[:kept] == lag) & (
            self.run[lag:] == self.run[:kept]
        )
        return whole


def join_rows(parts: Sequence[Rows]) -> Rows:
    """Stretches of one table, in order, as one. What lies between them reads as a gap."""
    if len(parts) == 1:
        return parts[0]
    weights = [part.weight for part in parts if part.weight is not None]
    return Rows(
        np.concatenate([part.values for part in parts], axis=1),
        np.concatenate([part.tick for part in parts]),
        np.concatenate([part.run for part in parts]),
        np.concatenate(weights) if weights else None,
    )
