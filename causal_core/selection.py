"""Which rows of a prepared table count as effects, and which part each belongs to."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_core.conditions import (
    CALENDAR_PARTS,
    Key,
    calendar_key,
    calendar_values,
    in_ranges,
    split_condition,
)
from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.settings import Settings
from causal_core.tables.names import find_name
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import MOST_VALUES, Layout, Rows, TimeAxis

# The sources of a value that are no series.
CALENDAR, RUN, TICK = -1, -2, -3
# A value that went through a logarithm and back must still match itself.
_DIGITS = 10


@dataclass(frozen=True)
class Reading:
    """How a key's value is read from a row. ``source`` is a series' position, or as above."""

    key: Key
    source: int
    logged: bool = False

    def of(self, rows: Rows, axis: TimeAxis | None) -> np.ndarray:
        if self.source == CALENDAR:
            assert axis is not None
            dates = pd.DatetimeIndex(axis.on_clock(rows.tick))
            return calendar_values(self.key.name, dates).astype(float)
        if self.source < 0:
            return (rows.run if self.source == RUN else rows.tick).astype(float)
        values = rows.values[self.source]
        return np.exp(values).round(_DIGITS) if self.logged else values


@dataclass(frozen=True)
class Condition:
    """``wanted`` are the user's words for the ``ranges``."""

    reading: Reading
    ranges: tuple[tuple[float, float], ...]
    wanted: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selection:
    """The rows that meet all the ``conditions``. ``by`` tells their parts apart."""

    axis: TimeAxis | None = None
    conditions: tuple[Condition, ...] = ()
    by: Reading | None = None

    def weights(self, rows: Rows) -> np.ndarray | None:
        """How many times each row counts; None if each does once."""
        weights = rows.weight
        for each in self.conditions:
            matches = in_ranges(each.reading.of(rows, self.axis), each.ranges)
            weights = matches * (1.0 if weights is None else weights)
        return weights

    def counted(self, rows: Rows) -> np.ndarray:
        weights = self.weights(rows)
        return np.ones(len(rows), bool) if weights is None else weights > 0

    def parts(self, rows: Rows) -> np.ndarray:
        """NaN for a row in none."""
        return self.by.of(rows, self.axis) if self.by else np.full(len(rows), np.nan)

    @property
    def notes(self) -> list[Note]:
        readings = [*(each.reading for each in self.conditions), *filter(None, [self.by])]
        if not (self.axis and self.axis.zone and any(each.source == CALENDAR for each in readings)):
            return []
        return [
            Note(
                "clock", f"Days and hours are those of {self.axis.zone}; --time-zone gives another."
            )
        ]

    def within(self, part: Condition) -> Selection:
        return replace(self, conditions=(*self.conditions, part), by=None)


def plan_selection(layout: Layout, settings: Settings) -> Selection:
    conditions = []
    for name, wanted in map(split_condition, settings.when):
        reading = _find_reading(layout, name, "--when")
        conditions.append(Condition(reading, reading.key.ranges(wanted), wanted))
    by = _find_reading(layout, settings.by, "--by") if settings.by else None
    return Selection(layout.axis if conditions or by else None, tuple(conditions), by)


def with_keys(options: TableOptions, settings: Settings) -> TableOptions:
    """A column that tells the rows apart is read, even if it is not among those chosen."""
    if not options.columns:
        return options
    keys = [*(split_condition(text)[0] for text in settings.when), *filter(None, [settings.by])]
    return replace(
        options, columns=(*options.columns, *(key for key in keys if not calendar_key(key)))
    )


def _find_reading(layout: Layout, name: str, option: str) -> Reading:
    """A column comes before a calendar part of the same name."""
    names = [*layout.names, *filter(None, [layout.run_name])]
    if len(found := find_name(name, names)) == 1:
        if found[0] == layout.run_name:
            if not layout.run_labels:
                raise InputError(
                    f"{option} takes up to {MOST_VALUES} runs, and there are {layout.n_runs:,}."
                )
            return Reading(Key(found[0], layout.run_labels), RUN)
        column = layout.columns[at := names.index(found[0])]
        return Reading(Key(column.name, column.levels), at, column.logged)
    dated = layout.axis is not None and isinstance(layout.axis.start, str)
    if (key := calendar_key(name)) and dated:
        return Reading(key, CALENDAR)
    if key:
        raise InputError(
            f"{option} {name} needs dates, and the table has none; name their column with --time."
        )
    parts = f", and its dates have {list_names(CALENDAR_PARTS)}" if dated else ""
    raise InputError(
        f"There is no column {name!r} for {option}; the table has {list_names(names)}{parts}."
    )
