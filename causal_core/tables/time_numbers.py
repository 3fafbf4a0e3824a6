"""What a column of numbers means as time, and whether it behaves like a clock."""

import numpy as np
import pandas as pd

from causal_core.tables.cadence import DAY, YEAR
from causal_core.tables.frames import as_floats
from causal_core.tables.names import words
from causal_core.tables.time_names import kind_of, unit_of
from causal_core.tables.times import TimeReading, from_digits

_DIGITS = ("month", "day", "hour", "minute", "second")
FIRST_YEAR, LAST_YEAR = 1500, 2300


def known_numbers(column: pd.Series) -> np.ndarray:
    numbers = as_floats(column)
    return numbers[np.isfinite(numbers)]


def like_years(known: np.ndarray) -> bool:
    return bool(len(known) and FIRST_YEAR <= known.min() <= known.max() <= LAST_YEAR)


def advances(known: np.ndarray) -> bool:
    """Whether nearly every row moves on in one direction."""
    changes = np.diff(known)
    return bool(len(changes) and max((changes > 0).mean(), (changes < 0).mean()) >= 0.9)


def is_grid(known: np.ndarray) -> bool:
    """Whether numbers are evenly spaced and evenly repeated, as no measurement is."""
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) < 4:
        return False
    spaces, changes = np.diff(distinct), np.diff(known)
    step = np.median(spaces)
    if (np.abs(spaces / step - 1) < 0.15).mean() < 0.6:
        return False
    counting = (np.abs(changes * np.sign(np.median(changes)) / step - 1) < 0.15).mean() >= 0.8
    return bool(counting or np.median(counts) >= 0.95 * counts.max())


def as_time(column: pd.Series) -> TimeReading:
    """Dates as digits, time since 1970, a spreadsheet's days, or else plain numbers."""
    name, known = str(column.name), known_numbers(column)
    unit, dated = unit_of(name), kind_of(name) in ("date", "some date")
    if not len(known):
        return TimeReading(name, "number", unit)
    if packed := _as_digits(name, known):
        return packed
    low, high = known.min(), known.max()
    for size in (1.0, 1e-3, 1e-6, 1e-9):
        if 2e8 <= high * size < 5e9 and (low * size > 1e7 or (dated and low < 0)):
            return TimeReading(name, "epoch", size)
    # A whole-numbered time stamp is more often the milliseconds since a device was switched on.
    calendar = dated and ("stamp" not in words(name) or bool((known % 1).any()))
    if calendar and unit in (None, DAY) and 10_000 < low <= high < 80_000:
        return TimeReading(name, "serial")
    years = calendar and like_years(known)
    return TimeReading(name, "number", unit or (YEAR if years else None))


def _as_digits(name: str, known: np.ndarray) -> TimeReading | None:
    """Such as 20240131, 202401 and 2024.01."""
    some = known[:: 1 + len(known) // 10_000]
    count = (len(f"{known.max():.0f}") - 4) // 2
    scale = 100.0 if count == 0 and (some % 1).any() else 1.0
    count += scale == 100
    whole = np.round(some * scale)
    if not 1 <= count <= 5 or np.abs(some * scale - whole).max() > 1e-6:
        return None
    years, last = whole // 100.0**count, whole % 100
    if not like_years(years) or last.max() > (24 if count == 3 else 59):
        return None
    weekly = count == 1 and scale == 1 and last.min() == 1 and last.max() in (52, 53)
    pattern = ("week",) if weekly else _DIGITS[:count]
    if np.isnan(from_digits(whole, pattern)).any():
        return None
    return TimeReading(name, "digits", scale, pattern=pattern)
