"""The two feature sets, and what becomes of a feature when the columns swap.

A name is ``family.feature``, with a suffix for its symmetry. ``:ab`` and ``:ba`` trade places when
the columns swap, ``:diff`` changes sign, and a name with no suffix stays as it is.
Saved models look features up by name, so a feature that changes must take a new name.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from causal_core.pairs.conditionals import band_features, binned_features, table_features
from causal_core.pairs.dependence import dependence_p_value, normality_p_value
from causal_core.pairs.estimators import correlation
from causal_core.pairs.margins import grid_features, level_features, range_features, shape_features
from causal_core.pairs.ranks import copula_features, extreme_features
from causal_core.pairs.recipes import FeatureSet
from causal_core.pairs.residuals import regression_features
from causal_core.pairs.sample import Sample
from causal_core.pairs.views import View


def measure(sample: Sample, feature_set: FeatureSet) -> dict[str, float]:
    """The features of a sample, with ``x`` as column a. Those that do not apply are left out."""
    if feature_set == "paper":
        from causal_core.pairs.published import published_features  # loads scikit-learn

        return published_features(sample.x, sample.y)
    x, y = View(sample.x, seed=1), View(sample.y, seed=2)
    features = {
        "dependence.rows": float(x.rows),
        "dependence.pearson": correlation(x.values, y.values),
        "dependence.spearman": abs(correlation(x.ranks, y.ranks)),
        "dependence.evidence": np.log1p(-np.log(dependence_p_value(sample) + 1e-300)),
        "dependence.not_normal": np.log1p(-np.log(normality_p_value(sample) + 1e-300)),
    }
    backward = _one_way(y, x)
    for name, value in _one_way(x, y).items():
        features[f"{name}:ab"] = value
        features[f"{name}:ba"] = backward[name]
        features[f"{name}:diff"] = value - backward[name]
    return features


def _one_way(x: View, y: View) -> dict[str, float]:
    features = level_features(x) | table_features(x, y)
    if x.discrete and y.discrete:
        return features
    features |= shape_features(x) | binned_features(x, y) | regression_features(x, y)
    features |= band_features(x, y) | extreme_features(x, y) | copula_features(x, y)
    return features | range_features(x) | grid_features(x)


def as_rows(measured: Sequence[Mapping[str, float]], names: Sequence[str]) -> np.ndarray:
    """A row of the named features for each sample, with 0 for those that do not apply."""
    return np.array([[one.get(name, 0.0) for name in names] for one in measured], np.float32)


def mirrored(rows: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The rows that the same pairs would give with their columns swapped."""
    source, signs = _mirror(tuple(names))
    return rows[:, source] * signs


@lru_cache
def _mirror(names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the place of its twin and the sign that it takes."""
    place = {name: at for at, name in enumerate(names)}
    twins = {"ab": "ba", "ba": "ab"}
    parts = [name.partition(":") for name in names]
    source = [place[stem + colon + twins.get(side, side)] for stem, colon, side in parts]
    return np.array(source), np.array([-1 if side == "diff" else 1 for *_, side in parts], np.int8)
