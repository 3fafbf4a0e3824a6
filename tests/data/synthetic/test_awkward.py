import numpy as np
import pytest

import causal_core
from causal_core.data.synthetic.awkward import KINDS, awkward_table


@pytest.mark.parametrize("kind", KINDS)
def test_each_table_is_repeatable_and_has_the_rows_asked_for(kind):
    frame, truth, keywords = awkward_table(kind, 1, 3000)
    assert frame.equals(awkward_table(kind, 1, 3000)[0])
    assert keywords == ({"series": "run"} if kind.startswith("panel") else {})
    assert len(frame) == 3000
    assert truth[0] == ("x1", "x2")


@pytest.mark.parametrize("kind", [*list(KINDS)[:4], "panel-short", "outliers", "binary-cause"])
def test_the_cause_moves_first(kind):
    frame, _, keywords = awkward_table(kind, seed=1)
    changes = (frame.groupby("run") if keywords else frame).diff()
    ahead, behind = (changes["x1"].shift(lag).corr(changes["x2"], "spearman") for lag in (1, -1))
    assert ahead > behind + 0.1


@pytest.mark.parametrize("kind", ["trends", "seasons", "level-shift", "panel-levels"])
def test_the_faults_fool_a_plain_test(kind):
    frames = [awkward_table(kind, seed)[0].filter(like="x") for seed in range(5)]
    assert np.mean([len(causal_core.discover(f, 3, method="var").edges) for f in frames]) > 6


@pytest.mark.parametrize("kind", ["missing", "missing-chain"])
def test_a_twentieth_of_the_values_is_missing(kind):
    assert awkward_table(kind, 0)[0].isna().mean(axis=None) == pytest.approx(0.05, abs=0.01)
