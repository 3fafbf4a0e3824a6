"""An xarray object as a table: the variables that run along its time axis."""

import re
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.labels import label_text
from causal_core.tables.limits import MOST_CELLS, MOST_SERIES
from causal_core.tables.names import find_name, unique_names, words
from causal_core.tables.options import TableOptions


def along_time(data: Any, name: str, options: TableOptions) -> tuple[pd.DataFrame, list[Note]]:
    """A variable with further dimensions gives a column for each point, such as "flow[Ulm]"."""
    lone = not hasattr(data, "data_vars")
    dataset = data.to_dataset(name=data.name or "x1") if lone else data
    axis, coordinate = _time_axis(dataset, name, options.time, data.dims[:1] if lone else ())
    panel = find_name(options.series or "", [dim for dim in dataset.dims if dim != axis])
    rows = [*panel, axis]
    bounds = {variable.attrs.get("bounds") for variable in dataset.variables.values()}
    usable = [v for v in dataset.data_vars if v not in (*bounds, coordinate)]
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
    times = _times(dataset[coordinate])
    repeat = n_rows // max(len(times), 1)
    columns = {dim: np.repeat(dataset[dim].to_numpy(), len(times)) for dim in panel}
    columns[coordinate] = np.tile(times, repeat)
    for variable in chosen:
        absent = {dim: dataset.sizes[dim] for dim in rows if dim not in dataset[variable].dims}
        array = dataset[variable].expand_dims(absent).transpose(*rows, ...)
        cells = array.to_numpy().reshape(n_rows, -1)
        cells = np.char.decode(cells) if cells.dtype.kind == "S" else cells
        columns |= zip(_column_names(array, array.dims[len(rows) :], lone), cells.T, strict=True)
    frame = pd.DataFrame(columns).set_index(coordinate)
    if others := [str(v) for v in usable if v not in along]:
        return frame, [Note("left-out", f"Left out, with no time axis: {list_names(others)}.")]
    return frame, []


def _time_axis(
    dataset: Any, name: str, wanted: str | None, usual: tuple[str, ...]
) -> tuple[str, str]:
    """The dimension that is time, and the variable that holds its values."""
    lines = [str(v) for v in (*dataset.variables, *dataset.dims) if dataset[v].ndim == 1]
    timed = [v for v in lines if _is_dated(dataset[v])]
    named = [v for v in lines if re.search(r"\b(time|t|date|step|year)\b", words(v))]
    timed.sort(key=lambda v: (-dataset[v].size, v not in dataset.dims))
    only = list(dataset.dims) if len(dataset.dims) == 1 else list(usual)
    found = find_name(wanted or "", list(dict.fromkeys(lines))) or timed or named or only
    if not found:
        dims = list_names(list(map(str, dataset.dims))) or "none"
        raise InputError(f"{name} has no plain time axis; name one with --time (it has {dims}).")
    return dataset[found[0]].dims[0], found[0]


def _is_dated(variable: Any) -> bool:
    """Whether it holds dates, as a file stores them or as xarray has decoded them."""
    units = variable.attrs.get("units") or variable.encoding.get("units", "")
    return variable.dtype.kind == "M" or " since " in str(units)


def _times(coordinate: Any) -> np.ndarray:
    """Dates where the calendar is the real one, and time elapsed where it is a model's."""
    import xarray

    numbers = coordinate.to_numpy()
    unit, since, _ = str(coordinate.attrs.get("units", "")).partition(" since ")
    if not since:
        return _elapsed(numbers) if len(numbers) and hasattr(numbers[0], "calendar") else numbers
    if unit.lower().startswith(("month", "year")):
        days = 365.2425 if unit.lower().startswith("year") else 365.2425 / 12
        return pd.to_timedelta(numbers * days * 86_400, "s").as_unit("s").to_numpy()
    bare = xarray.Dataset({"at": ("row", numbers, coordinate.attrs)})
    coder = xarray.coders.CFDatetimeCoder(time_unit="us")
    stamps = xarray.decode_cf(bare, decode_times=coder)["at"].to_numpy()
    return stamps if stamps.dtype.kind == "M" else _elapsed(stamps)


def _elapsed(stamps: np.ndarray) -> np.ndarray:
    return (stamps - stamps.min()).astype("timedelta64[us]")


def _column_names(array: Any, dims: tuple[str, ...], lone: bool) -> list[str]:
    """The points of a ``lone`` variable need no more than their own names."""
    varying = [dim for dim in dims if array.sizes[dim] > 1]
    if not varying:
        return [str(array.name)]
    labels = [array[dim].to_numpy().astype(str).tolist() for dim in varying]
    points = [" ".join(map(label_text, point)) for point in pd.MultiIndex.from_product(labels)]
    return unique_names(points if lone else [f"{array.name}[{point}]" for point in points])
