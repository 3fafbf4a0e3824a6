"""Reading the time of each row, once it is known where and how a table keeps it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from causal_core.tables import dates
from causal_core.tables.cadence import DAY, SECONDS_IN, YEAR, Spacing
from causal_core.tables.frames import as_floats, as_text, bad_cell, is_number
from causal_core.tables.numbers import Spelling, read_numbers

Kind = Literal[
    "stamp", "text", "clock", "span", "number", "label", "epoch", "serial", "digits", "year"
]
NUMBER_IN_LABEL = r"^[^\d]+(\d+)$|^(\d{4})[-/–]\d{2,4}$"
_SPREADSHEET_EPOCH = np.array(["1899-12-30"], "datetime64[us]")


@dataclass(frozen=True)
class TimeReading:
    """Where a table keeps time, and how to read it.

    ``kind`` says what ``column`` holds. ``parts`` pairs each further column with what it adds,
    such as ("mo", "month"). ``unit`` is the seconds in one of a plain number, where known, and
    ``pattern`` the calendar parts packed into digits. ``local`` drops any offset from UTC, so that
    days stay whole, and ``zoned`` tells if there is one. ``zone`` is that of times on a wall
    clock, and ``groups`` are the columns within which times are distinct. ``clock`` is the zone
    that the column itself names.
    """

    column: str
    kind: Kind
    unit: float | None = 1.0
    form: dates.DateFormat | None = None
    pattern: tuple[str, ...] = ()
    parts: tuple[tuple[str, str], ...] = ()
    local: bool = False
    zoned: bool = False
    zone: str | None = None
    groups: tuple[str, ...] = ()
    clock: str = ""

    @property
    def columns(self) -> list[str]:
        return [self.column, *(name for name, _ in self.parts)]

    @property
    def name(self) -> str:
        return " + ".join(self.columns)

    @property
    def is_plain(self) -> bool:
        """Whether times are numbers in the column's own unit."""
        return self.kind in ("number", "label")

    @property
    def seconds(self) -> float | None:
        """The seconds in one unit of what `read` returns, if that is known."""
        return self.unit if self.is_plain else 1.0

    def read(self, frame: pd.DataFrame) -> np.ndarray:
        """Instants (datetime64) or plain numbers (float64); NaT or NaN where there is no time."""
        column = frame[self.column]
        parts = {part: read_part(frame[name], part) for name, part in self.parts}
        if self.kind == "year":
            times = _from_parts({"year": _numbers(column), **parts})
        else:
            times = self._read_column(column)
            if parts and self.kind == "number":
                times = times + _seconds_into_day(parts) / DAY
            elif parts:
                times = dates.add_seconds(times, _seconds_into_day(parts))
        if (unread := np.isnan(times)).any():
            for name in self.columns:
                unread[unread] = ~dates.is_blank(as_text(frame[name][unread]))
            if unread.any():
                complaint = "which does not read as a time like the rest; correct it or the row"
                raise bad_cell(column, unread, complaint)
        return in_zone(times, frame[list(self.groups)], self.zone) if self.zone else times

    def _read_column(self, column: pd.Series) -> np.ndarray:
        if self.kind == "stamp":
            return _stamps(column, self.local)
        if self.form is not None:
            return dates.read_dates(column, self.form, self.local)
        if self.kind == "clock":
            return dates.past_midnight(dates.read_clocks(column))
        if self.kind == "span":
            return as_floats(pd.to_timedelta(column, errors="coerce").dt.total_seconds())
        if self.kind == "label":
            column = as_text(column).str.replace(NUMBER_IN_LABEL, r"\1\2", regex=True)
        if self.kind == "epoch" and self.unit == 1e-9 and column.dtype == np.int64:
            return column.to_numpy().view("datetime64[ns]")
        numbers = _numbers(column)
        if self.kind == "epoch":
            return dates.add_seconds(np.zeros(1, "datetime64[us]"), numbers * (self.unit or 1))
        if self.kind == "serial":
            return dates.add_seconds(_SPREADSHEET_EPOCH, np.round(numbers * DAY, 3))
        if self.kind == "digits":
            return from_digits(np.round(numbers * (self.unit or 1)), self.pattern)
        return numbers


def _numbers(column: pd.Series) -> np.ndarray:
    numbers = as_floats(read_numbers(column, Spelling()))
    return np.where(np.isinf(numbers), np.nan, numbers)


def _stamps(column: pd.Series, local: bool) -> np.ndarray:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    elif isinstance(column.dtype, pd.ArrowDtype):
        column = pd.Series(column.array.__arrow_array__().to_pandas(date_as_object=False))
    if column.dt.tz is not None:
        column = column.dt.tz_localize(None) if local else column.dt.tz_convert(None)
    return column.to_numpy()


def read_part(column: pd.Series, part: str) -> np.ndarray:
    """One calendar part as numbers, NaN where unreadable. A "clock" gives seconds."""
    if column.dtype.kind == "m":
        return as_floats(column.dt.total_seconds())
    if is_number(column):
        numbers = as_floats(column)
        if part != "clock":
            return numbers
        hhmm = np.nanmax(numbers, initial=0) > 24
        return numbers // 100 * 3600 + numbers % 100 * 60 if hhmm else numbers * 3600
    if part == "clock":
        dotted = r"^(\d\d?)\.(\d\d)\.(\d\d)$"
        return dates.read_clocks(as_text(column).str.replace(dotted, r"\1:\2:\3", regex=True))
    codes, spelled = pd.factorize(as_text(column))
    if part == "month":
        return np.array([dates.month_number(word) for word in spelled])[codes]
    return as_floats(pd.to_numeric(spelled.str.lstrip("QqWw"), errors="coerce").to_series())[codes]


def _seconds_into_day(parts: dict[str, np.ndarray]) -> np.ndarray:
    sizes = {"clock": 1.0} | {unit: SECONDS_IN[unit] for unit in ("hour", "minute", "second")}
    return np.asarray(sum(parts[part] * size for part, size in sizes.items() if part in parts))


def _from_parts(parts: dict[str, np.ndarray]) -> np.ndarray:
    """Instants from a year and finer parts; NaT for a date that does not exist."""
    month = parts["quarter"] * 3 - 2 if "quarter" in parts else parts.get("month", 1)
    with np.errstate(invalid="ignore"):
        months = np.asarray((parts["year"] - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months + np.asarray(parts.get("day", 1) - 1).astype("timedelta64[D]")
    real = (days.astype("datetime64[M]") == months) & (month >= 1) & (month <= 12)
    days = np.where(real, days, np.datetime64("NaT", "D"))
    later = parts.get("day of year", 1) - 1
    if "week" in parts:
        # ISO weeks: the first is the one that holds 4 January, and each begins on Monday.
        later = 3 - (days.view(np.int64) + 6) % 7 + 7 * (parts["week"] - 1)
    return dates.add_seconds(days, np.asarray(later * DAY + _seconds_into_day(parts)))


def from_digits(numbers: np.ndarray, pattern: tuple[str, ...]) -> np.ndarray:
    """Instants from numbers like 20240131: a year, then two digits for each of ``pattern``."""
    parts = {}
    for part in reversed(pattern):
        numbers, parts[part] = np.divmod(numbers, 100)
    return _from_parts({"year": numbers, **parts})


def as_instants(time: TimeReading, times: np.ndarray) -> np.ndarray:
    """Years as dates, and other plain numbers as seconds if their unit is known."""
    if times.dtype.kind == "M" or time.seconds != YEAR:
        return times if times.dtype.kind == "M" else times * (time.seconds or 1)
    spacing = Spacing.among(times)
    # Rounded, the start of a month may lie in the month before.
    years = times + (0.01 if len(spacing.sizes) and spacing.typical() > 0.07 else 1e-4)
    starts, ends = (_from_parts({"year": np.floor(years) + more}) for more in (0, 1))
    return starts + (ends - starts) * np.nan_to_num(years % 1)


def repeats(times: np.ndarray, groups: pd.DataFrame) -> np.ndarray:
    """Which rows have the time of an earlier row of their group."""
    if (times[1:] > times[:-1]).all() or (times[1:] < times[:-1]).all():
        return np.zeros(len(times), dtype=bool)
    keys = pd.DataFrame({at: groups[name].array for at, name in enumerate(groups)} | {-1: times})
    return keys.duplicated().to_numpy() & ~np.isnan(times)


def in_zone(times: np.ndarray, groups: pd.DataFrame, zone: str) -> np.ndarray:
    """Wall-clock times as UTC. Of a time that comes twice, the earlier row is in summer time."""
    newest_first = (times[1:] < times[:-1]).sum() > (times[1:] > times[:-1]).sum()
    way = slice(None, None, -1 if newest_first else 1)
    summer = ~repeats(times[way], groups.iloc[way])[way]
    zoned = pd.DatetimeIndex(times).tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    return zoned.tz_convert(None).to_numpy()
