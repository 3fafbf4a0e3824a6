"""Whatever holds a user's table, as a pandas frame with its names, dates and index."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from itertools import takewhile
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from causal_core.errors import InputError
from causal_core.tables.cells import from_arrow
from causal_core.tables.conventions import conform, only_valid
from causal_core.tables.frames import FILE, Noted, numbered_names
from causal_core.tables.lazy import collect, collect_together, from_stream, has_method
from causal_core.tables.names import unique_names
from causal_core.tables.options import TableOptions
from causal_core.tables.variables import along_time

_NAME_LISTS = ("columns", "column_names", "colnames")


def as_frame(data: Any, options: TableOptions) -> Noted:
    """The frame, and notes on what it leaves out."""
    if isinstance(data, pd.DataFrame):
        return data, []
    if isinstance(data, str | PathLike):
        raise InputError(
            f"{str(data)[:200]!r} is a name, not a table; read the file first, as with "
            "pandas.read_csv, or give it to the command gbcausal discover."
        )
    try:
        if is_xarray(data):
            return _from_xarray(data, options)
        frame = _named_table(data)
        return _from_array(data) if frame is None else frame, []
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The data do not form a table: {error}") from None


def as_tables(data: Any, options: TableOptions) -> dict[str, Noted] | None:
    """The frames in a list or dict, or its Series if their dates differ; None for one table."""
    if not isinstance(data, Mapping | list | tuple):
        return None
    items = list(data.values()) if isinstance(data, Mapping) else data
    indexes = list(takewhile(_is_dated, map(_index, items)))
    differ = len(indexes) == len(items) and not all(own.equals(indexes[0]) for own in indexes)
    if not differ and not any(map(_is_table, _one_of_each(items))):
        return None
    titles = unique_names(data) if isinstance(data, Mapping) else numbered_names(len(items))
    tables = {}
    for title, item in zip(titles, items, strict=True):
        frame, notes = as_frame(item, options)
        if _is_series(item) and (isinstance(data, Mapping) or item.name is None):
            frame = frame.rename(columns={frame.columns[-1]: title})
        labelled = options.series == FILE and FILE not in frame
        tables[title] = frame.assign(**{FILE: title}) if labelled else frame, notes
    return tables


def _is_table(item: Any) -> bool:
    named = any(hasattr(type(item), name) for name in (*_NAME_LISTS, "data_vars"))
    return named and not _is_series(item)


def _index(item: Any) -> Any:
    return getattr(item.to_pandas() if is_xarray(item) and item.ndim == 1 else item, "index", None)


def _is_dated(index: Any) -> bool:
    return isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)


def as_columns(columns: Sequence[Any]) -> list[Any]:
    """Other libraries' Series and frames as those of pandas. Arrays and lists stay as they are."""
    return collect_together(columns) or [_as_column(column) for column in columns]


def _as_column(data: Any) -> Any:
    if isinstance(data, np.ndarray | pd.Series | pd.DataFrame | list | tuple | Mapping):
        return data
    if isinstance(data, pa.Array | pa.ChunkedArray):
        values = data.cast(data.type.value_type) if pa.types.is_dictionary(data.type) else data
        return pd.Series(pd.arrays.ArrowExtensionArray(values))
    if is_xarray(data):
        return data.to_pandas() if getattr(data, "ndim", None) == 1 else data
    frame = _named_table(data)
    if frame is None:
        return data
    return frame.iloc[:, 0].rename(data.name or None) if _is_series(data) else frame


def is_xarray(data: Any) -> bool:
    return has_method(data, "reset_coords")


def _from_xarray(data: Any, options: TableOptions) -> Noted:
    stacked = any(isinstance(index, pd.MultiIndex) for index in data.indexes.values())
    if stacked and getattr(data, "ndim", None) == 2:
        return data.to_pandas(), []
    if len(data.dims) != 1:
        return along_time(data, f"The {type(data).__name__}", options)
    # It is a table already, whose coordinates may hold the time or the runs.
    dataset = data if hasattr(data, "data_vars") else data.to_dataset(name=data.name or "x1")
    scalars = [name for name, variable in dataset.variables.items() if not variable.ndim]
    dataset, notes = conform(dataset.drop_vars(scalars), options.columns or ())
    return dataset.map(only_valid).to_dataframe(), notes


def _is_series(data: Any) -> bool:
    """One column with a name, of any library."""
    if is_xarray(data):
        return getattr(data, "ndim", None) == 1
    return has_method(data, "to_frame") and not isinstance(data, pd.Index)


def _named_table(data: Any) -> pd.DataFrame | None:
    """None if the columns have no names."""
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data) if data.dtype.names else None
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple):
        if any(map(_is_table, samples := _one_of_each(data))):
            raise InputError("The list holds tables; join them into one, as with pandas.concat.")
        return _side_by_side(data) if any(map(_is_series, samples)) else _records(data)
    if isinstance(data, pd.Series):
        return data.to_frame()
    if isinstance(data, pa.Table | pa.RecordBatch):
        return from_arrow(data)
    if (frame := collect(data)) is not None:
        return frame
    if has_method(data, "to_pandas"):
        return pd.DataFrame(data.to_pandas())
    if has_method(data, "__arrow_c_stream__"):
        return from_stream(data)
    if any(name in dir(data) for name in _NAME_LISTS):
        raise InputError(
            f"This {type(data).__name__} has column names that cannot be read; "
            "make it a pandas frame first."
        )
    return None


def _from_mapping(data: Mapping[Any, Any]) -> pd.DataFrame:
    columns = dict(zip(data, as_columns(list(data.values())), strict=True))
    for name, column in columns.items():
        # A column that came without an index takes that of the others.
        converted = isinstance(column, pd.Series) and not isinstance(data[name], pd.Series)
        if converted and column.index.equals(pd.RangeIndex(len(column))):
            columns[name] = column.array
    return pd.DataFrame(columns)


def _one_of_each(items: Sequence[Any]) -> list[Any]:
    return list(dict(zip(map(type, items), items, strict=True)).values())


def _side_by_side(items: Sequence[Any]) -> pd.DataFrame:
    if not all(map(_is_series, items)):
        raise InputError("The list mixes Series with other things; make each of them a Series.")
    columns = as_columns(items)
    numbered = zip(columns, numbered_names(len(columns)), strict=True)
    names = [number if column.name is None else column.name for column, number in numbered]
    indexes = [column.index for column in columns]
    alike = all(index.equals(indexes[0]) for index in indexes)
    if not alike and (len(set(map(_kind, indexes))) > 1 or any(i.has_duplicates for i in indexes)):
        raise InputError(
            "The Series cannot be aligned, as their indexes differ in kind or repeat a value; "
            "give them one index, such as their dates, or join them into a frame."
        )
    # Labels such as "Week 10" would sort out of order.
    ordered = not alike and indexes[0].dtype.kind != "O"
    frame = pd.concat(columns, axis=1, ignore_index=True, sort=ordered)
    return frame.set_axis(pd.Index(names, dtype=object, tupleize_cols=False), axis=1)


def _kind(index: pd.Index) -> tuple[object, ...]:
    kind = "f" if index.dtype.kind in "iu" else index.dtype.kind
    period = index.dtype if isinstance(index, pd.PeriodIndex) else None
    return kind, period, index.nlevels, getattr(index, "tz", None) is None


def _records(rows: Sequence[Any]) -> pd.DataFrame | None:
    """Rows that name their fields: dicts, dataclasses, named tuples, Spark's and SQLite's rows."""
    first = rows[0] if rows else None
    if isinstance(first, Mapping) or is_dataclass(first):
        if len({isinstance(row, Mapping) or is_dataclass(row) for row in _one_of_each(rows)}) > 1:
            raise InputError("Only some of the rows name their fields; give them all alike.")
        return pd.DataFrame(list(rows))
    if isinstance(first, np.void) and first.dtype.names:
        return pd.DataFrame(np.array(rows))
    names = getattr(first, "_fields", None)
    if names is None and isinstance(first, tuple):
        names = getattr(first, "__fields__", None)
    if names is None and has_method(first, "keys") and not hasattr(first, "shape"):
        names = rows[0].keys()
    return None if names is None else pd.DataFrame(list(map(tuple, rows)), columns=list(names))


def _from_array(data: Any) -> pd.DataFrame:
    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if array.ndim != 2:
        raise InputError(
            "The data must be a frame or a 2-D array with a row per time step, "
            f"but this {type(data).__name__} is {array.ndim}-D."
        )
    if array.dtype.kind == "U":
        array = np.asarray(data, dtype=object)
    names = numbered_names(array.shape[1])
    return pd.DataFrame(array, columns=names, copy=False).infer_objects()
