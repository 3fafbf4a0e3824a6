"""What all three published methods do with tables that are not clean."""

import numpy as np
import pandas as pd
import pytest

from causal_core import InputError, discover
from causal_core.pair_table import FORBIDDEN, REQUIRED
from causal_core.threads import limit_threads
from tests.causal_core.published.cases import chain, edge_set, note

pytestmark = pytest.mark.parametrize("method", ["var", "gbc-linear", "gbc-tree"])


@pytest.fixture
def frame():
    return chain(6_000, slope=1.5)


def by_pair(graph):
    return graph.tests.set_index(["cause", "effect"])


def test_every_column_is_filled(method, frame):
    tests = discover(frame, 2, method=method).tests
    assert len(tests) == 12
    assert tests[["lag", "strength", "p_value", "q_value", "score"]].notna().all(axis=None)
    assert tests["strength"].between(0, 1).all()
    assert tests["lag"].between(1, 2).all()
    assert ((tests["verdict"] == "edge") == (tests["sign"] != "")).all()


def test_threads_do_not_change_the_answer(method, frame):
    with limit_threads(1):
        alone = discover(frame, 2, method=method).tests
    with limit_threads(3):
        together = discover(frame, 2, method=method).tests
    pd.testing.assert_frame_equal(alone, together, check_exact=True)


def test_units_do_not_change_the_answer(method, frame):
    scaled = discover(frame * [1e-9, 1, 1e12, 1] + [0, 1e6, 0, 0], 2, method=method).tests
    pd.testing.assert_frame_equal(scaled, discover(frame, 2, method=method).tests, rtol=1e-4)


def test_no_lag_crosses_a_gap_a_hole_or_the_end_of_a_run(method, frame):
    holed = frame.copy()
    holed.loc[3_000, "d"] = np.nan
    rest = frame.drop(3_000)
    graphs = [
        discover(holed, 2, method=method),
        discover(rest.assign(t=rest.index), 2, method=method, time="t"),
        discover(rest.assign(run=(rest.index > 3_000) * 1), 2, method=method, series="run"),
    ]
    assert [graph.n_rows for graph in graphs] == [5_995] * 3
    assert "5,995 of 6,000 rows" in note(graphs[0], "missing").text
    assert note(graphs[2], "panel").level == "warning"
    np.testing.assert_allclose(graphs[1].tests["score"], graphs[2].tests["score"])
    if method != "gbc-tree":  # The holed table has one more value of a, b and c to bin.
        np.testing.assert_allclose(graphs[0].tests["score"], graphs[1].tests["score"], rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (7.0, "constant"),
        (pd.Categorical(np.random.default_rng(1).choice(list("xyz"), 6_000)), "categorical"),
        (np.where(np.arange(6_000) % 3, np.nan, np.sin(np.arange(6_000) ** 2)), "missing in most"),
    ],
    ids=["constant", "categorical", "missing"],
)
def test_an_unusable_series_is_untestable_and_changes_no_other_pair(method, frame, values, reason):
    wider = frame.copy()
    wider.insert(1, "odd", values)
    graph = discover(wider, 2, method=method)
    odd = (graph.tests[["cause", "effect"]] == "odd").any(axis=1)
    assert set(graph.tests.loc[odd, "verdict"]) == {"untestable"}
    assert graph.tests.loc[odd, "reason"].str.contains(reason).all()
    assert (graph.tests.loc[odd, "score"] == 0).all()
    clean = discover(frame, 2, method=method)
    pd.testing.assert_frame_equal(graph.tests[~odd].reset_index(drop=True), clean.tests)
    pd.testing.assert_frame_equal(graph.curves, clean.curves)


def test_a_binary_cause_is_found(method, frame):
    frame["a"] += 5 * (frame["d"].shift(fill_value=0) > 0)
    frame["d"] = np.where(frame["d"] > 0, "on", "off")
    graph = discover(frame[["a", "d"]], 2, method=method)
    assert edge_set(graph) == {("d", "a")}
    curve = graph.curves.set_index("level")["response"]
    assert curve["on"] - curve["off"] == pytest.approx(5, abs=0.2)


def test_collinear_series_are_untestable_as_causes(method, frame):
    tests = by_pair(discover(frame.assign(twin=3 * frame["a"] + 1), 2, method=method))
    assert set(tests.loc[["a", "twin"], "verdict"]) == {"untestable"}
    assert "collinear" in tests.loc[("twin", "b"), "reason"]
    assert tests.loc[("b", "c"), "verdict"] == "edge"


@pytest.mark.parametrize("curve", [np.sin, np.square, np.log1p])
def test_a_smooth_curve_of_time_has_no_causes_to_test(method, frame, curve):
    frame["d"] = curve(100 + np.arange(len(frame)) / 7.3)
    tests = discover(frame, 3, method=method, targets="d").tests
    assert set(tests["reason"]) == {"d follows exactly from its own past"}


def test_targets_and_forbidden_pairs_leave_the_other_tests_alone(method, frame):
    every = by_pair(discover(frame, 2, method=method))
    graph = discover(frame, 2, method=method, targets=["b", "c"], forbidden=[("a", "b")])
    some = by_pair(graph)
    assert set(graph.tests["effect"]) == {"b", "c"}
    assert some.loc[("a", "b"), ["verdict", "reason"]].tolist() == ["none", FORBIDDEN]
    tested = some["p_value"].dropna()
    assert len(tested) == 5
    assert tested.equals(every["p_value"][tested.index])


def test_a_required_pair_is_an_edge_with_its_own_figures(method, frame):
    frame = frame.assign(e=1.0)
    every = by_pair(discover(frame, 2, method=method))
    graph = discover(frame, 2, method=method, required=[("C", "a"), ("e", "a")])
    some = by_pair(graph)
    assert every.loc[("c", "a"), "verdict"] == "none"
    assert some.loc[("c", "a"), ["verdict", "reason"]].tolist() == ["edge", REQUIRED]
    assert some.loc[("e", "a"), ["verdict", "reason"]].tolist() == ["untestable", "e is constant"]
    assert some[["p_value", "q_value"]].equals(every[["p_value", "q_value"]])
    assert REQUIRED in set(graph.links["reason"])


@pytest.mark.parametrize(
    ("known", "left"),
    [
        ({"exogenous": "b"}, {"a", "c", "d"}),
        ({"tiers": [["b"], ["a", "c", "d"]]}, {"a", "c", "d"}),
        ({"exogenous": list("abcd")}, set()),
    ],
)
def test_an_effect_may_have_no_allowed_cause(method, frame, known, left):
    graph = discover(frame, 2, method=method, **known)
    barred = graph.tests["reason"] == FORBIDDEN
    assert set(graph.tests["effect"][~barred]) == left
    assert set(graph.tests["verdict"][barred]) == {"none"}
    assert graph.tests["p_value"].isna().equals(barred)


def test_links_within_a_step_are_refused_only_if_asked_for(method, frame):
    assert discover(frame[:500], 1, method=method).settings.same_time is False
    with pytest.raises(InputError, match="lagged links only"):
        discover(frame, 1, method=method, same_time=True)


def test_a_graph_may_have_nothing_to_test(method, frame):
    graph = discover(frame.assign(d=1.0), 2, method=method, targets="d")
    assert set(graph.tests["verdict"]) == {"untestable"}


def test_tables_that_cannot_be_fitted_are_refused(method, frame):
    with pytest.raises(InputError, match=r"needs at least 22 complete rows.*has 15"):
        discover(frame.head(20), 5, method=method)
    with pytest.raises(InputError, match=r"needs two series.*b is constant"):
        discover(frame[["a"]].assign(b=1.0), 2, method=method)
    frame.loc[::3, "d"] = np.nan
    with pytest.raises(InputError, match=r"complete rows.*has 0"):
        discover(frame, 2, method=method)
