"""Advice works when it is followed, and what starts over or keeps count is no series."""

import re

import numpy as np
import pandas as pd
import pytest

from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_unbroken, notes, prepared, series, timed
from tests.data.readers.reading import follow_advice

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("freq", ["200ms", "20min", "40min", "4h", "B", "5D", "MS"])
@pytest.mark.parametrize("slip", [0, 0.2])
def test_one_mistyped_time_costs_one_row(freq, slip):
    times = pd.date_range("2021-01-04", periods=200, freq=freq).to_series()
    times.iloc[51] = times.iloc[50] + slip * (times.iloc[51] - times.iloc[50])
    assert follow_advice(timed(times.array), prepared)[0].n_rows == 199


@pytest.mark.parametrize("start", ["00:00", "00:07", "00:19"])
def test_times_that_stray_far_from_their_steps_keep_their_rows(start):
    times = pd.date_range(f"2021-01-01 {start}", periods=400, freq="20min")
    frame = timed(times + pd.to_timedelta(RANDOM.uniform(-6, 6, 400), "min"))
    assert_unbroken(follow_advice(frame, prepared)[1], frame)


def test_uneven_times_are_taken_as_they_stand_only_if_oldest_first():
    frame = timed(RANDOM.exponential(size=300).cumsum(), "time")
    with pytest.raises(InputError, match="--time none"):
        prepared(frame)
    assert_unbroken(prepared(frame, time="none")[1], frame)
    with pytest.raises(InputError, match=r"such as --resample [\d.]+\)\.$"):
        prepared(frame[::-1].reset_index(drop=True))


@pytest.mark.parametrize("freq", ["D", "MS"])
@pytest.mark.parametrize("months", [(6, 7, 8), (11, 12, 1, 2, 3), range(3, 11)])
def test_seasonal_gaps_are_no_reason_to_resample(freq, months):
    times = pd.date_range("1990", "2010", freq=freq)
    assert "resample" not in notes(prepared(timed(times[times.month.isin(months)]))[0])["gaps"]


def test_a_longer_step_that_is_advised_for_gaps_keeps_more_rows():
    frame = timed(pd.date_range("2021", periods=2000, freq="h")[RANDOM.random(2000) < 0.5])
    layout, rows = prepared(frame)
    step = re.search(r"such as --resample (\w+)", notes(layout)["gaps"])[1]
    assert prepared(frame, resample=step)[1].has_history(3).sum() > 1.5 * rows.has_history(3).sum()


@pytest.mark.parametrize("zone", ["America/Santiago", "Africa/Cairo", "Australia/Lord_Howe"])
@pytest.mark.parametrize("told", [False, True])
def test_the_hour_that_repeats_in_any_zone(zone, told):
    frame = timed(
        pd.date_range("2023-02-01", periods=15_000, freq="30min", tz=zone).tz_localize(None)
    )
    assert_unbroken(prepared(frame, time_zone=zone if told else None)[1], frame)


@pytest.mark.parametrize("options", [{}, {"resample": "1day"}])
@pytest.mark.parametrize("way", [1, -1])
def test_time_that_restarts_makes_runs_that_are_never_averaged(options, way):
    days = pd.date_range("2021-01-01", periods=30)[::way]
    frame = pd.concat([timed(days[:n], seed=n) for n in (30, 20, 25)], ignore_index=True)
    layout, rows = prepared(frame, **options)
    assert (layout.names, np.bincount(rows.run).tolist()) == (("a", "b"), [30, 20, 25])


def test_readings_that_were_appended_again_count_once():
    frame = timed(pd.date_range("2021-01-01", periods=90, freq="10min"))
    assert_unbroken(follow_advice(pd.concat([frame[:70], frame[20:]]), prepared)[1], frame)


@pytest.mark.parametrize("seed", range(3))
def test_only_levels_that_jump_together_make_runs(seed):
    noise, levels = series(600, seed), series(30, seed + 9).loc[np.arange(600) // 20].to_numpy()
    assert prepared(noise + 4 * levels)[0].n_runs == 30
    assert prepared(noise + 4 * levels, series="none")[0].n_runs == 1
    sawtooth = (np.arange(600) % 20)[:, None]
    for frame in (noise, noise**5, noise.cumsum(), noise + sawtooth, noise + levels * [4, 0]):
        assert prepared(frame)[0].n_runs == 1


HOURS = pd.date_range("2021-01-01", periods=200, freq="h").delete([50, 51, 120])


@pytest.mark.parametrize(
    "column",
    [
        np.arange(197) + 500,
        (HOURS + pd.Timedelta("1h")).strftime("%Y%m%d%H%M").astype("int64"),
        HOURS.as_unit("s").astype("int64"),
        (HOURS - HOURS[0]).total_seconds() / 60,
        np.round(2021 + (HOURS - HOURS[0]) / pd.Timedelta("365D"), 5),
    ],
    ids=["counter", "digits", "epoch", "elapsed", "decimal year"],
)
def test_a_second_clock_is_no_series_but_a_meter_is(column):
    frame = timed(HOURS).assign(other=column, meter=RANDOM.normal(9, 0.1, 197).cumsum())
    assert prepared(frame)[0].names == ("a", "b", "meter")
    assert prepared(frame, columns=("a", "other"))[0].names == ("a", "other")


def test_a_code_that_one_column_shows_is_judged_in_all():
    clean = pd.DataFrame(
        {
            "shows": RANDOM.uniform(0, 0.5, 300),
            "wide": RANDOM.uniform(0, 900, 300).round(),
            "sign": RANDOM.integers(-1, 2, 300),
            "crosses": RANDOM.normal(size=300).round(1),
        }
    )
    clean.loc[[7, 9], ["shows", "wide"]] = np.nan
    np.testing.assert_array_equal(prepared(clean.fillna(-1))[1].values, clean.T)
