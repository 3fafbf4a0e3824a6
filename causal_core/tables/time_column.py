"""Finding where a table keeps time, without taking one of its series for it.

Dates speak for themselves. Numbers count as time only if both their name and their values say so.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.tables import dates
from causal_core.tables.clock import DAY, YEAR, elapsed, filled_share, name_step
from causal_core.tables.frames import INDEX, as_floats, is_number
from causal_core.tables.labels import could_label
from causal_core.tables.names import find_name, match_name, switched_off
from causal_core.tables.options import TableOptions
from causal_core.tables.time_names import kind_of, names_part, rank, restates_time
from causal_core.tables.time_numbers import (
    FIRST_YEAR,
    LAST_YEAR,
    advances,
    as_time,
    is_grid,
    known_numbers,
)
from causal_core.tables.times import TimeReading, read_part, repeats

# The parts that may come next after each, and the values that each may take.
_FINER = {
    "year": ("month", "day of year", "week", "quarter"),
    "month": ("day",),
    "day": ("clock", "hour"),
    "day of year": ("clock", "hour"),
    "hour": ("minute",),
    "minute": ("second",),
}
_RANGES = {
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (1, 53),
    "day of year": (1, 366),
    "day": (1, 31),
    "clock": (0, DAY),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60),
}
Found = tuple[TimeReading, np.ndarray]


def find_time(frame: pd.DataFrame, keys: tuple[str, ...], options: TableOptions) -> Found | None:
    """How to read the table's time, and the times; None if the rows are to stand as they are."""
    names = frame.columns.tolist()
    if switched_off(options.time, names):
        return None
    if options.time is not None:
        name = match_name(options.time, names, "--time")
        return _completed(frame, _named_time(frame[name], options))
    run = find_name(options.series or "", names)
    best, most = None, 0
    for reading in _likeliest(frame, [name for name in names if name not in run], keys, options):
        found = _completed(frame, reading)
        if not repeats(found[1], frame[run]).any():
            return found
        # Times repeat in a panel, but also in a column that is coarser than the real time.
        if (distinct := len(np.unique(found[1]))) > most:
            best, most = found, distinct
    return best


def _named_time(column: pd.Series, options: TableOptions) -> TimeReading:
    reading = _dated(column, options) or _clocked(column)
    if reading is None and not is_number(column):
        example = "".join(f" (it has {cell!r})" for cell in column.dropna().iloc[:1])
        raise InputError(
            f"Column {column.name!r} holds neither dates nor numbers{example}; write dates like "
            "2024-01-31, name another with --time, or take the rows as they stand with --time none."
        )
    return reading or as_time(column)


def _likeliest(
    frame: pd.DataFrame, names: list[str], keys: tuple[str, ...], options: TableOptions
) -> Iterator[TimeReading]:
    """The readings of the surest sort that the table has, each made only when it is asked for."""
    kinds = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    ranked = sorted(names, key=lambda name: (name not in keys or name == INDEX, rank(name)))
    wordy = [name for name in ranked if kinds[name].kind not in "iufb"]
    numeric = [name for name in ranked if kinds[name].kind in "iuf"]
    numbering = [name for name in numeric if kind_of(name) == "row number"]
    named = [name for name in numeric if (kind_of(name) or name in keys) and name not in numbering]
    promising = [name for name in wordy if kind_of(name) in ("date", "time")]
    sorts = (
        (_dated(frame[name], options) for name in wordy),
        (_by_name(frame, name, name in keys) for name in named),
        (_clocked(frame[n]) for n in wordy if kind_of(n) or n in keys or n == names[0]),
        (_by_values(frame[name]) for name in names[:1] if name in numeric),
        (_named_time(frame[name], options) for name in promising if frame[name].nunique() > 12),
        (_row_number(frame[name]) for name in numbering),
    )
    for sort in sorts:
        readings = filter(None, sort)
        if first := next(readings, None):
            return chain([first], readings)
    return iter(())


def holds_dates(column: pd.Series) -> bool:
    try:
        return _dated(column, TableOptions()) is not None
    except InputError:
        return True


def is_bookkeeping(column: pd.Series) -> bool:
    """Whether a column only restates the time or numbers the rows."""
    name = str(column.name)
    if restates_time(name) or holds_dates(column):
        return True
    counts = kind_of(name) in ("time", "counter", "row number", "some date")
    return counts and is_number(column) and is_grid(known_numbers(column))


def _dated(column: pd.Series, options: TableOptions) -> TimeReading | None:
    name = str(column.name)
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return TimeReading(name, "stamp") if column.notna().any() else None
    if column.dtype.kind in "iufbmc":
        return None
    form = dates.find_date_format(column, options.day_first)
    return TimeReading(name, "text", form=form) if form else None


def _clocked(column: pd.Series) -> TimeReading | None:
    if column.dtype.kind == "m":
        return TimeReading(str(column.name), "span")
    timed = not is_number(column) and dates.holds_clocks(column)
    return TimeReading(str(column.name), "clock") if timed else None


def _by_name(frame: pd.DataFrame, name: str, is_key: bool) -> TimeReading | None:
    """The surer the name, the less is asked of the values."""
    known, kind = known_numbers(frame[name]), kind_of(name)
    reading = as_time(frame[name])
    if kind == "year" and _has_finer_parts(frame, reading):
        return reading
    if len(known) < 3 or known.min() == known.max():
        return None
    if reading.kind != "number":
        sure = kind == "date" or (kind == "time" and advances(known))
        return reading if sure or _fills_calendar(frame, reading) else None
    changes = np.diff(known)
    sorted_by_it = not ((changes > 0).any() and (changes < 0).any())
    if kind in ("date", "time", "year"):
        in_order = advances(known) or (sorted_by_it and len(np.unique(known)) > 12)
        return reading if in_order or is_grid(known) else None
    if not is_grid(known):
        return None
    # An hour or a step that comes round again is a series, unless a panel explains it.
    counts_on = is_key or (kind == "counter" and advances(known))
    timely = counts_on or _has_finer_parts(frame, reading) or _once_in_each_run(frame, name)
    return reading if timely else None


def _once_in_each_run(frame: pd.DataFrame, name: str) -> bool:
    numbers = as_floats(frame[name])
    most = frame[name].value_counts().max()
    others = (other for other in frame.columns if kind_of(other) in (None, "row number"))
    runs = (n for n in others if could_label(frame[n]) and frame[n].nunique() <= 2 * most)
    return most == 1 or any(not repeats(numbers, frame[[run]]).any() for run in runs)


def _fills_calendar(frame: pd.DataFrame, reading: TimeReading) -> bool:
    """Whether numbers read as dates come at a round step, with few gaps."""
    times = np.unique(reading.read(frame))
    times = times[~np.isnan(times)]
    if filled_share(times) < 0.6:
        return False
    step = name_step(float(np.median(elapsed(times[:-1], times[1:]))), 0.02)
    return step.count in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 50, 100)


def _by_values(column: pd.Series) -> TimeReading | None:
    """A first column that looks like dates or years, and moves on like a clock."""
    head = as_floats(column)[:50]
    if len(head) < 5 or not head[0] >= FIRST_YEAR or not advances(known_numbers(column)):
        return None
    reading, known = as_time(column), known_numbers(column)
    if reading.kind != "number":
        return reading if _fills_calendar(column.to_frame(), reading) else None
    years = known.min() >= FIRST_YEAR and known.max() <= LAST_YEAR and is_grid(known)
    return replace(reading, unit=YEAR) if years else None


def _row_number(column: pd.Series) -> TimeReading | None:
    """Row numbers show where rows were dropped. They never reorder: they may be the stale ones."""
    name, known = str(column.name), known_numbers(column)
    if len(known) < max(0.9 * len(column), 3):
        return None
    if reading := _by_values(column):
        return reading
    if (np.diff(known) > 0).all():
        counting = is_grid(known) or (not (known % 1).any() and filled_share(known) > 0.2)
        return TimeReading(name, "number", None) if counting else None
    if not name.startswith(INDEX) and column.dropna().is_unique and is_grid(known):
        raise InputError(
            f"The row numbers in column {name!r} do not count up, so the order of time is unclear; "
            f"sort by them with --time {name!r}, or take the rows as they stand with --time none."
        )
    return None


def _completed(frame: pd.DataFrame, reading: TimeReading) -> Found:
    """The reading with the finer parts that other columns hold, and its times."""
    if reading.unit == YEAR and _has_finer_parts(frame, reading):
        reading = TimeReading(reading.column, "year")
    times = reading.read(frame)
    if _may_have_zone(frame[reading.column], reading) and _days_apart(times):
        reading = replace(reading, local=True)
        times = reading.read(frame)
    last = "" if reading.unit == YEAR else _finest_part(reading)
    while repeats(times, frame[[]]).any() and (found := _next_part(frame, reading, last)):
        reading, last = replace(reading, parts=(*reading.parts, found)), found[1]
        times = reading.read(frame)
    return reading, times


def _may_have_zone(column: pd.Series, reading: TimeReading) -> bool:
    if reading.kind == "text":
        return dates.has_offsets(column)
    return column.dtype.kind == "M" and not isinstance(column.dtype, np.dtype)


def _days_apart(times: np.ndarray) -> bool:
    head = np.unique(times[:100_000])
    head = head[~np.isnan(head)]
    return len(head) > 1 and bool(np.median(elapsed(head[:-1], head[1:])) >= 0.9 * DAY)


def _finest_part(reading: TimeReading) -> str:
    if reading.kind == "number":
        return {YEAR: "year", DAY: "day"}.get(reading.unit or 0, "")
    return {"year": "year", "clock": "", "span": ""}.get(reading.kind, "day")


def _has_finer_parts(frame: pd.DataFrame, reading: TimeReading) -> bool:
    """Whether whole years or days repeat, and another column tells their rows apart."""
    known = known_numbers(frame[reading.column])
    whole = reading.kind == "number" and not (known % 1).any() and (np.abs(known) < 1e5).all()
    if not whole or len(np.unique(known)) == len(known):
        return False
    return _next_part(frame, reading, _finest_part(reading)) is not None


def _next_part(frame: pd.DataFrame, reading: TimeReading, last: str) -> tuple[str, str] | None:
    """A column that holds the calendar part next finer than ``last``, and which part that is."""
    for part in _FINER.get(last, ()):
        for name in frame.columns.difference(reading.columns, sort=False):
            fits = names_part(name, part) or (part == "clock" and _clocked(frame[name]))
            if fits and _in_range(read_part(frame[name], part), part):
                return name, part
    return None


def _in_range(values: np.ndarray, part: str) -> bool:
    known, (low, high) = values[np.isfinite(values)], _RANGES[part]
    whole = part in ("clock", "second", "hour") or not (known % 1).any()
    return 2 * len(known) > len(values) and whole and low <= known.min() and known.max() <= high
