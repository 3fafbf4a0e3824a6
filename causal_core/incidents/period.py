"""The times of a table's rows, and the rows between two times that a user typed."""

import re

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.incidents.analysis import check_normal_rows
from causal_core.tables.cadence import show_time
from causal_core.tables.rows import Layout, Rows, Span, TimeAxis


def in_time_order(layout: Layout, rows: Rows) -> Rows:
    """Runs may follow one another, but an incident has no place among runs that share times."""
    if layout.axis is None or (np.diff(rows.tick) > 0).all():
        return rows
    ticks, order = np.unique(rows.tick, return_index=True)
    if len(ticks) < len(rows):
        raise InputError(
            f"The table holds {layout.n_runs:,} runs that share their times; "
            "give a table of only the run that had the incident."
        )
    return Rows(rows.values[:, order], ticks, rows.run[order])


def row_times(layout: Layout, rows: Rows) -> np.ndarray:
    """With no time column, the rows are numbered from 0."""
    if layout.axis is None:
        return np.arange(len(rows))
    return layout.axis.shown(rows.tick, layout.notes)


def rows_between(axis: TimeAxis | None, tick: np.ndarray, start: str, end: str | None) -> Span:
    """Both ends count, and a date as the ``end`` covers its whole day.

    A time with no offset is on the table's own clock.
    """
    times = axis.times(tick) if axis else np.arange(len(tick))
    clock, zone = (axis.on_clock(tick), axis.zone) if axis else (times, "")
    first = int(np.searchsorted(times, _read_time(start, clock, zone, "--from")))
    stop = len(times)
    if end is not None:
        stop = int(np.searchsorted(times, _read_time(end, clock, zone, "--to"), "right"))
    if stop <= first or not first:
        raise InputError(
            f"No row lies {'in the incident' if first else 'before --from'}; "
            f"the table runs from {show_time(clock[0])} to {show_time(clock[-1])}."
        )
    check_normal_rows(first)
    return Span(first, stop)


def _read_time(text: str, clock: np.ndarray, zone: str, option: str) -> np.ndarray:
    dated, is_end = clock.dtype.kind == "M", option == "--to"
    try:
        time = np.array(_read_date(text.strip(), clock, zone, is_end) if dated else float(text))
    except ValueError:
        time = np.array(np.nan)
    if pd.isna(time):
        kind = {"M": "a time", "f": "a number"}.get(clock.dtype.kind, "a row number")
        example = show_time(clock[len(clock) // 2])
        raise InputError(f"{option} takes {kind} such as {example}, not {text!r}.")
    return time


def _read_date(text: str, clock: np.ndarray, zone: str, is_end: bool) -> np.datetime64:
    """In UTC. A time of day will do for a table that lies within one day."""
    days = clock[[0, -1]].astype("datetime64[D]")
    if days[0] == days[1] and re.match(r"\d\d?:\d\d", text):
        text = f"{days[0]} {text}"
    elif is_end and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        text += " 23:59:59.999999"
    time = pd.to_datetime(text, format="ISO8601")
    if time.tzinfo is None:
        # Of an hour that comes twice, an incident takes both.
        time = time.tz_localize(zone or "UTC", ambiguous=not is_end, nonexistent="shift_forward")
    return time.tz_convert(None).to_datetime64()
