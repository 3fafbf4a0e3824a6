"""Tables of many series. Where they would be too many to test with, the limits are lowered."""

import numpy as np
import pandas as pd
import pytest

from causal_core import discover, pair_table
from causal_core.boost import merging
from tests.causal_core.boost.tables import note, one_link

FRAME = one_link(rows=400).assign(flat=1.0)


@pytest.fixture(scope="module")
def whole():
    return discover(FRAME, 1)


def test_blocks_of_effects_change_nothing(whole, monkeypatch):
    monkeypatch.setattr(pair_table, "_PAIRS_AT_ONCE", 13)
    pd.testing.assert_frame_equal(discover(FRAME, 1).tests, whole.tests)


def test_only_dull_pairs_are_left_out_and_a_missed_link_still_counts(whole, monkeypatch, tmp_path):
    monkeypatch.setattr(merging, "MOST_LISTED", 29)
    graph, tests = discover(FRAME, 1), whole.tests
    kept = tests[(tests["verdict"] != "none") | (tests["p_value"] <= 0.01)]
    assert set(kept["verdict"]) >= {"edge", "untestable"}
    assert len(kept) < len(tests)
    pd.testing.assert_frame_equal(graph.tests, kept.reset_index(drop=True))
    assert "leaves out" in note(graph, "unlisted").text
    truth = [("a", "b"), ("d", "c")]
    assert graph.evaluate(truth) == whole.evaluate(truth) | {"auroc": None}
    assert graph.evaluate(truth)["recall"] == 0.5
    graph.report(tmp_path / "report.html")
    assert "leaves out" in (tmp_path / "report.html").read_text()


def test_tiny_p_values_are_as_rare_as_they_say_among_many_short_series():
    """Two series that were chosen by chance, each for the other's sake, must not pass together."""
    tables = np.random.default_rng(0).normal(size=(12, 36, 150))
    p_values = np.concatenate([discover(table, 1).tests["p_value"] for table in tables])
    assert np.count_nonzero(p_values < 1e-5) <= 1.5e-5 * len(p_values)
