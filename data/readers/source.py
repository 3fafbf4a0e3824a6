"""A user's file as a prepared table."""

from collections.abc import Callable
from typing import Any

from causal_core.data.readers.files import read_frame
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.rows import Layout, Rows, Span


class Source:
    streams = False

    def __init__(self, url: str, options: TableOptions) -> None:
        self._layout, self._rows = prepare(read_frame(url), options)

    def layout(self, map_fn: Callable[..., Any] = map) -> Layout:
        return self._layout

    def read(self, span: Span) -> Rows:
        return self._rows.cut(span)


def open_source(url: str, options: TableOptions) -> Source:
    return Source(url, options)
