"""Effects that are faster than the sampling."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from causal_core import discover
from causal_core.boost.inference import orientation
from causal_core.boost.inference.verdicts import INDIRECT
from tests.causal_core.boost.tables import LINK, edges, links, note, one_link, row


def uniform_noise(seed=0, rows=3000):
    return np.random.default_rng(seed).uniform(-1.7, 1.7, (5, rows))


def normal_noise(count, rows=3000):
    return np.random.default_rng(0).normal(size=(count, rows))


def with_memory(noise, memory=0.5):
    return lfilter([1], [1, -memory], noise)


def gaussian_pair():
    """Nothing in it can tell the direction."""
    a, noise, c = normal_noise(3)
    return pd.DataFrame({"a": a, "b": a + noise, "c": c})


def test_a_chain_and_a_common_effect_give_only_their_own_arrows():
    noise = uniform_noise()
    noise[2] += 0.8 * noise[0] + 0.8 * noise[4]
    noise[3] += 0.8 * noise[2]
    graph = discover(one_link(rows=3000, noise=noise), 3)
    assert links(graph) == {"a->b", "a->c", "e->c", "c->d"}
    assert tuple(row(graph, "a", "d")[["verdict", "reason"]]) == ("weak", INDIRECT)
    assert row(graph, "c", "d")["reason"] == orientation.BY_SHAPE
    assert row(graph, "d", "c")["verdict"] == "none"
    within = graph.same_time.sort_values(["a", "b"])[["a", "b", "verdict"]].to_numpy().tolist()
    assert within == [["a", "c", "a->b"], ["c", "d", "a->b"], ["c", "e", "b->a"]]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_gaussian_link_is_oriented_by_whose_past_is_passed_on(names):
    noise = normal_noise(2)
    cause = with_memory(noise[0])
    frame = pd.DataFrame(np.c_[cause, with_memory(-0.7 * cause + noise[1])], columns=list(names))
    graph = discover(frame, 2)
    assert edges(graph) == {tuple(names)}
    assert tuple(row(graph, *names)[["lag", "sign", "shape"]]) == (0, "-", "linear")
    assert np.polyfit(graph.curves["x"], graph.curves["response"], 1)[0] == pytest.approx(
        -0.7, abs=0.05
    )
    assert graph.lag_profiles["lag"].tolist()[:3] == [0, 1, 2]


def test_two_causes_of_one_effect_orient_each_other():
    a, b, noise = normal_noise(3)
    graph = discover(pd.DataFrame({"a": a, "b": b, "c": a + b + noise}))
    assert links(graph) == {"a->c", "b->c"}
    assert set(graph.edges["reason"]) == {orientation.BY_ORDER}


def test_a_link_that_the_data_cannot_orient_has_two_rows_and_no_arrow():
    graph = discover(gaussian_pair())
    both = graph.tests[graph.tests["verdict"] == "linked"]
    assert links(graph) == {"a--b"}
    assert both["lag"].tolist() == [0, 0]
    assert (both["q_value"] < 1e-10).all()
    assert both["strength"].to_numpy() == pytest.approx(0.5, abs=0.05)
    assert graph.edges.empty


def test_a_curved_link_is_found_with_its_shape():
    a, noise = normal_noise(2)
    a = with_memory(a)
    graph = discover(pd.DataFrame({"a": a, "b": np.abs(a) + 0.7 * noise}), 2)
    assert links(graph) == {"a->b"}
    assert tuple(row(graph)[["lag", "sign", "shape"]]) == (0, "mixed", "nonlinear")


def test_shared_noise_in_series_with_memory_gives_no_arrow():
    for seed in range(8):
        noise = np.random.default_rng(seed).normal(size=(4, 2000))
        a, b = with_memory(noise[:2] + noise[2])
        b += with_memory(0.5 * np.r_[0, noise[3, :-1]])
        assert links(discover(pd.DataFrame({"a": a, "b": b, "c": noise[3]}), 2)) == {"a--b", "c->b"}


@pytest.mark.parametrize("same_time", [True, False])
def test_a_lagged_link_that_is_passed_on_within_the_step_is_weak(same_time):
    noise = normal_noise(4, 5000)
    a = with_memory(noise[0])
    b = np.r_[0, a[:-1]] + noise[1]
    frame = pd.DataFrame({"a": a, "b": b, "c": b + noise[2], "d": noise[3]})
    graph = discover(frame, 2, same_time=same_time)
    assert links(graph) == ({"a->b", "b->c"} if same_time else {"a->b"})
    assert tuple(row(graph, "a", "c")[["verdict", "reason"]]) == ("weak", INDIRECT)


def test_with_lags_alone_series_that_move_together_are_named():
    graph = discover(gaussian_pair(), same_time=False)
    assert graph.links.empty
    assert graph.same_time is None
    assert note(graph, "fast effects").series == ("a", "b")


@pytest.mark.parametrize(
    "known",
    [
        {"forbidden": [("a", "b")]},
        {"exogenous": ["b"]},
        {"tiers": [["b"], ["a", "c"]]},
        {"required": [("b", "a")]},
    ],
    ids=lambda known: next(iter(known)),
)
def test_prior_knowledge_settles_a_direction(known):
    graph = discover(gaussian_pair(), **known)
    assert links(graph) == {"b->a"}
    assert row(graph, "b", "a")["lag"] == 0
    assert "prior knowledge" in row(graph, "b", "a")["reason"]


def test_a_pair_that_is_ruled_out_both_ways_is_no_link():
    graph = discover(gaussian_pair(), exogenous=["a", "b"])
    assert graph.links.empty
    assert graph.same_time.empty


@pytest.mark.parametrize("rows", [1500, 40_000])
def test_a_required_link_is_an_edge_and_is_in_the_equation(rows):
    graph = discover(one_link(rows=rows), 3, required=[("d", "e")])
    assert edges(graph) == LINK | {("d", "e")}
    assert row(graph, "d", "e")["p_value"] > 0.01
    first = 1 + graph.model.sources.first[graph.model.sources.series == 3][0]
    assert first in graph.model.equations[4].terms[:, 0]


def test_shared_noise_alone_weakens_no_true_link():
    rng = np.random.default_rng(0)
    values = 0.4 * rng.normal(size=(3000, 8)) + 0.9 * rng.normal(size=(3000, 1))
    for step in range(1, 3000):
        values[step] += 0.3 * np.roll(values[step - 1], 1) - 0.25 * np.roll(values[step - 1], 3)
    truth = {(f"x{(i - k) % 8 + 1}", f"x{i + 1}") for i in range(8) for k in (1, 3)}
    assert edges(discover(values, 3)) == truth


def test_a_series_of_many_categories_is_said_to_be_left_to_the_lags():
    frame = one_link().assign(kind=np.random.default_rng(0).choice(list("xyz"), 1500))
    assert note(discover(frame, 3), "same step").series == ("kind",)
