import numpy as np
import pandas as pd
import pytest

from causal_core import InputError, discover
from tests.causal_core.boost.tables import LINK, edges, note, one_link, row


@pytest.mark.parametrize("lag", [1, 7, 24])
@pytest.mark.parametrize("shape", [lambda x: 0.35 * x, lambda x: 0.7 * np.abs(x)])
def test_auto_finds_the_delay_and_says_so(lag, shape):
    frame = one_link(lag=lag, shape=shape).set_index(pd.date_range("2024", periods=1500, freq="h"))
    graph = discover(frame)
    assert edges(graph) == LINK
    assert graph.max_lag == max(lag, 3)
    assert tuple(row(graph)[["lag", "lag_time"]]) == (lag, f"{lag} hour{'s' * (lag > 1)}")
    assert f"the maximum lag is {graph.max_lag}" in note(graph, "lags").text


def test_a_few_short_gaps_do_not_cost_half_the_rows():
    frame = one_link(lag=7).drop(range(100, 1500, 200))
    graph = discover(frame)
    searched = int(note(graph, "lags").text.split()[3])
    assert row(graph)["lag"] == 7
    assert 24 <= searched <= 0.25 * len(frame) / 7


def test_auto_finds_the_delay_in_a_long_table():
    assert row(discover(one_link(rows=60_000, lag=168)))["lag"] == 168


def test_the_echo_of_a_chain_is_not_taken_for_a_delay():
    frame = one_link(lag=3, shape=lambda x: x, memory=0)
    frame["c"] += frame["b"].shift(3).fillna(0)
    graph = discover(frame)
    assert graph.max_lag == 3
    assert edges(graph) == {("a", "b"), ("b", "c")}


def test_searching_far_makes_no_false_links():
    graphs = [discover(one_link(seed, shape=lambda x: 0 * x)) for seed in range(30)]
    assert sum(len(graph.edges) > 0 for graph in graphs) <= 3


def test_no_lag_reaches_from_one_run_into_the_next():
    frame = one_link(shape=lambda x: 0 * x, memory=0, rows=3000).assign(run=np.arange(3000) // 5)
    frame.loc[5::5, "b"] += 5 * frame["a"].to_numpy()[4:-1:5]
    assert not edges(discover(frame, 1, series="run"))
    assert edges(discover(frame.drop(columns="run"), 1)) == LINK


def test_too_few_rows_are_refused_or_warned_of():
    with pytest.raises(InputError, match="Too few rows for a lag of 5"):
        discover(one_link(rows=20), 5)
    warning = note(discover(one_link(rows=40), 3), "power")
    assert warning.level == "warning"
    assert "No edge does not mean no effect" in warning.text


def test_auto_keeps_many_distinct_delays():
    values = np.random.default_rng(0).normal(size=(15, 2000))
    for i in range(1, 15):
        values[i] += np.roll(values[0], 3 + 2 * i)
    assert edges(discover(values.T)) == {("x1", f"x{i}") for i in range(2, 16)}


def test_too_many_lagged_values_are_refused():
    with pytest.raises(InputError, match="60,000 lagged values"):
        discover(np.random.default_rng(0).normal(size=(1000, 400)), 200)


def test_a_short_table_gets_the_order_that_its_series_call_for_together():
    values = np.random.default_rng(0).normal(size=(160, 4))
    for now in range(5, 160):
        values[now] += 0.27 * np.roll(values[now - 5], 1)
    assert "1, 2, 3, 4 and 5 chosen" in note(discover(values), "lags").text
