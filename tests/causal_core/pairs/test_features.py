import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import BSpline

from causal_core.data.synthetic.pairs import make_pairs
from causal_core.pairs.columns import complete_columns
from causal_core.pairs.conditionals import quantile_cost
from causal_core.pairs.dependence import dependence_p_value, normality_p_value
from causal_core.pairs.features import as_rows, measure, mirrored
from causal_core.pairs.residuals import spacing_entropy
from causal_core.pairs.sample import Column, Sample, standard_form
from causal_core.pairs.smoother import Smoother, spline_basis
from causal_core.pairs.training import feature_names
from causal_core.pairs.verdicts import FAMILIES
from causal_core.pairs.views import View


def as_given(x, y):
    return Sample(Column(x, "numeric"), Column(y, "numeric"), 1)


def test_spline_basis_is_scipys():
    position = np.linspace(0, 1, 57)
    knots = np.arange(-3, 11) / 7
    expected = BSpline.design_matrix(position, knots, 3).toarray()
    np.testing.assert_allclose(spline_basis(position, 10), expected, atol=1e-12)


def test_smoother_matches_a_plain_search_over_penalties():
    rng = np.random.default_rng(0)
    x, weights = rng.random(200), rng.uniform(0.5, 2, 200)
    y = np.sin(7 * x) + rng.normal(0, 0.3, 200)
    basis, bends = spline_basis(x, 12), np.diff(np.eye(12), 2, axis=0)
    weighted = basis.T * weights
    hats = [
        basis @ np.linalg.solve(weighted @ basis + penalty * bends.T @ bends, weighted)
        for penalty in np.logspace(-4, 4, 17)
    ]
    hat = min(hats, key=lambda h: weights @ (y - h @ y) ** 2 / (200 - 1.4 * np.trace(h)) ** 2)
    fitted, freedom = Smoother(basis, weights).fit(y)
    np.testing.assert_allclose(fitted, hat @ y, atol=1e-5)
    assert freedom == pytest.approx(np.trace(hat), abs=1e-4)


@pytest.mark.parametrize("law", [stats.norm, stats.uniform, stats.expon])
def test_spacing_entropy_is_near_the_true_one(law):
    values = np.sort(law.rvs(size=5000, random_state=0))
    assert spacing_entropy(values) == pytest.approx(law.entropy(), abs=0.06)


def test_quantile_cost_matches_a_loop():
    rng = np.random.default_rng(0)
    bins = rng.integers(4, size=300)
    y = bins + rng.normal(size=300)

    def loss(values, level):
        cut = sorted(values)[int(level * len(values))]
        return sum(max(level * (v - cut), (level - 1) * (v - cut)) for v in values)

    ratios = [
        sum(loss(y[bins == b], level) for b in range(4)) / loss(y, level)
        for level in (0.1, 0.3, 0.5, 0.7, 0.9)
    ]
    assert quantile_cost(bins, y, np.argsort(y)) == pytest.approx(np.log(ratios).mean())


def test_the_band_matches_a_loop():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=500).astype(float)
    y = stats.zscore(rng.random(500) * (1 + x))
    groups = [np.sort(y[x == level]) for level in range(5)]
    sizes = [len(group) for group in groups]
    low, middle, high = ([g[int(at * len(g))] for g in groups] for at in (0.03, 0.5, 0.97))
    moves = [np.sqrt(np.cov(line, fweights=sizes, ddof=0)) + 0.01 for line in (low, middle, high)]
    features = measure(as_given(x, y), "default")
    assert features["band.lower_edge:ab"] == pytest.approx(np.log(moves[0] / moves[1]))
    assert features["band.upper_edge:ab"] == pytest.approx(np.log(moves[2] / moves[1]))
    cover = np.average(np.subtract(high, low), weights=sizes) / np.ptp(y)
    assert features["band.cover:ab"] == pytest.approx(cover)


def test_a_design_shows_as_a_full_even_grid():
    dose = np.repeat(np.arange(20.0), 15)
    response = np.maximum(dose + np.random.default_rng(0).normal(0, 3, 300), 2)
    features = measure(as_given(dose, response), "default")
    assert [features[f"values.{name}:ab"] for name in ("even_steps", "imbalance")] == [1, 0]
    assert features["values.filled:ab"] == pytest.approx(0, abs=1e-6)
    assert features["values.even_steps:ba"] < 0.1
    assert features["values.at_floor:ba"] == (np.sum(response == 2) - 1) / 300
    assert features["shape.range_spread:ab"] == pytest.approx(np.log(dose.std() / 19), abs=1e-4)


def test_an_extreme_cause_makes_an_extreme_effect_but_not_the_reverse():
    x, error = np.random.default_rng(0).pareto(1.5, (2, 1500))
    features = measure(as_given(x, x + error), "default")
    assert features["extremes.near_high:ab"] > 0.43 > 0.3 > features["extremes.near_high:ba"]


def test_the_copula_features_ignore_rising_curves():
    x, error = np.random.default_rng(0).normal(size=(2, 800))
    plain, bent = (
        {k: v for k, v in measure(as_given(*pair), "default").items() if k.startswith("copula")}
        for pair in ((x, x * x + error), (np.exp(x), np.arcsinh(x * x + error)))
    )
    assert plain == pytest.approx(bent)
    assert plain["copula.bend:ab"] > 0.8


def test_level_offsets_are_the_log_of_an_f_ratio():
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(150), 8)
    y = rng.normal(size=150)[site] + rng.normal(size=1200)
    pair, target = as_given(site.astype(float), y), stats.zscore(y)
    error = target - View(pair.x, seed=1).smoother.fit(target)[0]
    ratio = stats.f_oneway(*error.reshape(150, 8)).statistic * 149 / 150
    offsets = measure(pair, "default")["additive.level_offsets:ab"]
    assert offsets == pytest.approx(np.log(ratio), abs=1e-3)


def test_each_noise_model_prefers_the_direction_that_fits_it():
    rng = np.random.default_rng(0)
    x, error, flat = rng.normal(size=1500), rng.normal(size=1500), rng.uniform(-2, 2, (2, 1500))
    cases = {
        "linear": (flat[0], flat[0] + flat[1]),
        "additive": (x, np.tanh(2 * x) + 0.3 * error),
        "scale": (x, np.tanh(2 * x) + 0.4 * np.exp(0.5 * x) * error),
        "warped": (x, np.exp(np.sin(2 * x) + 0.4 * error)),
    }
    for model, pair in cases.items():
        features = measure(as_given(*pair), "default")
        assert features[f"{model}.fine_dependence:ab"] < 0.5, model
        assert features[f"{model}.fine_dependence:ba"] > 1, model


@pytest.mark.parametrize("feature_set", ["default", "paper"])
def test_mirroring_a_row_equals_swapping_the_columns(feature_set):
    rng = np.random.default_rng(0)
    x = rng.gamma(3, size=400)
    y = np.sqrt(x) + rng.random(400)
    names = feature_names(feature_set)
    straight, swapped = (
        as_rows([measure(as_given(*pair), feature_set)], names) for pair in ((x, y), (y, x))
    )
    np.testing.assert_allclose(mirrored(straight, names), swapped, atol=1e-4)
    assert {name.partition(".")[0] for name in names} <= set(FAMILIES)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("feature_set", "count"), [("default", 150), ("paper", 40)])
def test_features_are_finite_on_pairs_of_every_kind(feature_set, count):
    names = feature_names(feature_set)
    for a, b, _ in make_pairs(0, count, seed=5):
        features = measure(standard_form(a, b).parts(1)[0], feature_set)
        assert set(features) <= set(names)
        assert np.isfinite(list(features.values())).all()


@pytest.mark.parametrize("kinds", [None, ("categorical", "numeric"), ("categorical",) * 2])
def test_the_independence_test_keeps_its_level(kinds):
    rng = np.random.default_rng(0)
    draws = rng.poisson(3, (300, 2, 200))
    p_values = [dependence_p_value(standard_form(*complete_columns(*d, kinds))) for d in draws]
    assert np.mean(np.array(p_values) < 0.05) <= 0.08


def test_the_independence_test_sees_dependence_without_correlation():
    x, error = np.random.default_rng(0).normal(size=(2, 300))
    assert dependence_p_value(as_given(x, x * error)) < 1e-6


def test_the_normality_test_keeps_its_level_and_sees_uniform_noise():
    rng = np.random.default_rng(0)
    p_values = [normality_p_value(as_given(x, x + e)) for x, e in rng.normal(size=(300, 2, 500))]
    assert 0.02 <= np.mean(np.array(p_values) < 0.05) <= 0.09
    x = rng.normal(size=1000)
    assert normality_p_value(as_given(x, x + rng.uniform(-2, 2, 1000))) < 1e-4
