"""The times of a table's rows, and the rows between two times that a user typed."""

import re

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.incidents.analysis import check_normal_rows
from causal_core.tables.cadence import show_time
from causal_core.tables.rows import Layout, Rows, Span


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
    return np.array([layout.axis.at(tick) for tick in rows.tick.tolist()])


def rows_between(times: np.ndarray, start: str, end: str | None) -> Span:
    """Both ends count, and a date as the ``end`` covers its whole day."""
    first = int(np.searchsorted(times, _read_time(start, times, "--from")))
    stop = len(times)
    if end is not None:
        last = _read_time(end, times, "--to")
        if times.dtype.kind == "M" and re.fullmatch(r"\d{4}-\d\d-\d\d", end.strip()):
            last += np.timedelta64(1, "D") - np.timedelta64(1, "us")
        stop = int(np.searchsorted(times, last, "right"))
    if stop <= first or not first:
        raise InputError(
            f"No row lies {'in the incident' if first else 'before --from'}; "
            f"the table runs from {show_time(times[0])} to {show_time(times[-1])}."
        )
    check_normal_rows(first)
    return Span(first, stop)


def _read_time(text: str, times: np.ndarray, option: str) -> np.ndarray:
    try:
        time = np.array(_read_date(text.strip(), times) if times.dtype.kind == "M" else float(text))
    except ValueError:
        time = np.array(np.nan)
    if pd.isna(time):
        kind = {"M": "a time", "f": "a number"}.get(times.dtype.kind, "a row number")
        example = show_time(times[len(times) // 2])
        raise InputError(f"{option} takes {kind} such as {example}, not {text!r}.")
    return time


def _read_date(text: str, times: np.ndarray) -> np.datetime64:
    """A time of day will do for a table that lies within one day."""
    days = times[[0, -1]].astype("datetime64[D]")
    if days[0] == days[1] and re.match(r"\d\d?:\d\d", text):
        text = f"{days[0]} {text}"
    return pd.to_datetime(text, format="ISO8601", utc=True).tz_localize(None).to_datetime64()
