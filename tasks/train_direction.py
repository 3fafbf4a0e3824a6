"""The cached stages that train a pair model: features, search, fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import TypeVar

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
)
from causal_core.tasks.direction import Batch, pair_key
from causal_core.tasks.engine import Engine
from causal_core.tasks.progress import progress, say

Value = TypeVar("Value")

_DRAW = 500


@dataclass(frozen=True)
class Draw:
    """Some synthetic pairs. A worker makes them itself, which is quicker than reading them."""

    start: int
    stop: int
    seed: int
    survey_share: float
    generator: str


@dataclass(frozen=True)
class Measured:
    """The features of all the pairs, in their three parts, and a key that stands for them."""

    key: str
    fitting: FeatureTable
    calibration: FeatureTable
    test: FeatureTable


def measure_pairs(plan: TrainingPlan, own: list[Batch], store: Store, engine: Engine) -> Measured:
    recipe, generator = plan.recipe(), code_digest("causal_core.data.synthetic")
    draws = [
        Draw(at, min(at + _DRAW, recipe.pairs), plan.seed, recipe.survey_share, generator)
        for at in range(0, recipe.pairs, _DRAW)
    ]
    sources: list[Batch | Draw] = [*own, *draws]
    work = {pair_key("features", plan.features, source): source for source in sources}
    computed = engine.fill("Measuring pairs", store, partial(_measure, store, plan.features), work)
    say(f"Batches of features: {computed:,} computed, {len(work) - computed:,} cached.")
    table = joined([store.need(key, FeatureTable) for key in work])
    return Measured(pair_key("table", list(work), plan.seed), *hold_out(table, plan.seed))


def _measure(store: Store, features: FeatureSet, source: Batch | Draw) -> FeatureTable:
    if isinstance(source, Batch):
        return feature_table(source.read(store), features)
    pairs = make_pairs(source.start, source.stop, source.seed, source.survey_share)
    return feature_table(pairs, features)


def search(plan: TrainingPlan, pairs: Measured, store: Store) -> Search | None:
    recipe, steps = plan.recipe(), count(1)
    if not recipe.evaluations:
        return None

    def run() -> Search:
        with progress("Searching for settings", recipe.evaluations) as show:
            return search_settings(pairs.fitting, recipe, plan.seed, lambda: show(next(steps)))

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
