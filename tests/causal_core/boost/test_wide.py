"""Results with too many pairs to list, on a small table with the limits lowered."""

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
