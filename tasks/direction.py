"""The stages that read pairs, score them and write the answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from causal_core.data.pair_files import Link, PairInput, read_pairs
from causal_core.data.pair_results import Directions, write_directions
from causal_core.data.storage import storage_errors
from causal_core.data.store import Store, code_digest, content_key
from causal_core.data.web import readable
from causal_core.pairs.columns import LabelledPair, complete_rows
from causal_core.pairs.model import PairModel, from_bytes
from causal_core.pairs.sample import Column
from causal_core.pairs.scoring import Direction, score_columns
from causal_core.tables.options import TableOptions
from causal_core.tasks.choice import open_engine
from causal_core.tasks.engine import Engine
from causal_core.tasks.options import EngineOptions
from causal_core.tasks.stage import stage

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


def stored_model(key: str, store: Store) -> PairModel:
    return from_bytes(store.need(key, bytes), key)


def open_pair_engine(options: EngineOptions, store: Store, pairs: int) -> Engine:
    """Left to choose, take Dask once there are enough pairs to pay for its start."""
    if options.engine == "auto" and not options.master and pairs >= _DASK_PAIRS:
        options = replace(options, engine="dask")
    return open_engine(options, store)


@stage("read")
def read_pair_file(url: str, table: TableOptions, categorical: tuple[str, ...]) -> PairInput:
    with readable(url) as file, storage_errors("read the input", url):
        return read_pairs(file, table, categorical)


@stage("store columns")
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


def score_batches(batches: list[Batch], model: bytes, store: Store, engine: Engine) -> list[str]:
    """The key of each batch's answers."""
    model_key = content_key("model", model)
    if not store.has(model_key):
        store.put(model_key, model)
    keys = [pair_key("directions", model_key, batch) for batch in batches]
    work = dict(zip(keys, batches, strict=True))
    engine.fill("Batches to score", store, score_batch, work, model_key, store)
    return keys


@stage("score pairs")
def score_batch(batch: Batch, model_key: str, store: Store) -> list[Direction]:
    model = stored_model(model_key, store)
    return [score_columns(a, b, model) for a, b, _ in batch.read(store)]


@stage("write results")
def write_scores(
    pairs: PairInput, keys: list[str], store: Store, out: str, source: str
) -> Directions:
    found = [one for key in keys for one in store.need(key, list[Direction])]
    with storage_errors("write the results", out):
        return write_directions(pairs, found, out, source)
