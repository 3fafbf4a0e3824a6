"""Frames or an array in memory as a layout and its rows.

    stack or join -> survey (a sample) -> plan -> read and scan (each piece) -> arrange -> layout

A table in memory is its own sample and its only piece. One that is streamed takes the same steps.
"""

from typing import Any

from causal_core.notes import Note
from causal_core.tables.arrangement import arrange, measure_piece
from causal_core.tables.containers import as_tables
from causal_core.tables.joining import combine
from causal_core.tables.layouts import make_layout
from causal_core.tables.logarithms import log_rows
from causal_core.tables.options import TableOptions
from causal_core.tables.pieces import Piece, Scan, resampled
from causal_core.tables.plan import Plan
from causal_core.tables.resampling import Interval
from causal_core.tables.rows import Layout, Rows
from causal_core.tables.survey import survey


def prepare(data: Any, options: TableOptions, notes: tuple[Note, ...] = ()) -> tuple[Layout, Rows]:
    """The rows may share memory with ``data``, so they must not be written to."""
    if tables := as_tables(data, options):
        data, options, combined = combine(tables, options)
        notes = (*notes, *combined)
    return lay_out(*survey(data, options, notes).read())


def lay_out(plan: Plan, piece: Piece, scan: Scan) -> tuple[Layout, Rows]:
    """The last steps of `prepare`, from what `Survey.read` gives."""
    options = plan.options
    if plan.roles.time and options.resample is not None and len(piece):
        piece = resampled(piece, plan, Interval.parse(options.resample, plan.roles.time))
        scan = piece.scan(plan)
    placed = arrange(plan, [scan], lambda cadence, at: [measure_piece(piece, cadence) for _ in at])
    return make_layout(plan, [scan], placed), log_rows(placed.place(piece, 0), plan)
