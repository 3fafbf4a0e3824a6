"""Each compiled kernel beside a slow, obvious version."""

from itertools import groupby, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from causal_core.boost.basis.kernels import (
    absorb,
    add_cauchy_terms,
    dot_columns,
    group_grams,
    robust_evidence,
)
from causal_core.boost.basis.leads import cross_products
from causal_core.boost.basis.sources import _expand, _plan_number
from causal_core.boost.fit.least_squares import submodel_gains
from causal_core.boost.fit.weights import recent_level
from causal_core.boost.preparation.autoregression import fill_from_past
from causal_core.boost.preparation.clock_changes import _cheapest_path
from causal_core.boost.preparation.level_shifts import _best_shift
from causal_core.boost.preparation.readings import blank_stuck
from causal_core.boost.preparation.within_runs import WithinRuns
from causal_core.boost.tiles import _count

quick = settings(derandomize=True, deadline=None, max_examples=30)
seeds = st.integers(0, 10_000)


def rss(columns, target):
    columns = np.reshape(columns, (-1, len(target))).T
    return ((target - columns @ np.linalg.lstsq(columns, target, rcond=1e-9)[0]) ** 2).sum()


def random_columns(rng, shape, rows):
    flat = rng.normal(size=6000)
    starts = np.where(rng.random(shape) < 0.25, -1, rng.integers(0, 6000 - rows, shape))
    dense = [flat[at : at + rows] if at >= 0 else np.zeros(rows) for at in starts.ravel()]
    return flat, starts, np.reshape(dense, (*starts.shape, rows))


@quick
@given(seeds, st.integers(1, 11), st.integers(1, 5), st.sampled_from([1, 7, 70, 2048, 4500]))
def test_dot_columns(seed, n_columns, n_vectors, rows):
    rng = np.random.default_rng(seed)
    flat, starts, dense = random_columns(rng, n_columns, rows)
    vectors, out = rng.normal(size=(n_vectors, rows)), np.zeros((n_vectors, n_columns))
    dot_columns(flat, starts, vectors, out)
    np.testing.assert_allclose(out, vectors @ dense.T, atol=1e-9)


@quick
@given(seeds, st.integers(1, 8), st.sampled_from([1, 7, 70, 2048, 4500]))
def test_group_grams(seed, width, rows):
    rng = np.random.default_rng(seed)
    flat, starts, dense = random_columns(rng, (4, width), rows)
    weights, out = rng.random(rows), np.zeros((4, width, width))
    group_grams(flat, starts, weights, out)
    np.testing.assert_allclose(out, [group * weights @ group.T for group in dense], atol=1e-9)


@quick
@given(seeds)
def test_gains_after_absorbing_equal_those_of_a_refit(seed):
    rng = np.random.default_rng(seed)
    columns, target = rng.normal(size=(12, 40)), rng.normal(size=40)
    columns[4], columns[7], columns[10] = columns[0], 0, columns[9] - columns[1]
    gram, scores = columns @ columns.T, columns @ target
    grams = np.array([gram[at : at + 3, at : at + 3] for at in range(0, 12, 3)])
    chosen = np.array([0, 1, 4, 5])
    store = np.empty((4, 12)), np.empty(4, np.int64), np.empty(4)
    assert absorb(gram[chosen], chosen, *store, 0, scores, grams, 1e-8) == 3
    gains, ranks = submodel_gains(grams, scores.reshape(4, 3), 1e-8)
    for group, last in np.ndindex(4, 3):
        wider = columns[[*chosen, *range(3 * group, 3 * group + last + 1)]]
        gain = rss(columns[chosen], target) - rss(wider, target)
        assert gains[group, last] == pytest.approx(gain, abs=1e-8)
        assert ranks[group, last] == np.linalg.matrix_rank(wider, 1e-7) - 3


@quick
@given(seeds, st.sampled_from([0, 1, 6]))
def test_expand_gives_standardised_cosines_of_the_mid_rank(seed, digits):
    numbers = np.random.default_rng(seed).normal(0, 2, 200).round(digits)
    width, scale, edges, table, _ = _plan_number(numbers, 5, True)
    out = np.empty((width, 200))
    _expand(numbers, 1 / scale, edges, table, out)
    rank = np.array([(numbers < x).mean() + (numbers == x).mean() / 2 for x in numbers])
    cosines = np.cos(np.pi * np.outer([2, 1, 3, 4], rank))
    cosines = (cosines - cosines.mean(axis=1)[:, None]) / cosines.std(axis=1)[:, None]
    np.testing.assert_allclose(out, [numbers / numbers.std(), *cosines], atol=1e-9)


def test_filling_uses_only_the_past_of_the_same_segment():
    values = np.array([[np.nan, 4, np.nan, np.nan, 3, np.nan, 2.0]])
    innovations = np.empty_like(values)
    follows = np.array([False, True, True, True, True, False, True])
    fill_from_past(values, follows, np.array([0.5]), innovations)
    assert values.tolist() == [[0, 4, 2, 1, 3, 0, 2]]
    assert innovations.tolist() == [[0, 4, 0, 0, 2.5, 0, 2]]


def test_recent_level_is_a_running_mean_of_earlier_seen_rows():
    rng = np.random.default_rng(0)
    sizes, seen = rng.random(50) + 99 * (np.arange(50) == 45), rng.random(50) < 0.8
    level, expected = sizes[seen][:32].mean(), []
    for size, known in zip(sizes, seen, strict=True):
        expected.append(np.log(level + 0.05))
        level = (level + min(size, 8 * max(level, 1))) / 2 if known else level
    np.testing.assert_allclose(recent_level(sizes, seen)[0], expected)


@pytest.mark.parametrize("seed", range(4))
def test_best_shift_equals_a_regression_with_a_step_and_an_impulse(seed):
    variable = np.random.default_rng(seed).normal(size=120) + 5 * (np.arange(120) >= 70)
    evidence, at = _best_shift(variable[None], 0, 120)
    time = np.arange(1, 120)
    expected = []
    for jump in (69, 70):
        without = [time * 0 + 1, time, variable[:-1], time == jump]
        left = rss([*without, time >= 70], variable[1:])
        expected.append(pytest.approx(119 * (rss(without, variable[1:]) - left) / left))
    assert at == 70
    assert evidence in expected


def test_the_within_transformation_is_a_polynomial_fit_to_each_run():
    run = np.repeat([0, 1, 2], [9, 12, 9])
    usable, column = np.arange(30) != 13, np.random.default_rng(0).normal(size=30)
    (found,) = WithinRuns(run, usable, 2).apply(column[None])
    for each in range(3):
        rows = np.flatnonzero((run == each) & usable)
        time = np.arange(len(rows))
        fitted = np.polyval(np.polyfit(time, column[rows], 1), time)
        np.testing.assert_allclose(found[rows], column[rows] - fitted, atol=1e-8)


@quick
@given(st.lists(st.sampled_from([0.0, 1.0, np.nan]), max_size=30), st.integers(2, 5))
def test_stuck_stretches_are_those_of_enough_equal_values(values, length):
    found = np.array(values, float)
    blank_stuck(found, float(length))
    stretches = [list(same) for _, same in groupby(values)]
    expected = [x if len(same) < length else np.nan for same in stretches for x in same]
    np.testing.assert_array_equal(found, expected)


@quick
@given(seeds, st.floats(0, 2))
def test_the_cheapest_path_is_the_cheapest_of_all(seed, switch):
    costs = np.random.default_rng(seed).random((3, 6))

    def total(path):
        return costs[path, range(6)].sum() + switch * np.count_nonzero(np.diff(path))

    least = min(map(total, product(range(3), repeat=6)))
    assert total(_cheapest_path(costs, switch)) == pytest.approx(least)


@quick
@given(seeds, st.sampled_from([5, 130, 3000]), st.sampled_from([1, 3, 40]))
def test_cross_products_are_sums_of_shifted_products(seed, rows, farthest):
    targets, features = np.split(np.random.default_rng(seed).normal(size=(5, rows)), [2])
    shifted = [np.pad(features, ((0, 0), (lag, 0)))[:, :rows] for lag in range(1, farthest + 1)]
    expected = np.stack([targets @ each.T for each in shifted], axis=2)
    np.testing.assert_allclose(cross_products(targets, features, farthest), expected, atol=1e-3)


@pytest.mark.parametrize("events", [5, 12, 40])
def test_the_robust_evidence_of_rare_events_is_that_of_their_t_test(events):
    errors, column = np.random.default_rng(0).normal(size=500), np.zeros(500)
    column[:events] = 1
    errors[:events] += 6
    found = robust_evidence(errors, column, np.ones(500), errors @ column)
    expected = stats.chi2.isf(stats.ttest_1samp(errors[:events], 0).pvalue, 1)
    assert found == pytest.approx(expected, rel=0.06)


@quick
@given(seeds)
def test_the_census_counts_values_changes_and_moves(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice([0, 1, 3, np.nan], (40, 3)))
    follows = rng.random(40) < 0.8
    moves = table.ffill().diff().abs().mul(follows, axis=0)[5:]
    expected = [table[5:].count(), (moves > 0).sum(), (moves**2).sum()]
    np.testing.assert_array_equal(
        _count(table.to_numpy().T.copy(), follows, np.arange(len(table)) >= 5), expected
    )


@quick
@given(seeds, st.sampled_from([0.1, 3, 40, 2000]))
def test_cauchy_terms_use_scipys_chi_square_tail(seed, scale):
    rng = np.random.default_rng(seed)
    statistics, ranks = rng.exponential(scale, (20, 8)), rng.integers(0, 9, (20, 8))
    weights, out = rng.random((20, 8)) * (rng.random((20, 8)) < 0.7), np.zeros(20)
    add_cauchy_terms(statistics, ranks, weights, out)
    tails = stats.chi2.sf(statistics, ranks.clip(1)).clip(1e-300, 0.9)
    expected = (weights * (ranks > 0) / np.tan(np.pi * tails)).sum(axis=1)
    np.testing.assert_allclose(out, expected, rtol=1e-9, atol=1e-9)
