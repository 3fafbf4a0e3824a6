"""Columns that only restate the time or number the rows, and so are no series."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from causal_core.tables.cadence import YEAR, elapsed
from causal_core.tables.frames import first_moves, is_number
from causal_core.tables.time_column import holds_dates
from causal_core.tables.time_names import kind_of, restates_time
from causal_core.tables.time_numbers import advances, as_time, is_grid, known_numbers, like_years
from causal_core.tables.times import TimeReading, as_instants


def is_bookkeeping(column: pd.Series) -> bool:
    """As its name suggests, and its values bear out."""
    name = str(column.name)
    if holds_dates(column) or kind_of(name) == "date":
        return True
    if restates_time(name):
        return not is_number(column) or not (known_numbers(column) % 1).any()
    if not is_number(column) or kind_of(name) in (None, "calendar"):
        return False
    known = known_numbers(column)
    return is_grid(known) or (kind_of(name) in ("time", "year") and advances(known))


def second_clocks(frame: pd.DataFrame, time: TimeReading, times: np.ndarray) -> set[str]:
    """Under any name, the numbers that count the rows or keep step with the time."""
    names, moves = first_moves(frame, 50)
    counts, balance = (~np.isnan(moves)).sum(axis=0), np.nansum(np.sign(moves), axis=0)
    one_way = (np.abs(balance) > 0.9 * counts) & (counts > 8)
    others = set(compress(names, one_way)).difference(time.columns)
    return {name for name in others if _keeps_step(frame[name], as_instants(time, times))}


def _keeps_step(column: pd.Series, times: np.ndarray) -> bool:
    reading, known = as_time(column), known_numbers(column)
    if (np.abs(np.diff(known)) == 1).mean() > 0.98:
        return True
    reading = replace(reading, unit=YEAR) if reading.is_plain and like_years(known) else reading
    own = as_instants(reading, reading.read(column.to_frame()))
    both = ~np.isnan(own) & ~np.isnan(times)
    own, times = own[both], times[both]
    waits = elapsed(times[:-1], times[1:])
    if own.dtype.kind == times.dtype.kind == "M":
        return bool(np.ptp(elapsed(times, own)) <= np.median(np.abs(waits)))
    moves = elapsed(own[:-1], own[1:])
    return np.allclose(moves * waits[0], waits * moves[0], 1e-6, 0)
