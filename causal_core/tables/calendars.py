"""The times of the CF conventions as real dates, so that files of any calendar stack and join."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from causal_core.errors import InputError
from causal_core.tables.cadence import DAY

_ALIASES = {"360": "360_day", "365": "noleap", "366": "all_leap"}
_MONTHS_SINCE = re.compile(r"\s*(month|year)s?\s+since\s+(-?\d+)(?:-(\d+))?(?:-(\d+))?", re.I)


def holds_dates(variable: Any) -> bool:
    """Whether an xarray variable holds dates, as a file stores them or as xarray decodes them."""
    if variable.dtype.kind == "O":
        return variable.size > 0 and hasattr(variable.to_numpy().flat[0], "calendar")
    return variable.dtype.kind == "M" or " since " in str(variable.attrs.get("units", ""))


def real_dates(values: np.ndarray, attrs: Mapping[str, Any]) -> np.ndarray:
    """The dates of a variable that `holds_dates`. Each stays in its own year and month."""
    if values.dtype.kind == "M":
        return values
    if values.dtype.kind == "O":
        return _from_model(values)
    import xarray

    units, calendar = str(attrs["units"]), str(attrs.get("calendar", "standard")).lower()
    if found := _MONTHS_SINCE.match(units):
        return _from_months(values, *found.groups("1"))
    coded = {"units": units, "calendar": _ALIASES.get(calendar, calendar)}
    try:
        # It warns of years that are not padded, and of dates that need cftime.
        with warnings.catch_warnings(action="ignore"):
            coder = xarray.coders.CFDatetimeCoder(time_unit="us")
            stamps = coder.decode(xarray.Variable("at", values, coded)).to_numpy()
    except ValueError, OverflowError:
        raise InputError(
            f"Times in {units!r} on the calendar {calendar!r} cannot be read as dates; "
            "correct the units or the calendar of the time variable."
        ) from None
    return real_dates(stamps, {})


def _from_months(numbers: np.ndarray, unit: str, year: str, month: str, day: str) -> np.ndarray:
    """CF makes a month a twelfth of a year, but those who write such files count the calendar's."""
    months = np.round(numbers.astype(float) * (12 if unit.lower() == "year" else 1), 4)
    whole = np.floor(months)
    with np.errstate(invalid="ignore"):
        first = ((int(year) - 1970) * 12 + int(month) - 1 + whole).astype("datetime64[M]")
    length = _days_in(first)
    return _days_after(first, np.minimum(int(day), length) - 1 + (months - whole) * length)


def _from_model(stamps: np.ndarray) -> np.ndarray:
    """A month of 30 model days, or one with a day too many, is spread evenly over the real one."""
    parts = [
        (t.year, t.month, t.day, t.hour * 3600 + t.minute * 60 + t.second, t.daysinmonth)
        for t in stamps
    ]
    year, month, day, second, own = np.array(parts, dtype=np.int64).reshape(-1, 5).T
    first = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    real = _days_in(first)
    spread = (own > real) | any(t.calendar == "360_day" for t in stamps[:1])
    return _days_after(first, (day - 1 + second / DAY) * np.where(spread, real / own, 1))


def _days_in(months: np.ndarray) -> np.ndarray:
    following = months + np.timedelta64(1, "M")
    return (following.astype("datetime64[D]") - months) / np.timedelta64(1, "D")


def _days_after(months: np.ndarray, days: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return months.astype("datetime64[us]") + np.round(days * DAY).astype("timedelta64[s]")
