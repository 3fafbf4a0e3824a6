"""The steps that map where an index acts. The Prefect flow and ``--direct`` both run these."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from causal_core.data.field_results import MAP, PAGE
from causal_core.data.files import join_url
from causal_core.data.readers.datasets import split_input
from causal_core.data.storage import absolute_url, file_name, storage_errors
from causal_core.data.store import code_digest, content_key
from causal_core.errors import InputError
from causal_core.fields.design import plan_tests
from causal_core.fields.field import Field
from causal_core.fields.finding import Contents
from causal_core.fields.indices import Request, gather_indices
from causal_core.fields.mapping import EffectMap, map_cells, the_field
from causal_core.fields.options import FieldOptions, MapSettings
from causal_core.flows.pipeline import Job, open_input
from causal_core.redaction import without_secrets
from causal_core.tables.options import TableOptions
from causal_core.tasks.choice import choose_engine, open_engine
from causal_core.tasks.effect_map import index_files, join_indices, read_request, write_effect_map
from causal_core.tasks.fields import CODE, EngineScan
from causal_core.tasks.options import CacheOptions, EngineOptions
from causal_core.tasks.progress import say
from causal_core.tasks.table import Input


@dataclass(frozen=True)
class MapJob:
    file: str | list[str]
    cause: str
    out: str
    given: list[str] | None = None
    settings: MapSettings = MapSettings()
    fields: FieldOptions = FieldOptions()
    table: TableOptions = TableOptions()
    engine: EngineOptions = EngineOptions()
    cache: CacheOptions = CacheOptions()


class _Opened(NamedTuple):
    input: Input
    contents: Contents
    field: Field
    request: Request


class _NeedsEngine(Exception):
    """An index is made from the field itself."""


def check_map(job: MapJob) -> None:
    """Raise `InputError` for all that can be known without an engine or a server."""

    def refuse(*_: object) -> list:
        raise _NeedsEngine

    with _open(job) as (_, contents, field, request), suppress(_NeedsEngine):
        found = gather_indices(field, contents, request, job.table, job.fields, refuse)
        plan_tests(*found, job.settings)


def run_map(job: MapJob) -> EffectMap:
    with _open(job) as (table, contents, field, request):
        options, reason = choose_engine(job.engine, table.snapshot.n_bytes)
        say(f"Engine: {options.engine} ({reason}).")
        key = content_key("map", table.fingerprint, code_digest(*CODE))
        with job.cache.open(key) as store, open_engine(options, store) as engine:
            scan = EngineScan(table.snapshot, store, engine)
            indices, counted = join_indices(field, contents, request, job.table, job.fields, scan)
            tests = plan_tests(indices, counted, job.settings)
            result = map_cells(field, indices, tests, job.settings, scan)
    write_effect_map(result, job.out, file_name(table.snapshot.urls[0]))
    return result


def summary_lines(result: EffectMap, out: str) -> list[str]:
    out = without_secrets(out)
    return [
        f"{result.headline}.",
        result.scope,
        *(note.text for note in result.notes),
        f"Map: {join_url(out, MAP)}",
        f"Report: {join_url(out, PAGE)}",
    ]


@contextmanager
def _open(job: MapJob) -> Iterator[_Opened]:
    places = Job(job.file, job.out, table=job.table, engine=job.engine, cache=job.cache)
    with open_input(places, (MAP, PAGE), None) as table:
        with storage_errors("read the input", table.snapshot.url):
            contents, others = split_input(table.snapshot, job.table, job.fields, always=True)
        if contents is None:
            raise InputError(
                f"{table.snapshot.url} holds no field; a map needs a NetCDF or Zarr variable with "
                "a time axis and a grid."
            )
        field, given = the_field(contents, job.table), job.given or []
        files = index_files([job.cause, *given], contents, job.fields)
        request = read_request(job.cause, given, files, job.table, job.settings.when)
        named = {absolute_url(url) for url in table.snapshot.urls}
        if unused := [url for url in others if absolute_url(url) in named]:
            raise InputError(
                f"{file_name(unused[0])} holds no field; give an index as --cause or --given."
            )
        yield _Opened(table, contents, field, request)
