"""The prepared table as Parquet parts from which any lag is a shifted view.

A part holds one chunk and the rows before it, so a worker builds the chunk's lags from that file
alone and no lag is stored twice. Its columns are ``s0``, ``s1``… (float64, NaN where missing),
``tick`` and ``run``.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from causal_core.data.storage import filesystem, storage_errors
from causal_core.data.store import LostEntryError, Store, content_key
from causal_core.method import chunk_rows, chunk_spans, with_lead
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.threads import thread_map

_ROW_GROUP_ROWS = 1 << 15


@dataclass(frozen=True)
class LagTable:
    store: Store
    layout: Layout

    @property
    def chunks(self) -> list[Span]:
        return chunk_spans(self.layout)

    def key(self, chunk: Span) -> str:
        return f"{content_key('lags', chunk, with_lead(chunk))}.parquet"

    def write(self, chunk: Span, rows: Rows) -> None:
        """Store the rows of ``with_lead(chunk)``."""
        series = {f"s{at}": values for at, values in enumerate(rows.values)}
        sink = pa.BufferOutputStream()
        pq.write_table(
            pa.table({**series, "tick": rows.tick, "run": rows.run}),
            sink,
            row_group_size=_ROW_GROUP_ROWS,
            compression="none",
            use_dictionary=False,
            column_encoding=dict.fromkeys(("tick", "run"), "DELTA_BINARY_PACKED"),
            write_statistics=False,
            write_page_checksum=True,
        )
        self.store.write(self.key(chunk), sink.getvalue())

    def is_whole(self, chunk: Span) -> bool:
        with suppress(LostEntryError):
            self.part(chunk)
            return True
        return False

    def part(self, chunk: Span) -> Rows:
        """The rows of ``with_lead(chunk)``."""
        return self._read([(chunk, with_lead(chunk))])

    def read(self, spans: Sequence[Span]) -> Rows:
        """Stretches of the table as one, read from only the row groups that hold them."""
        return self._read(self._pieces(spans))

    def _pieces(self, spans: Sequence[Span]) -> list[tuple[Span, Span]]:
        chunks, size = self.chunks, chunk_rows(len(self.layout.columns))
        return [
            (chunk, Span(max(span.start, chunk.start), min(span.stop, chunk.stop)))
            for span in spans
            for chunk in chunks[span.start // size : (span.stop - 1) // size + 1]
        ]

    def _read(self, pieces: list[tuple[Span, Span]]) -> Rows:
        ends = np.cumsum([0, *(span.stop - span.start for _, span in pieces)])
        rows = Rows(
            np.empty((len(self.layout.columns), ends[-1])),
            np.empty(ends[-1], np.int64),
            np.empty(ends[-1], np.int64),
        )

        def fill(at: int) -> None:
            into = rows.cut(Span(ends[at], ends[at + 1]))
            columns = self._columns(*pieces[at])
            for line, column in zip([*into.values, into.tick, into.run], columns, strict=True):
                np.concatenate([block.to_numpy() for block in column.chunks], out=line)

        list(thread_map(fill, range(len(pieces))))
        return rows

    def _columns(self, chunk: Span, span: Span) -> list[pa.ChunkedArray]:
        first, last = (row - with_lead(chunk).start for row in (span.start, span.stop - 1))
        groups = range(first // _ROW_GROUP_ROWS, last // _ROW_GROUP_ROWS + 1)
        key = self.key(chunk)
        fs, path = filesystem(self.store.url(key))
        with storage_errors("read the cache", self.store.folder):
            try:
                with fs.open(path, "rb", cache_type="none") as file:
                    part = pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=True)
                    table = part.read_row_groups(groups, use_threads=False)
            except (OSError, pa.ArrowException) as error:
                # Arrow reports a failed checksum as a bare OSError, with no error number.
                if isinstance(error, FileNotFoundError) or not getattr(error, "errno", None):
                    raise self.store.lost(key) from error
                raise
        table = table.slice(first % _ROW_GROUP_ROWS, span.stop - span.start)
        if table.shape != (span.stop - span.start, len(self.layout.columns) + 2):
            raise self.store.lost(key)
        return table.columns
