"""Time that is spread over columns: a date and a time of day, or a year, a month and a day."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_core.tables import dates
from causal_core.tables.cadence import DAY, YEAR
from causal_core.tables.frames import is_number
from causal_core.tables.names import is_numbered
from causal_core.tables.time_names import names_part
from causal_core.tables.time_numbers import known_numbers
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


def clocked(column: pd.Series) -> TimeReading | None:
    """A column of times of day, or of time elapsed."""
    if column.dtype.kind == "m" or (not is_number(column) and dates.holds_spans(column)):
        return TimeReading(str(column.name), "span")
    timed = not is_number(column) and dates.holds_clocks(column)
    return TimeReading(str(column.name), "clock") if timed else None


def completed(frame: pd.DataFrame, reading: TimeReading) -> Found:
    """The reading with the finer parts that other columns hold, and its times."""
    if reading.unit == YEAR and has_finer_parts(frame, reading):
        reading = TimeReading(reading.column, "year")
    times = reading.read(frame)
    zoned = reading.kind == "epoch" or _has_zone(frame[reading.column], reading)
    local = times.dtype.kind == "M" and _days_apart(times)
    clock = _named_zone(frame[reading.column], reading)
    reading = replace(reading, zoned=zoned, local=local, clock=clock)
    times = reading.read(frame) if zoned and local else times
    last = "" if reading.unit == YEAR else _finest_part(reading)
    while repeats(times, frame[[]]).any() and (found := _next_part(frame, reading, last)):
        local = reading.local and found[1] not in ("clock", "hour")
        reading, last = replace(reading, parts=(*reading.parts, found), local=local), found[1]
        times = reading.read(frame)
    return reading, times


def _named_zone(column: pd.Series, reading: TimeReading) -> str:
    """Text names only offsets, so the first one stands for its zone."""
    if reading.kind == "text":
        return dates.first_offset(column)
    return str(getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None) or "")


def _has_zone(column: pd.Series, reading: TimeReading) -> bool:
    if reading.kind == "text":
        return dates.has_offsets(column)
    return column.dtype.kind == "M" and not isinstance(column.dtype, np.dtype)


def _days_apart(times: np.ndarray) -> bool:
    waits = np.diff(np.sort(times[:100_000], kind="stable"))
    waits = waits[waits > np.timedelta64(0, "s")]
    return bool(len(waits) and (waits >= np.timedelta64(21, "h")).mean() >= 0.5)


def _finest_part(reading: TimeReading) -> str:
    if reading.kind == "number":
        return {YEAR: "year", DAY: "day"}.get(reading.unit or 0, "")
    return {"year": "year", "clock": "", "span": "", "label": ""}.get(reading.kind, "day")


def has_finer_parts(frame: pd.DataFrame, reading: TimeReading) -> bool:
    """Whether whole years or days repeat, and another column tells their rows apart."""
    if reading.kind != "number" or not is_number(frame[reading.column]):
        return False
    known = known_numbers(frame[reading.column])
    whole = not (known % 1).any() and (np.abs(known) < 1e5).all()
    if not whole or len(np.unique(known)) == len(known):
        return False
    return _next_part(frame, reading, _finest_part(reading)) is not None


def _next_part(frame: pd.DataFrame, reading: TimeReading, last: str) -> tuple[str, str] | None:
    """A column that holds the calendar part next finer than ``last``, and which part that is."""
    for part in _FINER.get(last, ()):
        for name in frame.columns.difference(reading.columns, sort=False):
            # With no header, the parts follow one another.
            follows = is_numbered(name) and name == f"x{len(reading.columns) + 1}"
            fits = names_part(name, part) or (clocked(frame[name]) if part == "clock" else follows)
            if fits and _in_range(read_part(frame[name], part), part):
                return name, part
    return None


def _in_range(values: np.ndarray, part: str) -> bool:
    known, (low, high) = values[np.isfinite(values)], _RANGES[part]
    whole = part in ("clock", "second", "hour") or not (known % 1).any()
    return 2 * len(known) > len(values) and whole and low <= known.min() and known.max() <= high
