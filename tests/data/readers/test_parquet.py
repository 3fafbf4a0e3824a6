from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from causal_core.data.pair_files import read_pairs
from tests.causal_core.tables.samples import ODD_COLUMNS, assert_unbroken, notes, series, timed
from tests.data.readers.reading import read


@pytest.mark.parametrize("by_pandas", [False, True])
@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_a_column_of_any_type_is_read_or_left_out(tmp_path, kind, by_pandas):
    array, fate = ODD_COLUMNS[kind]
    table, path = pa.table(series(60)).append_column("z", array), tmp_path / "in.parquet"
    if by_pandas:
        table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet(path)
    else:
        pq.write_table(table, path)
    layout, _ = read(path)
    used = {column.name: "labels" if column.levels else "numbers" for column in layout.columns}
    assert used.get("z", "left out") == fate
    assert fate != "left out" or "z" in notes(layout)["left-out"]
    assert ("z" in read_pairs(str(path)).sheets[0].names) == (fate != "left out")


@pytest.mark.parametrize("year", [1500, 2300])
@pytest.mark.parametrize("schema", [False, True])
def test_int96_dates_outside_the_range_of_nanoseconds(tmp_path, year, schema):
    days = np.datetime64(f"{year}-01-01", "us") + np.arange(30) * np.timedelta64(1, "D")
    path = tmp_path / "in.parquet"
    table = pa.table(timed(days)[::-1].reset_index(drop=True))
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=schema)
    layout, rows = read(path)
    assert_unbroken(rows, series(30))
    assert f"from {year}-01-01 to {year}-01-30" in notes(layout)["time"]


def test_files_that_store_a_column_in_different_types(tmp_path):
    columns = [[1.5, 2.0], [None, None], [Decimal("2.25"), None], [Decimal("100.5"), Decimal(3)]]
    for at, cells in enumerate(columns):
        pq.write_table(pa.table({"a": [0.5, 0.25], "z": cells}), tmp_path / f"{at}.parquet")
    expected = [1.5, 2, np.nan, np.nan, 2.25, np.nan, 100.5, 3]
    np.testing.assert_array_equal(read(tmp_path)[1].values[1], expected)
