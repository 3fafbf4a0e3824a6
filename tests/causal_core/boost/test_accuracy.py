import numpy as np
import pytest

from causal_core import discover
from causal_core.data.synthetic.systems import make_system
from tests.causal_core.boost.tables import LINK, edges, note, one_link, row


@pytest.mark.parametrize("name", ["linear", "nonlinear", "hybrid"])
@pytest.mark.parametrize(("rows", "least"), [(2000, 8), (100_000, 9)])
def test_the_papers_systems_come_out_exactly(name, rows, least):
    systems = [make_system(name, seed=seed) for seed in range(10)]
    assert sum(edges(discover(s.frame(rows), 3)) == set(s.truth) for s in systems) >= least


@pytest.mark.parametrize(
    ("family", "floor"),
    [
        ("linear", 0.96),
        ("nonlinear", 0.96),
        ("joint", 0.95),
        ("heavy-tailed", 0.96),
        ("changing-variance", 0.95),
        ("long-memory", 0.78),
    ],
)
def test_random_systems(family, floor):
    systems = [make_system("random", seed=seed, family=family) for seed in range(100, 110)]
    assert np.mean([discover(s.frame(2000), 3).evaluate(s.truth)["f1"] for s in systems]) >= floor


def test_many_series_with_pure_interactions():
    system = make_system("random", seed=1, family="joint", n_series=60, n_edges=90)
    assert discover(system.frame(2000), 3).evaluate(system.truth)["f1"] > 0.93


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (lambda x: 0.5 * x, ("+", "linear")),
        (lambda x: -0.5 * x, ("-", "linear")),
        (np.abs, ("mixed", "nonlinear")),
        (lambda x: 0.4 * x**2, ("mixed", "nonlinear")),
        (lambda x: -np.tanh(4 * x), ("-", "nonlinear")),
    ],
)
def test_lag_sign_and_shape(shape, expected):
    graph = discover(one_link(lag=2, shape=shape), 3)
    assert edges(graph) == LINK
    assert tuple(row(graph)[["lag", "sign", "shape"]]) == (2, *expected)


def test_a_pure_product_is_joint_for_both_causes():
    frame = one_link(shape=lambda x: 0 * x, memory=0)
    frame["b"] += (frame["a"].shift(1) * frame["c"].shift(3)).fillna(0) / 2
    found = discover(frame, 3).edges.sort_values("cause")
    assert found[["cause", "lag", "shape", "partner"]].to_numpy().tolist() == [
        ["a", 1, "joint", "c"],
        ["c", 3, "joint", "a"],
    ]
    assert not edges(discover(frame, 3, method="linear"))


def test_a_link_that_the_effects_own_level_bends_keeps_its_sign_and_has_no_partner():
    cause, noise = np.random.default_rng(0).normal(size=(2, 2000))
    effect = noise.copy()
    for now in range(1, 2000):
        effect[now] -= cause[now - 1] * (1.5 + np.tanh(effect[now - 1]))
    found = row(discover(np.c_[cause, effect], 8), "x1", "x2")
    assert tuple(found[["sign", "partner"]]) == ("-", "")
    assert found["shape"] != "joint"


def test_a_heater_that_a_controller_sets_within_the_step_is_a_cause():
    noise = np.random.default_rng(0).normal(size=(3000, 2))
    values = noise.copy()
    for now in range(1, 3000):
        values[now, 1] += 0.9 * values[now - 1, 1] + 0.3 * values[now - 1, 0]
        values[now, 0] = 0.5 * noise[now, 0] - 2 * values[now, 1]
    assert ("x1", "x2") in edges(discover(values, 3))


def test_a_strong_fit_to_a_few_noisy_rows_is_said_to_be_that():
    frame = one_link(rows=60, shape=lambda x: 0 * x, memory=0)[["a", "b"]]
    frame.loc[[20, 21], "a"], frame.loc[[21, 22], "b"] = 8, 15
    graph = discover(frame, 1, missing="none")
    assert row(graph)["verdict"] == "none"
    assert "few rows" in row(graph)["reason"]
    assert "as with a -> b" in note(graph, "power").text


def test_a_product_that_the_effects_own_past_nearly_spans():
    """Lorenz-96: each series is driven by the one after it and the two before it."""
    rng = np.random.default_rng(0)
    state, rows = rng.normal(size=8), []
    for step in range(26_000):
        drift = (np.roll(state, -1) - np.roll(state, 2)) * np.roll(state, 1) - state + 10
        state = state + 0.002 * drift
        if step >= 1000 and step % 25 == 0:
            rows.append(state + rng.normal(0, 0.1, 8))
    truth = [(f"x{(i + k) % 8 + 1}", f"x{i + 1}") for i in range(8) for k in (-2, -1, 1)]
    assert discover(np.array(rows), 3).evaluate(truth)["auroc"] > 0.97


def test_strength_is_the_share_that_only_the_cause_explains():
    graph = discover(one_link(rows=20_000, shape=lambda x: x, memory=0), 3)
    assert row(graph)["strength"] == pytest.approx(0.5, abs=0.02)
    profile = graph.lag_profiles.set_index("lag")["strength"]
    assert profile.tolist() == pytest.approx([0.5, 0, 0], abs=0.02)


def test_the_curve_is_in_the_series_own_units():
    frame = one_link(rows=5000, shape=lambda x: 0.5 * x, memory=0)
    curve = discover(frame.assign(a=frame["a"] * 10 + 300, b=frame["b"] * 1000), 1).curves
    assert curve["x"].median() == pytest.approx(300, abs=1)
    assert np.polyfit(curve["x"], curve["response"], 1)[0] == pytest.approx(50, rel=0.1)


def test_an_indirect_cause_is_no_edge():
    frame = one_link(rows=5000, shape=np.abs)
    frame["c"] += frame["b"].shift(1).fillna(0)
    assert edges(discover(frame.assign(c=frame["c"]), 3)) == {("a", "b"), ("b", "c")}
