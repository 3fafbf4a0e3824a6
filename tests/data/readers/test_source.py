"""A streamed table is the table that would have been held."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from causal_core.data.readers import delimited, files, parquet
from causal_core.data.readers.source import open_source
from causal_core.errors import InputError
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Span
from tests.causal_core.tables.samples import assert_same_rows, series, timed
from tests.data.readers.reading import read

N = 600
HOURS = pd.date_range("2021-01-01", periods=N, freq="h")


@pytest.fixture
def stream(monkeypatch, tmp_path):
    """Save a frame, and give it as held and as a source that streams it in small parts."""

    def save(frame, kind="parquet", rows=100, **options):
        path = tmp_path / f"in.{kind}"
        if kind == "csv":
            frame.to_csv(path, index=False, sep=";", decimal=",")
        else:
            frame.to_parquet(path, index=False, row_group_size=rows)
        with monkeypatch.context() as patch:
            patch.setenv("GBCAUSAL_STREAM_ABOVE", "0")
            patch.setattr(parquet, "PART_CELLS", 1)
            patch.setattr(delimited, "PART_BYTES", 3000)
            return path, open_source(str(path), TableOptions(**options))

    return save


def assert_as_held(path, source, **options):
    layout, rows = read(path, **options)
    assert source.layout() == layout
    copy = pickle.loads(pickle.dumps(source))
    for span in (Span(0, layout.n_rows), Span(95, 310), Span(7, 7)):
        got = copy.read(span)
        assert_same_rows(got, rows.cut(span))
        assert got.values[0].flags.c_contiguous


def awkward():
    frame = timed(HOURS).assign(sky=np.resize(["wet", "dry"], N))
    frame.loc[[150, 350], "a"] = -999
    frame.loc[250, ["b", "sky"]] = np.inf, "fog"
    frame.loc[195:305:5, ["a", "b", "sky"]] = None
    return frame.drop(range(398, 404))


def panel():
    return pd.concat(
        [timed(HOURS[run : run + 150], seed=run).assign(run=9 - run) for run in range(4)]
    )


JITTER = pd.to_timedelta(np.random.default_rng(0).uniform(-200, 200, N).round(), "s")
HOLED = series(N).mask(pd.Series(np.arange(N) // 100 == 2) | (np.arange(N) % 99 == 0), axis=0)
TABLES = {
    "undated": series(N),
    "undated with empty rows": HOLED,
    "hourly": timed(HOURS),
    "newest first": timed(HOURS)[::-1],
    "parts out of order": timed(HOURS).iloc[np.roll(np.arange(N), 200)],
    "jitter": timed(HOURS + JITTER).drop([99, 100, 333]),
    "working days": timed(pd.bdate_range("2021-01-04", periods=N)).drop([100, *range(290, 310)]),
    "months": timed(pd.date_range("1950-01-01", periods=N, freq="ME")).drop([200])[::-1],
    "epoch": timed(HOURS.as_unit("s").astype("int64"), "logged")[::-1],
    "awkward": awkward(),
    "awkward, newest first": awkward()[::-1],
    "panel": panel(),
    "panel, newest first": panel()[::-1],
    "interleaved": panel().sort_values("date"),
    "undated panel": panel().drop(columns="date"),
    "named runs": panel().assign(run=lambda frame: "run " + frame["run"].astype(str)),
}


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("name", TABLES)
def test_streamed_equals_held(stream, name, kind):
    path, source = stream(TABLES[name], kind)
    assert_as_held(path, source)
    assert source.streams or (name, kind) == ("parts out of order", "csv")


@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(seed=st.integers(0, 999), rows=st.integers(40, 200), dated=st.booleans(), back=st.booleans())
def test_streamed_equals_held_for_any_panel_and_any_parts(stream, seed, rows, dated, back):
    random = np.random.default_rng(seed)
    frame = timed(HOURS, seed=seed).assign(who=random.integers(0, 3, N))
    frame["date"] = HOURS[frame.groupby("who").cumcount()]
    frame.loc[random.random(N) < 0.1, ["a", "b"]] = np.nan
    frame = frame if dated else frame.drop(columns="date")
    path, source = stream(frame[:: -1 if back else 1], rows=rows, series="who")
    assert_as_held(path, source, series="who")
    assert source.streams


def test_other_processes_can_scan(stream):
    path, source = stream(awkward())
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        source.layout(pool.map)
    assert_as_held(path, source)
    assert len(pickle.dumps(source)) < 10_000


SORTED_WHOLE = {
    "out of time order": (timed(HOURS).sample(frac=1, random_state=0), {}),
    "rows are out of": (
        timed(HOURS).iloc[[*range(150), *range(151, 400), 150, *range(400, N)]],
        {},
    ),
    "long format": (timed(HOURS).melt("date").sort_values("date"), {}),
    "resample": (timed(HOURS), {"resample": "2h"}),
}


@pytest.mark.parametrize("why", SORTED_WHOLE)
def test_what_cannot_stream_is_held_or_past_the_limit_refused(stream, monkeypatch, why):
    frame, options = SORTED_WHOLE[why]
    path, source = stream(frame, **options)
    assert source.layout() == read(path, **options)[0]
    assert not source.streams
    monkeypatch.setattr(files, "MOST_CELLS", 1000)
    with pytest.raises(InputError, match=f"too large to hold.*{why}.*sorted by run"):
        stream(frame, **options)[1].layout()


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("row", [333, 590])
def test_a_bad_cell_is_named_by_its_row_in_the_whole_table(stream, kind, row):
    frame = series(N).astype({"b": "str"})
    frame.loc[row, "b"] = "oops"
    with pytest.raises(InputError, match=f"'b' holds 'oops' in data row {row + 1},"):
        stream(frame, kind)[1].layout()


def test_a_time_repeated_in_a_middle_part_is_named(stream):
    with pytest.raises(InputError, match="2021-01-11 10:00:00 is repeated"):
        stream(timed(HOURS.insert(250, HOURS[250])))[1].layout()


def test_a_file_that_changes_after_its_layout_is_noticed(stream):
    path, source = stream(series(N))
    source.layout()
    series(N // 2).to_parquet(path, row_group_size=70)
    for span in (Span(0, 10), Span(N - 10, N)):
        with pytest.raises(InputError, match="changed while"):
            source.read(span)
