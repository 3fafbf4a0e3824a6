"""The main job's steps. The Prefect flow and ``--direct`` both run exactly these."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from causal_core.data.files import read_file
from causal_core.data.fingerprint import take_snapshot
from causal_core.data.lag_table import LagTable
from causal_core.data.out_folder import check_out
from causal_core.data.storage import absolute_url, storage_errors
from causal_core.data.store import LostEntryError, Store, code_digest, content_key
from causal_core.data.web import readable
from causal_core.errors import InputError
from causal_core.fields.options import FieldOptions
from causal_core.method import choose_method
from causal_core.redaction import without_secrets
from causal_core.selection import with_keys
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Layout
from causal_core.tasks.analysis import plan_analysis
from causal_core.tasks.choice import choose_engine, open_engine
from causal_core.tasks.engine import Engine
from causal_core.tasks.fields import FieldInput, with_fields
from causal_core.tasks.findings import count_lists, run_test_lists
from causal_core.tasks.options import CacheOptions, EngineOptions
from causal_core.tasks.parts import (
    known_parts,
    list_parts,
    merge_parts,
    run_parts,
    unfinished_parts,
)
from causal_core.tasks.progress import say
from causal_core.tasks.results import Truth, evaluate_graph, merge_edges, survey_series, write_graph
from causal_core.tasks.scans import gather_sums, profile_table
from causal_core.tasks.table import Input, build_lag_table, known_layout, scan_layout

if TYPE_CHECKING:
    from causal_core.graph import Graph

# Hashing an input larger than this would hold up the message about a mistake in it.
_QUICK_BYTES = 1 << 28


@dataclass(frozen=True)
class Job:
    file: str | list[str]
    out: str
    settings: Settings = Settings()
    table: TableOptions = TableOptions()
    truth: str | None = None
    engine: EngineOptions = EngineOptions()
    cache: CacheOptions = CacheOptions()
    level_one: bool = False
    fields: FieldOptions = FieldOptions()

    @property
    def files(self) -> list[str]:
        return [self.file] if isinstance(self.file, str) else self.file


@dataclass(frozen=True)
class Outcome:
    """``run`` holds the job's entries of run.json, and ``metrics`` its score against a truth.

    ``files`` holds the digest of each file that it wrote to the folder ``out``.
    """

    graph: "Graph"
    run: dict[str, Any]
    metrics: dict[str, float | None] | None
    out: str
    files: dict[str, str]
    inputs: list[str]


def check_job(job: Job) -> None:
    """Raise `InputError` for all that can be known without an engine or a server."""
    with _open_input(job) as table:
        if isinstance(table, FieldInput):
            return
        if table.snapshot.n_bytes > _QUICK_BYTES and table.source.streams:
            return
        with job.cache.open(table.key) as store:
            if layout := known_layout(table, store):
                _check_layout(job, layout)


def job_key(job: Job) -> str:
    """A key that changes whenever the job's results would."""
    with storage_errors("read the truth", job.truth or ""):
        truth = job.truth and read_file(job.truth)
    code = code_digest("causal_core", "causal_core.boost", "causal_core.published")
    with _open_input(job) as table:
        return content_key("job", table.key, job.settings, truth, code)


def run_job(job: Job) -> Outcome:
    with _open_input(job) as table, job.cache.open(table.key) as store:
        layout = None if isinstance(table, FieldInput) else known_layout(table, store)
        n_series = len(layout.columns) if layout else 0
        options, reason = choose_engine(job.engine, table.snapshot.n_bytes, n_series)
        say(f"Engine: {options.engine} ({reason}).")
        with open_engine(options, store) as engine:
            if isinstance(table, FieldInput):
                table.reduce(store, engine)
            layout = layout or scan_layout(table, store, engine)
            truth = _check_layout(job, layout)
            try:
                graph, lists = _find_graph(job, table, layout, store, engine)
            except LostEntryError:
                say("Part of the cache went missing; computing it again.")
                graph, lists = _find_graph(job, table, layout, store, engine)
            if isinstance(table, FieldInput):
                graph = replace(graph, patterns=table.patterns, notes=table.notes + graph.notes)
            metrics = evaluate_graph(graph, truth)
            run = {
                "input": ", ".join(map(without_secrets, job.files)),
                "fingerprint": table.fingerprint,
                "table": asdict(job.table),
                "engine": engine.name,
                "engine_reason": reason,
                "test_lists": lists,
            }
            files = write_graph(graph, job.out, run, truth)
    return Outcome(graph, run, metrics, job.out, files, list(map(without_secrets, job.files)))


def _find_graph(
    job: Job, table: Input, layout: Layout, store: Store, engine: Engine
) -> tuple["Graph", dict[str, int]]:
    analysis = plan_analysis(LagTable(store, layout), job.settings, engine)
    unfinished, profiled = analysis.unfinished(), store.has(analysis.profile_key)
    needs_survey = analysis.needs_survey()
    parts = known_parts(analysis) if job.settings.by or job.settings.window else []
    if (
        unfinished
        or needs_survey
        or not profiled
        or parts is None
        or unfinished_parts(analysis, parts)
    ):
        build_lag_table(table, analysis.lags, engine)
    if not profiled:
        profile_table(analysis, engine)
    if parts is None:
        parts = list_parts(analysis, engine)
    if unfinished:
        gather_sums(analysis, engine)
    run_test_lists(analysis, unfinished, engine, level_one=job.level_one)
    if needs_survey:
        survey_series(analysis)
    graph, lists = merge_edges(analysis), count_lists(analysis, unfinished)
    if parts:
        lists["parts_computed"] = len(unfinished_parts(analysis, parts))
        run_parts(analysis, parts, engine)
        graph = merge_parts(graph, analysis, parts)
    return graph, lists


@contextmanager
def _open_input(job: Job) -> Iterator[Input]:
    from causal_core.data.results import result_files

    job = replace(job, table=with_keys(job.table, job.settings))
    with open_input(job, result_files(job.settings), job.truth) as table:
        yield with_fields(table, job.fields, job.settings.detrend)


@contextmanager
def open_input(job: Job, writes: Collection[str], also_reads: str | None) -> Iterator[Input]:
    """The job's table, once it is known that the files that it ``writes`` would harm nothing."""
    if not (job.files and all(job.files) and job.out):
        raise InputError("The input and the folder for the results both need a name.")
    choose_engine(job.engine)
    with ExitStack() as downloads:
        snapshot = take_snapshot([downloads.enter_context(readable(file)) for file in job.files])
        _check_places(job, writes, [*snapshot.files, *filter(None, [also_reads])])
        yield Input(snapshot, job.table)


def _check_places(job: Job, writes: Collection[str], reads: list[str]) -> None:
    with storage_errors("write the results", job.out):
        check_out(job.out, writes, reads)
    cache = job.cache.location()
    if f"{absolute_url(cache)}/".startswith(tuple(f"{absolute_url(file)}/" for file in job.files)):
        raise InputError(
            f"The cache {cache} lies inside the input, where it would be read as data; "
            "give --cache another folder."
        )


def _check_layout(job: Job, layout: Layout) -> Truth | None:
    choose_method(layout, job.settings)
    if job.truth is None:
        return None
    from causal_core.data.truth import read_truth

    return read_truth(job.truth, layout.names, partial=job.table.columns is not None)
