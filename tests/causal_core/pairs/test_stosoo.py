import numpy as np
import pytest

from causal_core.pairs.stosoo import maximise


def two_sines(x):
    return np.sin(13 * x) * np.sin(27 * x) / 2 + 0.5


def test_it_finds_the_highest_of_many_peaks_under_noise():
    regrets = []
    for seed in range(10):
        noise = np.random.default_rng(seed)
        search = maximise(lambda p, n=noise: two_sines(p[0]) + n.normal(0, 0.05), [(0, 1)], 800, 5)
        regrets.append(two_sines(0.867526) - two_sines(search.best[0]))
    assert np.median(regrets) < 0.03


def test_it_finds_a_peak_in_a_box_with_unequal_sides():
    noise = np.random.default_rng(0)

    def hill(point):
        return 1 - (10 * (point[0] - 0.02)) ** 2 - (point[1] - 0.6) ** 2 + noise.normal(0, 0.005)

    rate, subsample = maximise(hill, [(0.001, 0.1), (0.1, 0.8)], 300).best
    assert rate == pytest.approx(0.02, abs=0.01)
    assert subsample == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize("budget", [1, 2, 7, 60])
def test_it_keeps_to_the_budget_and_the_box(budget):
    search = maximise(sum, [(2, 3), (-1, 0)], budget)
    assert search.points[0] == (2.5, -0.5)
    assert len(search.points) <= budget
    assert search.values == [sum(point) for point in search.points]
    assert all(2 < x < 3 and -1 < y < 0 for x, y in [*search.points, search.best])
    assert max(map(search.points.count, search.points)) <= 2
