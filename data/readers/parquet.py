"""Parquet, by row groups."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from causal_core.data.readers.parts import Opened, Part, changed, reading
from causal_core.data.storage import filesystem
from causal_core.tables.cells import from_arrow
from causal_core.tables.names import unique_names
from causal_core.tables.options import TableOptions
from causal_core.tables.width import Head, Look, needed_columns

# Small row groups are read together, up to this many values.
PART_CELLS = 1 << 22


@dataclass(frozen=True)
class ParquetPart:
    url: str
    groups: range
    rows: range
    cells: int

    def load(self, wanted: Collection[str] | None) -> pd.DataFrame:
        with _open(self.url) as file:
            if file.metadata.num_row_groups < self.groups.stop:
                raise changed(self.url)
            names = file.schema_arrow.names
            columns = None
            if wanted is not None and unique_names(names) == names:
                columns = [name for name in names if name in wanted] or None
            table = file.read_row_groups(list(self.groups), columns, use_pandas_metadata=True)
            frame = from_arrow(table)
            saved = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            n_rows = file.metadata.num_rows
        if frame.index.name == "__null_dask_index__":
            return frame.reset_index(drop=True)
        if not saved or not isinstance(saved[0], dict):
            return frame
        # An evenly spaced index is saved as its rule, which Arrow applies to whole files only.
        rule = saved[0]
        index = pd.RangeIndex(rule["start"], rule["stop"], rule["step"], name=rule["name"])
        if index.name is None or len(index) != n_rows:
            return frame.reset_index(drop=True)
        return frame.set_axis(index[self.rows.start : self.rows.stop])


@contextmanager
def _open(url: str) -> Iterator[pq.ParquetFile]:
    fs, path = filesystem(url)
    with reading(url, "a Parquet file", pa.ArrowNotImplementedError):
        # As nanoseconds, Spark's and Hive's timestamps would wrap round outside 1677 to 2262.
        file = pq.ParquetFile(path, filesystem=fs, coerce_int96_timestamp_unit="us")
        try:
            yield file
        finally:
            file.close(force=True)


def open_parquet(url: str, options: TableOptions) -> Opened:
    with _open(url) as file:
        about, schema = file.metadata, file.schema_arrow
    head = Head(unique_names(schema.names), lambda at: _look(schema.field(at).type))
    width = len(needed_columns(head, options) or ()) or about.num_columns
    parts: list[Part] = []
    first_group = first_row = row = 0
    for group in range(about.num_row_groups):
        row += about.row_group(group).num_rows
        cells = (row - first_row) * width
        if cells >= PART_CELLS or group + 1 == about.num_row_groups:
            parts.append(
                ParquetPart(url, range(first_group, group + 1), range(first_row, row), cells)
            )
            first_group, first_row = group + 1, row
    return Opened(parts or [ParquetPart(url, range(0), range(0), 0)], [], head)


def _look(kind: pa.DataType) -> Look:
    return "numbers" if pa.types.is_floating(kind) or pa.types.is_integer(kind) else "dates"
