"""The step that a user asks rows to be averaged over, such as "15min" or "1month"."""

import re
from dataclasses import dataclass

import numpy as np

from causal_core.errors import InputError
from causal_core.tables.cadence import DAY, SECONDS_IN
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
}
_MONDAY = np.datetime64("1970-01-05", "us")


@dataclass(frozen=True)
class Interval:
    """``size`` is in the times' own unit, and ``months`` is nonzero for calendar months."""

    size: float
    months: int = 0

    @staticmethod
    def parse(text: str, time: TimeReading) -> "Interval":
        parts = re.fullmatch(r"(\d*\.?\d+(?:e[-+]\d+)?)? ?([a-zA-Z]*)", text.strip())
        count, word = parts.groups("1") if parts and parts[0] else ("0", "")
        unit = next((unit for unit, form in _UNITS.items() if re.fullmatch(form, word)), None)
        plain = time.is_plain
        if float(count) > 0 and plain and not word:
            return Interval(float(count))
        if float(count) > 0 and unit and time.seconds:
            months = float(count) * {"year": 12, "quarter": 3, "month": 1}.get(unit, 0)
            size = float(count) * SECONDS_IN[unit] / time.seconds
            if months.is_integer() and (plain or size >= 1e-6):
                return Interval(size, int(months))
        example = "15min, 1h, 1day, 1week or 1month"
        if time.seconds is None:
            example = f"10, as {time.name!r} holds plain numbers"
        raise InputError(f"--resample {text!r} is not a step; give one such as {example}.")

    def floor(self, times: np.ndarray) -> np.ndarray:
        """The start of the interval that each time falls in. Weeks start on Monday."""
        if times.dtype.kind != "M":
            return np.floor(times / self.size + 1e-9) * self.size
        if self.months:
            months = times.astype("datetime64[M]").view(np.int64) // self.months * self.months
            return months.view("datetime64[M]").astype("datetime64[us]")
        size = np.timedelta64(round(self.size * 1e6), "us")
        origin = _MONDAY if self.size % (7 * DAY) == 0 else np.datetime64(0, "us")
        return origin + (times - origin) // size * size


def average(values: np.ndarray, starts: np.ndarray, categorical: list[bool]) -> np.ndarray:
    """The mean of the known values from each of ``starts`` to the next, or a category's last."""
    averaged = np.empty((len(values), len(starts)))
    for at, line in enumerate(values):
        known = ~np.isnan(line)
        if categorical[at]:
            last = np.maximum.reduceat(np.where(known, np.arange(len(line)), -1), starts)
            averaged[at] = np.where(last >= 0, line[last], np.nan)
        else:
            sums = np.add.reduceat(np.where(known, line, 0), starts)
            counts = np.add.reduceat(known, starts, dtype=np.int64)
            averaged[at] = sums / np.where(counts > 0, counts, np.nan)
    return averaged
