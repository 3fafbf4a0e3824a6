import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core import InputError, discover
from causal_core.data.synthetic.awkward import awkward_table
from causal_core.data.synthetic.random_graphs import FAMILIES
from causal_core.data.synthetic.systems import make_system
from causal_core.graph import TEST_COLUMNS
from causal_core.threads import limit_threads
from tests.causal_core.boost.tables import LINK, edges, one_link, row

quick = settings(derandomize=True, deadline=None, max_examples=12)


def assert_same(first, second):
    first, second = (
        g.tests.sort_values(["cause", "effect"], ignore_index=True) for g in (first, second)
    )
    pd.testing.assert_frame_equal(first, second, rtol=1e-5, atol=1e-9)


@quick
@given(st.integers(0, 999), st.sampled_from(list(FAMILIES)), st.sampled_from([300, 1200, 40_000]))
def test_column_order_and_units_change_nothing(seed, family, rows):
    rng = np.random.default_rng(seed)
    frame = make_system("random", seed=seed, family=family, n_series=5, n_edges=6).frame(rows)
    scale = 10 ** rng.uniform(-8, 8, 5)
    other = ((frame + rng.normal(0, 100, 5)) * scale)[rng.permutation(frame.columns)]
    assert_same(discover(frame), discover(other))


@pytest.mark.parametrize(
    "kind", ["seasons", "level-shift", "random-walks", "missing", "panel-trends"]
)
def test_nor_on_awkward_tables(kind):
    frame, _, keywords = awkward_table(kind, 1)
    other = frame.iloc[:, ::-1].assign(x2=frame["x2"] * 1e6 - 3, x4=frame["x4"] / 977)
    assert_same(discover(frame, 3, **keywords), discover(other, 3, **keywords))


@pytest.mark.parametrize("rows", [6000, 70_000])
def test_the_number_of_threads_changes_nothing(rows):
    frame, found = make_system("hybrid").frame(rows), []
    for count in (1, 3):
        with limit_threads(count):
            found.append(discover(frame).tests)
    pd.testing.assert_frame_equal(*found, check_exact=True)


@quick
@given(st.integers(0, 999), st.integers(25, 200), st.integers(2, 7), st.floats(0, 0.4))
def test_any_small_table_gives_a_sound_result(seed, rows, n_series, holes):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(2, (rows, n_series)).cumsum(axis=0).round(seed % 3)
    values[:, 1:][rng.random((rows, n_series - 1)) < holes] = np.nan
    before = values.copy()
    tests = discover(values, time="none", series="none").tests
    tested = tests[tests["verdict"] != "untestable"]
    assert tuple(tests) == TEST_COLUMNS
    assert len(tests) == n_series * (n_series - 1)
    assert np.isfinite(tests["score"]).all()
    assert tests["strength"].between(0, 1).all()
    assert tested["p_value"].between(0, tested["q_value"] + 1e-12).all()
    np.testing.assert_array_equal(values, before)


def test_an_array_has_numbered_series():
    assert edges(discover(one_link().to_numpy(), 2)) == {("x1", "x2")}


def test_targets_keep_each_pairs_own_result():
    frame = one_link()
    graph = discover(frame, 3, targets="B")
    assert set(graph.tests["effect"]) == {"b"}
    assert row(graph)["p_value"] == row(discover(frame, 3))["p_value"]


def test_a_forbidden_cause_gives_way_to_its_near_twin():
    frame = one_link()
    frame["c"] = frame["a"] + frame["c"] / 3
    graph = discover(frame, 3, forbidden=[("a", "b")])
    assert tuple(row(graph)[["verdict", "reason"]]) == ("none", "forbidden by prior knowledge")
    assert edges(graph) == {("c", "b")}
    assert edges(discover(frame, 3)) == LINK


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_lag": 0}, "maximum lag must be"),
        ({"max_lag": 2.5}, "maximum lag must be"),
        ({"alpha": 5}, "Alpha must lie"),
        ({"method": "pcmci"}, "no method 'pcmci'"),
        ({"targets": ["z"]}, "no column 'z'"),
        ({"targets": []}, "targets is empty"),
        ({"forbidden": ("a", "b")}, "list of .cause, effect. pairs"),
        ({"depth": 3}, "gbc-tree take depth"),
        ({"columns": ["a"]}, "from 2 to"),
    ],
)
def test_a_bad_setting_names_its_cause(keywords, message):
    with pytest.raises(InputError, match=message):
        discover(one_link(rows=100), **keywords)


def test_a_misspelt_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="'maxlag'"):
        discover(one_link(rows=100), maxlag=3)


def test_the_library_loads_no_engine():
    code = (
        "import sys, numpy, causal_core\n"
        "causal_core.discover(numpy.random.default_rng(0).normal(size=(99, 2)))\n"
        "sys.exit(str({'prefect', 'dask', 'pyspark'} & sys.modules.keys()).strip('set()') or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
