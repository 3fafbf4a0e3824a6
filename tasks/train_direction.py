"""The cached stages that train a pair model: features, search, fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import TypeVar

import numpy as np

from causal_core.data.real_pairs import RealPair, listed_pairs, read_real, with_subsets
from causal_core.data.store import Store, code_digest
from causal_core.data.synthetic.pairs import make_pairs
from causal_core.pairs.model import PairModel, from_bytes
from causal_core.pairs.recipes import FeatureSet, TrainingPlan
from causal_core.pairs.stosoo import Search
from causal_core.pairs.training import (
    FeatureTable,
    feature_table,
    fit_model,
    hold_out,
    joined,
    search_settings,
    with_real,
)
from causal_core.tasks.direction import Batch, pair_key
from causal_core.tasks.engine import Engine
from causal_core.tasks.progress import progress, say

Value = TypeVar("Value")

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


@dataclass(frozen=True)
class Measured:
    """The features of all the pairs, by their use, and a key that stands for them.

    ``searching`` is ``fitting`` without the real pairs, whose subsets would leak between folds.
    """

    key: str
    searching: FeatureTable
    fitting: FeatureTable
    calibration: FeatureTable
    test: FeatureTable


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
    measure = partial(_measure, store, plan.features)
    computed = engine.fill("Batches to measure", store, measure, work)
    say(f"Batches of features: {computed:,} computed, {len(work) - computed:,} cached.")
    table, *real = (joined([store.need(key, FeatureTable) for key in part]) for part in keyed)
    searching, calibration, test = hold_out(table, plan.seed)
    fitting = searching
    if real:
        fitting, calibration = with_real(searching, real[0]), with_real(calibration, real[1])
    return Measured(pair_key("table", list(work), plan.seed), searching, fitting, calibration, test)


def _real_batches(held_out: bool, seed: int) -> list[RealBatch]:
    pairs, reader = listed_pairs(held_out), code_digest("causal_core.data", "causal_core.tables")
    starts = range(0, len(pairs), _REAL_BATCH)
    return [RealBatch(pairs[at : at + _REAL_BATCH], (seed, at), reader) for at in starts]


def _measure(store: Store, features: FeatureSet, source: Source) -> FeatureTable:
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


def search(plan: TrainingPlan, pairs: Measured, store: Store) -> Search | None:
    recipe, steps = plan.recipe(), count(1)
    if not recipe.evaluations:
        return None

    def run() -> Search:
        with progress("Searching for settings", recipe.evaluations) as show:
            return search_settings(pairs.searching, recipe, plan.seed, lambda: show(next(steps)))

    trial = replace(recipe, boosting=replace(recipe.boosting, trees=0))  # its own trees are fixed
    return _cached(store, pair_key("search", pairs.key, trial), Search, run)


def fit(plan: TrainingPlan, pairs: Measured, found: Search | None, store: Store) -> PairModel:
    boosting = plan.recipe().boosting
    if found:
        boosting = replace(boosting, rate=found.best[0], subsample=found.best[1])

    def run() -> bytes:
        with progress("Fitting the classifiers"):
            model = fit_model(pairs.fitting, pairs.calibration, plan.features, boosting, plan.seed)
        return model.to_bytes()

    key = pair_key("model", pairs.key, boosting)
    return from_bytes(_cached(store, key, bytes, run), key)


def _cached(store: Store, key: str, kind: type[Value], compute: Callable[[], Value]) -> Value:
    value = store.get(key, kind)
    if value is None:
        store.put(key, value := compute())
    return value
