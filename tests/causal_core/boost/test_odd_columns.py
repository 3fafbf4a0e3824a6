import numpy as np
import pandas as pd
import pytest

from causal_core import InputError, discover
from tests.causal_core.boost.tables import LINK, edges, note, one_link, row

TIME = np.arange(1500)


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (lambda f: 7.0, "odd is constant"),
        (lambda f: np.nan, "odd has too few values"),
        (lambda f: (f["a"] * 1.8 + 32).round(1), "odd duplicates a"),
        (lambda f: f["a"] - 2 * f["c"], "odd is a linear combination of a and c"),
        (lambda f: np.sin(TIME / 5), "odd is deterministic"),
        (lambda f: TIME**2 / 7, "odd is deterministic"),
        (lambda f: np.array(list("mtwhfsu"))[TIME % 7], "odd is deterministic"),
    ],
)
def test_an_untestable_column_is_named_and_the_rest_is_analysed(column, reason):
    graph = discover(one_link().assign(odd=column), 3)
    odd = graph.tests.query("cause == 'odd' or effect == 'odd'")
    assert len(odd) == 10
    assert (odd["verdict"] == "untestable").all()
    assert odd["reason"].str.startswith(reason).all()
    assert odd["p_value"].isna().all()
    assert not graph.tests["score"].isna().any()
    assert note(graph, "untestable").series == ("odd",)
    assert edges(graph) == LINK


def test_no_testable_column_is_an_error():
    with pytest.raises(InputError, match="No series can be tested: a is constant"):
        discover(one_link() * 0, 3)


def test_a_categorical_cause_has_a_response_for_each_level():
    frame = one_link(shape=lambda x: 0 * x, memory=0, rows=4000)
    frame["a"] = np.random.default_rng(1).choice(["low", "mid", "top"], 4000)
    frame["b"] += frame["a"].shift(2).map({"low": 0, "mid": 2, "top": -1})
    graph = discover(frame, 3)
    response = graph.curves.set_index("level")["response"]
    assert edges(graph) == LINK
    assert (response - response["low"]).tolist() == pytest.approx([0, 2, -1], abs=0.15)


@pytest.mark.parametrize("cuts", [[0], [-1, 0, 1]])
def test_a_binary_or_categorical_effect(cuts):
    frame = one_link(shape=lambda x: 0.8 * x, memory=0)
    frame["b"] = np.array(list("pqrs"))[np.digitize(frame["b"], cuts)]
    graph = discover(frame, 3)
    assert edges(graph) == LINK
    assert row(graph)["sign"] == ("+" if len(cuts) == 1 else "mixed")


def test_scattered_holes_and_a_mostly_empty_column_cost_few_rows():
    rng = np.random.default_rng(0)
    frame = pd.concat([one_link(), one_link(1, shape=lambda x: 0 * x).add_suffix("2")], axis=1)
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    frame.loc[100:, "e2"] = np.nan
    graph = discover(frame, 3)
    assert edges(graph) == LINK
    assert graph.n_rows > 1200
    assert "never filled" in note(graph, "missing").text


def test_one_absurd_value_changes_little():
    frame = one_link()
    clean = row(discover(frame, 3))["strength"]
    frame.loc[700, "b"] = 1e12
    graph = discover(frame, 3, missing="none")
    assert edges(graph) == LINK
    assert row(graph)["strength"] == pytest.approx(clean, rel=0.2)


def test_an_exact_delayed_copy():
    frame = one_link()
    graph = discover(frame.assign(b=frame["a"].shift(2)), 3)
    assert edges(graph) == LINK
    assert row(graph)["strength"] == pytest.approx(1, abs=0.01)


def test_a_copy_of_one_category_gives_way_to_the_categories():
    weather = np.random.default_rng(0).choice(["sun", "rain", "snow"], 1500, p=[0.5, 0.3, 0.2])
    graph = discover(one_link().assign(wet=weather == "rain", weather=weather), 3)
    assert note(graph, "untestable").text.startswith("wet duplicates weather")


def test_two_causes_too_alike_to_tell_apart_are_named():
    frame = one_link(rows=600)
    graph = discover(frame.assign(c=frame["a"] + frame["c"] / 15), 3)
    assert not edges(graph)
    assert "a or c on b" in note(graph, "twins").text


def test_a_series_that_seldom_changes_is_tested_only_as_a_cause():
    graph = discover(one_link().assign(regime=np.digitize(TIME, [200, 900]) % 2), 3)
    assert (graph.tests.query("effect == 'regime'")["verdict"] == "untestable").all()
    assert graph.tests.query("cause == 'regime'")["p_value"].notna().all()
    assert "not tested as an effect" in note(graph, "untestable").text


def test_meters_and_stuck_readings_are_named():
    frame = one_link()
    frame["a"] = (frame["a"] + 6).groupby(TIME // 100).cumsum()
    frame.loc[400:700, "c"] = 0.5
    graph = discover(frame, 3)
    assert (note(graph, "meters").series, note(graph, "stuck").series) == (("a",), ("c",))
    assert graph.curves["change"].all()
    assert graph.curves["x"].median() == pytest.approx(6, abs=0.3)


def test_a_reading_that_is_stuck_outside_the_sample_is_named():
    frame = one_link(rows=60_000)
    frame.loc[25_000:30_000, "c"] = 0.5
    assert note(discover(frame, 3), "stuck").series == ("c",)


@pytest.mark.parametrize(
    "column",
    [
        lambda f: 10 * TIME + f["c"],
        lambda f: np.maximum(f["c"].rolling(30, min_periods=1).mean(), 0),
        lambda f: (f["c"].cumsum() / 9).round(),
    ],
    ids=["steep trend", "rain", "coarse sensor"],
)
def test_what_only_resembles_a_meter_or_a_stuck_sensor_is_left_as_it_is(column):
    graph = discover(one_link().assign(c=column), 3)
    assert not {each.topic for each in graph.notes} & {"meters", "stuck"}


def test_series_that_grow_by_ratios_can_be_logged():
    frame = one_link()
    grown = frame.assign(a=np.exp(3 * frame["a"]), b=np.exp(2 * frame["b"]))
    graph = discover(grown, 3, log=["A", "b"], missing="none")
    np.testing.assert_allclose(
        graph.tests["strength"], discover(frame, 3).tests["strength"], atol=1e-6
    )
    assert note(graph, "log").series == ("a", "b")
    with pytest.raises(InputError, match=r"'c' goes down to -[\d.]+, which has no logarithm"):
        discover(grown, 3, log="c")
    with pytest.raises(InputError, match="no column 'z' for --log"):
        discover(grown, 3, log="z")
