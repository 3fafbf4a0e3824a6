"""The cross-products that boosting asks for, beside those of the columns written out."""

import numpy as np
import pytest

from causal_core.boost.fit.candidates import Candidates
from causal_core.boost.fit.least_squares import Fit
from causal_core.boost.fit.products import RowProducts
from tests.causal_core.boost.tables import design_of, one_link, profiled


@pytest.fixture(scope="module")
def design():
    _, rows, _, profile = profiled(one_link(rows=300))
    return design_of(profile, rows)


def products_of(design, weights, kept):
    return RowProducts(Candidates(design, kept), design.target(1), weights, weights.sum())


@pytest.mark.parametrize("shared", [True, False])
def test_products_hold_through_widenings_and_between_effects(design, shared):
    rng = np.random.default_rng(0)
    weights = design.counts if shared else rng.random(design.n_rows)
    for kept in (np.arange(len(design.starts)), np.r_[0, 2:9]):
        products = products_of(design, weights, kept)
        for pairs in ([[2, 3]], [[4, 7], [3, 3]], [[5, 6]]):
            products.widen(wider := products.candidates.widened(np.array(pairs)))
            dense = design.read(wider.terms)
            columns = np.r_[16, 17, len(wider.starts), rng.integers(0, len(dense), 6)]
            np.testing.assert_array_equal(wider.read(columns), dense[columns])
            expected = dense[columns] * weights @ dense.T
            np.testing.assert_allclose(products.cross(columns), expected, atol=1e-9)
            np.testing.assert_allclose(
                products.scores, dense * weights @ products.target, atol=1e-9
            )
            groups = dense.reshape(len(wider), wider.width, -1)
            np.testing.assert_allclose(products.grams, groups * weights @ groups.mT, atol=1e-9)


def test_a_groups_loss_is_what_a_fit_without_it_leaves(design):
    products = products_of(design, design.counts, np.arange(len(design.starts)))
    terms = {0: 1, 1: 4, 2: 1, 8: 2}
    fit = Fit(products, terms)
    for group, loss in fit.losses().items():
        without = Fit(products, {at: size for at, size in terms.items() if at != group})
        assert loss == pytest.approx(without.rss - fit.rss)
