"""A user's file as a prepared table, held in memory or streamed."""

import os
from functools import lru_cache, partial
from typing import Any

import numpy as np

from causal_core.data.readers.files import Table, open_table
from causal_core.data.readers.stream import MapFn, Stream, lay_out
from causal_core.tables.arrangement import Arrangement, Overlap
from causal_core.tables.frames import BadCell
from causal_core.tables.limits import MOST_CELLS
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import Survey, prepare, survey
from causal_core.tables.rows import Layout, Rows, Span

# A table of more values than this is streamed. GBCAUSAL_STREAM_ABOVE sets another number.
STREAM_ABOVE = 24_000_000
# Interleaved runs make a stretch of rows draw on many pieces; past this many, sorting is better.
_MOST_REREADS = 24


class Source:
    """The rows of a prepared table, by position.

    While ``streams`` is true the source holds no rows, and is small enough to send to workers:
    after `layout`, whose findings `read` needs. If `layout` finds that the table must be sorted
    whole, it holds it after all.
    """

    def __init__(self, table: Table, options: TableOptions) -> None:
        self._table, self._options = table, options
        self._layout: Layout | None = None
        self._held: Rows | None = None
        self._stream: Stream | None = None
        self._placed: Arrangement | None = None
        self._recent: Any = None
        if table.cells <= int(os.environ.get("GBCAUSAL_STREAM_ABOVE", STREAM_ABOVE)):
            self._hold("it is read whole")
        else:
            self._start_streaming()

    @property
    def streams(self) -> bool:
        return self._held is None

    def layout(self, map_fn: MapFn = map) -> Layout:
        """``map_fn(function, numbers)`` may run the scans of the pieces anywhere."""
        if self._layout is None and self._stream is not None:
            try:
                self._stream, self._placed, self._layout = lay_out(self._stream, map_fn)
            except Overlap:
                self._hold("its rows are out of time order")
            else:
                if self._placed.rereads() > _MOST_REREADS:
                    self._hold("its many runs are interleaved")
        assert self._layout is not None
        return self._layout

    def read(self, span: Span) -> Rows:
        n_series = len(self.layout().columns)
        if self._held is not None:
            return self._held.cut(span)
        assert self._stream is not None and self._placed is not None
        if self._recent is None:
            # Neighbouring spans share a piece, and a span may straddle two.
            self._recent = lru_cache(maxsize=2)(partial(self._stream.rows, self._placed))
        return self._placed.assemble(span, n_series, self._recent)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_recent": None}

    def _hold(self, why: str) -> None:
        frame, notes = self._table.whole(why)
        self._layout, self._held = prepare(frame, self._options, notes)
        self._table = Table((), {}, ())
        self._stream = self._placed = None

    def _start_streaming(self) -> None:
        """Plan on the first and last pieces, which also shows most bad input at once."""
        parts = self._table.parts
        if len(parts) == 1 or max(part.cells for part in parts) > MOST_CELLS:
            return self._hold("it is stored in one block, or compressed")
        if self._options.resample is not None:
            return self._hold("--resample needs all of it")
        found = self._survey()
        roles = found.plan.roles
        if roles.long:
            return self._hold("it is in long format")
        if roles.time and (roles.time.kind == "clock" or roles.time.zone):
            return self._hold("its times must be read in sequence")
        if _is_shuffled(found):
            return self._hold("its rows are out of time order")
        self._stream = Stream(self._table, found.spellings, found.plan)
        return None

    def _survey(self) -> Survey:
        ends = [0, len(self._table.parts) - 1]
        frame, notes = self._table.join(ends)
        try:
            return survey(frame, self._options, notes)
        except BadCell:
            # Its row counts within the two pieces; among all the rows, it is found again.
            return survey(self._table.join(ends[:1])[0], self._options, notes)


def _is_shuffled(found: Survey) -> bool:
    if found.times is None or found.plan.roles.run:
        return False
    return bool(0.25 < np.mean(found.times[1:] > found.times[:-1]) < 0.75)


def open_source(url: str, options: TableOptions) -> Source:
    """Open a file, a folder or a pattern at any fsspec URL. Bad input raises `InputError`."""
    return Source(open_table(url, options), options)
