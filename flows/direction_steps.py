"""The steps that score a file's pairs. The Prefect flow and ``--direct`` both run exactly these."""

from dataclasses import dataclass

from causal_core.data.files import join_url
from causal_core.data.out_folder import check_out
from causal_core.data.pair_files import PairInput
from causal_core.data.pair_results import PAGE, TABLE, Directions, conclusion
from causal_core.data.storage import file_name, storage_errors
from causal_core.data.store import content_key
from causal_core.errors import InputError
from causal_core.notes import list_names
from causal_core.pairs.model import from_bytes, model_bytes
from causal_core.redaction import without_secrets
from causal_core.tables.options import TableOptions
from causal_core.tasks.choice import choose_engine
from causal_core.tasks.direction import (
    open_pair_engine,
    read_pair_file,
    score_batches,
    store_batches,
    write_scores,
)
from causal_core.tasks.options import CacheOptions, EngineOptions

SUMMARY_HEADER = ("pair", "score", "verdict")
# The options for a table that mean nothing for pairs.
UNUSED = ("time", "series", "resample", "log")


@dataclass(frozen=True)
class DirectionJob:
    file: str
    out: str
    model: str
    table: TableOptions
    categorical: tuple[str, ...]
    engine: EngineOptions
    cache: CacheOptions


def check_direction(job: DirectionJob) -> tuple[PairInput, bytes]:
    """The pairs and the model; `InputError` for all that can be known without a server."""
    if not job.file or not job.out:
        raise InputError("The input and the folder for the results both need a name.")
    if given := [name for name in UNUSED if getattr(job.table, name)]:
        raise InputError(f"Pairs are scored as they stand; leave out {list_names(given)}.")
    model = model_bytes(job.model)
    from_bytes(model, job.model)
    pairs = read_pair_file(job.file, job.table, job.categorical)
    with storage_errors("write the results", job.out):
        check_out(job.out, (TABLE, PAGE), pairs.files)
    choose_engine(job.engine)
    return pairs, model


def run_direction(job: DirectionJob) -> Directions:
    pairs, model = check_direction(job)
    with (
        job.cache.open(content_key("pairs", pairs.files)) as store,
        open_pair_engine(job.engine, store, len(pairs.links)) as engine,
    ):
        batches = store_batches(pairs, store)
        scores = score_batches(batches, model, store, engine)
        return write_scores(pairs, scores, store, job.out, file_name(job.file))


def summary_rows(result: Directions, most: int) -> list[tuple[str, str, str]]:
    return [(r.id, f"{r.score:+.2f}", conclusion(r)) for r in result.ranked(most).itertuples()]


def remarks(result: Directions) -> list[str]:
    decided = (result.table["verdict"] != "undecided").sum()
    lines = [*result.notes, f"Decided: {decided:,} of {len(result.table):,}."]
    if known := [
        f"{name} {value:.3f}" for name, value in result.metrics.items() if value is not None
    ]:
        lines.append(f"Against the labels: {', '.join(known)}.")
    return lines


def closing_lines(result: Directions, out: str) -> list[str]:
    table, page = (join_url(without_secrets(out), name) for name in (TABLE, PAGE))
    return [*remarks(result), f"All pairs: {table}", f"Report: {page}"]
