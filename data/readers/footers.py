"""Telling the last rows of data from the totals and footnotes below them.

A word proves nothing, since Max may be a subject and "mean" a series. A row is a total if it
has no time where the others have one, or if its numbers are what the word says.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causal_core.data.readers.grid import cell_kind
from causal_core.notes import Note
from causal_core.tables.frames import as_text
from causal_core.tables.numbers import find_spellings, read_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.roles import names_run
from causal_core.tables.time_column import holds_dates
from causal_core.tables.time_names import kind_of
from causal_core.tables.time_parts import clocked
from causal_core.tables.width import EDGE_COLUMNS

_FOOT_ROWS = 60
_STATISTIC = re.compile(
    r"(?:(?P<sum>(?:grand )?totals?|sum|summe|gesamt)|(?P<mean>mean|average|avg|mittelwert)|"
    r"(?P<median>median)|(?P<std>std)|(?P<count>count)|(?P<min>min|minimum)|(?P<max>max|maximum)):*"
)
_HEADING = re.compile(r"(foot)?notes?|sources?|remarks?|legend|end")
# A row's numbers prove nothing if more than this share of the data rows would pass as well.
_CHANCE = 0.05


def data_rows(frame: pd.DataFrame, is_last: bool = True) -> pd.DataFrame:
    """The frame with any repeats of its header emptied, and without totals and footnotes.

    Notes on that are kept for the user, in ``attrs["notes"]``.
    """
    frame = _without_headers(frame)
    stop, said = len(frame), dict[str, str]()
    for at in range(stop - 1, max(stop - _FOOT_ROWS - 1, 0), -1) if is_last else ():
        if (row := as_text(frame.iloc[at]).loc[lambda cells: cells != ""]).empty:
            stop -= stop == at + 1
        elif (footer := _is_footer(frame.iloc[: at + 1], row.str.lower())) is False:
            break
        elif footer:
            stop, said = at, {"skipped": f"Skipped the lines below the data, from {_shown(row)}."}
        elif stop == at + 1 and _STATISTIC.fullmatch(row.iloc[0].lower()):
            said["kept"] = (
                f"The last row, {_shown(row)}, was read as data; remove it if it is a total."
            )
    frame = frame.iloc[:stop]
    frame.attrs["notes"] = [Note("footer", text) for text in said.values()]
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


def _is_footer(frame: pd.DataFrame, row: pd.Series) -> bool | None:
    """Of the frame's last row, whose filled cells are ``row``. None: only if it follows one."""
    name, word, kinds = row.index[0], row.iloc[0], row.map(cell_kind)
    statistic = _STATISTIC.fullmatch(word)
    wordy = name == frame.columns[0] and "9" not in set(kinds)
    if kinds[name] != "a" or not (wordy or statistic):
        return False
    head = frame.iloc[: min(max(len(frame) // 2, 1), 20), :EDGE_COLUMNS]
    times = [str(other) for other, cells in head.items() if _is_time(str(other), as_text(cells))]
    timeless = bool(times) and (name in times or not row.filter(times).str.contains(r"\d").any())

    def above(column: str) -> pd.Series:
        return as_text(frame[column].iloc[:-1]).str.lower()

    def among_numbers(column: str) -> bool:
        seen = as_text(frame[column].iloc[-2 * _FOOT_ROWS : -1]).map(cell_kind).tolist()
        seen = seen[: max(len(seen) // 2, 1)]
        return seen.count("9") > seen.count("a")

    if statistic and timeless:
        return True
    known = (above(name) == word).any()
    if statistic:
        if known or (not times and not names_run(name) and among_numbers(name)):
            return not known
        # If all rows are of one time, this is one more run or series.
        one_time = times and all(above(time).nunique() == 1 for time in times)
        return (
            not one_time and _is_total(frame, row, str(statistic.lastgroup), bool(times))
        ) or None
    if len(row) > 1:
        labelled = any((above(other) == row[other]).any() for other in row.index[1:9])
        misplaced = any(kinds[other] == "a" and among_numbers(other) for other in row.index[:9])
        return not known and ((misplaced and not labelled) or None)
    labels = above(name).iloc[: max(len(frame) - _FOOT_ROWS // 2, len(frame) // 2)].iloc[-2000:]
    remark = timeless or among_numbers(name) or _HEADING.fullmatch(word)
    return bool(remark or _wordiness([word]) > _wordiness(labels)) or (False if known else None)


def _is_total(frame: pd.DataFrame, row: pd.Series, statistic: str, timed: bool) -> bool:
    spellings = find_spellings(frame.iloc[:, :EDGE_COLUMNS], TableOptions()).columns
    read = {name: read_numbers(frame[name], way, strict=False) for name, way in spellings.items()}
    numbers = pd.DataFrame(read, frame.index, dtype=float).replace([np.inf, -np.inf], np.nan)
    if (numbers := numbers.dropna(axis=1, subset=frame.index[-1:])).empty:
        return not timed and len(row) == 1 and bool(read)
    above, own = numbers.iloc[:-1], numbers.iloc[-1]
    slack = own.map(_rounding)
    fits = (numbers - above.agg(statistic)).abs() <= slack
    adds_up = statistic in ("sum", "count") and not timed
    if adds_up and ((own - above.median()).abs() > 2 * (above.max() - above.min()) + slack).any():
        return True  # Only a part of the file is at hand, or a sum left some rows out.
    passes = fits.any(axis=1) if adds_up else fits.all(axis=1)
    return bool(passes.iloc[-1] and passes.iloc[:-1].mean() <= _CHANCE)


def _is_time(name: str, cells: pd.Series) -> bool:
    if cells.str.contains(r"\d").mean() <= 0.5:
        return False
    named = kind_of(name) not in (None, "some date", "row number")
    return (
        (named and "a" not in map(cell_kind, cells)) or holds_dates(cells) or bool(clocked(cells))
    )


def _wordiness(labels: Iterable[str]) -> int:
    """The most words and marks of a footnote that any label has."""
    return max(len(re.findall(r"^[*#†©(]|[^\s:]+|:", label)) for label in labels)


def _rounding(number: float) -> float:
    """Half a unit of the last digit shown."""
    digits = next((digits for digits in range(9) if round(number, digits) == number), 9)
    return 0.5001 * 10.0**-digits + 1e-9 * abs(number)


def _shown(row: pd.Series) -> str:
    return repr(" ".join(row)[:60])
