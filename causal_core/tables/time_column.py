"""Finding where a table keeps time, without taking one of its series for it.

Dates speak for themselves. Numbers count as time if both their name and their values say so,
or if they tick like no measurement.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.tables import dates
from causal_core.tables.cadence import YEAR, elapsed, filled_share, name_step
from causal_core.tables.frames import INDEX, as_floats, as_text, is_number
from causal_core.tables.labels import could_label
from causal_core.tables.names import find_name, is_unnamed, match_name, switched_off
from causal_core.tables.numbers import Spelling, read_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.time_names import kind_of, names_part, rank, unit_of
from causal_core.tables.time_numbers import (
    FIRST_YEAR,
    advances,
    as_time,
    is_grid,
    known_numbers,
    like_years,
)
from causal_core.tables.time_parts import Found, clocked, completed, has_finer_parts
from causal_core.tables.times import NUMBER_IN_LABEL, TimeReading, repeats


def find_time(frame: pd.DataFrame, keys: tuple[str, ...], options: TableOptions) -> Found | None:
    """How to read the table's time, and the times; None if the rows are to stand as they are."""
    names = frame.columns.tolist()
    if switched_off(options.time, names):
        return None
    if told := in_format(frame, options):
        return completed(frame, told)
    if options.time is not None:
        name = match_name(options.time, names, "--time")
        # A time of day or a month needs the date or the year beside it.
        if names_part(name, "clock") or kind_of(name) == "calendar":
            with suppress(InputError):
                whole = find_time(frame, keys, replace(options, time=None))
                if whole and name in whole[0].columns:
                    return whole
        return completed(frame, _named_time(frame[name], options))
    run = find_name(options.series or "", names)
    free = [name for name in names if name not in run]
    best, most = None, 0
    for reading in _likeliest(frame, free, keys, options):
        found = completed(frame, reading)
        if not repeats(found[1], frame[run]).any():
            return found
        # Times repeat in a panel, but also in a column that is coarser than the real time.
        if (distinct := len(np.unique(found[1]))) > most:
            best, most = found, distinct
    if best is None or best[1].dtype.kind != "M":
        return best
    # A date that only marks a run, such as a subject's first visit, gives way to time within it.
    others = [name for name in free if name not in best[0].columns and not holds_dates(frame[name])]
    finer = next(_likeliest(frame, [n for n in others if kind_of(n) == "time"], (), options), None)
    if finer and repeats(best[1], frame[finer.columns]).mean() < 1 - 2 * most / len(frame):
        return completed(frame, finer)
    return best if most > 3 or kind_of(best[0].column) or best[0].column in keys else None


def in_format(frame: pd.DataFrame, options: TableOptions) -> TimeReading | None:
    """The column that --time-format reads, if there is one."""
    form = dates.DateFormat(options.time_format or "", given=True)
    names = find_name(options.time or "", list(frame)) or sorted(frame.columns, key=rank)[:60]
    for name in names if options.time_format else ():
        if np.isnat(dates.read_dates(frame[name].iloc[:200], form, False)).mean() < 0.5:
            return TimeReading(name, "text", form=form)
    return None


def _named_time(column: pd.Series, options: TableOptions) -> TimeReading:
    reading = _dated(column, options) or clocked(column) or _labelled(column)
    if reading is None and not is_number(column):
        if 2 * len(_numbers_among(column)) > len(column):
            return as_time(read_numbers(column, Spelling()))
        example = "".join(f" (it has {cell!r})" for cell in column.dropna().iloc[:1])
        raise InputError(
            f"Column {column.name!r} holds neither dates nor numbers{example}; say how they "
            "are written with --time-format, name another with --time, or, if the rows are oldest "
            "first, take them as they stand with --time none."
        )
    return reading or as_time(column)


def _likeliest(
    frame: pd.DataFrame, names: list[str], keys: tuple[str, ...], options: TableOptions
) -> Iterator[TimeReading]:
    """The readings of the surest sort that the table has, each made only when it is asked for."""
    kinds = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    ranked = sorted(names, key=lambda name: (name not in keys or name == INDEX, rank(name)))
    wordy = [name for name in ranked if kinds[name].kind not in "iufb"]
    numeric = [name for name in ranked if kinds[name].kind in "iuf"]
    numbering = [name for name in numeric if kind_of(name) == "row number"]
    named = [name for name in numeric if (kind_of(name) or name in keys) and name not in numbering]
    promising = [name for name in wordy if kind_of(name) in ("date", "time")]
    sorts = (
        (_dated(frame[name], options) for name in wordy),
        (_by_name(frame, name, name in keys) for name in named),
        (clocked(frame[n]) for n in wordy if kind_of(n) or n in keys or n == names[0]),
        (_first_column(frame, name) for name in names[:1] if name in numeric),
        (_labelled(frame[name]) for name in wordy if kind_of(name) not in (None, "row number")),
        (_named_time(frame[name], options) for name in promising if _promises(frame[name])),
        (_by_ticking(frame[name]) for name in numeric if name not in numbering),
        (_row_number(frame[name]) for name in numbering),
    )
    for sort in sorts:
        readings = filter(None, sort)
        if first := next(readings, None):
            return chain([first], readings)
    return iter(())


def _numbers_among(column: pd.Series) -> np.ndarray:
    return known_numbers(pd.to_numeric(as_text(column), errors="coerce"))


def _promises(column: pd.Series) -> bool:
    """Whether text named as time must be read, or refused: it is no category and no measurement."""
    numbers = _numbers_among(column)
    return advances(numbers) if 2 * len(numbers) > len(column) else column.nunique() > 12


def _labelled(column: pd.Series) -> TimeReading | None:
    """Steps that count in words, such as "Week 12" or "1999/00"."""
    if is_number(column) or not as_text(column).str.fullmatch(NUMBER_IN_LABEL).all():
        return None
    reading = TimeReading(str(column.name), "label", unit_of(str(column.name)))
    numbers = reading.read(column.to_frame())
    return reading if advances(numbers) and is_grid(numbers) else None


def holds_dates(column: pd.Series) -> bool:
    try:
        return _dated(column, TableOptions()) is not None
    except InputError:
        return True


def _dated(column: pd.Series, options: TableOptions) -> TimeReading | None:
    name = str(column.name)
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return TimeReading(name, "stamp") if column.notna().any() else None
    if column.dtype.kind in "iufbmc":
        return None
    form = dates.find_date_format(column, options.day_first)
    return TimeReading(name, "text", form=form) if form else None


def _by_name(frame: pd.DataFrame, name: str, is_key: bool) -> TimeReading | None:
    """The surer the name, the less is asked of the values."""
    known, kind = known_numbers(frame[name]), kind_of(name)
    reading = as_time(frame[name])
    if kind == "year" and has_finer_parts(frame, reading):
        return reading
    if len(known) < 3 or known.min() == known.max():
        return None
    if reading.kind != "number":
        sure = kind == "date" or (kind == "time" and advances(known))
        return reading if sure or _fills_calendar(frame, reading) else None
    changes = np.diff(known)
    sorted_by_it = not ((changes > 0).any() and (changes < 0).any())
    if kind in ("date", "time", "year"):
        in_order = advances(known) or (sorted_by_it and len(np.unique(known)) > 12)
        short_runs = len(np.unique(known)) <= 3 and _once_in_each_run(frame, name)
        return reading if in_order or is_grid(known) or short_runs else None
    if not is_grid(known):
        return None
    # An hour or a step that comes round again is a series, unless a panel explains it.
    counts_on = is_key or (kind == "counter" and advances(known))
    timely = counts_on or has_finer_parts(frame, reading) or _once_in_each_run(frame, name)
    return reading if timely else None


def _once_in_each_run(frame: pd.DataFrame, name: str) -> bool:
    numbers = as_floats(frame[name])
    most = frame[name].value_counts().max()
    others = (other for other in frame.columns if kind_of(other) in (None, "row number"))
    runs = (n for n in others if could_label(frame[n]) and frame[n].nunique() <= 2 * most)
    return most == 1 or any(not repeats(numbers, frame[[run]]).any() for run in runs)


def _fills_calendar(frame: pd.DataFrame, reading: TimeReading) -> bool:
    """Whether numbers read as dates come at a round step, with few gaps."""
    times = np.unique(reading.read(frame))
    times = times[~np.isnan(times)]
    intervals = elapsed(times[:-1], times[1:])
    if len(intervals) < 3 or (np.abs(intervals / np.median(intervals) - 1) < 0.15).mean() < 0.6:
        return False
    step = name_step(float(np.median(intervals)), 0.02)
    return step.count in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 50, 100)


def _first_column(frame: pd.DataFrame, name: str) -> TimeReading | None:
    years = TimeReading(name, "number", YEAR)
    headless = name == "x1" and like_years(known_numbers(frame[name]))
    return years if headless and has_finer_parts(frame, years) else _by_values(frame[name])


def _by_values(column: pd.Series) -> TimeReading | None:
    """A first column that looks like dates or years, and moves on like a clock."""
    head = as_floats(column)[:50]
    if len(head) < 5 or not head[0] >= FIRST_YEAR or not advances(known_numbers(column)):
        return None
    reading, known = as_time(column), known_numbers(column)
    if reading.kind != "number":
        return reading if _fills_calendar(column.to_frame(), reading) else None
    years = like_years(known) and is_grid(known)
    return replace(reading, unit=YEAR) if years else None


def _by_ticking(column: pd.Series) -> TimeReading | None:
    """Under any name: dates an exact step apart, or a countdown, which may mean newest first."""
    head = as_floats(column)[:50]
    if len(head) < 5 or (head != np.floor(head)).any() or len(np.unique(head)) < len(head):
        return None
    known = known_numbers(column)
    if (np.diff(known) == -1).mean() >= 0.9:
        return _row_number(column)
    spaces = np.diff(np.unique(known))
    if (spaces == np.median(spaces)).mean() < 0.6:
        return None
    reading = as_time(column)
    dated = reading.kind != "number" and _fills_calendar(column.to_frame(), reading)
    return reading if dated else None


def _row_number(column: pd.Series) -> TimeReading | None:
    """Row numbers show where rows were dropped. They never reorder: they may be the stale ones."""
    name, known = str(column.name), known_numbers(column)
    if len(known) < max(0.9 * len(column), 3):
        return None
    if reading := _by_values(column):
        return reading
    if (np.diff(known) > 0).all():
        surely_rows = name.startswith(INDEX) or is_unnamed(name) or filled_share(known) > 0.2
        counting = is_grid(known) or (surely_rows and not (known % 1).any())
        return TimeReading(name, "number", None) if counting else None
    if not name.startswith(INDEX) and column.dropna().is_unique and is_grid(known):
        raise InputError(
            f"The row numbers in column {name!r} do not count up, so the order of time is unclear; "
            f"sort by them with --time {name!r}, or take the rows as they stand with --time none."
        )
    return None
