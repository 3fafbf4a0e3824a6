"""An xarray object as a table: the variables that run along its time axis."""

import re
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.calendars import holds_dates
from causal_core.tables.conventions import conform, name_stations, only_valid
from causal_core.tables.labels import label_text
from causal_core.tables.limits import MOST_CELLS, MOST_SERIES
from causal_core.tables.names import find_name, unique_names, words
from causal_core.tables.options import TableOptions


def along_time(data: Any, name: str, options: TableOptions) -> tuple[pd.DataFrame, list[Note]]:
    """A variable with further dimensions gives a column for each point, such as "flow[Ulm]"."""
    lone = not hasattr(data, "data_vars")
    dataset = data.to_dataset(name=data.name or "x1") if lone else data
    dataset, notes = conform(dataset, options.columns or ())
    axis, coordinate = time_axis(dataset, name, options.time, data.dims[:1] if lone else ())
    dataset = name_stations(dataset, axis)
    panel = find_name(options.series or "", [dim for dim in dataset.dims if dim != axis])
    rows = [*panel, axis]
    usable = [v for v in dataset.data_vars if v != coordinate]
    along = [v for v in usable if axis in dataset[v].dims]
    asked = {word.partition("[")[0] for word in options.columns or ()}
    chosen = [v for v in along if any(find_name(word, [v]) for word in asked)] or along
    n_rows = int(np.prod([dataset.sizes[dim] for dim in rows]))
    n_columns = sum(
        np.prod([n for d, n in dataset[v].sizes.items() if d not in rows]) for v in chosen
    )
    if n_columns > MOST_SERIES or n_columns * n_rows > MOST_CELLS:
        raise InputError(
            f"{name} holds {n_columns:,.0f} series of {n_rows:,} steps, and the limits are "
            f"{MOST_SERIES:,} series and {MOST_CELLS:,} values; pick variables with --columns, "
            "or average over regions first."
        )
    times = dataset[coordinate].to_numpy()
    repeat = n_rows // max(len(times), 1)
    columns = {dim: np.repeat(dataset[dim].to_numpy(), len(times)) for dim in panel}
    columns[coordinate] = np.tile(times, repeat)
    for variable in chosen:
        absent = {dim: dataset.sizes[dim] for dim in rows if dim not in dataset[variable].dims}
        array = only_valid(dataset[variable]).expand_dims(absent).transpose(*rows, ...)
        cells = array.to_numpy().reshape(n_rows, -1)
        cells = np.char.decode(cells) if cells.dtype.kind == "S" else cells
        columns |= zip(_column_names(array, array.dims[len(rows) :], lone), cells.T, strict=True)
    frame = pd.DataFrame(columns).set_index(coordinate)
    if others := [str(v) for v in usable if v not in along]:
        notes.append(Note("left-out", f"Left out, with no time axis: {list_names(others)}."))
    return frame, notes


def time_axis(
    dataset: Any, name: str, wanted: str | None, usual: tuple[str, ...]
) -> tuple[str, str]:
    """The dimension that is time, and the variable that holds its values."""
    lines = [str(v) for v in (*dataset.variables, *dataset.dims) if dataset[v].ndim == 1]
    timed = [v for v in lines if holds_dates(dataset[v])]
    named = [v for v in lines if re.search(r"\b(time|t|date|step|year)\b", words(v))]
    timed.sort(key=lambda v: (-dataset[v].size, v not in dataset.dims))
    only = list(dataset.dims) if len(dataset.dims) == 1 else list(usual)
    found = find_name(wanted or "", list(dict.fromkeys(lines))) or timed or named or only
    if not found:
        dims = list_names(list(map(str, dataset.dims))) or "none"
        raise InputError(f"{name} has no plain time axis; name one with --time (it has {dims}).")
    return dataset[found[0]].dims[0], found[0]


def _column_names(array: Any, dims: tuple[str, ...], lone: bool) -> list[str]:
    """The points of a ``lone`` variable need no more than their own names."""
    varying = [dim for dim in dims if array.sizes[dim] > 1]
    if not varying:
        return [str(array.name)]
    labels = [array[dim].to_numpy().astype(str).tolist() for dim in varying]
    points = [" ".join(map(label_text, point)) for point in pd.MultiIndex.from_product(labels)]
    return unique_names(points if lone else [f"{array.name}[{point}]" for point in points])
