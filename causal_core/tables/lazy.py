"""Frames that are not in memory yet: Dask, Spark, polars and Arrow. None of them is imported."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from causal_core.errors import InputError
from causal_core.tables import limits
from causal_core.tables.cells import from_arrow


def has_method(data: Any, name: str) -> bool:
    """The class is asked, since a frame may offer its columns as attributes."""
    return callable(getattr(type(data), name, None))


def collect(data: Any) -> pd.DataFrame | None:
    """A lazy frame or Series in memory, if it is within the limit; None for anything else."""
    if _is_dask(data):
        return _from_dask(data if data.ndim == 2 else data.to_frame())
    if _is_pandas_on_spark(data):
        return _from_pandas_on_spark(data if data.ndim == 2 else data.to_frame())
    if has_method(data, "toArrow"):
        return _from_spark(data)
    if has_method(data, "collect_schema") and has_method(data, "collect"):
        rows = data.sql("select count(*) from self").collect().item()
        _check_size(rows, len(data.collect_schema()))
        return data.collect().to_pandas()
    if has_method(data, "count_rows") and has_method(data, "to_table"):
        _check_size(data.count_rows(), data.head(0).num_columns)
        return from_arrow(data.to_table())
    return None


def collect_together(columns: Sequence[Any]) -> list[pd.Series] | None:
    """Series of one Dask or Spark frame in one job, since two may give the rows in two orders."""
    sources = set(map(_source, columns))
    if len(sources) != 1 or None in sources:
        return None
    others = {str(at): column for at, column in enumerate(columns) if at}
    frame = collect(columns[0].to_frame("0").assign(**others))
    assert frame is not None
    return [frame[str(at)].rename(column.name) for at, column in enumerate(columns)]


def _source(column: Any) -> object:
    """What lazy Series have in common if they have the same rows."""
    if _is_dask(column) and column.ndim == 1:
        return _dask_rows(column.expr)
    if _is_pandas_on_spark(column) and column.ndim == 1:
        return id(column._internal.spark_frame)
    return None


def _dask_rows(step: Any) -> str:
    """The last step before those that pick columns and work on them cell by cell."""
    while getattr(step, "_is_length_preserving", False) and step.ndim == 1:
        inputs = [other for other in step.dependencies() if other.ndim]
        if not inputs:
            break
        step = inputs[0]
    return step._name


def from_stream(data: Any) -> pd.DataFrame:
    """An Arrow stream does not tell its length, so it is read up to the limit."""
    reader = pa.RecordBatchReader.from_stream(data)
    batches, rows = [], 0
    for batch in reader:
        _check_size(rows := rows + len(batch), batch.num_columns)
        batches.append(batch)
    return from_arrow(pa.Table.from_batches(batches, reader.schema))


def _check_size(rows: int, width: int) -> None:
    if rows * width > limits.MOST_CELLS:
        raise InputError(
            f"The table has more than {limits.MOST_CELLS:,} values, the limit for bringing it into "
            "memory; select fewer columns or rows first, or save it as Parquet and give that to "
            "the command gbcausal discover."
        )


def _is_dask(data: Any) -> bool:
    return has_method(data, "map_partitions") and hasattr(type(data), "known_divisions")


def _is_pandas_on_spark(data: Any) -> bool:
    return has_method(data, "to_pandas") and type(data).__module__.startswith("pyspark.")


def _from_dask(data: Any) -> pd.DataFrame:
    _check_size(len(data), len(data.columns))
    frame = data.compute()
    # Partitions that were read from files each count their rows from 0.
    counts = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    restarts = counts and not data.known_divisions and frame.index.has_duplicates
    return frame.reset_index(drop=True) if restarts else frame


def _from_spark(data: Any) -> pd.DataFrame:
    """Through Arrow, since `toPandas` drops the zone, and with it the hour that repeats."""
    width = len(data.columns)
    _check_size(data.limit(limits.MOST_CELLS // max(width, 1) + 1).count(), width)
    frame = from_arrow(data.toArrow())
    zone = data.sparkSession.conf.get("spark.sql.session.timeZone")
    for at, kind in enumerate(frame.dtypes):
        if isinstance(kind, pd.DatetimeTZDtype):
            frame.isetitem(at, _in_java_zone(frame.iloc[:, at], zone))
    return frame


def _in_java_zone(stamps: pd.Series, zone: str) -> pd.Series:
    """The session's zone says where days begin. In one that only Java knows, UTC does."""
    if offset := re.fullmatch(r"(?:GMT|UTC?)?([-+])(\d\d?):?(\d\d)?", zone):
        zone = f"{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}"
    with suppress(KeyError):
        return stamps.dt.tz_convert(zone)
    return stamps


def _from_pandas_on_spark(data: Any) -> pd.DataFrame:
    levels = data.index.names
    flat = data.copy()
    flat.columns = [f"column{at}" for at in range(len(data.columns))]
    flat.index.names = keys = [f"level{at}" for at in range(len(levels))]
    flat = flat.reset_index()
    frame = _from_spark(flat.to_spark(index_col="row").drop("row"))
    for name, kind in flat.dtypes.items():
        if isinstance(kind, pd.CategoricalDtype):
            frame[name] = pd.Categorical.from_codes(frame[name], dtype=kind)
    return frame.set_index(keys).rename_axis(levels).set_axis(data.columns, axis=1)
