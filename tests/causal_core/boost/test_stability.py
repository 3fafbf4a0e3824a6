import numpy as np
import pytest

from causal_core import discover
from causal_core.boost.blocks import sum_by_block
from tests.causal_core.boost.tables import one_link, row


def test_sums_by_block_equal_a_plain_sum():
    rng = np.random.default_rng(0)
    pairs, weights = rng.normal(size=(2, 2, 60)), rng.integers(3, size=60).astype(float)
    pairs[1, 0, ::7], block = np.nan, rng.integers(3, size=60)
    sums = sum_by_block(pairs, weights, np.arange(60) + 5, block)
    for (u, e), found in zip(pairs, sums, strict=True):
        for number in range(3):
            at = (block == number) & (weights > 0) & ~np.isnan(u)
            products = [(weights * each)[at].sum() for each in (u * e, u * u, e * e)]
            np.testing.assert_allclose(found[:, number], [*products, at.sum(), at.argmax() + 5])


@pytest.mark.parametrize("size", [0.08, 0.11, 0.15])
def test_stability_is_near_the_share_of_whole_refits_that_keep_the_link(size):
    frame = one_link(rows=1280, shape=lambda x: size * x)
    blocks = [frame[at : at + 40] for at in range(0, 1280, 40)]
    rng, kept = np.random.default_rng(0), []
    for _ in range(40):
        drawn = np.concatenate([blocks[at] for at in rng.integers(32, size=32)])
        # A missing row after each block keeps the lags within it.
        drawn = np.insert(drawn, range(40, 1280, 40), np.nan, axis=0)
        kept.append(row(discover(drawn, 1, method="linear"), "x1", "x2")["verdict"] == "edge")
    found = row(discover(frame, 1, method="linear"))
    assert found["stability"] == pytest.approx(np.mean(kept), abs=0.15)


@pytest.mark.parametrize("rows", [2000, 60_000])
def test_every_tested_pair_has_a_stability(rows):
    frame = one_link(rows=rows)
    frame["d"] += 0.5 * frame["c"]
    graph = discover(frame, 3)
    assert graph.links["stability"].tolist() == [1, 1]
    assert graph.tests["stability"].between(0, 1).all()
    assert graph.tests.query("verdict == 'none'")["stability"].median() < 0.1


def test_a_link_that_rests_on_one_stretch_is_less_stable():
    local = one_link(rows=3200, shape=lambda x: 2 * x * (np.arange(len(x)) // 100 == 7))
    found = row(discover(local, 1))
    assert found["q_value"] < 0.01
    assert 0.4 < found["stability"] < 0.8
