from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.data.synthetic.awkward import awkward_table
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from tests.causal_core.boost.tables import LINK, edges, note, one_link


def panel(runs, length, seed=0, correlation=0.0):
    """Stretches of one system, far enough apart to be unrelated, each at levels of its own."""
    rng, rows = np.random.default_rng(seed), runs * (length + 20)
    noise = np.sqrt(1 - correlation) * rng.normal(size=(5, rows))
    frame = one_link(noise=noise + np.sqrt(correlation) * rng.normal(size=rows))
    run, place = np.divmod(np.arange(rows), length + 20)
    frame += rng.normal(0, 3, (runs, 5))[run]
    return frame.assign(run=run)[place >= 20].reset_index(drop=True)


def add_to_series(frame, pattern):
    return frame.assign(**{name: frame[name] + pattern for name in "abcde"})


def test_short_runs_that_meet_a_season_at_different_phases():
    frame = panel(40, 60)
    day = np.tile(np.arange(60), 40) + np.random.default_rng(1).integers(0, 999, 40).repeat(60)
    graph = discover(add_to_series(frame, 2 * np.sin(2 * np.pi * day / 7)), 3, series="run")
    assert edges(graph) == LINK
    assert float(note(graph, "seasons").text.split()[2]) == pytest.approx(7, abs=0.1)


def test_long_runs_that_share_a_rough_course():
    course = np.convolve(np.random.default_rng(1).normal(size=3000), [1, 1, 1], "same")
    frame = add_to_series(panel(20, 3000), np.tile(course, 20))
    assert edges(discover(frame, 3, series="run")) == LINK


def test_one_long_seasonal_run_among_many_short_ones():
    time = np.arange(1000)
    seasonal = add_to_series(panel(1, 1000, 1), 3 * (time % 24 > 12)).assign(run=-1)
    frame = pd.concat([seasonal, panel(150, 20)], ignore_index=True)
    assert edges(discover(frame, 3, series="run")) >= LINK


@pytest.mark.parametrize("runs", [1500, 4000])
def test_missing_values_in_short_runs_with_correlated_noise(runs):
    frame = panel(runs, 12, correlation=0.6)
    frame["d"] = frame["d"].mask(np.random.default_rng(1).random(len(frame)) < 0.2)
    assert edges(discover(frame, 1, series="run")) == LINK


def test_runs_too_short_for_the_lag_do_not_count_against_a_long_one():
    frame = one_link(rows=1800).assign(run=np.maximum(np.arange(1800) - 998, 0) // 2)
    assert edges(discover(frame, 5, series="run")) == LINK


def test_small_levels_that_the_series_of_a_run_share():
    run = np.arange(3000) // 15
    frame = add_to_series(one_link(rows=3000), np.random.default_rng(1).normal(0, 0.5, 200)[run])
    graph = discover(frame.assign(run=run), 3, series="run")
    assert edges(graph) == LINK
    assert note(graph, "levels").level == "info"


def test_mild_slopes_that_the_series_do_not_share_are_left_in():
    rng = np.random.default_rng(0)
    slopes = rng.normal(0, 0.1, (10, 1, 40)) * np.arange(-10, 11)[:, None]
    frame = pd.DataFrame((rng.normal(size=(10, 21, 40)) + slopes).reshape(-1, 40))
    graph = discover(frame.assign(run=np.arange(210) // 21), 2, series="run")
    assert not any("straight trend" in each.text for each in graph.notes)
    assert not edges(graph)


def test_runs_with_curved_trends_of_their_own():
    rng, time = np.random.default_rng(1), np.linspace(-0.5, 0.5, 30)
    trends = rng.normal(0, 6, (50, 1)) * time + rng.normal(0, 15, (50, 1)) * time**2
    assert edges(discover(add_to_series(panel(50, 30), trends.ravel()), 3, series="run")) == LINK


def test_short_runs_with_long_memory_get_their_true_slopes():
    frame = awkward_table("panel-memory", 0, 15_000)[0]
    model = discover(frame, 1, series="run").model
    rows = prepare(frame, TableOptions(series="run"))[1]
    before = model.predict(rows)
    for series in range(5):
        pushed = replace(rows, values=rows.values + (np.arange(5) == series)[:, None])
        change = np.nanmean(model.predict(pushed)[series] - before[series])
        assert change * model.variables.scale[series] == pytest.approx(0.85, abs=0.05)


def test_long_runs_one_after_another_share_a_course_from_their_starts():
    frame, truth, _ = awkward_table("panel-course", 0, 60_000)
    frame.index = pd.date_range("2020", periods=len(frame), freq="h")
    assert edges(discover(frame, 3, series="run")) == set(truth)
