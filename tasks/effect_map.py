"""The stages that read a map's indices, plan its tests and write it."""

from dataclasses import replace

import numpy as np

from causal_core.data.field_results import write_map
from causal_core.data.readers.files import open_table, titles
from causal_core.data.storage import entry_kind, storage_errors
from causal_core.data.web import readable
from causal_core.fields.design import Indices
from causal_core.fields.field import Field, Scan
from causal_core.fields.finding import Contents
from causal_core.fields.indices import Request, gather_indices
from causal_core.fields.mapping import EffectMap
from causal_core.fields.options import FieldOptions
from causal_core.tables.joining import combine
from causal_core.tables.options import TableOptions
from causal_core.tasks.stage import stage


def index_files(words: list[str], contents: Contents, options: FieldOptions) -> list[str]:
    """The words that are files. A region, or a variable beside the field, comes first."""
    names = {region.name for region in options.regions}
    names |= {name for frame in contents.tables.values() for name in frame}
    files = []
    for word in dict.fromkeys(words):
        with storage_errors("read the index", word):
            files += [word] * bool(word and word not in names and entry_kind(word))
    return files


@stage("read")
def read_request(
    cause: str, given: list[str], files: list[str], table: TableOptions, when: tuple[str, ...]
) -> Request:
    title_of, tables, notes = dict(zip(files, titles(files), strict=True)), {}, []
    own = replace(table, columns=None, resample=None)
    for file, title in title_of.items():
        with readable(file) as url, storage_errors("read the index", file):
            tables[title], _, said = combine(open_table(url, own).whole(), own)
        notes += [replace(note, text=f"{title}: {note.text}") for note in said]
    named = tuple(word for word in given if word not in title_of)
    return Request(title_of.get(cause, cause), named, tables, when, cause in files, tuple(notes))


@stage("join indices")
def join_indices(
    field: Field,
    contents: Contents,
    request: Request,
    table: TableOptions,
    options: FieldOptions,
    scan: Scan,
) -> tuple[Indices, np.ndarray]:
    return gather_indices(field, contents, request, table, options, scan)


@stage("write results")
def write_effect_map(result: EffectMap, out: str, source: str) -> None:
    with storage_errors("write the results", out):
        write_map(result, out, source)
