"""The cached stages that score pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from causal_core.data.pair_files import Link, PairInput
from causal_core.data.store import Store, code_digest, content_key
from causal_core.pairs.columns import LabelledPair, complete_rows
from causal_core.pairs.model import from_bytes
from causal_core.pairs.sample import Column
from causal_core.pairs.scoring import Direction, score_columns
from causal_core.tasks.choice import open_engine
from causal_core.tasks.engine import Engine
from causal_core.tasks.options import EngineOptions

_BATCH = 200
# A pair's features are many short NumPy calls, so they gain from processes but not from threads.
_DASK_PAIRS = 5000


@dataclass(frozen=True)
class Batch:
    """Some pairs among the columns that are stored under the key ``sheet``."""

    sheet: str
    links: list[Link]

    def read(self, store: Store) -> Iterator[LabelledPair]:
        columns = store.need(self.sheet, list[Column])
        for link in self.links:
            yield LabelledPair(*complete_rows(columns[link.a], columns[link.b]), link.label or 0)


def pair_key(stage: str, *parts: object) -> str:
    return content_key(stage, code_digest("causal_core.pairs"), *parts)


def open_pair_engine(options: EngineOptions, store: Store, pairs: int) -> Engine:
    """Left to choose, take Dask once there are enough pairs to pay for its start."""
    if options.engine == "auto" and not options.master and pairs >= _DASK_PAIRS:
        options = replace(options, engine="dask")
    return open_engine(options, store)


def store_batches(pairs: PairInput, store: Store) -> list[Batch]:
    """Put the columns where workers can read them."""
    batches = []
    for sheet in pairs.sheets:
        key = content_key("columns", sheet.columns)
        if not store.has(key):
            store.put(key, sheet.columns)
        starts = range(0, len(sheet.links), _BATCH)
        batches += [Batch(key, sheet.links[at : at + _BATCH]) for at in starts]
    return batches


def score_batches(
    batches: list[Batch], model: bytes, store: Store, engine: Engine
) -> list[Direction]:
    model_key = content_key("model", model)
    if not store.has(model_key):
        store.put(model_key, model)
    work = {pair_key("directions", model_key, batch): batch for batch in batches}
    engine.fill("Batches to score", store, partial(_score, store, model_key), work)
    keys = (pair_key("directions", model_key, batch) for batch in batches)
    return [found for key in keys for found in store.need(key, list[Direction])]


def _score(store: Store, model_key: str, batch: Batch) -> list[Direction]:
    model = from_bytes(store.need(model_key, bytes), model_key)
    return [score_columns(a, b, model) for a, b, _ in batch.read(store)]
