import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_unbroken, notes, prepared, series, timed


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.to_numpy,
        lambda frame: frame.to_numpy().tolist(),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_records(index=False),
        lambda frame: frame.astype("Float64"),
        lambda frame: frame.astype("float64[pyarrow]"),
        lambda frame: frame.astype(object),
        pa.Table.from_pandas,
    ],
)
def test_any_table_gives_contiguous_floats(convert):
    _, rows = prepared(convert(series(20)))
    assert_unbroken(rows, series(20))
    assert rows.values.flags.c_contiguous
    assert (rows.values.dtype, rows.tick.dtype, rows.run.dtype) == ("float64", "int64", "int64")


def test_names_become_distinct_strings():
    values = series(9, names="abcd").to_numpy()
    assert prepared(values)[0].names == ("x1", "x2", "x3", "x4")
    assert prepared(pd.DataFrame(values))[0].names == ("0", "1", "2", "3")
    repeated = pd.DataFrame(values, columns=["a", "a", "a (2)", ("b", "c")])
    assert prepared(repeated)[0].names == ("a", "a (3)", "a (2)", "b c")


def test_masked_and_infinite_values_are_missing():
    values = np.ma.masked_greater([[1.0, 2], [7, 3], [-np.inf, 4]], 5)
    layout, rows = prepared(values)
    np.testing.assert_array_equal(rows.values[0], [1, np.nan, np.nan])
    assert "1 infinite value, in x1" in notes(layout)["infinite"]


def test_a_clean_frame_is_not_copied_and_no_frame_is_changed():
    frame = pd.DataFrame({"a": np.arange(50.0) % 7, "b": np.arange(50.0) % 5})
    assert np.shares_memory(prepared(frame)[1].values, frame.to_numpy())
    frame.loc[3, "a"], frame.loc[4:6, "b"] = np.inf, -999
    before = frame.copy()
    prepared(frame, missing=(2,))
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("frame", [series(20), timed(pd.date_range("2021-01-01", periods=20))])
def test_an_empty_row_is_a_gap(frame):
    frame.loc[7, ["a", "b"]] = np.nan
    layout, rows = prepared(frame)
    assert (layout.n_rows, rows.tick[6:8].tolist()) == (19, [6, 8])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(5), "2-D array"),
        ("data.csv", "read the file first"),
        ([[1, 2], [3]], "do not form a table"),
        (series(0), "no rows"),
        (series(5) * np.nan, "no rows with values"),
        (series(5) * 1j, "complex"),
        (pd.DataFrame({"date": pd.date_range("2021-01-01", periods=5)}), "no column that can"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        prepared(data)


def test_a_name_that_fits_two_columns_is_refused():
    with pytest.raises(InputError, match="could mean Flow and FLOW"):
        prepared(series(5, names=["Flow", "FLOW"]), columns=("flow",))
