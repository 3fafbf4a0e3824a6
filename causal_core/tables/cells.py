"""Columns of unusual types, as the numbers, dates or text that the other rules know."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

_USUAL_ARROW = (
    *(pa.types.is_integer, pa.types.is_float32, pa.types.is_float64, pa.types.is_boolean),
    *(pa.types.is_string, pa.types.is_large_string),
    *(pa.types.is_timestamp, pa.types.is_date, pa.types.is_duration),
)
_NESTED = (list, dict, set, np.ndarray)


def from_arrow(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """Unusual types stay as they are: as Python objects they would be large, and slow to make."""

    def kept(kind: pa.DataType) -> Any:
        if getattr(kind, "extension_name", "").startswith("pandas."):
            return kind.to_pandas_dtype()
        return None if _is_usual(kind) or pa.types.is_null(kind) else pd.ArrowDtype(kind)

    return table.to_pandas(date_as_object=False, types_mapper=kept)


def _is_usual(kind: pa.DataType) -> bool:
    return any(test(kind) for test in _USUAL_ARROW)


def is_unusual(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype):
        return not _is_usual(dtype.pyarrow_dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        return is_unusual(dtype.categories.dtype)
    return isinstance(dtype, np.dtype) and (dtype.kind in "OS" or dtype == np.float16)


def is_nested(column: pd.Series) -> bool:
    """Whether the cells are lists, records or the like. A tuple or a list of words is a label."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.types.is_nested(column.dtype.pyarrow_dtype)
    if column.dtype != object:
        return False
    filled = (cell for cell in column.to_numpy() if cell is not None and pd.isna(cell) is not True)
    first = next(filled, None)
    tags = isinstance(first, list) and all(isinstance(item, str) for item in first)
    return isinstance(first, _NESTED) and not tags


def plain_column(column: pd.Series) -> pd.Series:
    """Decimals as floats, and bytes as text. A nested column comes back as it is."""
    if not is_unusual(column.dtype):
        return column
    if isinstance(column.dtype, pd.ArrowDtype):
        column = _unpacked(column)
    if column.dtype == np.float16:
        return column.astype(np.float64)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.map(_text) if _holds_bytes(column.cat.categories) else column
    return column.astype(object).map(_text) if _holds_bytes(column) else column


def _unpacked(column: pd.Series) -> pd.Series:
    array = column.array.__arrow_array__()
    if pa.types.is_run_end_encoded(array.type):
        array = pa.compute.run_end_decode(array)
    if pa.types.is_decimal(array.type):
        # Arrow's direct cast may be off in the last digit, which would hide a code like -99.99.
        array = array.cast(pa.large_string()).cast(pa.float64())
    if pa.types.is_nested(array.type):
        return column
    return array.to_pandas().set_axis(column.index).rename(column.name)


def _holds_bytes(cells: pd.Series | pd.Index) -> bool:
    held = pd.api.types.infer_dtype(cells) if cells.dtype.kind in "OS" else ""
    mixed = held.startswith("mixed") and any(isinstance(cell, bytes) for cell in cells)
    return held == "bytes" or mixed


def _text(cell: object) -> object:
    """Bytes as the text that they spell, or else in hexadecimal."""
    if not isinstance(cell, bytes):
        return cell
    text = cell.decode(errors="surrogateescape")
    return text if text.isprintable() else f"0x{cell.hex()}"
