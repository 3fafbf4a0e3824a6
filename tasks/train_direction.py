"""The stages that train a pair model: features, search, fit, evaluate, report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from causal_core.data.pair_training_report import Trained, write_training
from causal_core.data.real_pairs import RealPair, listed_pairs, read_real, with_subsets
from causal_core.data.storage import storage_errors
from causal_core.data.store import Store, code_digest
from causal_core.data.synthetic.pairs import make_pairs
from causal_core.pairs.recipes import FeatureSet, TrainingPlan
from causal_core.pairs.stosoo import Search
from causal_core.pairs.training import (
    FeatureTable,
    evaluate_model,
    feature_table,
    fit_model,
    hold_out,
    joined,
    search_settings,
    with_real,
)
from causal_core.tasks.direction import Batch, pair_key, stored_model
from causal_core.tasks.engine import Engine
from causal_core.tasks.progress import progress, say
from causal_core.tasks.stage import stage

_DRAW = 500
_REAL_BATCH = 100


@dataclass(frozen=True)
class Draw:
    """Some synthetic pairs. A worker makes them itself, which is quicker than reading them."""

    start: int
    stop: int
    seed: int
    generator: str


@dataclass(frozen=True)
class RealBatch:
    """Some of the listed real pairs. A worker reads their tables itself."""

    pairs: list[RealPair]
    seed: tuple[int, int]
    reader: str


Source = Batch | Draw | RealBatch


class Tables(NamedTuple):
    """The features of all the pairs, by their use.

    ``searching`` is ``fitting`` without the real pairs, whose subsets would leak between folds.
    """

    searching: FeatureTable
    fitting: FeatureTable
    calibration: FeatureTable
    test: FeatureTable


@dataclass(frozen=True)
class Measured:
    """The keys of the features: the main pairs', then any real ones' to fit and to hold out."""

    parts: list[list[str]]
    seed: int

    def read(self, store: Store) -> Tables:
        table, *real = (joined([store.need(k, FeatureTable) for k in part]) for part in self.parts)
        searching, calibration, test = hold_out(table, self.seed)
        fitting = searching
        if real:
            fitting, calibration = with_real(searching, real[0]), with_real(calibration, real[1])
        return Tables(searching, fitting, calibration, test)


def measure_pairs(plan: TrainingPlan, own: list[Batch], store: Store, engine: Engine) -> Measured:
    total, generator = plan.recipe().pairs, code_digest("causal_core.data.synthetic")
    draws = [
        Draw(at, min(at + _DRAW, total), plan.seed, generator) for at in range(0, total, _DRAW)
    ]
    parts: list[Sequence[Source]] = [[*own, *draws]]
    if plan.real:
        parts += [_real_batches(held_out, plan.seed) for held_out in (False, True)]
    keyed = [{pair_key("features", plan.features, one): one for one in part} for part in parts]
    work = {key: source for part in keyed for key, source in part.items()}
    computed = engine.fill("Batches to measure", store, measure_batch, work, plan.features, store)
    say(f"Batches of features: {computed:,} computed, {len(work) - computed:,} cached.")
    return Measured([list(part) for part in keyed], plan.seed)


def _real_batches(held_out: bool, seed: int) -> list[RealBatch]:
    pairs, reader = listed_pairs(held_out), code_digest("causal_core.data", "causal_core.tables")
    starts = range(0, len(pairs), _REAL_BATCH)
    return [RealBatch(pairs[at : at + _REAL_BATCH], (seed, at), reader) for at in starts]


@stage("features")
def measure_batch(source: Source, features: FeatureSet, store: Store) -> FeatureTable:
    if isinstance(source, Batch):
        return feature_table(source.read(store), features)
    if isinstance(source, Draw):
        return feature_table(make_pairs(source.start, source.stop, source.seed), features)
    rng = np.random.default_rng(source.seed)
    return joined(
        [
            feature_table(with_subsets(pair, rng), features).weighing(listed.weight)
            for listed, pair in zip(source.pairs, read_real(source.pairs), strict=True)
        ]
    )


@stage("search")
def search(plan: TrainingPlan, pairs: Measured, store: Store) -> Search | None:
    recipe, steps = plan.recipe(), count(1)
    if not recipe.evaluations:
        return None
    trial = replace(recipe, boosting=replace(recipe.boosting, trees=0))  # its own trees are fixed
    key = pair_key("search", pairs, trial)
    if not store.has(key):
        table = pairs.read(store).searching
        with progress("Searching for settings", recipe.evaluations) as show:
            store.put(key, search_settings(table, recipe, plan.seed, lambda: show(next(steps))))
    return store.need(key, Search)


@stage("fit")
def fit(plan: TrainingPlan, pairs: Measured, found: Search | None, store: Store) -> str:
    """The key of the model."""
    boosting = plan.recipe().boosting
    if found:
        boosting = replace(boosting, rate=found.best[0], subsample=found.best[1])
    key = pair_key("model", pairs, boosting)
    if not store.has(key):
        _, fitting, calibration, _ = pairs.read(store)
        with progress("Fitting the classifiers"):
            model = fit_model(fitting, calibration, plan.features, boosting, plan.seed)
        store.put(key, model.to_bytes())
    return key


@stage("evaluate")
def evaluate(model_key: str, pairs: Measured, store: Store) -> dict[str, Any]:
    return evaluate_model(stored_model(model_key, store), pairs.read(store).test)


@stage("report")
def report(
    model_key: str, found: Search | None, metrics: dict[str, Any], store: Store, out: str, stem: str
) -> Trained:
    model = stored_model(model_key, store)
    with storage_errors("write the results", out):
        return write_training(model, found, metrics, out, stem)
