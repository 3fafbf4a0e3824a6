"""A very wide table, judged by its first rows: is it too wide, and which columns need reading?"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from typing import Literal, NamedTuple

import pandas as pd

from causal_core.tables.limits import MOST_COLUMNS, MOST_SERIES, too_wide
from causal_core.tables.names import find_name, squeezed
from causal_core.tables.options import TableOptions
from causal_core.tables.roles import names_run
from causal_core.tables.time_names import kind_of
from causal_core.tables.time_numbers import FIRST_YEAR

# A table of more columns than this is wide. So many at either end of it are always read.
WIDE, EDGE_COLUMNS = 1_000, 60
LOOK_ROWS = 5
_FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*+(e-\d+)?|[-+]?\de-\d+")
_NUMBER = re.compile(r"[-+]?\d*+[.,]?\d++(e[-+]?\d+)?")
_DIGITS = re.compile(r"\d+")

# "fractions" are surely measurements. "numbers" may be the time or the runs, and "dates" the time.
Look = Literal["fractions", "numbers", "dates", "words"]


class Head(NamedTuple):
    """The columns' names, and what the column at each position looks like."""

    names: Sequence[str]
    look: Callable[[int], Look]


def head_of_rows(names: Sequence[str], rows: Sequence[Sequence[object]]) -> Head:
    def look(at: int) -> Look:
        cells = [str(row[at]).strip().lower() for row in rows[:LOOK_ROWS] if at < len(row)]
        if others := [cell for cell in cells if not _NUMBER.fullmatch(cell)]:
            if any(map(_DIGITS.search, others)):
                return "dates"
            if len(others) == len(cells):
                return "words"
        # Decimal years and the like may be the time, if they come first.
        fractions = (cell for cell in cells if _FRACTION.fullmatch(cell))
        measured = any(at or float(cell.replace(",", ".")) < FIRST_YEAR for cell in fractions)
        return "fractions" if measured else "numbers"

    return Head(names, look)


def head_of_frame(frame: pd.DataFrame) -> Head:
    rows = frame.iloc[:LOOK_ROWS].to_numpy(object).tolist()
    return head_of_rows(frame.columns.tolist(), rows)


def check_width(head: Head, options: TableOptions) -> None:
    """Refuse a table that surely has too many series, before its columns are read."""
    count = len(head.names)
    if options.columns or count <= MOST_SERIES:
        return
    if count > MOST_COLUMNS:
        raise too_wide(count, "columns", MOST_COLUMNS)
    told = _told(head.names, options)
    plain = (at for at, name in enumerate(head.names) if name not in told and not kind_of(name))
    looks = Counter(map(head.look, plain))
    # Under a name that says nothing, one column of numbers may be the time, and one the runs.
    if (sure := looks["fractions"] + max(looks["numbers"] - 2, 0)) > MOST_SERIES:
        raise too_wide(sure, "series" if sure == count else "series or more")


def needed_columns(head: Head, options: TableOptions) -> frozenset[str] | None:
    """Those that are picked, and those that may hold the time or the runs; None for all."""
    names = head.names
    if not options.columns or len(names) <= WIDE:
        return None
    picked = set(map(squeezed, options.columns))
    needed = {name for name in names if squeezed(name) in picked}
    if len(needed) > MOST_COLUMNS:
        raise too_wide(len(needed), "columns", MOST_COLUMNS)
    needed.update(_told(names, options), names[:EDGE_COLUMNS], names[-EDGE_COLUMNS:])
    # Most names differ only in a number, and so need no look of their own.
    stems = [_DIGITS.sub("0", name) for name in names]
    for suggests in (cache(kind_of), cache(names_run)):
        needed.update(_if_few(list(compress(names, map(suggests, stems)))))
    needed.update(_if_few([name for at, name in enumerate(names) if head.look(at) == "dates"]))
    return frozenset(needed)


def _if_few(names: list[str]) -> list[str]:
    """What so many columns share, such as the names "run 1", "run 2" and on, marks no role."""
    return names if len(names) <= WIDE else []


def _told(names: Sequence[str], options: TableOptions) -> set[str]:
    return {n for told in (options.time, options.series) if told for n in find_name(told, names)}
