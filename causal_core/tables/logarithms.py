"""Series that the user asked to have as logarithms, so that their ratios are what is analysed."""

from dataclasses import replace

import numpy as np

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.names import name_matcher
from causal_core.tables.plan import Plan
from causal_core.tables.rows import Column, Layout, Rows


def log_layout(layout: Layout, plan: Plan) -> Layout:
    if not (places := _places(plan)):
        return layout
    columns = [
        _logged(column) if at in places else column for at, column in enumerate(layout.columns)
    ]
    names = tuple(column.name for column in columns if column.logged)
    text = f"Analysed as natural logarithms: {list_names(names)}."
    return replace(layout, columns=tuple(columns), notes=(*layout.notes, Note("log", text, names)))


def log_rows(rows: Rows, plan: Plan) -> Rows:
    """Call this once `log_layout` has found every value to be positive."""
    if not (places := _places(plan)):
        return rows
    values = rows.values.copy()
    values[places] = np.log(values[places])
    return replace(rows, values=values)


def _places(plan: Plan) -> list[int]:
    if not plan.options.log:
        return []
    names = [series.name for series in plan.series]
    chosen = set(map(name_matcher(names, "--log"), plan.options.log))
    return [at for at, name in enumerate(names) if name in chosen]


def _logged(column: Column) -> Column:
    if column.levels:
        raise InputError(f"Column {column.name!r} holds categories; leave it out of --log.")
    if column.low <= 0:
        raise InputError(
            f"Column {column.name!r} goes down to {column.low:g}, which has no logarithm; leave it "
            "out of --log, or add a constant to it first."
        )
    low, high = np.log([column.low, column.high]).tolist()
    return replace(column, low=low, high=high, logged=True)
