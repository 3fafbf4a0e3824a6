"""The step that rows are averaged over, such as "15min" or "1month", and which one to advise."""

import re
from dataclasses import dataclass

import numpy as np

from causal_core.errors import InputError
from causal_core.tables.cadence import DAY, SECONDS_IN, Spacing, elapsed, named_step
from causal_core.tables.times import TimeReading

_UNITS = {
    "year": r"(?i:y|yr|years?|yearly|annual|a|y[se])",
    "quarter": r"(?i:q|quarters?|quarterly|q[se])",
    "month": r"M|M[SE]|(?i:mo|months?|monthly)",
    "week": r"(?i:w|weeks?|weekly)",
    "day": r"(?i:d|days?|daily|b)",
    "hour": r"(?i:h|hrs?|hours?|hourly)",
    "minute": r"m|T|(?i:mins?|minutes?)",
    "second": r"(?i:s|secs?|seconds?)",
    "millisecond": r"ms|(?i:milliseconds?)",
    "microsecond": r"us|(?i:microseconds?)",
    "nanosecond": r"ns|nanosecond",
}
_EPOCH, _MONDAY = np.array(["1970-01-01", "1970-01-05"], "datetime64[us]")


def split_step(text: str) -> tuple[float, str, str | None]:
    """The count in a text such as "15min" (0 if it is no step), its word, and the unit meant."""
    parts = re.fullmatch(r"(\d*\.?\d+(?:e[-+]\d+)?)? ?([a-zA-Z]*)", text.strip())
    count, word = parts.groups("1") if parts and parts[0] else ("0", "")
    unit = next((unit for unit, form in _UNITS.items() if re.fullmatch(form, word)), None)
    return float(count), word, unit


@dataclass(frozen=True)
class Interval:
    """``size`` is in the times' own unit, and ``months`` is nonzero for calendar months."""

    text: str
    size: float
    months: int = 0

    @staticmethod
    def parse(text: str, time: TimeReading) -> Interval:
        count, word, unit = split_step(text)
        if count > 0 and time.is_plain and not word:
            return Interval(text, count)
        if count > 0 and unit and time.seconds:
            months = count * {"year": 12, "quarter": 3, "month": 1}.get(unit, 0)
            size = count * SECONDS_IN[unit] / time.seconds
            if months.is_integer():
                return Interval(text, size, int(months))
        example = "15min, 1h, 1day, 1week or 1month"
        if time.seconds is None:
            example = f"10, as {time.name!r} holds plain numbers"
        raise InputError(f"--resample {text!r} is not a step; give one such as {example}.")

    @property
    def advice(self) -> str:
        return f"--resample (such as --resample {self.text})"

    def floor(self, times: np.ndarray) -> np.ndarray:
        """The start of the interval that each time falls in. Weeks start on Monday."""
        dated = times.dtype.kind == "M"
        if dated and self.months:
            months = times.astype("datetime64[M]").view(np.int64) // self.months * self.months
            return months.view("datetime64[M]").astype("datetime64[us]")
        size = np.timedelta64(max(round(self.size * 1e6), 1), "us") if dated else self.size
        origin = (_MONDAY if self.size % (7 * DAY) == 0 else _EPOCH) if dated else 0.0
        steps, within = np.divmod(times - origin, size)
        # Readings that come once a step stay apart, though they jitter across its boundary.
        phase = np.exp(2j * np.pi * (within[:10_000] / size)).mean()
        alone = len(np.unique(times[:10_000])) < 1.5 * len(np.unique(steps[:10_000]))
        snap = abs(phase) > 0.25 and alone and not (dated and self.size >= DAY)
        shift = 0.6 - (np.angle(phase) / (2 * np.pi) + 0.1) % 1 if snap else 1e-9
        return origin + (steps + np.floor(within / size + shift).astype(np.int64)) * size

    def rows_with_history(self, times: np.ndarray) -> int:
        """How many of the averaged rows would follow three unbroken steps."""
        starts = np.unique(self.floor(times))
        return int(np.count_nonzero(elapsed(starts[:-3], starts[3:]) < 3.5 * self.size))


def advised_step(times: np.ndarray, time: TimeReading) -> Interval:
    """The rows' own step if they have one, or else that which leaves the most rows their lags."""
    times = np.unique(times[~np.isnan(times)])[:5_000]
    spacing = Spacing.among(times)
    size = spacing.typical() if len(times) > 1 else 1.0
    if spacing.is_regular(size):
        return step_near(named_step(spacing, size, time.seconds)[0], time, 6)
    steps = dict.fromkeys(step_near(size * 1.01**power, time, 2) for power in range(-20, 350))
    return max(steps, key=lambda step: step.rows_with_history(times))


def step_near(size: float, time: TimeReading, digits: int) -> Interval:
    """In whole months if it is about so long, or else in the largest unit that it holds."""
    seconds = size * (time.seconds or 0)
    months = seconds / SECONDS_IN["month"]
    if round(months) and abs(months - round(months)) < 0.1:
        return Interval.parse(f"{round(months)}month", time)
    unit = next((u for u in list(_UNITS)[4:] if seconds >= 0.999 * SECONDS_IN[u]), "")
    count = f"{seconds / SECONDS_IN[unit] if unit else size:.{digits}g}"
    return Interval.parse(f"{float(count):g}{unit}", time)
