"""A table too large to hold, read piece by piece under one plan."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from causal_core.data.readers.files import Table
from causal_core.data.readers.parts import changed
from causal_core.errors import InputError
from causal_core.tables.arrangement import Arrangement, Extents, arrange, measure_piece
from causal_core.tables.cadence import Cadence
from causal_core.tables.frames import BadCell, plain_frame
from causal_core.tables.layouts import make_layout, revise
from causal_core.tables.logarithms import log_rows
from causal_core.tables.numbers import Spellings, with_numbers
from causal_core.tables.pieces import Piece, Scan, read_piece
from causal_core.tables.plan import Plan
from causal_core.tables.rows import Layout, Rows

MapFn = Callable[[Callable[[int], Any], list[int]], Iterable[Any]]


@dataclass(frozen=True)
class Stream:
    """Picklable, so that workers can scan pieces. Bad input comes back from them as a value."""

    table: Table
    spellings: Spellings
    plan: Plan

    def piece(self, number: int) -> Piece:
        roles = self.plan.roles
        wanted = {*roles.columns, *(series.name for series in self.plan.series)}
        frame, _ = plain_frame(self.table.load(number, wanted))
        if wanted - set(frame.columns):
            raise changed(self.table.parts[number].url)
        frame = with_numbers(frame[sorted(wanted)], self.spellings)
        return read_piece(frame, roles.time.read(frame) if roles.time else None, self.plan)

    def visit(self, cadence: Cadence | None, number: int) -> Scan | Extents | InputError:
        """Scan a piece, or measure it once the cadence is known."""
        try:
            piece = self.piece(number)
            return piece.scan(self.plan) if cadence is None else measure_piece(piece, cadence)
        except InputError as error:
            return error

    def rows(self, placed: Arrangement, number: int) -> Rows:
        piece = self.piece(number)
        if len(piece) != placed.count[placed.piece == number].sum():
            raise changed(self.table.parts[number].url)
        return log_rows(placed.place(piece, number), self.plan)


def lay_out(stream: Stream, map_fn: MapFn) -> tuple[Stream, Arrangement, Layout]:
    """Scan every piece, again if that finds new levels or sentinels, and arrange them."""

    def visit(cadence: Cadence | None, numbers: Iterable[int]) -> list[Any]:
        results: list[Any] = []
        for found in map_fn(partial(stream.visit, cadence), list(numbers)):
            if isinstance(found, BadCell):
                raise found.moved(sum(scan.changes.source_rows for scan in results))
            if isinstance(found, InputError):
                raise found
            results.append(found)
        return results

    while revised := revise(stream.plan, scans := visit(None, range(len(stream.table.parts)))):
        stream = replace(stream, plan=revised)
    placed = arrange(stream.plan, scans, visit)
    return stream, placed, make_layout(stream.plan, scans, placed)
