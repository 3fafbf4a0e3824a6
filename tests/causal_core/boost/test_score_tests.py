import numpy as np
import pytest
from scipy import stats

from causal_core import discover
from causal_core.boost.fit.search import search
from causal_core.boost.inference.score_tests import combine, weigh_causes
from causal_core.data.synthetic.systems import make_system
from tests.causal_core.boost.tables import design_of, one_link, profiled


def test_a_linear_submodel_is_the_lesser_of_the_textbook_and_the_robust_test():
    frame = one_link(shape=lambda x: 0.012 * x, rows=600, seed=0)[["a", "b"]]
    _, _, sample, profile = profiled(frame, max_lag=1, method="linear")
    model = search(design_of(profile, sample), 1, np.ones(3, bool), False)
    assert len(model.fit.terms) == 2
    found = weigh_causes(model, 2).p_value[0]

    own = np.c_[np.ones(599), frame["b"][:-1]]
    target, cause = (
        x - own @ np.linalg.lstsq(own, x)[0]
        for x in (frame["b"].to_numpy()[1:], frame["a"].to_numpy()[:-1])
    )
    share = np.corrcoef(target, cause)[0, 1] ** 2
    textbook = -595.5 * np.log(1 - share)
    leverage = (own @ np.linalg.pinv(own)).diagonal()
    robust = (target @ cause) ** 2 / (target**2 / (1 - leverage) @ cause**2)
    assert found < 0.15
    # A twentieth of the pair's false alarms is kept for a link that changes.
    assert stats.chi2.isf(0.95 * found, 1) == pytest.approx(min(textbook, robust), rel=1e-2)


def test_the_combination_of_equal_p_values_is_that_p_value():
    ranks = np.array([[1, 2], [1, 3]])
    statistics = stats.chi2.isf(0.003, ranks)
    combined = combine(statistics, ranks, np.full((2, 2), 0.25), np.array([1, 1]), 2)
    np.testing.assert_allclose(combined, [1, 0.003])


@pytest.mark.parametrize("family", ["linear", "heavy-tailed", "changing-variance", "long-memory"])
def test_p_values_hold_where_there_are_no_links(family):
    systems = [
        make_system("random", seed=s, family=family, n_series=6, n_edges=0) for s in range(40)
    ]
    graphs = [discover(system.frame(300), 3) for system in systems]
    assert 0.015 < np.mean([graph.tests["p_value"] < 0.05 for graph in graphs]) < 0.08
    assert sum(len(graph.edges) > 0 for graph in graphs) <= 5


def test_p_values_hold_for_joint_submodels_of_binary_series():
    frames = [one_link(seed, shape=lambda x: 0 * x, memory=0) > 0 for seed in range(10)]
    assert np.mean([discover(frame, 3).tests["p_value"] < 0.05 for frame in frames]) < 0.09
