"""Tables with time along their header: a column a month, or a column a year."""

import re
from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd

from causal_core.notes import Note, list_names
from causal_core.tables.dates import is_blank, month_number
from causal_core.tables.frames import INDEX, as_text, bad_cell, plain_frame
from causal_core.tables.names import find_name, is_numbered, unique_names
from causal_core.tables.options import TableOptions
from causal_core.tables.roles import names_series
from causal_core.tables.time_column import holds_dates
from causal_core.tables.time_names import kind_of
from causal_core.tables.time_numbers import FIRST_YEAR, LAST_YEAR

_YEAR = r"(?:1[7-9]|2[01])\d\d"
_PERIOD = re.compile(
    rf"(?:[XYF]|YR)?({_YEAR})(?:\.0| \[\w+\])?|"
    rf"({_YEAR}(?:[-/ ]?[QM]\d\d?|[-/]\d\d(?:[-/]\d\d)?)|\d\d?/\d\d?/\d\d(?:\d\d)?)(?: 00:00:00)?"
)
_MONTH = re.compile(
    r"(jan|feb)(r?uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sept?|oct|nov|dec)(\w+ber)?"
)


def unfold(frame: pd.DataFrame, options: TableOptions) -> tuple[pd.DataFrame, list[Note]]:
    """A row for each time. Any other table comes back as it is."""
    notes = []
    for step in (_by_period, _by_month) if options.time != "none" and len(frame) else ():
        if found := step(frame, options):
            frame = found[0]
            notes.append(found[1])
    return frame, notes


def periods(names: Sequence[object]) -> dict[int, str]:
    """The years or dates in a header, by their place, if most of it is such."""
    if not any(_PERIOD.fullmatch(str(name).strip()) for name in names[len(names) // 2 :][:2]):
        return {}
    matches = (_PERIOD.fullmatch(str(name).strip()) for name in names)
    found = {at: match[1] or match[2] for at, match in enumerate(matches) if match}
    steps = np.diff([int(text) for text in found.values() if text.isdigit()])
    ordered = (steps > 0).all() or (steps < 0).all()
    return found if ordered and len(set(found.values())) >= max(len(names) / 2, 5) else {}


def _by_period(frame: pd.DataFrame, options: TableOptions) -> tuple[pd.DataFrame, Note] | None:
    if not periods(frame.columns.tolist()):
        return None
    frame = plain_frame(frame)[0]
    times = periods(frame.columns)
    others = frame.drop(columns=frame.columns[list(times)]).apply(as_text)
    others = others.loc[:, [not is_blank(cells).all() for _, cells in others.items()]]
    if any(kind_of(n) in ("date", "time", "year") or holds_dates(c) for n, c in others.items()):
        return None  # The rows are times already, and the columns are wavelengths or the like.
    words = others.loc[:, [cells.str.contains("[^-0-9.]").any() for _, cells in others.items()]]
    if words.empty:
        return None
    words = words[(words != "").any(axis=1)]
    run, names = _runs_and_names(words, options)
    cells = frame.iloc[words.index, list(times)].set_axis(list(times.values()), axis=1)
    time = options.time or ("year" if cells.columns[0].isdigit() else "date")
    parts = {
        label: rows.set_axis(unique_names(names[rows.index])).T.rename_axis(time)
        for label, rows in (cells.groupby(words[run[0]], sort=False) if run else [("", cells)])
    }
    text = f"The table has a column for each {time}; each of its rows became a series."
    return pd.concat(parts, names=run) if run else parts[""].reset_index(), Note("unfolded", text)


def _runs_and_names(words: pd.DataFrame, options: TableOptions) -> tuple[list[str], pd.Series]:
    """Of rows by country and indicator, say, the countries are runs and the indicators series."""
    run = find_name(options.series or "", list(words))[:1]
    keys, distinct = list[str](), 1
    # Of columns that say the same, such as a country's name and its code, the first is enough.
    for name in dict.fromkeys([*run, *words]):
        if (more := len(words[[*keys, name]].drop_duplicates())) > distinct:
            keys, distinct = [*keys, name], more
    if options.series is None and len(keys) > 1 and distinct > 1.5 * words[keys].nunique().max():
        run = [min(keys, key=names_series)]
    named = [key for key in keys if key not in run] or list(filter(names_series, words))[:1]
    names = words.assign(value="value")[named or ["value"]]
    return run, names.agg(" ".join, axis=1).str.strip()


def _by_month(frame: pd.DataFrame, options: TableOptions) -> tuple[pd.DataFrame, Note] | None:
    if not 3 <= frame.shape[1] <= 40 or not (
        months := _months(unique_names(frame.columns.tolist()))
    ):
        return None
    sure = not re.fullmatch(r"x?\d+", min(months))
    if any(find_name(name, months) for name in options.columns or ()) or (
        options.time and not sure
    ):
        return None
    frame = plain_frame(frame)[0]
    others = frame.drop(columns=list(months))
    years = others.apply(lambda cells: pd.to_numeric(as_text(cells), errors="coerce"))
    fits = ((years % 1 == 0) & (years >= FIRST_YEAR) & (years <= LAST_YEAR)).mean() > 0.8
    if not fits.any():
        return None
    year = fits.idxmax()
    if (bad := years[year].isna().to_numpy() & ~is_blank(as_text(frame[year]))).any():
        raise bad_cell(frame[year], bad, "which is not a year; correct it or the row")
    if (repeated := years[year].dropna().duplicated().any()) and not sure:
        return None
    before = frame.columns[: frame.columns.get_loc(next(iter(months)))]
    labels = [name for name in before if repeated and name not in (year, INDEX)]
    starts = (years[year].to_numpy(float)[:, None] - 1970) * 12 + list(months.values()) - 1
    long = frame[labels].iloc[np.arange(len(frame)).repeat(len(months))].reset_index(drop=True)
    with np.errstate(invalid="ignore"):
        long[options.time or "date"] = starts.ravel().astype("M8[M]").astype("M8[us]")
    long["value"] = pd.Series(frame[list(months)].to_numpy().ravel()).infer_objects()
    text = "The table has a row a year and a column a month, and was read as one monthly series."
    if unused := [name for name in others if name not in (year, *labels)]:
        text += f" Not used: {list_names(unused)}."
    if wraps := max(months.values()) > 12:
        text += " A row's year was taken to be that of its first month."
    if not sure:
        text += f" If its columns are yearly series, say so with --time {year!r}."
    return long, Note("unfolded", text, level="info" if sure and not wraps else "warning")


def _months(names: list[str]) -> dict[str, int]:
    """The columns that are months, and their numbers, which count on past December in a season."""
    if len(names) in (13, 14) and all(map(is_numbered, names)):
        return dict(zip(names[1:13], range(1, 13), strict=True))
    numbers = [month_number(name) for name in names]
    for at in range(len(names) - 11):
        if numbers[at : at + 12] == list(range(1, 13)):
            return dict(zip(names[at : at + 12], range(1, 13), strict=True))
    found = {name: int(month_number(name)) for name in names if _MONTH.fullmatch(name.lower())}
    order = list(found.values())
    if len(set(order)) < max(len(order), 3):
        return {}
    return dict(zip(found, count(order[0]))) if (np.diff(order) % 12 == 1).all() else found
