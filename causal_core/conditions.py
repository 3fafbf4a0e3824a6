"""Conditions on rows, such as ``month=12,1,2``. They are matched, and never evaluated."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_core.errors import InputError
from causal_core.notes import list_names

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SEASONS = ("DJF", "MAM", "JJA", "SON")
CALENDAR_PARTS = ("decade", "year", "season", "quarter", "month", "day", "weekday", "hour")
_NAMED = {"season": SEASONS, "weekday": WEEKDAYS}
# Other words for a part's values, and the number of the first.
_WORDS = {
    "month": (MONTHS, 1),
    "weekday": (WEEKDAYS, 0),
    "season": (("winter", "spring", "summer", "autumn"), 0),
    "quarter": (("Q1", "Q2", "Q3", "Q4"), 1),
}
_CYCLIC = ("season", "quarter", "month", "day", "weekday", "hour")
_CONDITION = re.compile(r'(.+?)=((?:"[^"]*"|[^="])*)', re.DOTALL)
_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Key:
    """What rows are told apart by. Its values are numbers: positions, if it has ``levels``."""

    name: str
    levels: tuple[str, ...] = ()
    of_calendar: bool = False

    def label(self, value: float) -> str:
        return self.levels[int(value)] if self.levels else f"{value:.12g}"

    def ranges(self, texts: Sequence[str]) -> tuple[tuple[float, float], ...]:
        """The values meant by each text: one, or ``low..high`` with both ends, either optional."""
        found = []
        for text in texts:
            low, dots, high = (text, "", "") if text in self.levels else text.partition("..")
            first = self._value(low) if low or not dots else -np.inf
            last = (self._value(high) if high else np.inf) if dots else first
            wraps = first > last and self.of_calendar and self.name in _CYCLIC
            found += [(first, np.inf), (-np.inf, last)] if wraps else [(first, last)]
        return tuple(found)

    def refuse(
        self, wanted: Sequence[str], present: Iterable[float] | str, among_fewer: bool = False
    ) -> InputError:
        """``present`` are the values that exist, or words for them."""
        if not isinstance(present, str):
            present = list_names([self.label(value) for value in present], 24) or "all missing"
        rows = "row that meets the earlier conditions" if among_fewer else "row"
        return InputError(
            f"No {rows} has {self.name} = {' or '.join(wanted)}; its values are {present}."
        )

    def _value(self, text: str) -> float:
        """NaN, which matches nothing, for a value that this key cannot have."""
        if text in self.levels:
            return float(self.levels.index(text))
        text = text.strip().casefold()
        if text in (folded := [level.casefold() for level in self.levels]):
            return float(folded.index(text))
        words, first = _WORDS.get(self.name if self.of_calendar else "", ((), 0))
        for number, word in enumerate(words, first):
            if text.replace("fall", "autumn") in (word.casefold(), word[:3].casefold()):
                return float(number)
        if self.levels and not (self.of_calendar and self.name == "weekday"):
            return np.nan
        try:
            return _TRUTH[text] if text in _TRUTH else float(text)
        except ValueError:
            return np.nan


def calendar_key(name: str) -> Key | None:
    part = name.strip().casefold()
    part = {"dayofweek": "weekday", "day_of_week": "weekday"}.get(part, part)
    return Key(part, _NAMED.get(part, ()), True) if part in CALENDAR_PARTS else None


def calendar_values(part: str, dates: Any) -> np.ndarray:
    """``dates`` is a pandas or a cftime index."""
    if part == "decade":
        return np.asarray(dates.year) // 10 * 10
    if part == "season":
        return np.asarray(dates.month) % 12 // 3
    if part == "quarter":
        return (np.asarray(dates.month) + 2) // 3
    if part == "weekday":
        return np.asarray(dates.day_of_week if hasattr(dates, "day_of_week") else dates.dayofweek)
    return np.asarray(getattr(dates, part))


def in_ranges(values: np.ndarray, ranges: Iterable[tuple[float, float]]) -> np.ndarray:
    found = np.zeros(len(values), bool)
    for low, high in ranges:
        found |= (values >= low) & (values <= high)
    return found


def split_condition(text: str) -> tuple[str, tuple[str, ...]]:
    """The key and the values of "month=12,1,2". As in a CSV file, quotes keep a comma."""
    parts = _CONDITION.fullmatch(text.strip())
    values = next(csv.reader([parts[2]], skipinitialspace=True), []) if parts else []
    if not parts or not any(values) or parts[1].rstrip()[-1] in "<>!=":
        raise InputError(
            f"--when takes a name and its values, as month=12,1,2 or level=2.5..4, not {text!r}."
        )
    return parts[1].strip(), tuple(filter(None, values))


def as_conditions(when: Mapping[Any, Any] | Iterable[str] | str) -> tuple[str, ...]:
    """Conditions as texts, from such texts or from a value or several for each key."""
    if isinstance(when, Mapping):
        when = [f"{key}={','.join(map(_quoted, _several(given)))}" for key, given in when.items()]
    texts = (when,) if isinstance(when, str) else tuple(map(str, when))
    for text in texts:
        split_condition(text)
    return texts


def matching_dates(conditions: Iterable[str], dates: Any) -> np.ndarray:
    """Which of a pandas or cftime index meet all the conditions, each on a calendar part."""
    matches = np.ones(len(dates), bool)
    for name, wanted in map(split_condition, conditions):
        if not (key := calendar_key(name)):
            raise InputError(
                f"{name!r} is no part of a date; --when takes {list_names(CALENDAR_PARTS)} here."
            )
        values = calendar_values(key.name, dates)
        if not (own := matches & in_ranges(values, key.ranges(wanted))).any():
            raise key.refuse(wanted, np.unique(values[matches]), not matches.all())
        matches = own
    return matches


def _several(given: Any) -> Iterable[Any]:
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _quoted(value: Any) -> str:
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,="]', text) else text
