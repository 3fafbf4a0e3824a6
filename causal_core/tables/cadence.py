"""The step between rows, and how many steps lie between two times.

Times are datetime64, measured in seconds, or float64 in the column's own unit. One rule covers
jitter, months and clock changes: an interval counts as the nearest whole number of steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_core.tables.rows import TimeStep

DAY = 86_400.0
YEAR = 365.2425 * DAY
_MODEL_DAY = YEAR / DAY / 360
SECONDS_IN = {
    "year": YEAR,
    "quarter": YEAR / 4,
    "month": YEAR / 12,
    "week": 7 * DAY,
    "day": DAY,
    "hour": 3_600.0,
    "minute": 60.0,
    "second": 1.0,
    "millisecond": 1e-3,
    "microsecond": 1e-6,
    "nanosecond": 1e-9,
}
# Times are regular if this share of the short intervals is within _JITTER of a whole step.
_REGULAR_SHARE, _JITTER = 0.8, 0.25
# Absent working days are holidays if they come so few at a time, and so few in all.
_LONGEST_HOLIDAY, _HOLIDAY_SHARE = 3, 0.08
_NO_DAYS = np.array([], dtype="datetime64[D]")


def elapsed(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    if later.dtype.kind != "M":
        return later - earlier
    change = later - earlier
    per_second = np.timedelta64(1, "s") / np.ones(1, change.dtype)
    return change.view(np.int64) / per_second


def show_time(time: Any) -> str:
    if isinstance(time, np.datetime64 | pd.Timestamp):
        return str(pd.Timestamp(time).as_unit("us")).removesuffix(" 00:00:00")
    return str(time) if isinstance(time, pd.Timedelta) else f"{time:.15g}"


@dataclass(frozen=True)
class Spacing:
    """How often each interval occurs, to five digits, and the dates where rows are days apart."""

    sizes: np.ndarray
    counts: np.ndarray
    days: np.ndarray

    @staticmethod
    def of(intervals: np.ndarray, times: np.ndarray) -> Spacing:
        """From positive ``intervals`` between some of ``times``."""
        shortest = intervals.min(initial=np.inf)
        if len(intervals) and shortest == intervals.max():
            sizes, counts = intervals[:1], np.array([len(intervals)])
        else:
            sizes, counts = np.unique(intervals, return_counts=True)
        scale = 10.0 ** (4 - np.floor(np.log10(sizes)))
        daily = times.dtype.kind == "M" and shortest >= DAY / 2
        days = _days(times) if daily else _NO_DAYS
        return Spacing.merge([Spacing(np.round(sizes * scale) / scale, counts, days)])

    @staticmethod
    def among(times: np.ndarray) -> Spacing:
        """Of the distinct times, in whatever order they come."""
        distinct = np.unique(times[~np.isnan(times)])
        return Spacing.of(elapsed(distinct[:-1], distinct[1:]), distinct)

    @staticmethod
    def steady(count: int) -> Spacing:
        """Of rows that have no times, and simply follow one another."""
        return Spacing(np.ones(1), np.array([count]), _NO_DAYS)

    @staticmethod
    def merge(parts: Sequence[Spacing]) -> Spacing:
        sizes, place = np.unique(np.concatenate([p.sizes for p in parts]), return_inverse=True)
        counts = np.bincount(place, np.concatenate([p.counts for p in parts]), len(sizes))
        return Spacing(sizes, counts, np.unique(np.concatenate([p.days for p in parts])))

    def typical(self) -> float:
        """The mean of the shortest common intervals; the longer ones are gaps."""
        step = np.quantile(self.sizes, 0.25, weights=self.counts, method="inverted_cdf")
        for _ in range(2):
            near = np.abs(self.sizes / step - 1) < 0.45
            step = np.average(self.sizes[near], weights=self.counts[near])
        return float(step)

    def is_regular(self, step: float) -> bool:
        steps = self.sizes / step
        whole = np.abs(steps - np.maximum(np.round(steps), 1)) <= _JITTER
        short = steps < 4.5
        return bool(self.counts[whole & short].sum() >= _REGULAR_SHARE * self.counts[short].sum())


def _days(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[D]")


def filled_share(times: np.ndarray) -> float:
    """The share of a regular grid that these times fill: 1 with no gaps, 0 if there is no grid."""
    spacing = Spacing.among(times)
    if spacing.counts.sum() < 2 or not spacing.is_regular(step := spacing.typical()):
        return 0.0
    return min(step / np.average(spacing.sizes, weights=spacing.counts), 1)


@dataclass(frozen=True)
class Cadence:
    """Counts steps. On a working-day calendar, ``ticks`` numbers each of ``days``."""

    size: float = 1.0
    step: TimeStep | None = None
    days: np.ndarray | None = None
    ticks: np.ndarray | None = None
    holidays: int = 0

    def steps(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        if self.days is None or self.ticks is None:
            return np.floor(elapsed(earlier, later) / self.size + 0.5).astype(np.int64)
        start, end = (self.ticks[np.searchsorted(self.days, _days(t))] for t in (earlier, later))
        return end - start

    def is_steady(self, spacing: Spacing) -> bool:
        """Whether every one of these intervals is sure to be one step."""
        return self.days is None and bool((np.abs(spacing.sizes / self.size - 1) < 0.45).all())

    def describe(self) -> str:
        return self.step.describe(1) if self.step else f"{self.size:g}"


def find_cadence(spacing: Spacing, unit: float | None, size: float | None) -> Cadence:
    """The cadence that ``spacing`` suggests, or that of a step of known ``size``."""
    if not len(spacing.sizes):
        return Cadence()
    cadence = Cadence(*named_step(spacing, size or spacing.typical(), unit))
    if cadence.step == TimeStep(1, "day") and len(spacing.days) >= 10:
        return _on_working_days(cadence, spacing.days)
    return cadence


def named_step(spacing: Spacing, size: float, unit: float | None) -> tuple[float, TimeStep | None]:
    """A step's name, and its size, made exact if it is nearly a whole number of some unit."""
    if unit is None:
        return size, None if size == 1 else TimeStep(_rounded(size), "time unit")
    varies = np.count_nonzero(np.abs(spacing.sizes / size - 1) < 0.45) > 1
    # A calendar of 360 days is spread over the real one, which makes its steps uneven and longer.
    step = name_step(size * unit / _MODEL_DAY, 0.01)
    spread = step.count * SECONDS_IN[step.unit] * _MODEL_DAY / unit
    uneven = varies and 3_000 < size * unit < 9 * DAY and step.count % 1 == 0
    if uneven and abs(size / spread - 1) < 0.004:
        return spread, step
    step = name_step(size * unit, 0.02 if varies else 1e-3)
    whole = step.count == int(step.count) and step.count < 100
    return step.count * SECONDS_IN[step.unit] / unit if whole else size, step


def name_step(seconds: float, tolerance: float) -> TimeStep:
    """A length of time in the largest unit that gives a small whole count, or else one over 1."""
    counts = {unit: seconds / size for unit, size in SECONDS_IN.items()}
    for unit, count in counts.items():
        most = 1 if unit == "quarter" else 120
        if 1 <= round(count) <= most and abs(count - round(count)) <= tolerance:
            return TimeStep(round(count), unit)
    plain = (unit for unit in counts if counts[unit] >= 1 and unit not in ("quarter", "week"))
    unit = next(plain, "nanosecond")
    return TimeStep(_rounded(counts[unit]), unit)


def _rounded(count: float) -> float:
    return float(f"{count:.3g}")


def working_weekdays(times: np.ndarray) -> np.ndarray:
    """From Monday, which days of the week are more than hardly seen."""
    seen = np.bincount(pd.DatetimeIndex(times).day_of_week, minlength=7)
    return seen > seen.max() / 10


def _on_working_days(daily: Cadence, days: np.ndarray) -> Cadence:
    """The calendar that skips weekends and holidays, if the days have such."""
    if not 4 <= (working := working_weekdays(days)).sum() <= 6:
        return daily
    absent = np.busday_count(
        days[:-1] + np.timedelta64(1, "D"), days[1:], weekmask=working.tolist()
    )
    holidays = np.where(absent <= _LONGEST_HOLIDAY, absent, 0)
    if holidays.sum() > max(_HOLIDAY_SHARE * len(days), _LONGEST_HOLIDAY):
        holidays[:] = 0
    ticks = np.concatenate([[0], np.cumsum(1 + absent - holidays)])
    return Cadence(DAY, TimeStep(1, "working day"), days, ticks, int(holidays.sum()))
