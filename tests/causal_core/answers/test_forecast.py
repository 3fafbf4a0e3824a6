"""Forecasts, against what the system then did."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.api import VAR

from causal_core import InputError, discover
from causal_core.data.report.answers import forecast_text
from tests.causal_core.boost.tables import one_link
from tests.causal_core.boost.test_model import rich_frame


def of(table, name):
    return table[table["series"] == name].set_index("step")


@pytest.fixture(scope="module")
def graph():
    return discover(one_link(rows=3000, shape=lambda x: x), 2)


def test_a_linear_forecast_is_that_of_statsmodels(graph):
    values, table = one_link(rows=3000, shape=lambda x: x).to_numpy(), graph.forecast(6)
    assert list(table)[:5] == ["series", "step", "estimate", "low", "high"]
    peer = VAR(values).fit(1).forecast_interval(values[-1:], 6)
    for name, expected in zip(("estimate", "low", "high"), peer, strict=True):
        np.testing.assert_allclose(table[name], expected.T.ravel(), atol=0.35)


def test_skill_is_what_the_causes_add_to_a_series_own_past(graph):
    table = graph.forecast(3)
    assert of(table, "b")["skill"][1] == pytest.approx(0.53, abs=0.1)
    assert of(table, "b")["error"][1] == pytest.approx(1, abs=0.1)
    assert of(table, "c")["skill"].abs().max() < 0.03
    assert "Skill is the share" in forecast_text(table)


def test_what_is_set_moves_its_effects_and_not_its_causes(graph):
    plain, table = graph.forecast(20), graph.forecast(20, set={"a": 2})
    np.testing.assert_allclose(of(table, "a")[["estimate", "low", "high"]], 2)
    last = of(table, "b").iloc[-1]
    assert last["estimate"] == pytest.approx(4, abs=0.25)
    assert last["high"] - last["low"] == pytest.approx(3.92 / 0.75**0.5, rel=0.1)
    table = graph.forecast(20, set={"b": np.linspace(0, 40, 20)})
    pd.testing.assert_frame_equal(of(table, "a"), of(plain, "a"))
    assert [note.topic for note in table.attrs["notes"]] == ["outside"]


def test_dates_trends_seasons_and_units_come_back():
    whole = rich_frame(1500)
    graph, later = discover(whole[:1400], 2, log="price"), whole[1400:]
    table = graph.forecast(100)
    for name in ("air", "heat", "price", "meter", "wear"):
        own = of(table, name).set_index("time")
        assert own.index.equals(later.index)
        assert later[name].between(own["low"], own["high"]).mean() > 0.85, name
    np.testing.assert_allclose(of(table, "mode")["estimate"], 1 / 3, atol=0.06)
    table = graph.forecast(2, {"mode": ["low", "off"], "price": 80})
    assert of(table, "mode").query("estimate > 0.99")["level"].tolist() == ["low", "off"]
    np.testing.assert_allclose(of(table, "price")["estimate"], 80)
    assert "2023-11-01" in forecast_text(table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "whole number from 1"),
        ((3, {"z": 1}), "no column 'z' for set"),
        ((3, {"a": [1, 2]}), "one for each of the 3 steps"),
        ((3, {"a": np.nan}), "finite numbers"),
        ((3, ["a"]), "as a dict"),
    ],
)
def test_a_forecast_that_cannot_be_made_gets_its_remedy(graph, arguments, message):
    with pytest.raises(InputError, match=message):
        graph.forecast(*arguments)


def test_a_series_that_is_mostly_missing_does_not_run_away():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))
        frame["c"] = frame["c"].where((np.arange(400) % 11 == 0) | (rng.random(400) < 0.01))
        assert discover(frame).forecast(24)["estimate"].abs().max() < 10


def test_times_go_on_as_written_where_the_clocks_went_back():
    wall = pd.date_range("2024-10-20", periods=303, freq="h", tz="Europe/Berlin").tz_localize(None)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), wall[:300], ["a", "b"])
    graph = discover(frame, window=200)
    assert list(graph.forecast(3)["time"][:3]) == list(wall[300:])
    assert graph.parts["part"].iloc[-1].endswith(str(wall[299]))
