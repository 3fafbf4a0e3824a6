"""The stages from a user's file to the lag table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from causal_core.data.fingerprint import Snapshot
from causal_core.data.lag_table import LagTable
from causal_core.data.storage import storage_errors
from causal_core.data.store import Store, code_digest, content_key
from causal_core.method import with_lead
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Layout, Span
from causal_core.tasks.engine import Engine, in_groups, until_abandoned
from causal_core.tasks.progress import progress
from causal_core.tasks.stage import stage

if TYPE_CHECKING:
    from causal_core.data.readers.source import Source

_LAYOUT = content_key("layout")
_MOST_PARTS_A_GROUP = 16


@dataclass
class Input:
    """A user's table. It is opened only if the cache lacks something."""

    snapshot: Snapshot
    options: TableOptions
    scanned: bool = False

    @cached_property
    def fingerprint(self) -> str:
        return self.snapshot.fingerprint()

    @property
    def key(self) -> str:
        readers = code_digest("causal_core.tables", "causal_core.data.readers")
        return content_key("table", self.fingerprint, self.options, readers)

    @property
    def source(self) -> "Source":
        return _open(self.snapshot, self.options)

    def close(self) -> None:
        """Free the rows of a table that was read whole."""
        _open.cache_clear()
        self.scanned = False


@lru_cache(maxsize=1)
def _open(snapshot: Snapshot, options: TableOptions) -> "Source":
    """Remembered, so that a flow does not read again what was checked before its server started."""
    from causal_core.data.readers.source import open_source

    with progress("Reading the table"), _unchanged(snapshot, no_new_files=True):
        return open_source(snapshot.urls, options)


@stage("read")
def known_layout(table: Input, store: Store) -> Layout | None:
    """The layout, unless it takes a scan of a table that is too large to hold."""
    layout = store.get(_LAYOUT, Layout)
    if layout is None and not table.source.streams:
        layout = table.source.layout()
        store.put(_LAYOUT, layout)
    return layout


def scan_layout(table: Input, store: Store, engine: Engine) -> Layout:
    """Pass over a large table on the workers."""
    source = table.source
    with progress("Scanning the table"), _unchanged(table.snapshot):
        layout = source.layout(lambda scan, pieces: engine.map(scan_piece, pieces, scan))
    table.scanned = True
    store.put(_LAYOUT, layout)
    return layout


@stage("scan")
def scan_piece(piece: int, scan: Callable[[int], Any]) -> Any:
    """The reader chooses what each of its passes measures."""
    return scan(piece)


def build_lag_table(table: Input, lags: LagTable, engine: Engine) -> None:
    """Write the parts that are missing or damaged."""
    chunks = {lags.key(chunk): chunk for chunk in lags.chunks}
    stored = [chunks[key] for key in sorted(lags.store.keys() & chunks.keys())]
    if len(stored) > engine.workers:
        with progress("Checking the lag table"):
            checks = engine.map(check_part, stored, lags)
    else:
        checks = [lags.is_whole(chunk) for chunk in stored]
    whole = {chunk for chunk, intact in zip(stored, checks, strict=True) if intact}
    if missing := [chunk for chunk in lags.chunks if chunk not in whole]:
        source = table.source
        if source.streams and not table.scanned:
            scan_layout(table, lags.store, engine)
        # A table that was read whole is in this process's memory, so it is written from here.
        writer = engine if source.streams else Engine(engine.workers)
        with progress("Lag table", len(chunks), lambda: len(lags.store.keys() & chunks.keys())):
            groups = in_groups(missing, _MOST_PARTS_A_GROUP)
            writer.map(write_parts, groups, table.snapshot, source, lags)
    table.close()


@stage("check lag table")
def check_part(chunk: Span, lags: LagTable) -> bool:
    return lags.is_whole(chunk)


@stage("lag table")
def write_parts(chunks: list[Span], snapshot: Snapshot, source: "Source", lags: LagTable) -> None:
    source = copy(source)  # A source keeps the piece that it read last, which suits one thread.
    for chunk in until_abandoned(chunks):
        with _unchanged(snapshot) if source.streams else nullcontext():
            rows = source.read(with_lead(chunk))
        lags.write(chunk, rows)


@contextmanager
def _unchanged(snapshot: Snapshot, *, no_new_files: bool = False) -> Iterator[None]:
    """A file that is being rewritten may fail to read in any way; the change is the cause."""
    try:
        with storage_errors("read the input", snapshot.url):
            yield
    finally:
        snapshot.confirm(no_new_files=no_new_files)
