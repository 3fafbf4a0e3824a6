"""Settling what each column of a table is."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.cells import is_nested, is_unusual
from causal_core.tables.containers import as_frame
from causal_core.tables.frames import plain_frame
from causal_core.tables.layouts import revise
from causal_core.tables.long_format import widen
from causal_core.tables.names import find_name
from causal_core.tables.numbers import Spellings, find_spellings, with_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.pieces import Piece, Scan, read_piece
from causal_core.tables.plan import Plan, make_plan
from causal_core.tables.roles import find_roles
from causal_core.tables.unfolding import unfold
from causal_core.tables.width import WIDE, check_width, head_of_frame, needed_columns


@dataclass(frozen=True)
class Survey:
    """A sample's plan and spellings, and the sample as the plan reads it."""

    plan: Plan
    spellings: Spellings
    frame: pd.DataFrame
    times: np.ndarray | None

    def read(self) -> tuple[Plan, Piece, Scan]:
        """The rows, read again if they show missing-value codes, and the plan that has those."""
        plan = self.plan
        while True:
            piece = read_piece(self.frame, self.times, plan)
            # Before resampling, times may repeat, and only the values are of interest.
            scan = (replace(piece, times=None) if plan.options.resample else piece).scan(plan)
            if (revised := revise(plan, [scan])) is None:
                return plan, piece, scan
            plan = revised


def survey(data: Any, options: TableOptions, notes: tuple[Note, ...] = ()) -> Survey:
    """``notes`` tell what was done to the data before."""
    frame, omitted = as_frame(data, options)
    frame, unfolded = unfold(frame, options)
    frame, keys = plain_frame(frame)
    frame, nested = _without_nested(_narrowed(frame, keys, options), options)
    notes = (*notes, *omitted, *unfolded, *nested)
    if frame.empty:
        raise InputError(f"The table has no {'rows' if len(frame.columns) else 'columns'}.")
    spellings = find_spellings(frame, options)
    frame, roles, times = find_roles(with_numbers(frame, spellings), keys, spellings, options)
    if roles.time is None and (options.resample is not None or options.time_zone):
        option = "--time-zone" if options.time_zone else "--resample"
        raise InputError(f"{option} needs a time column, and none was found; name it with --time.")
    if roles.long:
        frame, times, note = widen(frame, times, roles, options)
        keys, notes = (), (*notes, note)
    plan = make_plan(frame, times, keys, roles, spellings, options, notes)
    return Survey(plan, spellings, frame, times)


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
