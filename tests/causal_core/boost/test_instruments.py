"""Hidden drivers, means, noise, filled columns, and rows far closer than the effects."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from causal_core import discover
from causal_core.boost.inference.verdicts import HIDDEN
from causal_core.boost.preparation import filling
from causal_core.data.synthetic.instruments import INSTRUMENTS, instrument_table
from tests.causal_core.boost.tables import LINK, edges, links, note, one_link, row

MOST_FALSE = dict.fromkeys(INSTRUMENTS, 0.5) | {"hidden-drivers": 1.5, "noise": 0.3}


def remembered(noise, memory=0.7):
    return lfilter([1], [1, -memory], noise)


@pytest.mark.parametrize("kind", INSTRUMENTS)
def test_few_false_arrows_and_most_true_ones(kind):
    false, found = [], []
    for seed in range(500, 512):
        frame, truth = instrument_table(kind, seed)
        shown = edges(discover(frame))
        false.append(len(shown - set(truth)))
        found += [link in shown for link in truth]
    assert np.mean(false) <= MOST_FALSE[kind]
    assert np.mean(found) >= 0.85


def driven_table(lags=(1, 0, 2, 1), memory=0.8):
    noise = np.random.default_rng(0).normal(size=(7, 3000))
    driver = remembered(noise[6], memory) * np.sqrt(1 - memory**2)
    noise[:4] += [np.roll(driver, lag) for lag in lags]
    noise[5] += 0.4 * np.roll(remembered(noise[4]), 1)
    return pd.DataFrame(remembered(noise[:6], 0.5).T, columns=list("abcdef"))


@pytest.mark.parametrize(("lags", "memory"), [((1, 0, 2, 1), 0.8), ((1, 0, 2, 3), 0.0)])
def test_a_hidden_driver_is_reported_with_the_series_that_it_reaches_first(lags, memory):
    graph = discover(driven_table(lags, memory))
    assert links(graph) == {"e->f"}
    assert set(graph.drivers["driver"]) == {"hidden 1"}
    assert dict(graph.drivers[["series", "lag"]].to_numpy()) == dict(zip("abcd", lags, strict=True))
    assert graph.drivers["strength"].to_numpy() == pytest.approx(0.5, abs=0.15)
    assert tuple(row(graph, "b", "a")[["verdict", "reason"]]) == ("weak", HIDDEN)
    assert note(graph, "hidden drivers").series == tuple("abcd")


def test_real_links_in_a_triangle_are_no_driver():
    noise = np.random.default_rng(0).normal(size=(3, 3000))
    a = remembered(noise[0])
    b = remembered(noise[1] + 0.5 * np.roll(a, 1))
    c = remembered(noise[2] + 0.5 * np.roll(b, 1) + 0.5 * np.roll(a, 2))
    graph = discover(pd.DataFrame({"a": a, "b": b, "c": c}))
    assert links(graph) == {"a->b", "b->c", "a->c"}
    assert graph.drivers.empty


def every_fourth(values):
    return values.where(np.arange(len(values)) % 4 == 0)


FILLS = {
    "gaps": every_fourth,
    "carried": lambda values: every_fourth(values).ffill(),
    "interpolated": lambda values: every_fourth(values).interpolate(),
    "interpolated and rounded": lambda values: every_fourth(values).interpolate().round(3),
}


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("name", ["a", "b"])
def test_a_series_measured_every_fourth_row_is_a_cause_or_an_effect(name, fill):
    frame = one_link(rows=4000, memory=0.8)
    frame[name] = FILLS[fill](frame[name])
    graph = discover(frame, 3)
    assert edges(graph) == LINK
    assert graph.drivers.empty
    assert ("filled" in {each.topic for each in graph.notes}) == (fill != "gaps")


def test_only_the_measured_values_are_kept():
    values = pd.Series(np.random.default_rng(0).normal(size=1001))
    follows = np.arange(len(values)) > 0
    for fill in ("carried", "interpolated"):
        filled = FILLS[fill](values).to_numpy()
        kept = filling.unfill(filled, follows, *filling.find_filling(filled, follows))
        np.testing.assert_array_equal(kept, every_fourth(values))


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.poisson(2, 3000),
        lambda rng: np.maximum(rng.normal(size=3000), 0),
        lambda rng: remembered(rng.normal(size=3000), 0.99).round(),
        lambda rng: remembered(remembered(rng.normal(size=3000), 0.99), 0.99),
        lambda rng: np.repeat(rng.normal(size=60), rng.integers(10, 90, 60)),
    ],
    ids=["counts", "rain", "coarse", "smooth", "setpoint"],
)
def test_a_series_that_repeats_itself_by_nature_is_not_taken_as_filled(make):
    values = make(np.random.default_rng(0)).astype(float)
    assert filling.find_filling(values, np.arange(len(values)) > 0)[0] == filling.MEASURED


def slow_chain():
    """Water takes about twenty rows from gauge to gauge, and each gauge jitters."""
    noise = np.random.default_rng(0).normal(size=(6, 12_000))
    levels = []
    for rain in remembered(noise[:3], 0.97):
        levels.append(remembered(rain + (0.03 * np.roll(levels[-1], 20) if levels else 0), 0.98))
    levels = np.array(levels)
    return pd.DataFrame((levels + 0.03 * levels.std() * noise[3:]).T, columns=list("pqr"))


def test_links_far_slower_than_the_rows_are_weighed_on_means():
    graph = discover(slow_chain())
    assert note(graph, "time scale").series == tuple("pqr")
    assert {frozenset(link[::3]) for link in links(graph)} == {frozenset("pq"), frozenset("qr")}
    assert edges(graph) <= {("p", "q"), ("q", "r")}


def test_a_setpoint_keeps_its_steps():
    rng, frame = np.random.default_rng(0), one_link(rows=3000, shape=lambda x: 0 * x)
    frame["a"] = np.repeat(rng.choice([0.0, 2, 3, 5, 7, 8, 9], 30), 100)
    frame["b"] += remembered(frame["a"].shift(1).fillna(0), 0.5)
    graph = discover(frame, 3)
    assert edges(graph) == LINK
    assert not any("a" in each.series for each in graph.notes if each.topic == "level shifts")


def verdicts(graph, names):
    tests = graph.tests[graph.tests[["cause", "effect"]].isin(list(names)).all(axis=1)]
    shown = tests[tests["verdict"].isin(["edge", "linked"])]
    return set(zip(shown["cause"], shown["effect"], shown["verdict"], strict=True))


@pytest.mark.parametrize("kind", ["hidden-drivers", "means", "within-step"])
def test_unrelated_columns_their_order_and_targets_change_no_verdict(kind):
    frame = instrument_table(kind, 3)[0]
    expected = verdicts(discover(frame, 3), frame)
    twins = np.random.default_rng(0).normal(size=(2, len(frame)))
    wider = pd.concat([slow_chain()[: len(frame)], frame.iloc[:, ::-1]], axis=1)
    wider = wider.assign(u=twins[0], v=9 * np.roll(twins[0], 1) + twins[1])
    assert verdicts(discover(wider, 3), frame) == expected
    some = verdicts(discover(frame, 3, targets=["x2", "x5"]), frame)
    assert some == {link for link in expected if link[1] in ("x2", "x5")}


def test_among_very_many_series_the_targets_alone_are_examined():
    values = np.random.default_rng(0).normal(size=(400, 520))
    values[1:, 7] += values[:-1, 300]
    values[:, 8] += values[:, 499]
    graph = discover(values, 1, method="linear", targets=["x8", "x9", "x500"])
    assert links(graph) == {"x301->x8", "x9--x500"}
    assert len(graph.tests) == 3 * 519
    assert graph.model is None
