"""Links that change, and causes that move only a spread."""

import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.boost.basis.kernels import binned_products
from causal_core.data.synthetic.changing import CHANGES, changing_table
from tests.causal_core.boost.tables import LINK, edges, one_link, row

TIME = np.arange(3000)


def varying(gain, curve=lambda x: x, rows=3000):
    return one_link(rows=rows, shape=lambda x: 0.5 * curve(x) * gain[1:])


def noise(seed=0, rows=3000):
    return np.random.default_rng(seed).normal(size=(5, rows))


def unlinked(errors):
    return one_link(rows=errors.shape[1], noise=errors, shape=lambda x: 0 * x)


@pytest.mark.parametrize("kind", CHANGES)
def test_systems_whose_links_change(kind):
    scores, listed, false = [], [], 0
    for frame, truth, changed in (changing_table(kind, seed) for seed in range(100, 104)):
        graph = discover(frame)
        changes = set(zip(graph.changes["cause"], graph.changes["effect"], strict=True))
        scores.append(graph.evaluate(truth)["f1"])
        listed += [link in changes for link in changed]
        false += len(changes - set(changed))
    assert np.mean(scores) >= 0.93
    assert sum(listed) >= 0.8 * len(listed)
    assert false <= 1


@pytest.mark.parametrize(
    ("gain", "how", "sign", "lasts"),
    [
        (np.where(TIME < 1500, 1, -1), r"over time: reverses near 2004-0[12]-\d\d", "mixed", True),
        (TIME < 1000, r"over time: ends near 2002-(09|1[01])-\d\d", "+", False),
        (1 + 1.5 * (TIME > 2000), r"over time: strengthens near 2005-0[67]-\d\d", "+", True),
        (np.sin(TIME * 2 * np.pi / 365.25), "with the season: reverses yearly", "mixed", True),
        (TIME % 7 == 2, "with the season: .* weekly, and is strongest around Monday", None, True),
        (np.sin(TIME * 2 * np.pi / 45), "with the season: reverses every 45 days", "mixed", True),
    ],
)
def test_a_change_is_described(gain, how, sign, lasts):
    graph = discover(varying(gain).set_index(pd.date_range("2000", periods=3000)), alpha=0.01)
    assert edges(graph) == LINK
    assert graph.changes["how"].str.fullmatch(how).tolist() == [True]
    assert graph.changes["lasts"].item() == lasts
    assert sign in (None, row(graph)["sign"])


@pytest.mark.parametrize("rows", [3000, 60_000])
def test_a_curve_that_turns_over_is_found_and_answers_as_it_now_stands(rows):
    gain = np.where(np.arange(rows) < rows / 2, 1, -1)
    graph = discover(varying(gain, lambda x: np.abs(x) - 0.92, rows), 3, alpha=0.01)
    assert (edges(graph), row(graph)["shape"]) == (LINK, "nonlinear")
    graph = discover(varying(gain, rows=rows), 3, alpha=0.01)
    course = graph.timeline["correlation"].to_numpy()
    np.testing.assert_allclose(course, np.repeat([0.5, -0.5], 8), atol=0.2)
    response = graph.effect("a", 1.0, 1)
    assert response.query("effect == 'b'")["estimate"].iloc[1] == pytest.approx(-0.5, abs=0.06)
    assert "changes" in [each.topic for each in response.attrs["notes"]]


def test_a_seasonal_links_course_goes_round_its_cycle():
    graph = discover(varying(np.cos(TIME * 2 * np.pi / 12)), 3, alpha=0.01)
    assert set(graph.timeline["over"]) == {"cycle"}
    assert np.corrcoef(graph.timeline["correlation"], np.cos(TIME[:12] * np.pi / 6))[0, 1] > 0.9


def test_a_link_that_depends_on_another_series():
    frame = unlinked(noise())
    frame["b"] += 0.7 * (frame["a"].shift(1) * (frame["c"].shift(1) > 0)).fillna(0)
    changes = discover(frame, 3).changes.set_index("cause")
    assert changes.loc["a", "how"] == "with the state of c"


@pytest.mark.parametrize("loud", [0, 1], ids=["cause", "effect"])
@pytest.mark.parametrize("lag", [0, 1])
def test_a_link_that_is_only_clearer_in_one_half_has_not_changed(loud, lag):
    errors = noise()
    errors[loud, 1500:] *= 4
    frame = one_link(rows=3000, noise=errors, shape=lambda x: 0.3 * lag * x)
    frame["b"] += 0.6 * (1 - lag) * frame["a"]
    graph = discover(frame, 3)
    assert len(graph.links) == 1
    assert graph.changes.empty


def test_a_link_within_a_step_that_changes():
    errors = noise()
    errors[1] += 0.8 * errors[0] * (TIME > 1500)
    assert discover(unlinked(errors), 3).changes["how"].item().startswith("over time: appears")


def test_a_change_in_a_series_own_memory_makes_no_link():
    errors = noise()
    errors[2] += errors[1]
    frame = unlinked(errors)
    frame.loc[1500:, "b"] = errors[1, 1500:]
    assert "a" not in set(discover(frame, 3).changes["cause"])
    assert not (discover(frame, 3).edges["lag"] > 0).any()


@pytest.mark.parametrize(
    ("spread", "sign"), [(lambda x: np.exp(0.4 * x), "+"), (lambda x: 0.5 + np.abs(x), "mixed")]
)
def test_a_cause_that_moves_only_the_spread(spread, sign):
    errors = noise(3)
    errors[1, 2:] *= spread(unlinked(errors)["a"].to_numpy()[:-2])
    graph = discover(unlinked(errors))
    assert edges(graph) == LINK
    assert row(graph)[["shape", "lag", "sign"]].tolist() == ["variance", 2, sign]
    assert row(graph)["stability"] == 1
    assert not graph.effect("a").query("effect == 'b'")["estimate"].any()


@pytest.mark.parametrize("kind", ["shared", "seasons in turn"])
def test_series_that_are_only_loud_at_like_times_have_no_link(kind):
    for seed in range(5):
        errors = noise(seed)
        if kind == "shared":
            errors *= np.exp(0.5 * np.convolve(noise(seed + 9)[0], np.hanning(12), "same") / 2)
        else:
            errors *= np.exp(0.7 * np.sin(2 * np.pi * (TIME - 3 * np.arange(5)[:, None]) / 17))
        assert "variance" not in set(discover(unlinked(errors), 3).edges["shape"])


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7])
def test_binned_products_equal_a_plain_sum(count):
    rng = np.random.default_rng(count)
    flat, vector, bins = rng.normal(size=300), rng.normal(size=50), rng.integers(2, size=50)
    starts, out = rng.integers(250, size=count), np.zeros((count, 2), np.float32)
    binned_products(flat, starts, vector, bins, out)
    expected = [np.bincount(bins, flat[at : at + 50] * vector) for at in starts]
    np.testing.assert_allclose(out, expected, atol=1e-4)
