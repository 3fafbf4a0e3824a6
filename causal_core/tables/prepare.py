"""A frame or array in memory as a layout and its rows.

    survey (a sample) -> plan -> read and scan (each piece) -> arrange -> layout

A table in memory is its own sample and its only piece. One that is streamed takes the same steps.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.arrangement import arrange, measure_piece
from causal_core.tables.cells import is_nested, is_unusual
from causal_core.tables.containers import as_frame
from causal_core.tables.frames import plain_frame
from causal_core.tables.layouts import make_layout, revise
from causal_core.tables.logarithms import log_rows
from causal_core.tables.long_format import widen
from causal_core.tables.names import find_name
from causal_core.tables.numbers import Spellings, find_spellings, with_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.pieces import Piece, read_piece, segments_of
from causal_core.tables.plan import Plan, make_plan
from causal_core.tables.resampling import Interval, average
from causal_core.tables.roles import find_roles
from causal_core.tables.rows import Layout, Rows
from causal_core.tables.width import WIDE, check_width, head_of_frame, needed_columns


@dataclass(frozen=True)
class Survey:
    """A sample's plan and spellings, and the sample as the plan reads it."""

    plan: Plan
    spellings: Spellings
    frame: pd.DataFrame
    times: np.ndarray | None


def survey(data: Any, options: TableOptions, notes: tuple[Note, ...] = ()) -> Survey:
    """Settle what each column is. ``notes`` tell what was done to the data before."""
    frame, omitted = as_frame(data, options)
    frame, keys = plain_frame(frame)
    frame, nested = _without_nested(_narrowed(frame, keys, options), options)
    notes = (*notes, *omitted, *nested)
    if frame.empty:
        raise InputError(f"The table has no {'rows' if len(frame.columns) else 'columns'}.")
    spellings = find_spellings(frame, options)
    frame = with_numbers(frame, spellings)
    roles, times = find_roles(frame, keys, spellings, options)
    if options.resample is not None and roles.time is None:
        raise InputError("--resample needs a time column, and none was found; name it with --time.")
    if roles.long:
        frame, times, note = widen(frame, times, roles, options)
        keys, notes = (), (*notes, note)
    return Survey(make_plan(frame, keys, roles, spellings, options, notes), spellings, frame, times)


def _narrowed(frame: pd.DataFrame, keys: tuple[str, ...], options: TableOptions) -> pd.DataFrame:
    if frame.shape[1] <= WIDE:
        return frame
    head = head_of_frame(frame)
    check_width(head, options)
    needed = needed_columns(head, options)
    return frame if needed is None else frame.loc[:, frame.columns.isin([*needed, *keys])]


def _without_nested(frame: pd.DataFrame, options: TableOptions) -> tuple[pd.DataFrame, list[Note]]:
    kinds = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    nested = [name for name, kind in kinds if is_unusual(kind) and is_nested(frame[name])]
    if not nested:
        return frame, []
    others = frame.columns.difference(nested, sort=False).tolist()
    told = {options.time, options.series, *(options.columns or ())} - {None, *others}
    asked = [name for wanted in told for name in find_name(str(wanted), nested)]
    if asked or not others:
        raise InputError(
            f"Column {min(asked or nested)!r} holds lists or records; "
            "give each of their values a column of its own."
        )
    return frame[others], [Note("left-out", f"Left out as lists or records: {list_names(nested)}.")]


def prepare(data: Any, options: TableOptions, notes: tuple[Note, ...] = ()) -> tuple[Layout, Rows]:
    """The rows may share memory with ``data``, so they must not be written to."""
    found = survey(data, options, notes)
    plan, time = found.plan, found.plan.roles.time
    time_name = plan.time_name
    while True:
        piece = read_piece(found.frame, found.times, plan)
        # Before resampling, times may repeat, and only the values are of interest.
        scan = (replace(piece, times=None) if options.resample else piece).scan(time_name)
        if (revised := revise(plan, [scan])) is None:
            break
        plan = revised
    if time and options.resample and len(piece):
        piece = _resampled(piece, plan, Interval.parse(options.resample, time))
        scan = piece.scan(time_name)
    placed = arrange(plan, [scan], lambda cadence, _: [measure_piece(piece, cadence, time_name)])
    return make_layout(plan, [scan], placed), log_rows(placed.place(piece, 0), plan)


def _resampled(piece: Piece, plan: Plan, interval: Interval) -> Piece:
    assert piece.times is not None
    times, old = interval.floor(piece.times), piece.segments
    run = np.repeat(np.arange(len(old.counts)), old.counts)
    opens = np.concatenate([[True], (times[1:] != times[:-1]) | (run[1:] != run[:-1])])
    starts = np.flatnonzero(opens)
    values = average(piece.values, starts, [series.levels is not None for series in plan.series])
    counts = np.bincount(run[starts], minlength=len(old.counts))
    segments = segments_of(old.labels, counts, counts, times[starts])
    return Piece(values, times[starts], segments, piece.changes)
