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
from causal_core.tables.resampling import step_near
from causal_core.tables.rows import MANY_RUNS, Column, Layout, TimeAxis
from causal_core.tables.tails import Suspects, Tails, find_codes, merge_tails


def _tails(scans: Sequence[Scan]) -> list[Tails]:
    return [merge_tails(parts) for parts in zip(*(scan.tails for scan in scans), strict=True)]


def _suspects(plan: Plan, scans: Sequence[Scan]) -> dict[str, Suspects]:
    if "none" in plan.options.missing_words:
        return {}
    tails = {s.name: own for s, own in zip(plan.series, _tails(scans), strict=True) if not s.levels}
    known = {code for series in plan.series for code in series.sentinels}
    return dict(zip(tails, find_codes(list(tails.values()), known), strict=True))


def revise(plan: Plan, scans: Sequence[Scan]) -> Plan | None:
    """The plan with the levels and sentinels that the scans have found; None if there are none."""
    suspects, revised = _suspects(plan, scans), list(plan.series)
    for at, series in enumerate(plan.series):
        if series.levels is not None:
            unseen = [text for scan in scans for text in scan.changes.unseen.get(series.name, ())]
            revised[at] = replace(series, levels=sorted_levels([*series.levels, *unseen]))
            if len(revised[at].levels or ()) > MOST_LEVELS:
                raise too_many_levels(series.name)
        elif found := suspects.get(series.name, [[]])[0]:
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
        *_row_notes(plan, placed, scans),
        *_category_notes(plan),
        *value_notes(plan, scans),
    )
    axis = replace(_time_axis(placed), zone=_clock(plan)) if plan.roles.time else None
    n_runs = int(placed.run[-1]) + 1
    layout = Layout(
        columns, placed.n_rows, n_runs, placed.cadence.step, notes, axis, _run_starts(placed)
    )
    if plan.roles.run:
        layout = replace(layout, run_name=plan.roles.run, run_labels=placed.run_labels)
    return log_layout(layout, plan)


def _clock(plan: Plan) -> str:
    """The zone of the clock on the wall, where the times are held in UTC."""
    time = plan.roles.time
    assert time
    in_utc = time.zone or (time.zoned and not time.local)
    return (time.zone or plan.options.time_zone or time.clock or "UTC") if in_utc else ""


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
    yield Note("time", f"Time is {plan.time_name!r}: steps of {step}, from {start} to {end}.")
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


def _row_notes(plan: Plan, placed: Arrangement, scans: Sequence[Scan]) -> Iterator[Note]:
    if plan.roles.run:
        runs = _count(int(placed.run[-1]) + 1, "run")
        text = f"Column {plan.roles.run!r} marks {runs}; no lag reaches from one into the next."
        yield Note("runs", text)
    if empty := sum(scan.changes.empty_rows for scan in scans):
        yield Note("empty-rows", f"Dropped: {_count(empty, 'row')} with no value in any series.")
    if placed.gaps:
        text = (
            f"The rows have {_count(placed.gaps, 'gap')}, of {_count(placed.lost_steps, 'step')} "
            "in all. No lag reaches across a gap."
        )
        advice = _longer_step(plan, placed)
        yield Note("gaps", text + advice, level="warning" if advice else "info")


def _longer_step(plan: Plan, placed: Arrangement) -> str:
    """Advice, if the gaps are so many and short that it keeps more rows: not seasons or nights."""
    absent, counts = placed.lost_steps / (placed.n_rows + placed.lost_steps), np.arange(1, 5)
    kept = (1 - absent**counts) ** 4 / counts  # The share of rows that follow three others.
    if not plan.roles.time or placed.lost_steps > 2.5 * placed.gaps or kept.max() < 1.25 * kept[0]:
        return ""
    step = step_near(counts[kept.argmax()] * placed.cadence.size, plan.roles.time, 6)
    return f" That costs many rows; {step.advice} would keep more."


def _category_notes(plan: Plan) -> Iterator[Note]:
    if names := tuple(series.name for series in plan.series if series.levels):
        text = f"Read as categories: {list_names(names)}."
        binary = (series for series in plan.series if len(series.levels or ()) == 2)
        if higher := [f"{one.name} = {one.levels[1]}" for one in binary if one.levels]:
            text += f" In signs and curves, up means towards {list_names(higher)}."
        yield Note("categories", text, names)


def value_notes(plan: Plan, scans: Sequence[Scan]) -> Iterator[Note]:
    """On the values that were not used, and those that perhaps should not be."""
    changes = [scan.changes for scan in scans]
    if timeless := sum(part.timeless_rows for part in changes):
        text = f"Dropped: {_count(timeless, 'row')} with values but no time."
        yield Note("timeless-rows", text, level="warning")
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
    yield from _sentinel_notes(plan, _suspects(plan, scans))


def _sentinel_notes(plan: Plan, suspects: dict[str, Suspects]) -> Iterator[Note]:
    masked: dict[str, list[str]] = {}
    kept: dict[str, list[str]] = {}
    for series in plan.series:
        for value in series.sentinels:
            masked.setdefault(f"{value:.7g}", []).append(series.name)
        for value in suspects.get(series.name, [[], []])[1]:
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
