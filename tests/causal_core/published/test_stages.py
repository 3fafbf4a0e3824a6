import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from causal_core import InputError, discover
from causal_core.data.synthetic.systems import make_system
from causal_core.method import choose_method
from causal_core.published.line_learner import LineLearner
from causal_core.published.tree_learner import bin_edges
from causal_core.settings import Settings
from causal_core.tables.rows import Column, Layout
from tests.causal_core.published.cases import chain, edge_set, note
from tests.causal_core.published.literal import literal_lists


def lists_of(graph):
    return {
        tuple(stages["series"]): (stages["error"].tolist(), stages["p_value"].iloc[0])
        for _, stages in graph.stages.groupby("list")
    }


def assert_same_lists(graph, literal):
    ours = lists_of(graph)
    assert ours.keys() == literal.keys()
    for order, (errors, p_value) in literal.items():
        assert ours[order][0] == pytest.approx(errors, rel=1e-9)
        assert ours[order][1] == pytest.approx(p_value, rel=1e-5, abs=1e-300)
    assert edge_set(graph) == {(order[-1], order[0]) for order in literal if literal[order][1] == 0}


def binned(frame, n_bins):
    def bin_column(column):
        bins = np.searchsorted(bin_edges(column.to_numpy(), n_bins), column)
        return pd.Series(bins).where(column.notna())

    return frame.apply(bin_column)


def noise(n_series, rows=200):
    return np.random.default_rng(0).normal(size=(rows, n_series))


@settings(max_examples=8, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 99),
    lag=st.integers(1, 4),
    rate=st.sampled_from([0.1, 0.5, 1.0]),
    stage_error=st.sampled_from(["unshrunk", "shrunk"]),
)
def test_linear_lists_equal_the_literal_ones(seed, lag, rate, stage_error):
    frame = chain(2_000, seed, slope=2) * [1, 30, 0.1, 1] + [0, 500, -3, 0]
    frame.iloc[[50, 700], 1] = np.nan
    options = {"rate": rate, "stage_error": stage_error}
    graph = discover(frame, lag, method="gbc-linear", **options)
    assert_same_lists(graph, literal_lists(frame, frame, LinearRegression(), lag, **options))


@pytest.mark.parametrize(
    ("lag", "bins", "depth", "leaf_size", "options"),
    [
        pytest.param(3, 32, 6, 10, {}, id="the paper's, a cell for each row"),
        pytest.param(3, 8, 6, 10, {}, id="rows share cells"),
        pytest.param(2, 32, 3, 200, {"rate": 0.5, "stage_error": "shrunk"}, id="other options"),
        pytest.param(1, 256, 12, 1, {}, id="deep"),
    ],
)
def test_tree_lists_equal_the_literal_ones(lag, bins, depth, leaf_size, options):
    frame = chain(3_000, slope=2)
    frame["b"] = frame["b"].abs()
    frame["d"] = frame["d"].round()
    frame.iloc[[50, 700], 2] = np.nan
    graph = discover(
        frame, lag, method="gbc-tree", bins=bins, depth=depth, leaf_size=leaf_size, **options
    )
    tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf_size, random_state=0)
    assert_same_lists(graph, literal_lists(frame, binned(frame, bins), tree, lag, **options))


@pytest.mark.parametrize("name", ["nonlinear", "hybrid"])
def test_trees_find_the_papers_graphs_exactly(name):
    system = make_system(name, seed=3)
    graph = discover(system.frame(100_000), method="gbc-tree")
    assert edge_set(graph) == set(system.truth)
    assert graph.max_lag == 3
    assert note(graph, "few-rows") is None
    edges = graph.edges.set_index(["cause", "effect"])[["lag", "sign", "shape"]]
    assert edges.loc["x1", "x2"].tolist() == [1, "mixed", "nonlinear"]
    assert edges.loc["x1", "x3"].tolist() == [1, "-", "linear"]
    assert edges.loc["x2", "x3"].tolist() == [1, "+", "linear"]


def test_lines_keep_the_papers_one_indirect_link():
    system = make_system("linear", seed=3)
    graph = discover(system.frame(100_000), method="gbc-linear")
    assert edge_set(graph) == {*system.truth, ("x1", "x4")}


def test_a_trees_curve_follows_the_true_one():
    frame = chain(40_000)[["a", "d"]]
    frame["d"] += 2 * frame["a"].shift(2, fill_value=0).abs()
    graph = discover(frame, method="gbc-tree")
    assert graph.edges["lag"].tolist() == [2]
    curve = graph.curves.iloc[1:-1]
    assert np.std(curve["response"] - 2 * curve["x"].abs()) < 0.06


def test_a_shared_start_is_fitted_once(monkeypatch):
    fits = []
    fit = LineLearner.fit
    monkeypatch.setattr(LineLearner, "fit", lambda *given: fits.append(1) or fit(*given))
    assert len(lists_of(discover(noise(5), method="gbc-linear"))) == 120
    assert len(fits) == 5 * (1 + 4 + 12 + 24 + 24)


def test_the_early_stop_skips_lists_and_keeps_the_edges():
    frame = chain(20_000)
    every = discover(frame, method="gbc-linear")
    early = discover(frame, method="gbc-linear", early_stop=True)
    assert edge_set(early) == edge_set(every) == {("a", "b"), ("b", "c"), ("a", "c")}
    assert lists_of(early).items() < lists_of(every).items()
    passed = early.stages.query("passed").groupby(["cause", "effect"])["list"].nunique()
    assert passed.tolist() == [1, 1, 1]
    assert f"skipped {24 - len(lists_of(early))} of 24" in note(early, "early-stop").text


def test_too_many_lists_are_refused_with_their_count():
    with pytest.raises(InputError, match=r"10 series make 3,628,800 test lists.*--orders.*default"):
        discover(noise(10), method="gbc-tree")
    with pytest.raises(InputError, match=r"about 10\^375 test lists.*--targets"):
        discover(noise(200, rows=700), method="gbc-linear")


def test_a_sample_of_orders_depends_on_the_seed_and_not_on_the_targets():
    def sample(**keywords):
        return lists_of(discover(noise(10), method="gbc-linear", orders=3, **keywords))

    first = sample()
    assert len(first) == 10 * 9 * 3
    assert sample() == first
    assert sample(seed=1).keys() != first.keys()
    assert sample(targets="x4").items() < first.items()


def test_more_orders_than_there_are_means_all_of_them():
    graph = discover(noise(4), method="gbc-linear", orders=50)
    assert len(lists_of(graph)) == 24
    assert note(graph, "orders") is None


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (100, {}, "by any noisy link"),
        (1_000, {}, "less than 77% of the error"),
        (5_000, {"stage_error": "shrunk"}, "by any noisy link"),
    ],
)
def test_a_warning_says_when_p_0_is_out_of_reach(rows, options, words):
    graph = discover(chain(rows), method="gbc-linear", **options)
    assert graph.edges.empty
    assert note(graph, "few-rows").level == "warning"
    assert words in note(graph, "few-rows").text


def test_a_threshold_lets_short_tables_pass():
    graph = discover(chain(1_000), method="gbc-linear", threshold=1e-40)
    assert edge_set(graph) == {("a", "b"), ("b", "c")}
    assert "p ≤ 1e-40" in note(graph, "rule").text


@pytest.mark.parametrize(
    "option",
    [
        {"rate": 0},
        {"rate": float("nan")},
        {"depth": 0},
        {"depth": 2.5},
        {"leaf_size": True},
        {"bins": 257},
        {"threshold": 1},
        {"stage_error": "raw"},
        {"early_stop": "no"},
        {"orders": 0},
        {"seed": -1},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(option):
    with pytest.raises(InputError, match=f"option {next(iter(option))} must be"):
        discover(noise(3), method="gbc-tree", **option)


def test_only_trees_have_a_limit_on_rows():
    layout = Layout(tuple(Column(name, 0, 1) for name in "abcd"), 60_000_000)
    with pytest.raises(InputError, match="at most 50,000,000 rows of 4 series"):
        choose_method(layout, Settings(method="gbc-tree"))
    spans = choose_method(layout, Settings(method="gbc-linear")).sample_spans()
    assert sum(span.stop - span.start for span in spans) < 200_000


@pytest.mark.parametrize("side", [-1, 1])
def test_rare_values_get_a_bin_of_their_own(side):
    values = np.zeros(10_000)
    values[:100] = side * np.linspace(1, 2, 100)
    bins = np.searchsorted(bin_edges(values, 32), values)
    assert bins[-1] not in bins[:100]
