import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.metrics import auroc, evaluate
from tests.data.graphs import graph_of

TESTS = graph_of(list("abc"), [(0, 1), (1, 2), (2, 0)]).tests


def test_figures_match_a_count_by_hand():
    metrics = evaluate(TESTS.assign(score=[6, 5, 4, 3, 2, 1]), [("a", "b"), ("b", "a")])
    assert metrics == {
        "jaccard": 1 / 4,
        "precision": 1 / 3,
        "recall": 0.5,
        "f1": 0.4,
        "auroc": 7 / 8,
    }


def test_self_links_repeats_and_untested_effects_do_not_count():
    tests = TESTS[TESTS["effect"] == "b"]
    assert set(evaluate(tests, [("a", "b"), ("a", "b"), ("b", "b"), ("a", "c")]).values()) == {1}


def test_undefined_figures_are_none():
    none_found = TESTS.assign(verdict="weak")
    assert set(evaluate(none_found, []).values()) == {None}
    metrics = evaluate(none_found, [("a", "b")])
    assert (metrics["precision"], metrics["recall"], metrics["f1"]) == (None, 0, 0)


@settings(deadline=None, derandomize=True)
@given(*[st.lists(st.sampled_from([-1, 0, 0.5, 2, np.inf]), min_size=1)] * 2)
def test_auroc_is_the_share_of_pairs_in_order(hits, others):
    expected = np.mean([(a > b) + (a == b) / 2 for a in hits for b in others])
    positive = np.arange(len(hits + others)) < len(hits)
    assert auroc(positive, np.array(hits + others)) == pytest.approx(expected)
