"""From labelled pairs to a model: the feature table, the search for settings, and the fit."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import minimize

from causal_core.pairs.columns import LabelledPair, complete_columns
from causal_core.pairs.evaluation import accuracy, chalearn_measure, reliability
from causal_core.pairs.features import as_rows, measure, mirrored
from causal_core.pairs.forest import bin_edges, binned, from_lightgbm
from causal_core.pairs.model import PairModel
from causal_core.pairs.recipes import Boosting, FeatureSet, Recipe
from causal_core.pairs.sample import standard_form
from causal_core.pairs.scoring import unusable
from causal_core.pairs.stosoo import Search, maximise
from causal_core.threads import thread_count

_SUBSAMPLES = (0.1, 0.8)
_FOLDS = 3
_REAL_WEIGHT = 1.5
_FEWEST_TO_SEARCH = 600


@dataclass(frozen=True)
class FeatureTable:
    """A row of features, a label (1, -1 or 0) and a weight for each pair."""

    names: tuple[str, ...]
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def take(self, at: np.ndarray) -> FeatureTable:
        return FeatureTable(self.names, self.rows[at], self.labels[at], self.weights[at])

    def with_mirrors(self) -> FeatureTable:
        return joined(
            [self, replace(self, rows=mirrored(self.rows, self.names), labels=-self.labels)]
        )

    def weighing(self, total: float) -> FeatureTable:
        """The same pairs, with weights that sum to ``total``."""
        return replace(self, weights=self.weights * (total / self.weights.sum()))


@cache
def feature_names(feature_set: FeatureSet) -> tuple[str, ...]:
    """Every feature of the set: those of a numeric pair, to which all apply."""
    columns = complete_columns(*np.random.default_rng(0).random((2, 60)))
    return tuple(measure(standard_form(*columns), feature_set))


def feature_table(pairs: Iterable[LabelledPair], feature_set: FeatureSet) -> FeatureTable:
    """Measure labelled pairs, leaving out those too short or constant to be scored."""
    measured, labels = [], []
    for a, b, label in pairs:
        if not unusable(a, b):
            sample = standard_form(a, b)
            measured.append(measure(sample.parts(1)[0], feature_set))
            labels.append(label * sample.sign)
    names = feature_names(feature_set)
    rows = as_rows(measured, names).reshape(-1, len(names))
    return FeatureTable(names, rows, np.array(labels, np.int8), np.ones(len(labels)))


def joined(tables: list[FeatureTable]) -> FeatureTable:
    parts = zip(*((table.rows, table.labels, table.weights) for table in tables), strict=True)
    return FeatureTable(tables[0].names, *map(np.concatenate, parts))


def with_real(table: FeatureTable, real: FeatureTable) -> FeatureTable:
    """Both tables. The real pairs are fewer, but are given more weight in all."""
    return joined([table, real.weighing(_REAL_WEIGHT * table.weights.sum())])


def hold_out(table: FeatureTable, seed: int) -> tuple[FeatureTable, FeatureTable, FeatureTable]:
    """Nine tenths to fit, and a twentieth each to calibrate and to evaluate (more if few)."""
    order = np.random.default_rng(seed).permutation(len(table.labels))
    held = max(len(order) // 20, min(len(order) // 6, 500))
    calibration, test, fitting = (table.take(at) for at in np.split(order, [held, 2 * held]))
    return fitting, calibration, test


def search_settings(
    table: FeatureTable, recipe: Recipe, seed: int, on_evaluation: Callable[[], None]
) -> Search:
    """StoSOO over rate and subsample, judged by 3-fold AUC on a fresh random tenth of the pairs."""
    rng, boosting = np.random.default_rng(seed), recipe.boosting
    edges = bin_edges(table.with_mirrors().rows, boosting.bins)
    count = len(table.labels)

    def cross_validated(point: tuple[float, ...]) -> float:
        trial = replace(boosting, rate=point[0], subsample=point[1], trees=100, depth=10)
        drawn = rng.permutation(count)[: max(count // 10, _FEWEST_TO_SEARCH)]
        measures = []
        for fold in np.array_split(drawn, _FOLDS):
            fitting = table.take(np.setdiff1d(drawn, fold)).with_mirrors()
            # On mirrored data the second classifier is the first one's mirror image.
            booster = _boost(binned(fitting.rows, edges), fitting, 1, trial, seed)
            both = binned(table.take(fold).with_mirrors().rows, edges)
            forward, backward = np.reshape(booster.predict(both), (2, -1))
            measures.append(chalearn_measure(table.labels[fold], forward - backward) or 0.5)
        on_evaluation()
        return float(np.mean(measures))

    return maximise(cross_validated, [recipe.rates, _SUBSAMPLES], recipe.evaluations)


def fit_model(
    fitting: FeatureTable,
    held: FeatureTable,
    feature_set: FeatureSet,
    boosting: Boosting,
    seed: int,
) -> PairModel:
    """Fit both classifiers on the mirrored pairs, then calibrate them on the held-out ones."""
    both = fitting.with_mirrors()
    edges = bin_edges(both.rows, boosting.bins)
    bins = binned(both.rows, edges)
    forests, importance = [], []
    for label in (1, -1):
        booster = _boost(bins, both, label, boosting, seed + (label < 0))
        forests.append(from_lightgbm(booster.dump_model()))
        gains = booster.feature_importance("gain")
        importance.append(np.round(gains / max(gains.max(), 1e-12), 4).tolist())
    about = {"pairs": len(fitting.labels), "boosting": asdict(boosting), "importance": importance}
    model = PairModel(feature_set, both.names, edges, (forests[0], forests[1]), (1.0, 0.0), about)
    return replace(model, calibration=_platt(model.log_odds(held.rows), held))


def _boost(bins: np.ndarray, table: FeatureTable, label: int, boosting: Boosting, seed: int) -> Any:
    """LightGBM's classifier of one label against the rest, on the table's ``bins``."""
    import lightgbm

    settings: dict[str, Any] = {
        "objective": "binary",
        "learning_rate": boosting.rate,
        "bagging_fraction": boosting.subsample,
        "bagging_freq": 1,
        "max_depth": boosting.depth,
        "num_leaves": boosting.leaves,
        # A small table could otherwise not split at all.
        "min_data_in_leaf": int(np.clip(len(bins) // 50, 2, boosting.leaf_rows)),
        "feature_fraction": boosting.feature_share,
        "lambda_l2": 1.0,
        "seed": seed,
        "num_threads": thread_count(),
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(bins, table.labels == label, weight=table.weights)
    return lightgbm.train(settings, data, boosting.trees)


def _platt(log_odds: np.ndarray, held: FeatureTable) -> tuple[float, float]:
    """Logistic regression on the log odds, held near the identity when the pairs are few."""
    hits = held.labels[:, None] == np.array([1, -1])

    def loss(line: np.ndarray) -> float:
        fitted = line[0] * log_odds + line[1]
        misfit = (np.logaddexp(0, fitted) - hits * fitted) * held.weights[:, None]
        return float(misfit.sum() + np.sum((line - [1, 0]) ** 2))

    slope, intercept = minimize(loss, [1.0, 0.0], bounds=[(0.01, None), (None, None)]).x
    return round(float(slope), 4), round(float(intercept), 4)


def evaluate_model(model: PairModel, test: FeatureTable) -> dict[str, Any]:
    chances = model.probabilities(model.log_odds(test.rows))
    scores = chances[:, 0] - chances[:, 1]
    return {
        "pairs": len(scores),
        "chalearn": chalearn_measure(test.labels, scores),
        "accuracy": accuracy(test.labels, scores),
        "reliability": reliability(test.labels, chances),
    }
