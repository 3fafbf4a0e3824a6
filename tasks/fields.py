"""The stages that pass over a field's blocks, and that make a table of an input with fields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from causal_core.data.fingerprint import InputChangedError, Snapshot
from causal_core.data.readers.datasets import split_input
from causal_core.data.readers.files import File, Table, open_table
from causal_core.data.readers.parts import HeldPart, reading
from causal_core.data.slabs import Slab, Slabs, needs_slabs
from causal_core.data.storage import is_local, storage_errors
from causal_core.data.store import Store, code_digest, content_key
from causal_core.fields.field import Block, Field, Pass
from causal_core.fields.finding import Contents, chosen_layers
from causal_core.fields.modes import Modes
from causal_core.fields.options import FieldOptions, no_field
from causal_core.notes import Note
from causal_core.tables.names import unique_names
from causal_core.tasks.engine import Engine
from causal_core.tasks.progress import progress
from causal_core.tasks.stage import stage
from causal_core.tasks.table import Input

if TYPE_CHECKING:
    from causal_core.data.readers.source import Source

CODE = ("causal_core.fields", "causal_core.tables", "causal_core.data.readers")


@dataclass(frozen=True)
class EngineScan:
    """A `Scan` on an engine. Each block's result is stored as it comes, so a killed run resumes."""

    snapshot: Snapshot
    store: Store
    engine: Engine

    def __call__(
        self, field: Field, label: str, work: Pass, blocks: list[Block]
    ) -> Iterator[list[np.ndarray]]:
        pieces = [(piece.source, piece.times, piece.missing) for piece in field.pieces]
        name = content_key("field", field.variable, field.grid, pieces, field.blocks())
        task = content_key("pass", name, work)
        keys = {content_key("block", task, block): block for block in blocks}
        there = self.store.keys()
        try:
            source = field if there >= keys.keys() else self._source(field, name)
            self.engine.fill(label, self.store, scan_block, keys, source, work, self.snapshot.url)
        finally:
            self._confirm(there)
        return (self.store.need(key, list[np.ndarray]) for key in keys)

    def _source(self, field: Field, name: str) -> Field | Slabs:
        if not needs_slabs(field, remote=not all(map(is_local, self.snapshot.urls))):
            return field
        slabs = Slabs(field, self.store, name)
        keys, there = slabs.keys(), self.store.keys()
        if missing := [slab for key, slab in keys.items() if key not in there]:
            with progress("Regrouping", len(keys), lambda: len(self.store.keys() & keys.keys())):
                self.engine.map(write_slab, missing, slabs, self.snapshot.url)
        return slabs

    def _confirm(self, before: set[str]) -> None:
        """What was read from an input that has changed must not stay under its old key."""
        try:
            self.snapshot.confirm()
        except InputChangedError:
            for key in self.store.keys() - before:
                self.store.remove(key)
            raise


@stage("regroup field")
def write_slab(slab: Slab, slabs: Slabs, url: str) -> None:
    with storage_errors("read the input", url), reading(url, "a field", RuntimeError):
        slabs.write(slab)


@stage("scan field")
def scan_block(block: Block, source: Field | Slabs, work: Pass, url: str) -> list[np.ndarray]:
    if isinstance(source, Slabs):
        return work(source.read(block), source.field.cells(block))
    with storage_errors("read the input", url), reading(url, "a field", RuntimeError):
        values = source.read(block)
    return work(values, source.cells(block))


@dataclass(kw_only=True)
class FieldInput(Input):
    """An input with fields. It has a `source` once they are reduced; ``others`` are its tables."""

    contents: Contents
    others: list[str]
    fields: FieldOptions
    detrend: bool
    patterns: tuple[Modes, ...] = ()
    notes: tuple[Note, ...] = ()
    _source: "Source | None" = None

    @property
    def key(self) -> str:
        names = [own.name for own in self.contents.fields]
        settings = (self.fields, self.detrend, names)
        return content_key("fields", super().key, settings, code_digest(*CODE))

    @property
    def source(self) -> "Source":
        assert self._source is not None
        return self._source

    def reduce(self, store: Store, engine: Engine) -> None:
        from causal_core.data.readers.source import Source
        from causal_core.fields.series import reduce_fields

        scan = EngineScan(self.snapshot, store, engine)
        reduced = reduce_fields(self.contents, self.options, self.fields, self.detrend, scan)
        with storage_errors("read the input", self.snapshot.url):
            rest = open_table(self.others, reduced.options) if self.others else Table((), {})
        titles = unique_names([*(file.title for file in rest.files.values()), *reduced.tables])
        frames = dict(zip(titles[len(rest.files) :], reduced.tables.values(), strict=True))
        files = {t: File(t, hash(frozenset(frame)), {}, [], None) for t, frame in frames.items()}
        parts = [HeldPart(title, frame) for title, frame in frames.items()]
        self._source = Source(Table((*parts, *rest.parts), files | rest.files), reduced.options)
        self.patterns, self.notes = reduced.patterns, reduced.notes


def with_fields(table: Input, options: FieldOptions, detrend: bool) -> Input:
    """The input itself, unless it holds fields."""
    with storage_errors("read the input", table.snapshot.url):
        found, others = split_input(table.snapshot, table.options, options, options.asks_for_series)
    if options != FieldOptions() and not (found and found.fields):
        raise no_field()
    if found is None:
        return table
    chosen_layers(found, table.options)
    return FieldInput(**vars(table), contents=found, others=others, fields=options, detrend=detrend)
