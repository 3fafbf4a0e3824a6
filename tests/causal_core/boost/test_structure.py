"""The survey's kernels and searches, each beside a slow and obvious twin."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.boost.structure import selection
from causal_core.boost.structure.drivers import invert_each
from causal_core.boost.structure.neighbourhoods import Columns, Pairs
from causal_core.boost.structure.ordering import Ordering, penalties
from causal_core.boost.structure.shape import shape_evidence

OWNER = np.array([0, 0, 1, 1, 1, 2, 2, 3, 3, 3])
PRESENT = np.array([1, 0, 1, 0, 0, 1, 0, 1, 1, 0], bool)
PARTNER = np.array([-1, -1, -1, -1, 2, -1, -1, -1, -1, -1])
SEEDS = settings(max_examples=25, derandomize=True, deadline=None)


def table(seed, rows=200):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(rows, len(OWNER))) + rng.normal(size=(rows, 1))
    columns[:, 0] += columns[:, 1:] @ (rng.normal(size=9) * (rng.random(9) < 0.4))
    return columns


def log_rss(columns, used):
    used = [at for at in np.flatnonzero(used) if at]
    left = columns[:, 0] - columns[:, used] @ np.linalg.lstsq(columns[:, used], columns[:, 0])[0]
    return np.log(np.mean(left**2))


def cost(columns, chosen, penalty=0.03, entry=0.02):
    others = OWNER[chosen & (OWNER > 0)]
    return log_rss(columns, chosen) + penalty * len(others) + entry * len(set(others))


@SEEDS
@given(st.integers(0, 10**6))
def test_selection_gives_the_cost_of_its_columns_and_keeps_no_idle_one(seed):
    columns, allowed = table(seed), np.arange(len(OWNER)) != 3
    columns[:, 9] = columns[:, 8]
    gram = columns.T @ columns / len(columns) + 1e-9 * np.eye(len(OWNER))
    found, chosen = selection.select(gram, OWNER, allowed, 0.03, 0.02)
    assert chosen[1]
    assert not chosen[3]
    assert not chosen[8:].all()
    assert found == pytest.approx(cost(columns, chosen), abs=1e-6)
    for at in np.flatnonzero(chosen & (OWNER > 0)):
        assert cost(columns, chosen & (np.arange(len(OWNER)) != at)) > found


@SEEDS
@given(st.integers(0, 10**6))
def test_the_gains_equal_those_of_separate_regressions(seed):
    columns, chosen = table(seed), (np.arange(len(OWNER)) % 3 != 0)
    gram, n = columns.T @ columns / len(columns), len(columns)
    found = selection.gains(gram, np.linalg.inv(gram), OWNER, PARTNER, PRESENT, chosen, 1.0 * n)
    own, every = OWNER == 0, OWNER >= 0

    def gain(base, more, rows=np.inf):
        return max(log_rss(columns, base & ~more) - log_rss(columns, base) - more.sum() / rows, 0)

    for at in (1, 2, 3):
        holds = (at == OWNER) | (at == PARTNER)
        now, past = holds & PRESENT, holds & ~PRESENT
        expected = [
            gain(chosen, holds),
            gain(chosen, now),
            gain(~now, past, n - len(OWNER)),
            gain(every, now, n - len(OWNER)),
            gain(own | past, past, n),
            gain(own | holds, now, n),
        ]
        np.testing.assert_allclose(found[:, at - 1], expected, atol=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_found_is_the_best_of_all(seed):
    rng, count, rows = np.random.default_rng(seed), 4, 2000
    values = rng.normal(size=(count, rows))
    for cause, effect in combinations(range(count), 2):
        values[effect] += (rng.random() < 0.5) * rng.uniform(0.5, 1) * values[cause]
    effect, cause = np.nonzero(1 - np.eye(count))
    pairs = Pairs(effect, cause, effect < 0, effect >= 0, effect < 0)
    columns = Columns(values[:, None], np.zeros((count, 2, rows)), [[]] * count, pairs)
    grams = [columns.gram(each, np.ones(rows)) for each in range(count)]

    def total(order):
        costs = []
        for place, each in enumerate(order):
            owner = columns.neighbourhoods[each].owner
            earlier = np.isin(np.r_[each, cause[effect == each]], order[: place + 1])[owner]
            costs.append(selection.select(grams[each], owner, earlier, *penalties(rows, 3))[0])
        return sum(costs)

    start = -np.arange(count)
    found = Ordering(pairs, columns.neighbourhoods, grams, np.full(count, rows), start)
    best = min(map(total, permutations(range(count))))
    assert total(tuple(np.argsort(found.place))) == pytest.approx(best, abs=1e-6)


def test_the_shape_of_the_noise_tells_a_direction_unless_it_is_gaussian():
    rng = np.random.default_rng(0)
    x, noise = rng.exponential(size=(2, 4000))
    assert shape_evidence(x, x + noise) > 10
    assert shape_evidence(x + noise, x) == pytest.approx(-shape_evidence(x, x + noise))
    x, noise = rng.normal(size=(2, 4000))
    assert abs(shape_evidence(x, x + noise)) < 3


@pytest.mark.parametrize("size", [1, 2, 4])
def test_tiny_matrices_are_inverted_as_lapack_does(size):
    rng = np.random.default_rng(size)
    roots = rng.normal(size=(30, size, 6)) + 1j * rng.normal(size=(30, size, 6))
    matrices = roots @ roots.conj().mT
    inverses, logs = invert_each(matrices.transpose(1, 2, 0))
    np.testing.assert_allclose(inverses.transpose(2, 0, 1), np.linalg.inv(matrices), atol=1e-12)
    np.testing.assert_allclose(logs, np.linalg.slogdet(matrices)[1])
