"""The answers of `Graph.effect` and `Graph.forecast` in plain words."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from causal_core.data.report.names import one_line, short_names
from causal_core.data.report.summary import align, wrap
from causal_core.data.report.wording import amount, count
from causal_core.notes import list_names
from causal_core.tables.rows import TimeStep

# A response is complete once it stays this close to its last value, if that is early enough.
_COMPLETE, _EARLY = 0.05, 0.8
_SHOWN_STEPS = 4
_NAME_WIDTH = 30


def effect_text(table: pd.DataFrame, step: TimeStep | None = None, most: int = 20) -> str:
    """A sentence for each series that responds, clearest first, and the notes.

    ``step`` is the graph's, for delays in time units.
    """
    cause, bare = table.attrs["cause"], pd.DataFrame(table)
    others = bare[bare["effect"] != cause].dropna(subset="estimate")
    every = [rows for _, rows in others.groupby(["effect", "level"], sort=False)]
    moved = sorted((rows for rows in every if rows["estimate"].any()), key=_clarity, reverse=True)
    sentences = [
        response_sentence(rows, table.attrs, step) + _routes(rows) for rows in moved[:most]
    ]
    if len(moved) > most:
        sentences.append(f"{len(moved) - most:,} more respond; the table has them all.")
    responding = {rows["effect"].iloc[0] for rows in moved}
    if still := [name for name in others["effect"].unique() if name not in responding]:
        within = _span(int(table["step"].max()), step)
        sentences.append(f"No effect of {cause} was found on {list_names(still)} within {within}.")
    return "\n".join(_wrapped([*sentences, *_notes(table)]))


def forecast_text(table: pd.DataFrame, most: int = 20) -> str:
    title, cells, remarks = forecast_parts(table, most)
    return "\n".join([*wrap(title), *align(cells), *_wrapped(remarks)])


def forecast_parts(
    table: pd.DataFrame, most: int = 20
) -> tuple[str, list[tuple[str, ...]], list[str]]:
    """A title, a table with a few steps of each series and its skill, and the notes."""
    steps, names = int(table["step"].max()), table["series"].unique()
    shown = np.linspace(1, steps, _SHOWN_STEPS).round()
    rows = table[table["step"].isin(shown) & table["series"].isin(names[:most])]
    cells: list[tuple[str, ...]] = [("series", "step", "time", "estimate", "95% interval", "skill")]
    titles = [
        f"{row.series}: {row.level}" if row.level else row.series for row in rows.itertuples()
    ]
    short, times = short_names(titles, _NAME_WIDTH), rows["time"].astype(str).fillna("")
    for row, title, time in zip(rows.itertuples(), titles, times, strict=True):
        cells.append((short[title], *_forecast_cells(row, time, row.series in table.attrs["set"])))
    if table["time"].isna().all():
        cells = [(*row[:2], *row[3:]) for row in cells]
    given = f", with {list_names(table.attrs['set'])} set" if table.attrs["set"] else ""
    rest = [f"{len(names) - most:,} more series are in the table."] * (len(names) > most)
    skill = (
        "Skill is the share of the squared error of a forecast from the series' own past that the "
        f"graph removes, on the last {table.attrs['held_out']:,} rows when fitted without them."
    )
    skill = skill if table.attrs["held_out"] else "There are too few rows to measure the skill."
    return f"Forecast of {count(steps, 'step')}{given}", cells, [*rest, skill, *_notes(table)]


def response_sentence(
    rows: pd.DataFrame, change: Mapping[Hashable, Any], step: TimeStep | None
) -> str:
    """One series' rows of an effect, whose ``attrs`` are the ``change``."""
    estimate, low, high = (rows[name].to_numpy() for name in ("estimate", "low", "high"))
    name, level, last = rows["effect"].iloc[0], rows["level"].iloc[0], len(rows) - 1
    effect = f"the chance that {name} is {level}" if level else name
    subject, clear = _subject(change), (low > 0) | (high < 0)

    def moves(at: int) -> str:
        sign = 1 if estimate[at] > 0 else -1
        size, *ends = _figures(sign * estimate[at], *sorted((sign * low[at], sign * high[at])))
        return f"{'raises' if sign > 0 else 'lowers'} {effect} by {size} ({' to '.join(ends)})"

    def when(at: int) -> str:
        return f"after {_span(at, step)}" if at else "in the same step"

    if not clear.any():
        at = last if change["kind"] == "step" else int(np.abs(estimate).argmax())
        size, *ends = _figures(estimate[at], low[at], high[at])
        return (
            f"{subject} has no clear effect on {effect}: {size} ({' to '.join(ends)}) {when(at)}."
        )
    start, peak = int(clear.argmax()), int((np.abs(estimate) * clear).argmax())
    if change["kind"] == "pulse" or not clear[-1]:
        fades = "" if clear[-1] else ", and no lasting change is clear"
        return f"{subject} {moves(peak)} at its peak, {when(peak)}{fades}."
    away = np.abs(estimate - estimate[-1]) > max(
        _COMPLETE * abs(estimate[-1]), (high - low)[-1] / 4
    )
    complete = max(int(np.flatnonzero(away).max(initial=-1)) + 1, start)
    if complete > _EARLY * last:
        return f"{subject} {moves(last)} {when(last)}, starting {when(start)}; it may go further."
    if complete == start:
        return f"{subject} {moves(last)}, nearly all of it {when(start)}."
    end = f"after {complete}" if start and not step else when(complete)
    return f"{subject} {moves(last)}, starting {when(start)} and complete {end}."


def _subject(change: Mapping[Hashable, Any]) -> str:
    cause, size = change["cause"], change["size"]
    if isinstance(size, tuple):
        action = f"Switching {cause} from {size[0]} to {size[1]}"
    else:
        action = f"{'Lowering' if size < 0 else 'Raising'} {cause} by {amount(abs(size), 3)}"
    action += " and keeping it there" if change["kind"] == "step" else " once"
    return action + (", by this link alone," if change.get("alone") else "")


def _routes(rows: pd.DataFrame) -> str:
    """The parts of the largest response, if any of it is indirect."""
    row = rows.iloc[int(rows["estimate"].abs().argmax())]
    names = [name for name in rows.columns if name.startswith("via ")] or ["indirect"]
    parts = sorted((name for name in names if row[name]), key=lambda name: -abs(row[name]))
    if abs(row["indirect"]) <= 0.005 * abs(row["estimate"]):
        return ""
    shares = [f"{row[at] / row['estimate']:.0%} {at}" for at in ("direct", *parts) if row[at]]
    return f" At its largest it is {list_names(shares, 4)}."


def _forecast_cells(row: Any, time: str, was_set: bool) -> tuple[str, ...]:
    if pd.isna(row.low):
        estimate, interval = "" if pd.isna(row.estimate) else f"{row.estimate:.0%}", ""
    else:
        estimate, *ends = _figures(row.estimate, row.low, row.high)
        interval = " to ".join(ends)
    skill = "" if was_set or pd.isna(row.skill) else f"{row.skill:z.0%}"
    return str(row.step), one_line(time), estimate, "set" if was_set else interval, skill


def _figures(estimate: float, low: float, high: float) -> list[str]:
    """All to the digit that the interval's width makes worth reading."""
    values, largest = (estimate, low, high), max(abs(low), abs(high))
    if high - low <= 1e-9 * largest or not 1e-5 < largest < 1e12:
        return [amount(value, 4) for value in values]
    digits = int(np.ceil(-np.log10(min((high - low) / 3, largest / 10))))
    return [f"{round(value, digits):z,.{max(digits, 0)}f}" for value in values]


def _clarity(rows: pd.DataFrame) -> float:
    return float((rows["estimate"].abs() / (rows["high"] - rows["low"] + 1e-300)).max())


def _span(steps: int, step: TimeStep | None) -> str:
    return step.describe(steps) if step else count(steps, "step")


def _notes(table: pd.DataFrame) -> list[str]:
    labels = {"info": "Note", "warning": "Warning"}
    return [f"{labels[note.level]}: {note.text}" for note in table.attrs["notes"]]


def _wrapped(sentences: list[str]) -> list[str]:
    return [line for sentence in sentences for line in wrap(sentence)]
