from collections import Counter

import numpy as np
import pytest

from causal_core.data.synthetic.pairs import make_pair, make_pairs
from causal_core.pairs.dependence import dependence_p_value
from causal_core.pairs.sample import standard_form


@pytest.mark.filterwarnings("error")
def test_pairs_cover_every_class_kind_and_size():
    pairs = list(make_pairs(0, 1000))
    assert min(Counter(pair.label for pair in pairs)[label] for label in (1, 0, -1)) > 250
    assert len({(a.kind, b.kind) for a, b, _ in pairs}) == 9
    sizes = [len(pair.a.values) for pair in pairs]
    assert 50 <= min(sizes) < 100 < 2000 < max(sizes)
    assert not any(a.constant or b.constant for a, b, _ in pairs)


def test_a_pair_depends_on_its_number_and_seed_alone():
    *_, last = make_pairs(3, 8, seed=2)
    np.testing.assert_array_equal(last.b.values, make_pair(7, seed=2).b.values)
    assert not np.array_equal(last.b.values, make_pair(7, seed=3).b.values)


@pytest.mark.parametrize(
    ("relation", "least", "most"),
    [("independent", 0, 0.05), ("common cause", 0.6, 1), ("causal", 0.85, 1)],
)
def test_only_related_columns_depend_on_each_other(relation, least, most):
    pairs = [make_pair(number, 0, relation) for number in range(150)]
    dependent = [dependence_p_value(standard_form(a, b)) < 0.01 for a, b, _ in pairs]
    assert least <= np.mean(dependent) <= most
    assert {abs(pair.label) for pair in pairs} == {relation == "causal"}
