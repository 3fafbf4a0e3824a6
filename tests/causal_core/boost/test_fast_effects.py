"""Effects that are faster than the sampling."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from causal_core import discover
from tests.causal_core.boost.tables import LINK, edges, note, one_link, profiled, row


def uniform_noise(seed=0, rows=3000):
    return np.random.default_rng(seed).uniform(-1.7, 1.7, (5, rows))


def links(graph):
    return graph.same_time.sort_values(["a", "b"])[["a", "b", "verdict"]].to_numpy().tolist()


def test_series_that_move_together_are_named():
    noise = uniform_noise()
    noise[3] += noise[2]
    graph = discover(one_link(rows=3000, noise=noise), 3)
    assert note(graph, "fast effects").series == ("c", "d")
    assert edges(graph) == LINK
    assert graph.same_time is None


def test_a_chain_and_a_common_effect_give_only_their_own_links():
    noise = uniform_noise()
    noise[2] += 0.8 * noise[0] + 0.8 * noise[4]
    noise[3] += 0.8 * noise[2]
    graph = discover(one_link(rows=3000, noise=noise), 3, same_time=True)
    assert [link[:2] for link in links(graph)] == [["a", "c"], ["c", "d"], ["c", "e"]]
    assert links(graph)[0][2] == "a->b"
    assert links(graph)[2][2] == "b->a"


def with_memory(noise):
    return lfilter([1], [1, -0.5], noise)


@pytest.mark.parametrize(("names", "verdict"), [("ab", "a->b"), ("ba", "b->a")])
def test_a_gaussian_link_is_oriented_by_whose_past_is_passed_on(names, verdict):
    noise = np.random.default_rng(0).normal(size=(2, 3000))
    cause = with_memory(noise[0])
    frame = pd.DataFrame(
        dict(zip(names, (cause, with_memory(0.7 * cause + noise[1])), strict=True))
    )
    graph = discover(frame, 2, same_time=True)
    assert links(graph) == [["a", "b", verdict]]
    assert graph.same_time["score"][0] == pytest.approx(1 if verdict == "a->b" else -1, abs=0.05)


def test_a_faint_link_is_oriented_with_or_without_other_columns():
    noise = np.random.default_rng(0).normal(size=(4, 6000))
    a = lfilter([1], [1, -0.8], noise[0])
    frame = pd.DataFrame({"a": a, "b": with_memory(0.28 * a + noise[1])})
    for table in (frame, frame.assign(u=noise[2], v=noise[2] + noise[3])):
        assert ["a", "b", "a->b"] in links(discover(table, 2, same_time=True))


@pytest.mark.parametrize("same_time", [False, True])
def test_same_time_links_are_suggested_only_if_not_asked_for(same_time):
    noise = np.random.default_rng(0).normal(size=(2, 500))
    graph = discover(pd.DataFrame({"a": noise[0], "b": noise.sum(axis=0)}), 1, same_time=same_time)
    (note,) = (note for note in graph.notes if note.topic == "fast effects")
    assert ("--same-time" in note.text) != same_time


@pytest.mark.parametrize("delayed", [0, -0.3, 0.6])
def test_shared_noise_is_not_oriented_by_the_lags(delayed):
    noise = np.random.default_rng(0).normal(size=(3, 3000))
    a = with_memory(noise[0] + noise[2])
    b = with_memory(delayed * np.r_[0, a[:-1]] + noise[1] + noise[2])
    graph = discover(pd.DataFrame({"a": a, "b": b}), 2, same_time=True)
    assert links(graph) == [["a", "b", "undecided"]]


def test_a_gaussian_link_is_undecided_and_a_curved_one_is_found():
    noise = np.random.default_rng(0).normal(size=(5, 3000))
    noise[2] += noise[0]
    noise[4] += noise[3] ** 2
    graph = discover(one_link(rows=3000, noise=noise), 3, same_time=True)
    assert links(graph) == [["a", "c", "undecided"], ["d", "e", "a->b"]]


@pytest.mark.parametrize("targets", [None, ["a"]])
def test_no_same_time_links_is_an_empty_table(targets):
    assert links(discover(one_link(), 3, same_time=True, targets=targets)) == []


def test_a_lagged_link_that_is_passed_on_within_the_step_is_weak():
    noise = np.random.default_rng(0).normal(size=(4, 5000))
    a = lfilter([1], [1, -0.5], noise[0])
    b = np.r_[0, a[:-1]] + noise[1]
    graph = discover(pd.DataFrame({"a": a, "b": b, "c": b + noise[2], "d": noise[3]}), 2)
    assert edges(graph) == LINK
    assert row(graph, "a", "c")["verdict"] == "weak"
    assert "same step" in row(graph, "a", "c")["reason"]


def rss(table, effect, given):
    return np.linalg.lstsq(np.c_[np.ones(len(table)), table[given]], table[0, effect])[1][0]


def test_the_gains_equal_those_of_separate_regressions():
    noise = uniform_noise(rows=800)
    noise[2] += noise[1]
    frame = one_link(rows=800, noise=noise)
    within = profiled(frame, max_lag=2)[3].within_step
    table = pd.concat({lag: frame.shift(lag) for lag in range(3)}, axis=1).dropna()

    def gain(given):
        return rss(table, "c", given) / rss(table, "c", [*given, (1, "a"), (2, "a")]) - 1

    past = [(lag, name) for lag in (1, 2) for name in "bcde"]
    assert within.lagged[2, 0] == pytest.approx(gain(past), rel=1e-4)
    assert within.lasting[2, 0] == pytest.approx(gain([*past, *((0, n) for n in "bde")]), rel=1e-4)


def test_the_relayed_share_equals_that_of_separate_regressions():
    noise = np.random.default_rng(0).normal(size=(3, 2000))
    a = with_memory(noise[0])
    frame = pd.DataFrame({"a": a, "b": with_memory(a + noise[1]), "c": noise[2]})
    table = pd.concat({lag: frame.shift(lag) for lag in range(3)}, axis=1).dropna()

    def gain(present):
        given = [(lag, name) for lag in (1, 2) for name in "bc"] + [(0, name) for name in present]
        return rss(table, "b", given) / rss(table, "b", [*given, (1, "a"), (2, "a")]) - 1

    expected = np.zeros((3, 3))
    expected[1, 0] = 1 - gain("ac") / gain("c")
    relayed = profiled(frame, max_lag=2)[3].within_step.relayed
    np.testing.assert_allclose(relayed, expected, atol=1e-4)


def test_targets_are_still_judged_given_the_other_series():
    noise = uniform_noise()
    noise[3:] += noise[2]
    frame = one_link(rows=3000, noise=noise)
    graph = discover(frame, 3, same_time=True, targets=["d", "e"])
    assert [link[:2] for link in links(graph)] == [["c", "d"], ["c", "e"]]
    assert set(graph.tests["effect"]) == {"d", "e"}
    assert note(discover(frame, 3, targets=["d"]), "fast effects").series == ("c", "d", "e")


def test_shared_noise_alone_weakens_no_true_link():
    rng = np.random.default_rng(0)
    values = 0.4 * rng.normal(size=(3000, 8)) + 0.9 * rng.normal(size=(3000, 1))
    for step in range(1, 3000):
        values[step] += 0.3 * np.roll(values[step - 1], 1) - 0.25 * np.roll(values[step - 1], 3)
    truth = {(f"x{(i - k) % 8 + 1}", f"x{i + 1}") for i in range(8) for k in (1, 3)}
    assert edges(discover(values, 3)) == truth
