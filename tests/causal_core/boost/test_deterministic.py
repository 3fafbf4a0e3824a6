"""Whatever depends on time alone makes no link, and hides none."""

import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.data.synthetic.awkward import awkward_table
from tests.causal_core.boost.tables import LINK, edges, note, one_link, row

SIZES = np.array([1.0, 1.4, 0.8, 1.2, 1.7])
PATTERNS = {
    "bending trend": lambda t, n: 15 * np.exp(3 * t / n),
    "kink": lambda t, n: 20 * np.abs(t / n - 0.4),
    "office hours": lambda t, n: 2 * ((t % 24 > 8) & (t % 24 < 17)) + 1.5 * (t % 168 > 120),
    "growing season": lambda t, n: (1 + 3 * t / n) * np.sin(t / 3.3),
    "small shift": lambda t, n: 1.2 * (t > 0.6 * n),
    "vast shift": lambda t, n: 50 * (t > 0.37 * n),
    "shift and return": lambda t, n: 4 * ((t > 0.3 * n) & (t < 0.42 * n)),
    "all at once": lambda t, n: 4 * (t > 0.37 * n) + 7 * t / n + 2 * np.sin(t / 4),
    "passing shocks": lambda t, n: 4 * (np.random.default_rng(9).random(n) < 0.05),
}


def with_pattern(name, seed=0, rows=1500, **options):
    return one_link(seed, rows, **options) + np.outer(PATTERNS[name](np.arange(rows), rows), SIZES)


def assert_only_the_link(graphs, truth=LINK):
    assert np.mean([len(edges(graph) - truth) for graph in graphs]) <= 0.3
    assert np.mean([truth <= edges(graph) for graph in graphs]) >= 0.9


@pytest.mark.parametrize("name", PATTERNS)
def test_shared_patterns(name):
    assert_only_the_link([discover(with_pattern(name, seed), 3) for seed in range(10)])


@pytest.mark.parametrize("name", PATTERNS)
def test_shared_patterns_in_a_long_table(name):
    assert edges(discover(with_pattern(name, rows=70_000), 3)) == LINK


def test_a_shift_in_series_with_long_memory():
    frames = [with_pattern("small shift", seed, memory=0.9) for seed in range(10)]
    shift = 4 * np.outer(np.arange(1500) > 900, SIZES)
    assert_only_the_link([discover(frame + shift, 3) for frame in frames])


def test_a_trend_across_gaps_and_missing_values():
    rng, graphs = np.random.default_rng(0), []
    for seed in range(10):
        frame = with_pattern("bending trend", seed).mask(rng.random((1500, 5)) < 0.03)
        frame.index = pd.date_range("2020", periods=1500, freq="h")
        graphs.append(discover(frame[(rng.random(1500) > 0.05) & (np.arange(1500) // 200 != 3)], 3))
    assert_only_the_link(graphs)


def test_outliers_do_not_bend_the_clock_into_a_shared_pattern():
    noises = [np.random.default_rng(seed).standard_cauchy((5, 1500)) for seed in range(10)]
    assert_only_the_link([discover(one_link(noise=noise), 3) for noise in noises])


def test_a_curved_response_to_a_seasonal_series_keeps_its_shape():
    frame = one_link(shape=lambda x: 0 * x)
    frame["a"] += 16 + 4 * np.sin(np.arange(1500) / 9)
    frame["b"] += 0.2 * (frame["a"].shift(2) - 16) ** 2
    graph = discover(frame, 3)
    assert edges(graph) == LINK
    assert tuple(row(graph)[["lag", "shape", "sign"]]) == (2, "nonlinear", "mixed")
    assert graph.changes.empty
    lowest = graph.curves.loc[graph.curves["response"].idxmin()]
    assert lowest["x"] == pytest.approx(16, abs=1.5)
    truth = 0.2 * (graph.curves["x"] - 16) ** 2
    assert (graph.curves["response"] - truth).std() < 0.2 * truth.std()


@pytest.mark.parametrize("through", ["changes", "level"])
def test_a_random_walk_may_act_through(through):
    graphs = []
    for seed in range(20):
        frame = one_link(seed, shape=lambda x: np.abs(x) - 0.8, memory=0).cumsum()
        if through == "level":
            frame["b"] = one_link(seed + 99)["e"] + 0.4 * frame["a"].shift(1)
        graphs.append(discover(frame, 3))
    assert_only_the_link(graphs)
    curve = graphs[0].curves.query("cause == 'a' and effect == 'b'")
    assert set(curve["change"]) == {through == "changes"}


def test_the_notes_say_what_was_taken_out():
    graph = discover(with_pattern("all at once"), 3)
    assert "25.1" in note(graph, "seasons").text
    assert "row 557" in note(graph, "level shifts").text
    assert "straight trend" in note(graph, "trends").text
    assert {each.topic for each in discover(one_link(), 3).notes} <= {"time"}


def test_a_season_and_a_shift_are_taken_out_of_their_own_series_alone():
    frame = one_link().set_index(pd.date_range("2020-01-01", periods=1500, freq="D"))
    plain = discover(frame, 3)
    frame["d"] += 4 * np.sin(2 * np.pi * np.arange(1500) / 7)
    frame.loc["2022-03-05":, "e"] += 5
    graph = discover(frame, 3)
    assert note(graph, "seasons").text == "Seasons of 7 days were taken out of d."
    assert note(graph, "level shifts").text == "Level shifts were taken out: e at 2022-03-05."
    assert row(graph)["strength"] == pytest.approx(row(plain)["strength"], rel=0.01)


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("days", [730, 1100, 3650])
def test_a_yearly_sine_and_a_hinge_are_no_trend_and_no_shift(days, dated):
    for seed in range(5):
        frame = awkward_table("sine-and-hinge", seed, days)[0]
        graph = discover(frame if dated else frame.reset_index(drop=True))
        assert not {each.topic for each in graph.notes} & {"trends", "level shifts"}
        assert note(graph, "seasons").text.startswith("Seasons of 365 ")


def test_daylight_saving_is_found_in_times_that_name_no_zone():
    frame = awkward_table("daylight-saving", 0)[0]
    graph = discover(frame.tz_convert(None))
    (fit,) = graph.model.ending.fit.long
    moved = np.flatnonzero(np.diff(frame.index.hour) % 24 != 1)
    assert edges(graph) == {("x1", "x2")}
    np.testing.assert_allclose(fit.changes, moved, atol=48)  # A weekend has no office hours.


def test_trends_and_seasons_can_be_left_in():
    frame = with_pattern("all at once")
    graph = discover(frame, 3, detrend=False)
    assert graph.tests["verdict"].ne("none").sum() > 10
    assert note(graph, "trends").level == "warning"
    assert not {each.topic for each in graph.notes} & {"seasons", "level shifts"}


def test_runs_that_only_start_from_different_places_keep_their_levels():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(60, 5, 20)) * np.r_[8, np.ones(19)]
    runs = [one_link(rows=20, memory=0.7, noise=each).assign(run=i) for i, each in enumerate(noise)]
    graph = discover(pd.concat(runs, ignore_index=True), 2, series="run")
    assert edges(graph) == LINK
    assert "levels" not in {each.topic for each in graph.notes}
