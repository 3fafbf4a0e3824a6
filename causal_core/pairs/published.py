"""The 30 features of Samothrakis, Perez and Lucas (ChaLearn cause-effect pairs challenge, 2013).

The numbers in the comments are the paper's. Scores of fits are in-sample, as the authors' were.
"""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from causal_core.pairs.estimators import (
    TINY,
    correlation,
    count_table,
    entropies,
    gap_entropy,
    mean_log_slope,
    mid_ranks,
    mutual_information,
    standardised,
    unit_range,
)
from causal_core.pairs.sample import Column

CENTRES = 10
SVM_ROWS = 200  # an SVM's time grows with the square of its rows
_NORMAL_ENTROPY = np.log(2 * np.pi * np.e) / 2
_NORMAL_LOG_COSH = 0.374567
_ANGLES = np.linspace(0, np.pi / 2, 60, endpoint=False)


def published_features(a: Column, b: Column) -> dict[str, float]:
    """All 30, named as ``features`` describes."""
    a, b = (Column(c.values if c.discrete else standardised(c.values), c.kind) for c in (a, b))
    codes_a, codes_b = discretised(a), discretised(b)
    features = {
        "dependence.spearman": spearman(a.values, b.values),  # 1
        "linear.lingam:diff": lingam(a.values, b.values),  # 28
        "density.igci_normal:diff": igci(standardised(a.values), standardised(b.values)),  # 29
        "density.igci_uniform:diff": igci(unit_range(a.values), unit_range(b.values)),  # 30
    }
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for side, one_way in (
            ("ab", _one_way(a, b, codes_a, codes_b)),
            ("ba", _one_way(b, a, codes_b, codes_a)),
        ):
            features |= {f"{name}:{side}": value for name, value in one_way.items()}
    return features


def _one_way(x: Column, y: Column, codes_x: np.ndarray, codes_y: np.ndarray) -> dict[str, float]:
    inputs = standardised(x.values)
    unrelated = np.roll(inputs, len(inputs) // 2)  # the rows are in random order
    few = Column(y.values[:SVM_ROWS], y.kind)
    tree_fit, tree_error = _fit(_tree(y), inputs, y)
    svm_fit, svm_error = _fit(_svm(y), inputs[:SVM_ROWS], few)
    counts = np.bincount(codes_x)
    shares = counts[counts > 0] / len(codes_x)
    table = count_table(codes_x, codes_y)
    entropy = gap_entropy(inputs)
    return {
        "values.distinct": len(np.unique(x.values)),  # 2-3
        "additive.tree_information": _information(codes_x, tree_error),  # 4-5
        "additive.svm_information": _information(codes_x[:SVM_ROWS], svm_error),  # 6-7
        "additive.tree_spearman": spearman(inputs, tree_error.values),  # 8-9
        "values.entropy": float(entropies(counts)),  # 10-11
        "table.uncertainty": mutual_information(table) / (entropies(table.sum(0)) + TINY),  # 12-13
        "curve.tree_fit": tree_fit,  # 14-15
        "curve.tree_chance": _fit(_tree(y), unrelated, y)[0],  # 16-17
        "curve.svm_fit": svm_fit,  # 18-19
        "curve.svm_chance": _fit(_svm(y), unrelated[:SVM_ROWS], few)[0],  # 20-21
        "values.uneven": (shares - 1 / len(shares)) @ np.log(shares * len(shares)),  # 22-23
        "shape.from_normal": _NORMAL_ENTROPY - entropy,  # 24-25
        "shape.from_uniform": np.log(np.ptp(inputs) + TINY) - entropy,  # 26-27
    }


def _tree(target: Column) -> Any:
    learner = DecisionTreeClassifier if target.discrete else DecisionTreeRegressor
    split = int(4 * max(len(target.values) / 100, 5))
    return learner(min_samples_split=split, min_samples_leaf=20, random_state=0)


def _svm(target: Column) -> Any:
    return SVC() if target.discrete else SVR()


def _fit(learner: Any, inputs: np.ndarray, target: Column) -> tuple[float, Column]:
    """R² and the residual; for a discrete target, accuracy and hit or miss."""
    table, values = inputs[:, None], target.values
    if target.discrete:
        predicted = values if target.constant else _classified(learner, table, values)
        misses = predicted != values
        return 1 - float(misses.mean()), Column(misses.astype(float), "binary")
    error = values - learner.fit(table, values).predict(table)
    return 1 - float(error @ error) / (len(values) * values.var() + TINY), Column(error, "numeric")


def _classified(learner: Any, table: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Predicted categories. Those seen only once are one class, which is never a hit."""
    codes = values.astype(np.intp)
    codes = np.where(np.bincount(codes)[codes] > 1, codes, -1)
    if len(np.unique(codes)) not in range(2, len(codes) // 2 + 1):
        return np.full(len(codes), np.bincount(values.astype(np.intp)).argmax())
    return learner.fit(table, codes).predict(table)


def _information(codes: np.ndarray, residual: Column) -> float:
    return mutual_information(count_table(codes, discretised(residual)))


def spearman(x: np.ndarray, y: np.ndarray) -> float:
    return correlation(mid_ranks(x), mid_ranks(y))


def discretised(column: Column) -> np.ndarray:
    """Category codes; for numbers, the closest of the centres that k-means++ finds."""
    levels, codes = np.unique(column.values, return_inverse=True)
    if column.discrete or len(levels) <= CENTRES:
        return codes
    centres = k_means(np.sort(column.values))
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, column.values)


def k_means(ordered: np.ndarray) -> np.ndarray:
    """Rising centres of sorted values. In one dimension a cluster is a run, so sums are cheap."""
    draws = np.random.default_rng(0).random(CENTRES)
    seeds = [ordered[int(draws[0] * len(ordered))]]
    distances = (ordered - seeds[0]) ** 2
    for draw in draws[1:]:
        reach = np.cumsum(distances)
        seeds.append(ordered[np.searchsorted(reach, draw * reach[-1])])
        distances = np.minimum(distances, (ordered - seeds[-1]) ** 2)
    centres = np.sort(seeds)
    sums = np.concatenate([[0], np.cumsum(ordered)])
    ends = np.full(CENTRES + 1, len(ordered))
    ends[0] = 0
    for _ in range(100):
        ends[1:-1] = np.searchsorted(ordered, (centres[1:] + centres[:-1]) / 2, side="right")
        sizes = ends[1:] - ends[:-1]
        moved = np.where(sizes, (sums[ends[1:]] - sums[ends[:-1]]) / np.maximum(sizes, 1), centres)
        if (moved == centres).all():
            break
        centres = moved
    return centres


def igci(x: np.ndarray, y: np.ndarray) -> float:
    """The mean log slope of y along x, less that of x along y. Negative suggests x causes y."""
    return mean_log_slope(x, y) - mean_log_slope(y, x)


def lingam(x: np.ndarray, y: np.ndarray) -> float:
    """|b21| - |b12|. In two dimensions, ICA is a search over one angle of the whitened data."""
    data = np.array([standardised(x), standardised(y)])
    r = float(np.clip(correlation(x, y), TINY - 1, 1 - TINY))
    whiten = np.array([[1, 1], [1, -1]]) / np.sqrt([[2 + 2 * r], [2 - 2 * r]])
    cos, sin = np.cos(_ANGLES), np.sin(_ANGLES)
    candidates = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1) @ whiten
    sources = (candidates.reshape(-1, 2) @ data).astype(np.float32)
    negentropy = (np.log(np.cosh(sources)).mean(axis=1) - _NORMAL_LOG_COSH) ** 2
    unmixing = np.abs(candidates[negentropy.reshape(-1, 2).sum(axis=1).argmax()]) + TINY
    if (1 / np.diag(unmixing)).sum() > (1 / np.diag(unmixing[::-1])).sum():
        unmixing = unmixing[::-1]
    return float(unmixing[1, 0] / unmixing[1, 1] - unmixing[0, 1] / unmixing[0, 0])
