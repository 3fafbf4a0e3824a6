"""Telling the last rows of data from the totals and footnotes below them.

A word proves nothing, since Max may be a subject and "mean" a series. A row is a total if it
has no time where the others have one, or if its numbers are what the word says.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from causal_core.data.readers.grid import cell_kind
from causal_core.notes import Note
from causal_core.tables.frames import as_floats, as_text
from causal_core.tables.numbers import find_spellings, read_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.roles import names_run
from causal_core.tables.time_column import holds_dates
from causal_core.tables.time_names import kind_of
from causal_core.tables.time_parts import clocked
from causal_core.tables.width import EDGE_COLUMNS

_FOOT_ROWS = 60
_STATISTICS = {
    "sum": r"(grand )?totals?|sum|summe|gesamt",
    "mean": r"mean|average|avg|mittelwert",
    "median": "median",
    "std": "std",
    "count": "count",
    "min": "min(imum)?",
    "max": "max(imum)?",
}
_HEADING = re.compile(r"(foot)?notes?|sources?|remarks?|legend|end")
_TIME_NAMES = ("date", "time", "year", "counter", "calendar")
# A row's numbers prove nothing if more than this share of the data rows would pass as well.
_CHANCE = 0.05


def data_rows(frame: pd.DataFrame, is_last: bool = True) -> pd.DataFrame:
    """The frame with any repeats of its header emptied, and without totals and footnotes.

    Notes on that are kept for the user, in ``attrs["notes"]``.
    """
    frame = _without_headers(frame)
    if not is_last or len(frame) < 2:
        return frame
    end = _End(frame)
    stop = end.find_stop()
    notes = end.notes(stop)
    frame = frame.iloc[:stop]
    frame.attrs["notes"] = notes
    return frame


def _without_headers(frame: pd.DataFrame) -> pd.DataFrame:
    # Under a header of numbers, a row of data may well begin like it.
    numbered = all(cell_kind(name) == "9" for name in frame.columns[:2])
    again = np.ones(len(frame), dtype=bool)
    for name in frame.columns[: EDGE_COLUMNS if numbered else 2]:
        again &= frame[name].isin([name]).to_numpy()
        if not again.any():
            return frame
    return frame.mask(pd.Series(again, frame.index), axis=0)


def _statistic(label: str) -> str | None:
    word = label.lower().rstrip(":")
    return next((name for name, form in _STATISTICS.items() if re.fullmatch(form, word)), None)


class _End:
    """The last rows of a table, each judged against the rows above it."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._rows: dict[int, dict[int, str]] = {}
        self._texts: dict[int, pd.Series] = {}

    def find_stop(self) -> int:
        """Where the data end: at the first footer that no sure row of data follows."""
        start = stop = len(self._frame)
        while start > max(len(self._frame) - _FOOT_ROWS, 1) and self._may_be_footer(start - 1):
            start -= 1
        stop = next((at for at in range(start, stop) if self._is_footer(at)), stop)
        while stop > start and not self._row(stop - 1):
            stop -= 1
        return stop

    def notes(self, stop: int) -> list[Note]:
        notes = []
        if lines := [row for at in range(stop, len(self._frame)) if (row := self._row(at))]:
            notes.append(
                Note("footer", f"Skipped the lines below the data, from {_shown(lines[0])}.")
            )
        last = self._row(stop - 1)
        if last and self._may_be_footer(stop - 1) and _statistic(last[min(last)]):
            text = f"The last row, {_shown(last)}, was read as data; remove it if it is a total."
            notes.append(Note("footer", text))
        return notes

    def _row(self, at: int) -> dict[int, str]:
        """The filled cells, by their place."""
        if at not in self._rows:
            cells = as_text(self._frame.iloc[at]).tolist()
            self._rows[at] = {place: cell for place, cell in enumerate(cells) if cell}
        return self._rows[at]

    def _above(self, at: int, place: int) -> pd.Series:
        if place not in self._texts:
            self._texts[place] = as_text(self._frame.iloc[:, place]).str.lower()
        return self._texts[place].iloc[:at]

    def _is_known(self, at: int, place: int) -> bool:
        """Whether an earlier row has this cell's label too."""
        return bool((self._above(at, place) == self._row(at)[place].lower()).any())

    def _is_numeric(self, at: int, place: int) -> bool:
        cells = self._above(at, place).iloc[-2 * _FOOT_ROWS :].tolist()
        kinds = [cell_kind(cell) for cell in cells[: max(len(cells) // 2, 1)]]
        return kinds.count("9") > kinds.count("a")

    @cached_property
    def _time_places(self) -> list[int]:
        head = self._frame.iloc[: max(len(self._frame) // 2, 1), :EDGE_COLUMNS].iloc[:20]
        return [
            place
            for place, (name, column) in enumerate(head.items())
            if _is_time(str(name), as_text(column))
        ]

    def _lacks_time(self, at: int) -> bool:
        """Whether a row that begins with a word has no time, or that word in its place."""
        row, places = self._row(at), self._time_places
        timed = any(re.search(r"\d", row.get(place, "")) for place in places)
        return bool(places) and (min(row) in places or not timed)

    def _may_be_footer(self, at: int) -> bool:
        if not (row := self._row(at)):
            return True
        place = min(row)
        if cell_kind(row[place]) != "a":
            return False
        wordy = place == 0 and all(cell_kind(cell) != "9" for cell in row.values())
        if not (wordy or _statistic(row[place])):
            return False
        if _statistic(row[place]) and self._lacks_time(at):
            return True
        return not self._is_known(at, place) or (len(row) == 1 and self._is_remark(at))

    def _is_footer(self, at: int) -> bool:
        if not (row := self._row(at)):
            return False
        if statistic := _statistic(row[min(row)]):
            return self._lacks_time(at) or self._is_total(at, statistic)
        return self._is_remark(at)

    def _is_remark(self, at: int) -> bool:
        """Words where numbers or dates belong, or a sentence among short labels."""
        row = self._row(at)
        if any(self._is_known(at, place) for place in row if place and place < EDGE_COLUMNS):
            return False
        if self._is_numeric(at, 0):
            return True
        if len(row) > 1:
            return any(cell_kind(row[p]) == "a" and self._is_numeric(at, p) for p in list(row)[:9])
        if self._lacks_time(at) or _HEADING.fullmatch(row[0].lower()):
            return True
        labels = self._above(at, 0).iloc[: max(at - _FOOT_ROWS // 2, at // 2, 1)]
        return _wordiness([row[0]]) > _wordiness(labels.iloc[-2000:])

    def _is_total(self, at: int, statistic: str) -> bool:
        row = self._row(at)
        timed = bool(self._time_places)
        marks_runs = names_run(str(self._frame.columns[min(row)]))
        if not (timed or marks_runs) and self._is_numeric(at, min(row)):
            return True
        numbers = self._numbers.iloc[: at + 1].dropna(axis=1, subset=self._frame.index[[at]])
        if numbers.shape[1] == 0:
            return not timed and len(row) == 1 and self._numbers.shape[1] > 0
        if timed and all(self._above(at, place).nunique() == 1 for place in self._time_places):
            return False  # All rows are of one time, so this is one more run or series.
        above, own = numbers.iloc[:-1], numbers.iloc[-1]
        expected, slack = above.agg(statistic), own.map(_rounding)
        fits = (numbers - expected).abs() <= slack
        adds_up = statistic in ("sum", "count") and not timed
        far = (own - above.median()).abs() > 2 * (above.max() - above.min()) + slack
        if adds_up and far.any():
            return True  # Only a part of the file is at hand, or a sum left some rows out.
        passes = fits.any(axis=1) if adds_up else fits.all(axis=1)
        return bool(passes.iloc[-1] and passes.iloc[:-1].mean() <= _CHANCE)

    @cached_property
    def _numbers(self) -> pd.DataFrame:
        frame = self._frame.iloc[:, :EDGE_COLUMNS]
        spellings = find_spellings(frame, TableOptions()).columns
        numbers = {
            name: as_floats(read_numbers(frame[name], spelling, strict=False))
            for name, spelling in spellings.items()
        }
        return pd.DataFrame(numbers, frame.index).replace([np.inf, -np.inf], np.nan)


def _is_time(name: str, cells: pd.Series) -> bool:
    if cells.str.contains(r"\d").mean() <= 0.5:
        return False
    counts = kind_of(name) in _TIME_NAMES and "a" not in map(cell_kind, cells)
    return counts or holds_dates(cells) or clocked(cells) is not None


def _wordiness(labels: Sequence[str] | pd.Series) -> int:
    """The most words and marks of a footnote that any label has."""
    return max(len(re.findall(r"^[*#†©(]|[^\s:]+|:", label)) for label in labels)


def _rounding(number: float) -> float:
    """Half a unit of the last digit shown."""
    digits = next((digits for digits in range(9) if round(number, digits) == number), 9)
    return 0.5001 * 10.0**-digits + 1e-9 * abs(number)


def _shown(row: dict[int, str]) -> str:
    return repr(" ".join(row.values())[:60])
