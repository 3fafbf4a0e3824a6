"""A table keeps its names and dates, whatever holds it."""

import sqlite3
from dataclasses import make_dataclass

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
import xarray

from causal_core import InputError, direction, discover
from causal_core.tables import limits
from tests.causal_core.tables.samples import assert_unbroken, notes, prepared, series, timed

TABLE = timed(pd.date_range("2021-01-01", periods=80))
NEWEST_FIRST = TABLE[::-1].reset_index(drop=True)
Day = make_dataclass("Day", list(TABLE))


class Stream:
    def __init__(self, frame):
        self.__table = pa.table(frame)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.__table.__arrow_c_stream__(requested_schema)


def sqlite_rows(frame):
    connection = sqlite3.connect(":memory:")
    frame.to_sql("t", connection, index=False)
    connection.row_factory = sqlite3.Row
    rows = connection.execute("select * from t").fetchall()
    connection.close()
    return rows


def by_site(frame):
    return xarray.DataArray(frame.set_index("date").rename_axis(columns="site"))


LAZY = {
    "dask": lambda frame: dd.from_pandas(frame, 3),
    "dask, dated index": lambda frame: dd.from_pandas(frame.set_index("date"), 3, sort=False),
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow dataset": lambda frame: pyarrow.dataset.dataset(pa.table(frame)),
    "arrow scanner": lambda frame: pyarrow.dataset.dataset(pa.table(frame)).scanner(),
    "arrow reader": lambda frame: pa.table(frame).to_reader(30),
    "arrow stream": Stream,
}
HELD = {
    "polars": pl.from_pandas,
    "arrow batch": pa.RecordBatch.from_pandas,
    "series": lambda frame: [frame.set_index("date")["a"], frame.set_index("date")["b"][::-1]],
    "series, one of dates": lambda frame: tuple(frame[name] for name in frame),
    "polars series": lambda frame: pl.from_pandas(frame).get_columns(),
    "dask series": lambda frame: [dd.from_pandas(frame, 3)[name] for name in frame],
    "dict of dask series": lambda frame: {name: dd.from_pandas(frame, 3)[name] for name in frame},
    "dicts": lambda frame: frame.to_dict("records"),
    "named tuples": lambda frame: list(frame.itertuples(index=False)),
    "dataclasses": lambda frame: [Day(*row) for row in frame.to_numpy()],
    "numpy records": lambda frame: list(frame.to_records(index=False)),
    "sqlite rows": sqlite_rows,
    "dataset": lambda frame: frame.set_index("date").to_xarray().assign_coords(height=2.0),
    "data array": by_site,
    "data array, time last": lambda frame: by_site(frame).T,
    "data arrays": lambda frame: list(frame.set_index("date").to_xarray().values()),
}


@pytest.mark.parametrize("form", LAZY | HELD)
def test_names_and_dates_are_kept(form):
    layout, rows = prepared((LAZY | HELD)[form](NEWEST_FIRST))
    assert (layout.names, layout.step.describe(1)) == (("a", "b"), "1 day")
    assert_unbroken(rows, TABLE)


@pytest.mark.parametrize("form", LAZY)
def test_a_lazy_table_past_the_limit_is_refused(form, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 150)
    with pytest.raises(InputError, match="more than 150 values"):
        prepared(LAZY[form](TABLE))


def test_a_dask_frame_that_is_newest_first_gives_the_true_arrow():
    frame = timed(pd.date_range("2021-01-01", periods=400))
    frame["b"] += frame["a"].shift(2).fillna(0)
    graph = discover(LAZY["dask"](frame[::-1].reset_index(drop=True)), max_lag=3, method="var")
    assert graph.edges[["cause", "effect"]].to_numpy().tolist() == [["a", "b"]]


def test_dask_partitions_that_each_count_from_zero(tmp_path):
    series(60)[:30].to_csv(tmp_path / "1.csv", index=False)
    series(60)[30:].to_csv(tmp_path / "2.csv", index=False)
    frame = dd.read_csv(tmp_path / "*.csv")
    for data in (frame, [frame["a"], frame["b"]]):
        layout, rows = prepared(data)
        assert_unbroken(rows, series(60))
        assert "order" not in notes(layout)


def test_series_are_aligned_on_their_index():
    a, b = series(20)["a"], series(20)["b"]
    layout, rows = prepared([a[5:], b[:15].rename(None)])
    assert layout.names == ("a", "x2")
    np.testing.assert_array_equal(rows.values, [a.mask(a.index < 5), b.mask(b.index >= 15)])


def test_a_dataset_with_sites_is_a_panel_if_told():
    dataset = by_site(NEWEST_FIRST).to_dataset(name="flow").assign(height=("site", [4, 3]))
    layout, _ = prepared(dataset)
    assert layout.names == ("flow[a]", "flow[b]")
    assert "height" in notes(layout)["left-out"]
    layout, _ = prepared(dataset.assign(level=dataset["flow"] ** 2), series="site")
    assert (layout.names, layout.n_runs) == (("flow", "level"), 2)


def test_a_data_array_without_labels_has_a_row_for_each_step():
    assert_unbroken(prepared(xarray.DataArray(series(20).to_numpy()))[1], series(20))


class Named:
    columns = ("a", "b")

    def __array__(self, dtype=None, copy=None):
        return np.ones((9, 2))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Named(), "column names that cannot be read"),
        ([TABLE["a"], TABLE["b"].to_numpy()], "mixes Series"),
        ([TABLE["a"], TABLE.set_index("date")["b"]], "cannot be aligned"),
        ([TABLE["a"], pd.concat([TABLE["b"]] * 2)], "cannot be aligned"),
        ([{"a": 1, "b": 2}, [3, 4]], "Only some of the rows"),
        ([TABLE, TABLE["a"].to_numpy()], "must be a frame"),
    ],
)
def test_names_are_never_dropped_silently(data, message):
    with pytest.raises(InputError, match=message):
        prepared(data)


@pytest.mark.parametrize(
    "column",
    [
        lambda frame, name: dd.from_pandas(frame, 3)[name],
        lambda frame, name: dd.from_pandas(frame, 3)[[name]],
        lambda frame, name: pl.from_pandas(frame)[name],
        lambda frame, name: pl.from_pandas(frame).lazy().select(name),
        lambda frame, name: pa.table(frame).select([name]),
        lambda frame, name: frame.to_xarray()[name],
    ],
)
def test_direction_takes_the_same_columns(column):
    frame = TABLE.assign(site=pd.Categorical(np.resize(["p", "q", "r"], 80)))
    for a, b in (("a", "date"), ("site", "b")):
        assert direction(column(frame, a), column(frame, b)) == direction(frame[a], frame[b])


def test_series_of_one_dask_frame_are_computed_together():
    orders = iter(range(99))

    def shuffle(part):
        return part.sample(frac=1, random_state=next(orders)).reset_index(drop=True)

    frame = dd.from_pandas(TABLE, 1).map_partitions(shuffle, meta=TABLE)
    assert direction(frame["a"], frame["b"] * 2) == direction(TABLE["a"], TABLE["b"] * 2)
    with pytest.raises(InputError, match="different lengths"):
        direction(frame["a"], frame[frame["a"] > 0]["b"])


def test_direction_refuses_a_table_of_several_columns():
    with pytest.raises(InputError, match="one-dimensional"):
        direction(LAZY["dask"](TABLE), TABLE["a"])
