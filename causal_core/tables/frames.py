"""A plain frame: string names, usual types, and the index among the columns."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.cells import is_unusual, plain_column
from causal_core.tables.names import unique_names
from causal_core.threads import usable_cores

# Arrow counts the machine's cores, whatever a container's quota. Every reader imports this file.
pa.set_cpu_count(min(pa.cpu_count(), usable_cores()))

# The name given to an index that has none.
INDEX = "(index)"
# The column that tells which file or frame a row came from.
FILE = "file"
Noted = tuple[pd.DataFrame, list[Note]]
# No number or date is longer, and their patterns would take hours over a cell of a megabyte.
_LONGEST_CELL = 400


def plain_frame(frame: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The frame, and the names of those of its columns that were its index."""
    index = frame.index
    names = unique_names(frame.columns.tolist())
    counts_rows = isinstance(index, pd.RangeIndex) and index.name is None and index.step > 0
    frame = frame.reset_index(drop=True)
    if names != frame.columns.tolist():
        frame.columns = names
    if counts_rows:
        return _with_plain_cells(frame), ()
    levels = [at for at, name in enumerate(index.names) if not _is_copy(frame, name, index, at)]
    labels = [INDEX if index.names[at] is None else index.names[at] for at in levels]
    keys = unique_names([*names, *labels])[len(names) :]
    for position, (key, at) in enumerate(zip(keys, levels, strict=True)):
        frame.insert(position, key, index.get_level_values(at))
    return _with_plain_cells(frame), tuple(keys)


def _is_copy(frame: pd.DataFrame, name: Any, index: pd.Index, level: int) -> bool:
    return name in frame.columns and pd.Index(frame[name]).equals(index.get_level_values(level))


def _with_plain_cells(frame: pd.DataFrame) -> pd.DataFrame:
    if not any(map(is_unusual, frame.dtypes.tolist())):
        return frame
    return pd.DataFrame({name: plain_column(column) for name, column in frame.items()}, copy=False)


def numbered_names(count: int) -> list[str]:
    """The names of columns that came without any."""
    return [f"x{at + 1}" for at in range(count)]


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def is_text(column: pd.Series) -> bool:
    return pd.api.types.is_string_dtype(column.dtype) and column.dtype != "category"


def as_floats(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy().astype(np.float64, copy=False)
    return column.to_numpy(np.float64, na_value=np.nan)


def first_moves(frame: pd.DataFrame, rows: int) -> tuple[list[str], np.ndarray]:
    """The names of the columns that hold numbers, and the changes between their first rows."""
    numeric = [at for at, kind in enumerate(frame.dtypes.tolist()) if kind.kind in "iuf"]
    head = frame.iloc[:rows].take(numeric, axis=1)
    with np.errstate(invalid="ignore", over="ignore"):
        return head.columns.tolist(), np.diff(head.to_numpy(np.float64, na_value=np.nan), axis=0)


def as_text(column: pd.Series) -> pd.Series:
    """Cells as text without outer spaces, cut short if very long, and "" where there is none."""
    cells = pc.utf8_trim_whitespace(pa.array(column.astype("str").array).fill_null(""))
    short = pd.array(pc.utf8_slice_codeunits(cells, 0, _LONGEST_CELL), dtype="str")
    return pd.Series(short, column.index, name=column.name, copy=False)


class BadCell(InputError):
    """A cell that cannot be read. Its arguments are column, row from 0, content and complaint."""

    def __str__(self) -> str:
        column, row, content, complaint = self.args
        held = repr(content[:60]) if content else "nothing"
        return f"Column {column!r} holds {held} in data row {row + 1:,}, {complaint}."

    def moved(self, rows: int) -> BadCell:
        column, row, *rest = self.args
        return BadCell(column, row + rows, *rest)


def bad_cell(column: pd.Series, bad: np.ndarray, complaint: str) -> BadCell:
    """The error for the first of the cells marked ``bad``."""
    at = int(np.argmax(bad))
    content = as_text(column.iloc[at : at + 1]).iloc[0]
    return BadCell(str(column.name), int(column.index[at]), content, complaint)
