"""The plan for reading a table: what each column is, settled beforehand on a sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.bookkeeping import is_bookkeeping, second_clocks
from causal_core.tables.dates import is_blank
from causal_core.tables.frames import INDEX, as_text, is_number
from causal_core.tables.labels import find_levels
from causal_core.tables.limits import MOST_SERIES, too_wide
from causal_core.tables.names import is_unnamed, name_matcher
from causal_core.tables.numbers import Spelling, Spellings
from causal_core.tables.options import TableOptions
from causal_core.tables.roles import Roles
from causal_core.tables.time_column import holds_dates
from causal_core.tables.time_names import kind_of, restates_time

MOST_LEVELS = 100
_BOOKKEEPING = "as dates, parts of dates or row numbers"


@dataclass(frozen=True)
class SeriesPlan:
    """How to read one series: as ``levels`` if it has them, else as numbers."""

    name: str
    spelling: Spelling
    levels: tuple[str, ...] | None = None
    sentinels: tuple[float, ...] = ()


@dataclass(frozen=True)
class Plan:
    roles: Roles
    series: tuple[SeriesPlan, ...]
    options: TableOptions
    notes: tuple[Note, ...]

    @property
    def time_name(self) -> str:
        return self.roles.time.name if self.roles.time else ""


def make_plan(
    frame: pd.DataFrame,
    times: np.ndarray | None,
    keys: tuple[str, ...],
    roles: Roles,
    spellings: Spellings,
    options: TableOptions,
    notes: tuple[Note, ...] = (),
) -> Plan:
    """Every column without a role is a series, unless it plainly is not one."""
    kinds = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    series: list[SeriesPlan] = []
    left_out: dict[str, list[str]] = {}
    unused = dict.fromkeys(keys, "as labels of the rows")
    if roles.time and times is not None and not roles.long:
        unused |= dict.fromkeys(second_clocks(frame, roles.time, times), _BOOKKEEPING)
    for name in _chosen(list(kinds), roles, options):
        spelling = spellings.columns.get(name)
        numbers = spelling is not None or kinds[name].kind in "iufm"
        if not options.columns and is_unnamed(name) and frame[name].isna().all():
            continue
        reason = (
            None if options.columns else unused.get(name) or _unfit(frame, name, roles, numbers)
        )
        if reason:
            left_out.setdefault(reason, []).append(name)
        elif numbers:
            series.append(SeriesPlan(name, spelling or Spelling(missing=options.missing_words)))
        elif levels := _levels(frame[name], options):
            series.append(SeriesPlan(name, Spelling(), levels))
        elif options.columns:
            raise too_many_levels(name)
        else:
            left_out.setdefault("as identifiers or free text", []).append(name)
    if len(series) > MOST_SERIES:
        raise too_wide(len(series))
    notes = (*notes, *spellings.notes, *roles.notes, *_left_out_notes(frame, left_out, roles))
    if not series:
        others = " ".join(note.text for note in notes if note.topic == "left-out")
        raise InputError(f"The table has no column that can serve as a series. {others}".strip())
    return Plan(roles, tuple(series), options, notes)


def _chosen(names: list[str], roles: Roles, options: TableOptions) -> list[str]:
    if options.columns:
        known = [*names, *(name for name in roles.columns if name not in names)]
        names = list(dict.fromkeys(map(name_matcher(known, "--columns"), options.columns)))
    return [name for name in names if name not in roles.columns]


def _unfit(frame: pd.DataFrame, name: str, roles: Roles, numbers: bool) -> str | None:
    if roles.long or (numbers and not kind_of(name) and not restates_time(name)):
        return None
    column = frame[name]
    if holds_dates(column) or (is_bookkeeping(column) and (roles.time or _numbers_rows(column))):
        return _BOOKKEEPING
    # A logger notes "Logged" in rows of their own, between its readings.
    if not numbers and column.nunique() <= 2:
        cells = as_text(column)
        marks = cells[~is_blank(cells)]
        return (
            "as marks of events" if marks.nunique() == 1 and 2 * len(marks) < len(cells) else None
        )
    return None


def _numbers_rows(column: pd.Series) -> bool:
    return is_unnamed(str(column.name)) or (is_number(column) and column.is_unique)


def _levels(column: pd.Series, options: TableOptions) -> tuple[str, ...] | None:
    if column.dtype.kind == "c":
        raise InputError(f"Column {column.name!r} holds complex numbers; give real ones.")
    if column.dtype.kind == "M":
        return None
    distinct = column.nunique()
    if distinct > 2 * MOST_LEVELS or distinct > max(column.count() / 2, 10):
        return None
    levels = find_levels(column, options.missing_words)
    return levels if len(levels) <= MOST_LEVELS else None


def too_many_levels(name: str) -> InputError:
    return InputError(
        f"Column {name!r} holds neither numbers nor a few repeated categories (at most "
        f"{MOST_LEVELS}); leave it out with --columns."
    )


def _left_out_notes(
    frame: pd.DataFrame, left_out: dict[str, list[str]], roles: Roles
) -> list[Note]:
    notes = [
        Note("left-out", f"Left out {reason}: {list_names(names)}.")
        for reason, found in left_out.items()
        if (names := [name for name in found if name != INDEX])
    ]
    if not (roles.time or roles.run) and INDEX in frame and is_number(frame[INDEX]):
        text = (
            "The frame's index does not count up. The rows were taken as they stand, oldest first; "
            "if the index gives the order of time, call sort_index() first, and if it starts "
            "again with each run, name the runs in a column and give it as series."
        )
        if not frame[INDEX].is_monotonic_increasing:
            notes.append(Note("order", text, level="warning"))
    return notes
