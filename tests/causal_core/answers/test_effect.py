"""Responses to a change, against systems whose answers are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_core
from causal_core import InputError, discover
from causal_core.answers.paths import Rule
from causal_core.answers.running import run_changed
from causal_core.answers.system import system_of
from causal_core.boost.model import CONFOUNDED
from causal_core.data.report.answers import effect_text
from causal_core.data.report.page import render_report
from causal_core.data.synthetic.awkward import KINDS, awkward_table
from tests.causal_core.boost.tables import one_link
from tests.causal_core.boost.test_model import rich_frame, rows_of

FEEDBACK = np.array([[0.5, 0, -0.3, 0], [0.5, 0.4, 0, 0], [0.3, 0.5, 0.3, 0], [0, 0, 0, 0.5]])


def run(matrix, noise):
    values = noise.copy()
    for t in range(1, len(values)):
        values[t] += matrix @ values[t - 1]
    return pd.DataFrame(values, columns=list("abcd")[: len(matrix)])


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def of(table, name):
    return table[table["effect"] == name].set_index("step")


def topics(table):
    return {note.topic for note in table.attrs["notes"]}


@pytest.fixture(scope="module")
def loop():
    return discover(run(FEEDBACK, normal(4000, 4)) * [1, 10, 100, 1], 2)


@pytest.mark.parametrize("kind", ["step", "pulse"])
def test_a_response_follows_every_path_in_the_users_units(loop, kind):
    truth = [np.array([2.0, 0, 0, 0])]
    for _ in range(12):
        truth.append(FEEDBACK @ truth[-1])
        if kind == "step":
            truth[-1][0] = 2
    table = loop.effect("a", 2, 12, kind)
    assert list(table)[:5] == ["effect", "step", "estimate", "low", "high"]
    for name, unit, own in zip("abcd", [1, 10, 100, 1], np.transpose(truth), strict=True):
        np.testing.assert_allclose(of(table, name)["estimate"] / unit, own, atol=0.15)
    assert table["estimate"].between(table["low"], table["high"]).all()
    assert not topics(table)


def test_the_routes_add_up(loop):
    table = loop.effect("a", 1, split=True)
    last = of(table, "c").iloc[-1]
    assert last["direct"] == pytest.approx(100 * 0.3 / 0.7, rel=0.15)
    assert last["direct"] + last["via b"] == pytest.approx(last["estimate"])
    assert "via b" in effect_text(table)


def test_changed_paths_are_those_of_the_equations_run_one_row_at_a_time():
    frame = rich_frame(700).drop(columns="price")
    graph = discover(frame, 2)
    model, system, rows = graph.model, system_of(graph), rows_of(frame)
    base = model.transform(rows)

    def predicted(values, row):
        features = model._features(values[None], rows)
        return np.array([each.predict(features, np.array([row]))[0, 0] for each in model.equations])

    rules = [Rule(each.variable, each.terms, each.coefficients) for each in model.equations]
    for cause in (0, system.variables[system.names.index("meter")][0]):
        slow = base.copy()
        slow[cause, 300] += 1.5
        for row in range(301, 306):
            slow[:, row] += predicted(slow, row) - predicted(base, row)
        holds = {cause: lambda step, at=slow[cause, 300:301]: None if step else at}
        fast = run_changed(system.paths.starting(np.array([300])), rules, 6, holds)
        found = [[fast.value(at, step)[0] for step in range(6)] for at in range(len(base))]
        assert np.abs(slow - base)[:, 301:306].max() > 0.01
        np.testing.assert_allclose(found, slow[:, 300:306], atol=1e-4)


def test_a_fold_answers_alike_to_either_sign():
    graph = discover(one_link(rows=4000, shape=np.abs, memory=0), 2)
    for size in (-1, 1):
        found = of(graph.effect("a", size, 2, "pulse"), "b")["estimate"]
        assert found[1] == pytest.approx(0.369, abs=0.06)


@pytest.mark.parametrize(("rows", "runs"), [(500, 60), (40_000, 8)])
def test_intervals_cover_and_narrow_with_all_the_rows(rows, runs):
    ends = np.array(
        [
            of(discover(one_link(seed, rows), 2).effect("a", 1, 3), "b")[["low", "high"]][1:]
            for seed in range(runs)
        ]
    )
    truth = 0.4 * np.array([1, 1.5, 1.75])
    assert ((ends[..., 0] < truth) & (truth < ends[..., 1])).mean() > 0.85
    assert np.ptp(ends[:, 0], axis=1).mean() == pytest.approx(3.92 / rows**0.5, rel=0.15)


def test_faint_lags_count_in_a_lasting_effect():
    a, noise = normal(2, 1500)
    b = lfilter([0, 0.8, 0.05, 0.05], [1], a) + noise
    last = of(discover(pd.DataFrame({"a": a, "b": b}), 3).effect("a", 1), "b").iloc[-1]
    assert last["low"] < 0.9 < last["high"]


def test_logarithms_meters_and_categories():
    noise, mode = normal(4, 3000), np.random.default_rng(1).integers(0, 3, 3000)
    price = 50 * np.exp(0.1 * noise[0])
    frame = pd.DataFrame(
        {
            "price": price,
            "sales": 3 * np.roll(price, 1) * np.exp(0.03 * noise[1]),
            "mode": np.array(["off", "low", "high"])[mode],
            "meter": np.cumsum(9 + 2 * np.roll(mode, 1) + noise[2]),
            "alarm": np.where(np.roll(noise[0], 1) + noise[3] > 0, "yes", "no"),
        }
    )
    graph = discover(frame, 2, log=["price", "sales"])
    table = graph.effect("price", 5, 3)
    assert of(table, "price")["estimate"][3] == pytest.approx(5)
    assert of(table, "sales")["estimate"][3] == pytest.approx(15, rel=0.05)
    alarm = of(table, "alarm").loc[3].set_index("level")["estimate"]
    assert alarm["yes"] == pytest.approx(0.26, abs=0.05) == -alarm["no"]
    table = graph.effect("mode", ("off", "high"), 3)
    assert of(table, "meter")["estimate"][3] == pytest.approx(4, rel=0.05)
    assert "meters" in topics(table)
    assert effect_text(table).startswith("Switching mode from off to high and keeping it there")
    with pytest.raises(InputError, match="no category 'max'; choose from"):
        graph.effect("mode", ("off", "max"))
    with pytest.raises(InputError, match="as a pair"):
        graph.effect("mode", 1)


def within_a_step():
    noise = normal(3000, 3)
    frame = run(np.diag([0.0, 0.0, 0.3]), noise)
    frame["b"] += 0.8 * frame["a"]
    frame["c"] += 0.5 * frame["b"].shift(fill_value=0)
    return frame


def test_an_arrow_within_a_step_acts_at_step_0():
    graph = discover(within_a_step(), 2, exogenous=["a"])
    table = graph.effect("a", 1, 1, "pulse")
    np.testing.assert_allclose(table["estimate"], [1, 0, 0.8, 0, 0, 0.4], atol=0.06)
    assert not of(graph.effect("b"), "a")["estimate"].any()


def test_an_undecided_link_gives_the_range_over_both_directions():
    graph = discover(within_a_step()[["a", "b"]], 2)
    assert graph.links["direction"].tolist() == ["undecided"]
    table = graph.effect("a", 1)
    first = of(table, "b").iloc[0]
    assert (first["low"], first["high"]) == pytest.approx((0, 0.84), abs=0.05)
    assert "undecided" in topics(table)


def test_what_a_hidden_driver_may_have_made_only_widens_the_interval():
    graph = discover(one_link(), 2)
    links = tuple(link._replace(kind=CONFOUNDED) for link in graph.model.links)
    table = replace(graph, model=replace(graph.model, links=links)).effect("a", 1)
    last = of(table, "b").iloc[-1]
    assert last["estimate"] == last["low"] == 0
    assert last["high"] > 0.7
    assert "hidden-driver" in topics(table)


def test_warnings_of_a_change_outside_the_data_and_of_a_system_that_does_not_settle(loop):
    assert topics(loop.effect("a", 50)) == {"outside"}
    a, noise = normal(2, 1000)
    tank = pd.DataFrame({"a": a, "level": np.cumsum(np.roll(a, 1) + noise)})
    table = discover(tank, 2, detrend=False).effect("a", 1)
    assert "unsettled" in topics(table)
    assert "Warning: The fitted equations of level do not settle" in effect_text(table)


def test_a_stored_result_and_one_of_some_targets_answer_the_same(tmp_path):
    frame = run(FEEDBACK, normal(1000, 4))
    graph = discover(frame, 2)
    discover(frame, 2, targets=["c"]).save(tmp_path / "result.gbc")
    stored = causal_core.load(tmp_path / "result.gbc")
    pd.testing.assert_frame_equal(stored.effect("a"), graph.effect("a"))
    pd.testing.assert_frame_equal(stored.forecast(3, {"a": 1}), graph.forecast(3, {"a": 1}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("z",), "no column 'z' for the cause; the table has a, b, c and d"),
        (("a", "big"), "finite numbers"),
        (("a", (1, 2)), "one number"),
        (("a", 1, -1), "whole number from 0"),
        (("a", 1, 5, "ramp"), "choose step or pulse"),
    ],
)
def test_a_question_that_cannot_be_answered_gets_its_remedy(loop, arguments, message):
    with pytest.raises(InputError, match=message):
        loop.effect(*arguments)


def test_a_result_with_no_model_gets_its_remedy():
    with pytest.raises(InputError, match=r"var keeps no model.*boost or linear"):
        discover(one_link(), 2, method="var").effect("a")
    for name in ("format_1.gbc", "format_2.gbc"):
        graph = causal_core.load(Path(__file__).parents[2] / "data" / name)
        with pytest.raises(InputError, match="run discover again"):
            graph.forecast(1)
        assert "Response over time" not in render_report(graph)


def test_the_report_says_what_a_lasting_change_does_and_shows_the_dead_time():
    noise = normal(2, 2000)
    a = lfilter([1], [1, -1.6, 0.7], noise[0]) / 4
    b = lfilter([0, 0, 0, -1.5], [1, -0.5], a) + lfilter([0.3], [1, -0.5], noise[1])
    graph = discover(pd.DataFrame({"<i>a": a, "b": b}), 4)
    bars = graph.lag_profiles.query("effect == 'b'").set_index("lag")["strength"]
    assert bars[[1, 2]].max() < 0.01 < 0.5 < bars[3]
    page = render_report(graph)
    assert "Raising &lt;i&gt;a by 1 and keeping it there lowers b by " in page
    assert "starting after 3 steps and complete after 7." in page
    assert "<i>a" not in page


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_tables_get_finite_answers(kind):
    frame, _, keywords = awkward_table(kind, 0, min(KINDS[kind].rows, 3000))
    graph = discover(frame, **keywords)
    for cause in graph.edges["cause"].unique()[:2]:
        table = graph.effect(cause, horizon=5)
        known = table.dropna(subset="estimate")
        assert np.isfinite(known[["estimate", "low", "high"]]).all(axis=None)
        assert effect_text(table, graph.step)
    assert np.isfinite(graph.forecast(3)["estimate"]).any()


def test_a_curve_holds_in_the_tails_where_a_change_takes_its_cause():
    graph = discover(one_link(rows=3000, shape=lambda x: x * x / 2, memory=0), 2)
    assert of(graph.effect("a", 2, 1, "pulse"), "b")["estimate"][1] == pytest.approx(2, abs=0.25)


def test_a_large_report_follows_links_alone_once_its_room_is_spent(loop, monkeypatch):
    monkeypatch.setattr("causal_core.answers.links._MOST_FOLLOWED", 0)
    assert render_report(loop).count("by this link alone,") == len(loop.edges)


def test_series_that_a_hidden_driver_moves_in_turn_do_not_move_each_other():
    noise = normal(3000, 7)
    driver = lfilter([1], [1, -0.8], noise[:, 6])
    moved = {f"s{at}": np.roll(driver, at % 3) + noise[:, at] for at in range(6)}
    table = discover(pd.DataFrame(moved), 3).effect("s0", 1)
    others = table[table["effect"] != "s0"]
    assert others["estimate"].abs().max() < 0.05
    assert ((others["low"] <= 0) & (others["high"] >= 0)).all()
    assert "hidden-driver" in topics(table)


def test_no_change_has_no_effect_whatever_the_level():
    graph = discover(run(FEEDBACK, normal(600, 4)) + 1000, 1)
    assert not graph.effect("a", 0)[["estimate", "low", "high"]].to_numpy().any()
