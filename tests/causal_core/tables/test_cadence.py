import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_unbroken, notes, prepared, timed


@pytest.mark.parametrize(
    ("freq", "step"),
    [
        *[("15min", "15 minutes"), ("90min", "90 minutes"), ("250ms", "250 milliseconds")],
        *[("W", "1 week"), ("MS", "1 month"), ("ME", "1 month"), ("BME", "1 month")],
        *[("QE", "1 quarter"), ("6MS", "6 months"), ("YS", "1 year"), ("30D", "30 days")],
        *[("B", "1 working day"), ("SMS", "15.2 days"), ("100ns", "100 nanoseconds")],
    ],
)
def test_calendars_are_regular(freq, step):
    frame = timed(pd.date_range("1999-11-05", periods=150, freq=freq))
    layout, rows = prepared(frame)
    assert layout.step.describe(1) == step
    assert_unbroken(rows, frame)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    freq=st.sampled_from(["s", "10min", "h", "W", "ME", "QS", "YE"]),
    dropped=st.sets(st.integers(1, 119), max_size=40),
    seed=st.integers(0, 99),
)
def test_ticks_are_positions_on_the_calendar_whatever_the_row_order(freq, dropped, seed):
    frame = timed(pd.date_range("1900-01-01", periods=120, freq=freq)).drop(list(dropped))
    _, rows = prepared(frame.sample(frac=1, random_state=seed, ignore_index=True))
    np.testing.assert_array_equal(rows.tick, frame.index)
    np.testing.assert_array_equal(rows.values[0], frame["a"])


def test_holidays_are_not_gaps_but_an_outage_is():
    days = pd.bdate_range("2021-01-04", periods=300)
    layout, rows = prepared(timed(days.delete([20, 64, 65, *range(100, 110), 250])))
    assert layout.step.unit == "working day"
    assert np.diff(rows.tick)[np.diff(rows.tick) > 1].tolist() == [11]
    assert "4 absent working days" in notes(layout)["holidays"]


def test_too_many_absent_working_days_are_gaps():
    kept = np.flatnonzero(np.random.default_rng(0).random(300) > 0.2)
    _, rows = prepared(timed(pd.bdate_range("2021-01-04", periods=300)[kept]))
    np.testing.assert_array_equal(rows.tick, kept - kept[0])


def test_a_missing_day_is_a_gap_on_a_full_calendar():
    layout, rows = prepared(timed(pd.date_range("2021-01-01", periods=60).delete([9])))
    assert rows.tick[8:10].tolist() == [8, 10]
    assert "1 gap, of 1 step" in notes(layout)["gaps"]


def test_trading_hours_are_regular_and_no_lag_crosses_the_night():
    times = pd.date_range("2021-03-01", periods=2000, freq="30min")
    times = times[(times.day_of_week < 5) & (times.hour >= 9) & (times.hour < 16)]
    layout, rows = prepared(timed(times))
    assert layout.step.describe(1) == "30 minutes"
    np.testing.assert_array_equal(rows.has_history(2), times.hour >= 10)


@pytest.mark.parametrize("drifts", [False, True])
def test_slight_jitter_is_regular(drifts):
    noise = np.random.default_rng(0).uniform(-6, 6, 2000)
    seconds = 60 * np.arange(2000) + (np.abs(noise).cumsum() / 4 if drifts else noise)
    frame = timed(pd.Timestamp("2021-01-01") + pd.to_timedelta(seconds, "s"))
    layout, rows = prepared(frame)
    assert layout.step.describe(1) == "1 minute"
    assert_unbroken(rows, frame)


@pytest.mark.parametrize("freq", ["h", "D", "B", "MS"])
@pytest.mark.parametrize("as_text", [False, True])
def test_zoned_times_pass_through_daylight_saving(freq, as_text):
    times = pd.date_range("2021-10-20", periods=400, freq=freq, tz="Europe/Berlin")
    frame = timed(times.astype(str) if as_text else times)
    assert_unbroken(prepared(frame)[1], frame)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Chicago", "Australia/Sydney"])
@pytest.mark.parametrize("way", [1, -1])
def test_wall_clock_times_may_repeat_when_clocks_go_back(zone, way):
    times = pd.date_range("2021-01-01", periods=17_000, freq="30min", tz=zone).tz_localize(None)
    frame = timed(times)
    assert_unbroken(prepared(frame[::way])[1], frame)


def test_a_repeated_time_is_named():
    frame = timed(pd.date_range("2021-01-01", periods=50, freq="h"))
    with pytest.raises(InputError, match=r"2021-01-01 07:00:00 is repeated in 'date'.*--resample"):
        prepared(pd.concat([frame, frame.iloc[[7]]]))


@pytest.mark.parametrize("draw", ["exponential", "uniform"])
def test_irregular_times_are_refused(draw):
    waits = getattr(np.random.default_rng(0), draw)(size=300) + 0.01
    frame = timed(pd.Timestamp("2021-01-01") + pd.to_timedelta(waits.cumsum(), "h"))
    with pytest.raises(InputError, match=r"irregular.*--resample") as refusal:
        prepared(frame)
    advised = str(refusal.value).split("such as --resample ")[1].partition(")")[0]
    assert prepared(frame, resample=advised)[1].has_history(1).mean() > 0.7


def test_a_reading_between_two_steps_is_named():
    times = pd.date_range("2021-01-01", periods=50, freq="h").insert(3, "2021-01-01 02:10")
    with pytest.raises(InputError, match="1 hour apart, but 2021-01-01 02:10:00 follows"):
        prepared(timed(times))


@pytest.mark.parametrize(
    ("step", "rule"), [("6h", "6h"), ("1 day", "D"), ("weekly", "W"), ("1month", "MS")]
)
def test_resampling_agrees_with_pandas(step, rule):
    hours = np.random.default_rng(0).integers(0, 4000, 900)
    frame = timed(pd.Timestamp("2021-01-01") + pd.to_timedelta(hours, "h"))
    frame.loc[::7, "a"] = np.nan
    frame.loc[::11, "b"] = -999
    expected = frame.replace(-999, np.nan).resample(rule, on="date").mean().reset_index(drop=True)
    expected = expected.dropna(how="all")
    _, rows = prepared(frame, resample=step)
    np.testing.assert_allclose(rows.values, expected.to_numpy().T)
    np.testing.assert_array_equal(rows.tick, expected.index - expected.index[0])


def test_resampling_keeps_runs_apart_and_a_category_last():
    frame = pd.DataFrame(
        {"t": [0, 1, 2, 3, 3, 4], "who": list("xxxxyy"), "a": np.arange(6.0), "c": list("pqqpqp")}
    )
    _, rows = prepared(frame, time="t", series="who", resample="2")
    assert rows.values.tolist() == [[0.5, 2.5, 4, 5], [1, 0, 1, 0]]
    assert (rows.tick.tolist(), rows.run.tolist()) == ([0, 1, 1, 2], [0, 0, 1, 1])


@pytest.mark.parametrize("step", ["", "0h", "often", "5", "1.5month", "-1h"])
def test_a_bad_step_is_refused(step):
    with pytest.raises(InputError, match="is not a step"):
        prepared(timed(pd.date_range("2021-01-01", periods=50)), resample=step)
