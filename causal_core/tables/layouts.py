"""A table's layout from its scans, with a note for all that was done to it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_core.notes import Note, list_names
from causal_core.tables.arrangement import Arrangement
from causal_core.tables.cadence import SECONDS_IN, show_time
from causal_core.tables.labels import sorted_levels
from causal_core.tables.logarithms import log_layout
from causal_core.tables.pieces import Changes, Scan
from causal_core.tables.plan import MOST_LEVELS, Plan, too_many_levels
from causal_core.tables.rows import MANY_RUNS, Column, Layout, TimeAxis
from causal_core.tables.tails import Tails, find_sentinels, merge_tails

# With more gaps than this share of the rows, few rows keep all their lags.
_MANY_GAPS = 0.1


def _tails(scans: Sequence[Scan]) -> list[Tails]:
    return [merge_tails(parts) for parts in zip(*(scan.tails for scan in scans), strict=True)]


def revise(plan: Plan, scans: Sequence[Scan]) -> Plan | None:
    """The plan with the levels and sentinels that the scans have found; None if there are none."""
    guessing = "none" not in plan.options.missing_words
    revised = list(plan.series)
    for at, (series, tails) in enumerate(zip(plan.series, _tails(scans), strict=True)):
        if series.levels is not None:
            unseen = [text for scan in scans for text in scan.changes.unseen.get(series.name, ())]
            revised[at] = replace(series, levels=sorted_levels([*series.levels, *unseen]))
            if len(revised[at].levels or ()) > MOST_LEVELS:
                raise too_many_levels(series.name)
        elif guessing and (found := find_sentinels(tails)[0]):
            revised[at] = replace(series, sentinels=(*series.sentinels, *found))
    return None if tuple(revised) == plan.series else replace(plan, series=tuple(revised))


def make_layout(plan: Plan, scans: Sequence[Scan], placed: Arrangement) -> Layout:
    tails = _tails(scans)
    changes = [scan.changes for scan in scans]
    columns = tuple(
        Column(series.name, own.low, own.high, int(own.missing), series.levels or ())
        for series, own in zip(plan.series, tails, strict=True)
    )
    notes = (
        *plan.notes,
        *_time_notes(plan, placed, changes),
        *_row_notes(plan, placed, changes),
        *_value_notes(plan, changes),
        *_sentinel_notes(plan, tails),
    )
    axis = _time_axis(placed) if plan.roles.time else None
    n_runs = int(placed.run[-1]) + 1
    layout = Layout(
        columns, placed.n_rows, n_runs, placed.cadence.step, notes, axis, _run_starts(placed)
    )
    return log_layout(layout, plan)


def _time_axis(placed: Arrangement) -> TimeAxis:
    start, cadence = placed.period[0], placed.cadence
    if not isinstance(start, np.datetime64):
        return TimeAxis(start.item(), float(cadence.size))
    if cadence.days is not None and cadence.ticks is not None:
        days, ticks = cadence.days.astype(np.int64).tolist(), cadence.ticks.tolist()
        return TimeAxis(str(start), cadence.size, 0, tuple(days), tuple(ticks))
    months = cadence.size / SECONDS_IN["month"]
    whole = round(months) * (abs(months - round(months)) < 1e-6)
    return TimeAxis(str(start), float(cadence.size), whole)


def _run_starts(placed: Arrangement) -> tuple[int, ...]:
    starts = placed.tick[np.r_[True, np.diff(placed.run) > 0]]
    times = (placed.tick + placed.count).max()
    apart = len(starts) >= MANY_RUNS and placed.n_rows + placed.lost_steps < MANY_RUNS * times
    return tuple(starts.tolist()) if apart and starts.any() else ()


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _time_notes(plan: Plan, placed: Arrangement, changes: list[Changes]) -> Iterator[Note]:
    if plan.roles.time is None:
        text = "No column was used as time: the rows were taken as equal steps, oldest first."
        yield Note("time", text)
        return
    start, end = map(show_time, placed.period)
    step = placed.cadence.describe()
    yield Note("time", f"Time is {placed.time_name!r}: steps of {step}, from {start} to {end}.")
    if plan.options.resample:
        rows = _count(sum(part.source_rows for part in changes), "row")
        text = f"{rows} were averaged over steps of {step}; a category keeps its last value."
        yield Note("resampled", text)
    moves = np.diff(placed.piece)[np.diff(placed.run) == 0]
    if any(part.falling for part in changes) or (moves < 0).any():
        mixed = any(part.rising for part in changes) or (moves > 0).any()
        state = "out of time order" if mixed else "newest first"
        yield Note("order", f"The rows were {state}, and were put oldest first.")
    if placed.cadence.holidays:
        days = _count(placed.cadence.holidays, "absent working day")
        yield Note("holidays", f"Taken as holidays, which lags pass over like weekends: {days}.")


def _row_notes(plan: Plan, placed: Arrangement, changes: list[Changes]) -> Iterator[Note]:
    if plan.roles.run:
        runs = _count(int(placed.run[-1]) + 1, "run")
        text = f"Column {plan.roles.run!r} marks {runs}; no lag reaches from one into the next."
        yield Note("runs", text)
    if empty := sum(part.empty_rows for part in changes):
        yield Note("empty-rows", f"Dropped: {_count(empty, 'row')} with no value in any series.")
    if timeless := sum(part.timeless_rows for part in changes):
        text = f"Dropped: {_count(timeless, 'row')} with values but no time."
        yield Note("timeless-rows", text, level="warning")
    if placed.gaps:
        text = (
            f"The rows have {_count(placed.gaps, 'gap')}, of {_count(placed.lost_steps, 'step')} "
            "in all. No lag reaches across a gap."
        )
        if placed.gaps <= _MANY_GAPS * placed.n_rows:
            yield Note("gaps", text)
        else:
            advice = " That costs many rows; a longer step, with --resample, would keep more."
            yield Note("gaps", text + advice, level="warning")


def _value_notes(plan: Plan, changes: list[Changes]) -> Iterator[Note]:
    if names := tuple(series.name for series in plan.series if series.levels):
        text = f"Read as categories: {list_names(names)}."
        binary = (series for series in plan.series if len(series.levels or ()) == 2)
        if higher := [f"{one.name} = {one.levels[1]}" for one in binary if one.levels]:
            text += f" In signs and curves, up means towards {list_names(higher)}."
        yield Note("categories", text, names)
    infinite = sum((Counter(part.infinite) for part in changes), Counter[str]())
    if names := tuple(series.name for series in plan.series if infinite[series.name]):
        cells = _count(infinite.total(), "infinite value")
        yield Note(
            "infinite", f"Read as missing: {cells}, in {list_names(names)}.", names, "warning"
        )
    masked = sum((Counter(part.masked) for part in changes), Counter[str]())
    declared = (series.name for series in plan.series if not series.sentinels)
    if names := tuple(name for name in declared if masked[name]):
        cells = _count(sum(masked[name] for name in names), "value")
        yield Note(
            "declared-missing", f"Read as missing, as asked: {cells} in {list_names(names)}.", names
        )


def _sentinel_notes(plan: Plan, tails: list[Tails]) -> Iterator[Note]:
    masked: dict[str, list[str]] = {}
    kept: dict[str, list[str]] = {}
    for series, own in zip(plan.series, tails, strict=True):
        for value in series.sentinels:
            masked.setdefault(f"{value:.7g}", []).append(series.name)
        for value in find_sentinels(own)[1] if series.levels is None else ():
            kept.setdefault(f"{value:.7g}", []).append(series.name)
    for code, names in masked.items():
        text = (
            f"{code} was read as missing in {list_names(names)}, as it lies far outside the other "
            "values; --missing none keeps it as a value."
        )
        yield Note("sentinel", text, tuple(names), "warning")
    for code, names in kept.items():
        text = (
            f"{code} is repeated in {list_names(names)}, far outside the other values, and was "
            f"used as it is; if it stands for no value, say so with --missing {code}."
        )
        yield Note("sentinel", text, tuple(names), "warning")
