"""The values that a key takes: the parts of a table, and why `when` matches nothing."""

from dataclasses import replace

import numpy as np

from causal_core.conditions import in_ranges
from causal_core.errors import InputError
from causal_core.method import Sums, Table, with_lead
from causal_core.selection import Reading, Selection
from causal_core.tables.rows import MOST_VALUES, Rows, Span


def count_values(table: Table, selection: Selection, reading: Reading) -> dict[int, np.ndarray]:
    """For the start of each chunk, its selected rows' distinct values, in order.

    Past `MOST_VALUES`, a chunk gives only its lowest and its highest.
    """
    sums = table.scan("Parts", count_in_chunk, replace(selection, by=reading))
    return {int(start): counts for start, counts in sums.items()}


def count_in_chunk(selection: Selection, rows: Rows, chunk: Span) -> Sums:
    rows = rows.cut(Span(chunk.start - with_lead(chunk).start, len(rows)))
    values = selection.parts(rows)[selection.counted(rows)]
    values = np.unique(values[~np.isnan(values)])
    if len(values) > MOST_VALUES + 1:
        values = values[np.r_[:MOST_VALUES, -1]]
    return {str(chunk.start): values}


def distinct(counts: dict[int, np.ndarray]) -> np.ndarray:
    return np.unique(np.hstack(list(counts.values())))


def no_match(table: Table, selection: Selection) -> InputError:
    """The error for the first condition that leaves no row, with the values that it could have."""
    for at, condition in enumerate(selection.conditions):
        key, earlier = condition.reading.key, selection.conditions[:at]
        values = distinct(
            count_values(table, replace(selection, conditions=earlier), condition.reading)
        )
        if not in_ranges(values, condition.ranges).any() or at == len(selection.conditions) - 1:
            if len(values) > 24 and not key.levels:
                ends = f"from {values[0]:.6g} to {values[-1]:.6g} (give a range, as LOW..HIGH)"
                return key.refuse(condition.wanted, ends, bool(earlier))
            return key.refuse(condition.wanted, values, bool(earlier))
    return InputError("The mask for when leaves no row.")
