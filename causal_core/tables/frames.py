"""Whatever a user hands over, as a plain frame: string names, and the index among the columns."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.tables.names import unique_names

# The name given to an index that has none.
INDEX = "(index)"


def plain_frame(data: Any) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The frame, and the names of those of its columns that were its index."""
    frame = _as_frame(data)
    index = frame.index
    names = unique_names(frame.columns.tolist())
    counts_rows = isinstance(index, pd.RangeIndex) and index.name is None and index.step > 0
    frame = frame.reset_index(drop=True)
    if names != frame.columns.tolist():
        frame.columns = names
    if counts_rows:
        return frame, ()
    levels = [at for at, name in enumerate(index.names) if not _is_copy(frame, name, index, at)]
    labels = [INDEX if index.names[at] is None else index.names[at] for at in levels]
    keys = unique_names([*names, *labels])[len(names) :]
    for position, (key, at) in enumerate(zip(keys, levels, strict=True)):
        frame.insert(position, key, index.get_level_values(at))
    return frame, tuple(keys)


def _is_copy(frame: pd.DataFrame, name: Any, index: pd.Index, level: int) -> bool:
    return name in frame.columns and pd.Index(frame[name]).equals(index.get_level_values(level))


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, str | PathLike):
        raise InputError(
            f"{str(data)[:200]!r} is a name, not a table; read the file first, as with "
            "pandas.read_csv, or give it to the command gbcausal discover."
        )
    try:
        if hasattr(data, "to_pandas"):
            return pd.DataFrame(data.to_pandas())
        records = isinstance(data, np.ndarray) and data.dtype.names is not None
        if records or isinstance(data, dict | pd.Series):
            return pd.DataFrame(data)
        array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError as error:
        raise InputError(f"The data do not form a table: {error}") from None
    if array.ndim != 2:
        raise InputError(
            "The data must be a frame or a 2-D array with a row per time step, "
            f"but this {type(data).__name__} is {array.ndim}-D."
        )
    if array.dtype.kind == "U":
        array = np.asarray(data, dtype=object)
    names = numbered_names(array.shape[1])
    return pd.DataFrame(array, columns=names, copy=False).infer_objects()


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


def as_text(column: pd.Series) -> pd.Series:
    """Cells as text without outer spaces, and "" where there is none."""
    return column.astype("str").fillna("").str.strip()


class BadCell(InputError):
    """A cell that cannot be read. Its arguments are column, row from 0, content and complaint."""

    def __str__(self) -> str:
        column, row, content, complaint = self.args
        held = repr(content[:60]) if content else "nothing"
        return f"Column {column!r} holds {held} in data row {row + 1:,}, {complaint}."

    def moved(self, rows: int) -> "BadCell":
        column, row, *rest = self.args
        return BadCell(column, row + rows, *rest)


def bad_cell(column: pd.Series, bad: np.ndarray, complaint: str) -> BadCell:
    """The error for the first of the cells marked ``bad``."""
    at = int(np.argmax(bad))
    content = as_text(column.iloc[at : at + 1]).iloc[0]
    return BadCell(str(column.name), int(column.index[at]), content, complaint)
