"""A boolean for each of the user's rows, carried through all that is done to the table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.containers import as_frame
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.rows import Layout, Rows

_MASK = "rows that count"


def as_mask(when: Any) -> pd.Series | np.ndarray | None:
    """None if ``when`` holds conditions instead."""
    if isinstance(when, Mapping | str):
        return None
    if callable(when) or not hasattr(when, "__len__"):
        raise InputError(
            "Give when as values by name, as {'month': [12, 1, 2]}, or a boolean for each row."
        )
    if all(isinstance(each, str) for each in when):
        return None
    values = np.asarray(when.fillna(False) if isinstance(when, pd.Series) else when)
    if values.ndim != 1 or not np.isin(values, (0, 1)).all():
        raise InputError("A mask for when must hold one true or false for each row.")
    mask = values.astype(float)
    return pd.Series(mask, when.index) if isinstance(when, pd.Series) else mask


def prepare_masked(
    data: Any, mask: pd.Series | np.ndarray, options: TableOptions, notes: tuple[Note, ...]
) -> tuple[Layout, Rows]:
    """`prepare`, with the mask as the rows' weights. It travels as a column, as rows get sorted."""
    frame, more = as_frame(data, options)
    if len(mask) != len(frame):
        raise InputError(f"The mask for when has {len(mask):,} rows, and the table {len(frame):,}.")
    if isinstance(mask, pd.Series) and mask.index.is_unique and frame.index.isin(mask.index).all():
        mask = mask.reindex(frame.index)
    frame = frame.copy(deep=False)
    frame[_MASK] = np.asarray(mask)
    columns = options.columns and (*options.columns, _MASK)
    layout, rows = prepare(frame, replace(options, columns=columns), (*notes, *more))
    if layout.names[-1] != _MASK:
        raise InputError("A mask for when needs a table with a column for each series.")
    # After resampling, a step counts if most of its rows did.
    weight = 1.0 * (rows.values[-1] > 0.5)
    rows = replace(rows, values=rows.values[:-1], weight=weight)
    return replace(layout, columns=layout.columns[:-1]), rows
