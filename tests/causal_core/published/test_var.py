import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.api import VAR

from causal_core import discover
from tests.causal_core.published.cases import chain, note


def assert_as_statsmodels(frame, lag):
    tests = discover(frame, lag, method="var").tests
    model = VAR(frame).fit(lag)
    peers = [model.test_causality(row.effect, row.cause) for row in tests.itertuples()]
    np.testing.assert_allclose(tests["score"], [peer.test_statistic for peer in peers], rtol=1e-6)
    np.testing.assert_allclose(tests["p_value"], [peer.pvalue for peer in peers], rtol=1e-6)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(rows=st.integers(40, 600), lag=st.integers(1, 5), seed=st.integers(0, 99))
def test_p_values_equal_statsmodels(rows, lag, seed):
    assert_as_statsmodels(chain(rows, seed), lag)


def test_random_walks_in_odd_units_equal_statsmodels():
    assert_as_statsmodels(chain(500).cumsum() * [1e-2, 1, 1e2, 1] + [0, 1e3, 0, -50], 3)


def test_chunks_add_up_to_the_whole_table():
    frame = chain(600_000)[["a", "d"]]
    assert_as_statsmodels(frame, 2)


def test_edges_have_their_lag_sign_strength_and_slope():
    graph = discover(chain(20_000), 3, method="var", alpha=0.001)
    edges = graph.edges.sort_values("cause")
    assert edges[["cause", "effect", "lag", "sign", "shape"]].to_numpy().tolist() == [
        ["a", "b", 2, "+", "linear"],
        ["b", "c", 1, "-", "linear"],
    ]
    assert edges["strength"].iloc[0] == pytest.approx(0.36 / 1.36, abs=0.02)
    curve = graph.curves.query("cause == 'a'")
    assert np.polyfit(curve["x"], curve["response"], 1)[0] == pytest.approx(0.6, abs=0.03)
    assert graph.lag_profiles.query("cause == 'a'")["strength"].argmax() == 1


@pytest.mark.parametrize("lag", [1, 4, 7])
def test_auto_lag_is_akaikes(lag):
    frame = chain(2_000, lag=lag)
    graph = discover(frame, method="var")
    assert graph.max_lag == VAR(frame).select_order(24).aic >= lag
    assert str(graph.max_lag) in note(graph, "lag").text


def test_auto_lag_keeps_most_rows_of_short_runs():
    frame = chain(1_200).assign(run=np.arange(1_200) // 6)
    graph = discover(frame, method="var", series="run")
    assert 2 <= graph.max_lag <= 3


def test_an_exact_link_gives_no_false_one():
    frame = chain(300)
    frame["d"] = 2 * frame["a"].shift(fill_value=0)
    tests = discover(frame, 1, method="var", targets="d").tests
    assert tests["verdict"].tolist() == ["edge", "none", "none"]
