import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_same_rows, notes, prepared, series, timed

DAYS = pd.date_range("2021-01-01", periods=30)


def panel(name="who", labels=("ann", "bob", "cy")):
    runs = [timed(DAYS, seed=seed).assign(**{name: label}) for seed, label in enumerate(labels)]
    return pd.concat(runs, ignore_index=True)


def assert_three_runs(layout, rows):
    assert (layout.names, layout.n_runs) == (("a", "b"), 3)
    np.testing.assert_array_equal(rows.values, panel()[["a", "b"]].to_numpy().T)
    np.testing.assert_array_equal(rows.tick, np.tile(np.arange(30), 3))
    np.testing.assert_array_equal(rows.run, np.repeat(np.arange(3), 30))


@pytest.mark.parametrize("dated", [True, False])
def test_interleaved_runs_are_sorted(dated):
    frame = panel().sort_values("date", kind="stable", ignore_index=True)
    assert_three_runs(*prepared(frame if dated else frame.drop(columns="date"), series="WHO"))


@pytest.mark.parametrize("name", ["series", "run", "subject_id", "who"])
@pytest.mark.parametrize("labels", [(0, 1, 2), ("ann", "bob", "cy")])
def test_runs_in_blocks_are_never_joined(name, labels):
    layout, rows = prepared(panel(name, labels).drop(columns="date"))
    assert_three_runs(layout, rows)
    assert "--series none" in notes(layout)["found-runs"]


def test_finding_runs_can_be_switched_off():
    layout, _ = prepared(panel("series", (0, 1, 2)).drop(columns="date"), series="none")
    assert (layout.names, layout.n_runs) == (("a", "b", "series"), 1)


def test_a_multi_index_is_a_panel():
    assert_three_runs(*prepared(panel().set_index(["who", "date"]).sample(frac=1, random_state=0)))
    assert_three_runs(*prepared(pd.concat({key: series(30, key) for key in range(3)})))


@pytest.mark.parametrize("counter", ["t", "day", "step", "week"])
def test_a_counter_that_restarts_in_each_run_is_time(counter):
    frame = panel("subject").drop(columns="date").assign(**{counter: np.tile(np.arange(30), 3)})
    assert_three_runs(*prepared(frame.sample(frac=1, random_state=0, ignore_index=True)))


def test_repeated_times_hint_at_the_column_that_explains_them():
    with pytest.raises(InputError, match=r"repeat, once for each 'who'.*--series 'who'"):
        prepared(panel())


def test_a_row_without_a_run_is_named():
    frame = panel()
    frame.loc[40, "who"] = None
    with pytest.raises(InputError, match="'who' holds nothing in data row 41"):
        prepared(frame, series="who")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=40))
def test_without_time_a_tick_counts_its_runs_rows_even_the_empty_ones(table):
    table = [(0, True), *table]
    frame = pd.DataFrame({"g": [g for g, _ in table], "a": np.arange(len(table), dtype=float)})
    frame.loc[[not filled for _, filled in table], "a"] = np.nan
    expected = sorted(
        (run, [g for g, _ in table[:at]].count(run), at)
        for at, (run, filled) in enumerate(table)
        if filled
    )
    _, rows = prepared(frame.assign(b=frame["a"]), series="g")
    assert rows.tick.tolist() == [tick for _, tick, _ in expected]
    assert rows.values[0].tolist() == [at for _, _, at in expected]
    assert (np.diff(rows.run) > 0).tolist() == (np.diff([run for run, *_ in expected]) > 0).tolist()


@pytest.mark.parametrize(
    ("name", "value"), [("variable", "value"), ("series", "y"), ("what", "amount")]
)
def test_long_format_gives_the_wide_table(name, value):
    wide = timed(DAYS)
    wide.loc[4, "a"] = np.nan
    long = wide.melt("date", var_name=name, value_name=value).dropna()
    layout, rows = prepared(long.sample(frac=1, random_state=0, ignore_index=True))
    assert layout.names == ("a", "b")
    assert_same_rows(rows, prepared(wide)[1])


@pytest.mark.parametrize(("run", "options"), [("subject", {}), ("who", {"series": "who"})])
def test_long_format_with_runs_and_a_spare_column(run, options):
    long = panel(run).melt(["date", run]).assign(flag="ok")
    layout, rows = prepared(long, **options)
    assert_three_runs(layout, rows)
    assert "Not used: flag" in notes(layout)["long-format"]


def test_long_format_with_numbered_names_a_category_and_chosen_columns():
    wide = timed(DAYS).rename(columns={"a": 10, "b": 9}).assign(sky=np.resize(["wet", "dry"], 30))
    long = wide.melt("date", var_name="sensor").astype({"value": "str"})
    assert prepared(long)[0].names == ("9", "10", "sky")
    layout, rows = prepared(long, columns=("SKY", "10"))
    assert layout.columns[0].levels == ("dry", "wet")
    np.testing.assert_array_equal(rows.values[1], wide[10])
    long.loc[33, "value"] = "broken"
    with pytest.raises(InputError, match="'value' holds 'broken' in data row 34"):
        prepared(long)


def test_sensors_that_report_in_turn_need_resampling():
    long = timed(pd.date_range("2021-01-01", periods=30, freq="h")).melt("date")
    long.loc[30:, "date"] += pd.Timedelta("7min")
    with pytest.raises(InputError, match="--resample 1hour"):
        prepared(long)
    np.testing.assert_array_equal(prepared(long, resample="1h")[1].values.ravel(), long["value"])


def test_a_category_beside_one_number_is_not_long_format():
    sky = np.random.default_rng(0).choice(["wet", "dry"], 30)
    frame = pd.DataFrame({"date": DAYS, "sky": sky, "flow": series(30)["a"]})
    assert prepared(frame)[0].names == ("sky", "flow")
    frame.columns = ["date", "signal", "value"]
    with pytest.raises(InputError, match="--columns signal,value"):
        prepared(frame)
    assert prepared(frame, columns=("signal", "value"))[0].names == ("signal", "value")


def test_stacked_frames_row_numbers_are_not_runs():
    layout, _ = prepared(pd.concat([series(30), series(30, 1)]))
    assert layout.n_runs == 1
    assert "starts again with each run" in notes(layout)["order"]


def test_a_date_that_only_marks_each_run_gives_way_to_its_counter():
    frame = panel("subject").assign(date=DAYS[:3].repeat(30), t=np.tile(np.arange(30), 3))
    assert_three_runs(*prepared(frame[::-1].reset_index(drop=True)))


def test_a_running_total_is_not_a_run():
    total = (np.random.default_rng(0).random(90) < 0.1).cumsum()
    assert prepared(series(90).assign(total=total))[0].n_runs == 1


@pytest.mark.parametrize("extra", ["unit", "sensor_id", "series_code"])
def test_a_column_that_describes_a_long_tables_names_is_no_run(extra):
    long = timed(DAYS).melt("date")
    layout, rows = prepared(long.assign(**{extra: long["variable"].map({"a": "m", "b": "kg"})}))
    assert (layout.names, layout.n_runs) == (("a", "b"), 1)
    assert_same_rows(rows, prepared(timed(DAYS))[1])


def test_a_rate_that_rises_in_steps_from_zero_is_a_series():
    layout, _ = prepared(series(400).assign(rate=np.arange(400) // 100 * 0.25))
    assert (layout.names, layout.n_runs) == (("a", "b", "rate"), 1)


@pytest.mark.parametrize("value", ["value", "flow"])
def test_long_format_with_each_stations_number_and_position(value):
    long = timed(DAYS).melt("date", var_name="station", value_name=value)
    number = long["station"].map({"a": 1, "b": 2})
    layout, rows = prepared(long.assign(station_id=number, lat=48.25 + number, quality=1))
    assert layout.names == ("a", "b")
    assert_same_rows(rows, prepared(timed(DAYS))[1])


def test_a_stacked_frame_is_long_format():
    layout, rows = prepared(timed(DAYS).set_index("date").stack())
    assert layout.names == ("a", "b")
    assert_same_rows(rows, prepared(timed(DAYS))[1])
