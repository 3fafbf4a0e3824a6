"""Each of the paper's 30 features against a slow reference that shares no code with it."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.decomposition import FastICA
from sklearn.metrics import mutual_info_score
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from causal_core.pairs import published
from causal_core.pairs.sample import Column

KINDS = ("numeric", "categorical", "binary")


def make_columns(kind_a, kind_b, rows=700):
    rng = np.random.default_rng(3)
    a = rng.gamma(2, size=rows)
    b = np.round(np.log(a) + rng.uniform(-1, 1, rows), 2)
    cuts = {"binary": [0.6], "categorical": [0.1, 0.3, 0.55, 0.8]}

    def column(values, kind):
        if kind == "numeric":
            return Column(stats.zscore(values), kind)
        return Column(np.digitize(values, np.quantile(values, cuts[kind])).astype(float), kind)

    return column(a, kind_a), column(b, kind_b)


def clusters(values, discrete):
    """k-means++ seeding with the same ten draws, then scikit-learn's Lloyd iterations."""
    if discrete:
        return values
    ordered = np.sort(values)
    first, *draws = np.random.default_rng(0).random(10)
    seeds = [ordered[int(first * len(values))]]
    for draw in draws:
        weights = ((ordered[:, None] - seeds) ** 2).min(axis=1)
        seeds.append(ordered[np.argmax(weights.cumsum() / weights.sum() >= draw)])
    start = np.array(seeds)[:, None]
    return KMeans(10, init=start, tol=0, max_iter=100).fit_predict(values[:, None])


def entropy(codes):
    return stats.entropy(list(Counter(codes).values()))


def spacing_entropy(values):
    levels = sorted(set(values))
    harmonic = sum(1 / k for k in range(1, len(levels)))
    return harmonic + np.mean([math.log(high - low) for low, high in pairwise(levels)])


def fit(learner, x, y, discrete):
    predicted = learner.fit(x[:, None], y).predict(x[:, None])
    return learner.score(x[:, None], y), (predicted != y) * 1.0 if discrete else y - predicted


def one_way(x, y):
    z, rows, few = stats.zscore(x.values), len(x.values), slice(200)
    shuffled = np.concatenate([z[rows // 2 :], z[: rows // 2]])
    tree = (DecisionTreeClassifier if y.discrete else DecisionTreeRegressor)(
        min_samples_split=28, min_samples_leaf=20, random_state=0
    )
    svm = SVC() if y.discrete else SVR()
    codes_x, codes_y = clusters(x.values, x.discrete), clusters(y.values, y.discrete)
    tree_score, tree_error = fit(tree, z, y.values, y.discrete)
    svm_score, svm_error = fit(svm, z[few], y.values[few], y.discrete)
    counts = list(Counter(codes_x).values())
    flat = [1] * len(counts)
    return {
        "values.distinct": len(set(x.values)),
        "additive.tree_information": mutual_info_score(
            codes_x.astype(int), clusters(tree_error, y.discrete).astype(int)
        ),
        "additive.svm_information": mutual_info_score(
            codes_x[few].astype(int), clusters(svm_error, y.discrete).astype(int)
        ),
        "additive.tree_spearman": stats.spearmanr(z, tree_error).statistic,
        "values.entropy": entropy(codes_x),
        "table.uncertainty": mutual_info_score(codes_x.astype(int), codes_y.astype(int))
        / entropy(codes_y),
        "curve.tree_fit": tree_score,
        "curve.tree_chance": fit(tree, shuffled, y.values, y.discrete)[0],
        "curve.svm_fit": svm_score,
        "curve.svm_chance": fit(svm, shuffled[few], y.values[few], y.discrete)[0],
        "values.uneven": stats.entropy(counts, flat) + stats.entropy(flat, counts),
        "shape.from_normal": stats.norm.entropy() - spacing_entropy(z),
        "shape.from_uniform": stats.uniform(0, z.max() - z.min()).entropy() - spacing_entropy(z),
    }


def igci(x, y):
    def integral(u, v):
        steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(sorted(zip(u, v, strict=True)))]
        return sum(math.log(abs(dv / du)) for du, dv in steps if du and dv) / (len(u) - 1)

    return integral(x, y) - integral(y, x)


def lingam(x, y):
    ica = FastICA(2, random_state=0, tol=1e-8).fit(stats.zscore(np.column_stack([x, y])))
    w = min(ica.components_, ica.components_[::-1], key=lambda w: (1 / abs(np.diag(w))).sum())
    b = np.eye(2) - w / np.diag(w)[:, None]
    return abs(b[1, 0]) - abs(b[0, 1])


@pytest.mark.parametrize("kind_b", KINDS)
@pytest.mark.parametrize("kind_a", KINDS)
def test_all_thirty_match_their_references(kind_a, kind_b):
    a, b = make_columns(kind_a, kind_b)
    unit_a, unit_b = ((c.values - c.values.min()) / np.ptp(c.values) for c in (a, b))
    expected = {
        "dependence.spearman": stats.spearmanr(a.values, b.values).statistic,
        "density.igci_normal:diff": igci(stats.zscore(a.values), stats.zscore(b.values)),
        "density.igci_uniform:diff": igci(unit_a, unit_b),
        **{f"{name}:ab": value for name, value in one_way(a, b).items()},
        **{f"{name}:ba": value for name, value in one_way(b, a).items()},
    }
    found = published.published_features(a, b)
    assert len(found) == 30
    assert found.pop("linear.lingam:diff") == pytest.approx(published.lingam(a.values, b.values))
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("cause", ["uniform", "laplace", "binary", "categorical"])
def test_lingam_matches_fast_ica(cause):
    rng = np.random.default_rng(1)
    x = {
        "uniform": rng.uniform(-1, 1, 1500),
        "laplace": rng.laplace(size=1500),
        "binary": rng.integers(2, size=1500) * 1.0,
        "categorical": rng.integers(4, size=1500) * 1.0,
    }[cause]
    y = 0.7 * stats.zscore(x) + rng.uniform(-1.5, 1.5, 1500)
    assert published.lingam(x, y) == pytest.approx(lingam(x, y), abs=0.04)
    assert published.lingam(x, y) > 0.5
    assert published.lingam(y, x) == pytest.approx(-published.lingam(x, y), abs=1e-6)


def test_a_target_of_many_rare_categories_is_scored():
    rng = np.random.default_rng(0)
    a = Column(rng.normal(size=900), "numeric")
    b = Column(rng.integers(400, size=900) * 1.0, "categorical")
    assert np.isfinite(list(published.published_features(a, b).values())).all()
