"""The step between rows, and how many steps lie between two times.

Times are datetime64, measured in seconds, or float64 in the column's own unit. One rule covers
jitter, months and clock changes: an interval counts as the nearest whole number of steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_core.errors import InputError
from causal_core.tables.rows import TimeStep

DAY = 86_400.0
YEAR = 365.2425 * DAY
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
_ROUND_STEPS = {
    "second": (1, 2, 5, 10, 30),
    "minute": (1, 2, 5, 10, 15, 30),
    "hour": (1, 2, 3, 6, 12),
    "day": (1, 2),
    "week": (1, 2),
    "month": (1, 3, 6),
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


def show_time(time: np.generic) -> str:
    if not isinstance(time, np.datetime64):
        return f"{time:.15g}"
    text = str(time.astype("datetime64[us]")).replace("T", " ").rstrip("0").rstrip(".")
    return text.removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Spacing:
    """How often each interval occurs, to five digits, and the dates where rows are days apart."""

    sizes: np.ndarray
    counts: np.ndarray
    days: np.ndarray

    @staticmethod
    def of(intervals: np.ndarray, times: np.ndarray) -> "Spacing":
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
    def between(earlier: np.ndarray, later: np.ndarray) -> "Spacing":
        return Spacing.of(elapsed(earlier, later), later)

    @staticmethod
    def steady(count: int) -> "Spacing":
        """Of rows that have no times, and simply follow one another."""
        return Spacing(np.ones(1), np.array([count]), _NO_DAYS)

    @staticmethod
    def merge(parts: Sequence["Spacing"]) -> "Spacing":
        sizes, place = np.unique(np.concatenate([p.sizes for p in parts]), return_inverse=True)
        counts = np.bincount(place, np.concatenate([p.counts for p in parts]), len(sizes))
        return Spacing(sizes, counts, np.unique(np.concatenate([p.days for p in parts])))

    def quantile(self, share: float) -> float:
        return float(self.sizes[np.searchsorted(np.cumsum(self.counts), share * self.counts.sum())])

    def typical(self) -> float:
        """The mean of the shortest common intervals; the longer ones are gaps."""
        step = self.quantile(0.25)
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
    distinct = np.unique(times)
    if len(distinct) < 3:
        return 0.0
    intervals = elapsed(distinct[:-1], distinct[1:])
    spacing = Spacing.of(intervals, distinct)
    step = spacing.typical()
    return min(len(intervals) * step / intervals.sum(), 1) if spacing.is_regular(step) else 0.0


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

    def too_close(self, name: str, earlier: np.generic, later: np.generic) -> InputError:
        timed = self.step is not None and self.step.unit in (*SECONDS_IN, "working day")
        seconds = self.step.count * SECONDS_IN.get(self.step.unit, DAY) if self.step else 0
        return InputError(
            f"The times in {name!r} are irregular: most are {self.describe()} apart, but "
            f"{show_time(later)} follows {show_time(earlier)}; "
            f"{remedy(seconds, 1.0) if timed else remedy(self.size, None)}."
        )

    def describe(self) -> str:
        return self.step.describe(1) if self.step else f"{self.size:g}"


def remedy(size: float, unit: float | None) -> str:
    """The advice for irregular times, with a round step of at least ``size`` as its example."""
    if unit is None or size * unit < 1:
        digits = 10.0 ** np.floor(np.log10(size * (unit or 1)))
        example = f"{np.ceil(size * (unit or 1) / digits - 0.02) * digits:g}{'s' if unit else ''}"
    else:
        steps = ((n, name) for name, counts in _ROUND_STEPS.items() for n in counts)
        longer = (f"{n}{name}" for n, name in steps if n * SECONDS_IN[name] >= 0.98 * size * unit)
        example = next(longer, f"{np.ceil(size * unit / YEAR):g}year")
    return (
        f"average the rows over a step with --resample (such as --resample {example}), "
        "or take them as they stand with --time none"
    )


def find_cadence(name: str, spacing: Spacing, unit: float | None, size: float | None) -> Cadence:
    """The cadence of column ``name``, whose unit is ``unit`` seconds; ``size`` is a known step."""
    if not len(spacing.sizes):
        return Cadence()
    typical = size or spacing.typical()
    varies = np.count_nonzero(np.abs(spacing.sizes / typical - 1) < 0.45) > 1
    if unit is None:
        cadence = Cadence(
            typical, None if typical == 1 else TimeStep(_rounded(typical), "time unit")
        )
    else:
        step = name_step(typical * unit, 0.02 if varies else 1e-3)
        whole = step.count == int(step.count) and step.count < 100
        cadence = Cadence(step.count * SECONDS_IN[step.unit] / unit if whole else typical, step)
    if size is None and not spacing.is_regular(typical):
        advice = remedy(spacing.quantile(0.95), unit)
        raise InputError(f"The times in {name!r} are irregular, so lags have no length; {advice}.")
    if cadence.step == TimeStep(1, "day") and len(spacing.days) >= 10:
        return _working_days(spacing.days) or cadence
    return cadence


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


def _working_days(days: np.ndarray) -> Cadence | None:
    """The calendar that skips weekends and holidays, if some days of the week are hardly seen."""
    seen = np.bincount((days.view(np.int64) + 3) % 7, minlength=7)
    working = seen > seen.max() / 10
    if not 4 <= working.sum() <= 6:
        return None
    absent = np.busday_count(days[:-1] + 1, days[1:], weekmask=working.tolist())
    holidays = np.where(absent <= _LONGEST_HOLIDAY, absent, 0)
    if holidays.sum() > max(_HOLIDAY_SHARE * len(days), _LONGEST_HOLIDAY):
        holidays[:] = 0
    ticks = np.concatenate([[0], np.cumsum(1 + absent - holidays)])
    return Cadence(DAY, TimeStep(1, "working day"), days, ticks, int(holidays.sum()))
