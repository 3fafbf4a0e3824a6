"""A user's file as a prepared table, held in memory or streamed."""

import os
from functools import lru_cache, partial
from typing import Any

import numpy as np

from causal_core.data.readers.files import Table, Urls, open_table
from causal_core.data.readers.stream import MapFn, Stream, lay_out
from causal_core.tables.arrangement import Arrangement, Overlap
from causal_core.tables.frames import BadCell, Noted
from causal_core.tables.joining import combine
from causal_core.tables.limits import MOST_CELLS
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.repeats import RUN
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.tables.stacking import as_one_table, stack, stacked_notes
from causal_core.tables.survey import Survey, survey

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
        frame, options, notes = combine(self._table.whole(why), self._options)
        self._layout, self._held = prepare(frame, options, tuple(notes))
        self._table = Table((), {})
        self._stream = self._placed = None

    def _start_streaming(self) -> None:
        """Plan on the first and last pieces, which also shows most bad input at once."""
        parts = self._table.parts
        if len(parts) == 1 or max(part.cells for part in parts) > MOST_CELLS:
            return self._hold("it is stored in one block, or compressed")
        if self._options.resample is not None:
            return self._hold("--resample needs all of it")
        ends = self._table.by_file([0, len(parts) - 1])
        alike = len({file.columns for file in self._table.files.values()}) == 1
        if not alike or as_one_table([frame for frame, _ in ends.values()], self._options) is None:
            return self._hold("its files are joined")
        found = self._survey(ends)
        roles = found.plan.roles
        if roles.long or roles.run == RUN or any(n.topic == "unfolded" for n in found.plan.notes):
            return self._hold("it is in long format, or has to be rearranged")
        if roles.time and (roles.time.kind == "clock" or roles.time.zone):
            return self._hold("its times must be read in sequence")
        if _is_shuffled(found):
            return self._hold("its rows are out of time order")
        self._stream = Stream(self._table, found.spellings, found.plan)
        return None

    def _survey(self, ends: dict[str, Noted]) -> Survey:
        frame = stack([frame for frame, _ in ends.values()])
        titles = [file.title for file in self._table.files.values()]
        notes = tuple(stacked_notes(titles, [notes for _, notes in ends.values()]))
        try:
            return survey(frame, self._options, notes)
        except BadCell:
            # Its row counts within the two pieces; among all the rows, it is found again.
            return survey(self._table.load(0), self._options, notes)


def _is_shuffled(found: Survey) -> bool:
    if found.times is None or found.plan.roles.run:
        return False
    return bool(0.25 < np.mean(found.times[1:] > found.times[:-1]) < 0.75)


def open_source(urls: Urls, options: TableOptions) -> Source:
    """Open files, folders or patterns at any fsspec URLs. Bad input raises `InputError`."""
    return Source(open_table(urls, options), options)
