"""Telling the fields in xarray datasets from their plain series, and stacking their pieces."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.fields.field import Field, Piece
from causal_core.fields.grid import Grid, area_name, find_coordinate
from causal_core.fields.options import FieldOptions
from causal_core.notes import Note, list_names
from causal_core.tables.cadence import show_time
from causal_core.tables.calendars import holds_dates
from causal_core.tables.conventions import conform
from causal_core.tables.names import find_name, unique_names
from causal_core.tables.options import TableOptions
from causal_core.tables.variables import along_time, time_axis

MOST_GRID_CELLS = 10_000_000
MOST_STEPS = 100_000
MOST_LAYERS = 8
# Up to so many points of a grid, or of a list of stations, each stays a series of its own.
_FEW_CELLS, _FEW_STATIONS = 24, 1_000
_AXES = re.compile(r"r?lat\w*|r?lon\w*|n?[xyij]c?|rows?|col(umn)?s?|(north|east)ing", re.I)


@dataclass(frozen=True)
class Contents:
    """The fields of some datasets. ``tables`` holds the other series of each, by its name."""

    fields: list[Field]
    tables: dict[str, pd.DataFrame]
    notes: list[Note]


def find_fields(
    datasets: Iterable[tuple[str, Any]], table: TableOptions, options: FieldOptions, always: bool
) -> Contents:
    """``datasets`` come with their names. With ``always``, even a few points are a field."""
    stacks: list[Field] = []
    tables, notes = {}, []
    for source, data in datasets:
        dataset, said = _conformed(data, source, table)
        if own := _fields_in(dataset, source, table, always):
            dataset, time = dataset.drop_vars([one.variable for one in own]), own[0].pieces[0].time
            dataset = dataset[[name for name, v in dataset.data_vars.items() if time in v.dims]]
        for field in own:
            _stack(field, stacks)
        if dataset.data_vars:
            tables[source], omitted = along_time(dataset, source, table)
            said += omitted
        notes += said
    fields = [_at_levels(field, options.levels) for field in _named_apart(stacks)]
    return Contents(fields, tables, list(dict.fromkeys(notes)))


def holds_fields(data: Any, source: str, table: TableOptions, always: bool) -> bool:
    """Whether a dataset or a DataArray has a gridded variable. Nothing large is read."""
    flat = not hasattr(data, "data_vars") and data.ndim < 2
    return not flat and bool(_fields_in(_conformed(data, source, table)[0], source, table, always))


def _conformed(data: Any, source: str, table: TableOptions) -> tuple[Any, list[Note]]:
    dataset = data if hasattr(data, "data_vars") else data.to_dataset(name=data.name or source)
    dated = {name: own.ndim for name, own in dataset.coords.items() if holds_dates(own)}
    if dated and not any(dated.values()):  # A file of one map among many.
        time = "time" if "time" in dated else next(iter(dated))
        dataset = dataset.expand_dims(time)
    return conform(dataset, table.columns or ())


def _fields_in(dataset: Any, source: str, table: TableOptions, always: bool) -> list[Field]:
    dataset = _with_places(dataset)
    if not any(_is_grid(array, "", always) for array in dataset.data_vars.values()):
        return []
    time, coordinate = time_axis(dataset, source, table.time, ())
    # Points that are picked by name, or that are the runs of a panel, are not a field.
    points = {word.partition("[")[0] for word in table.columns or () if "[" in word}
    fields, times = [], dataset[coordinate].to_numpy()
    for name, array in dataset.data_vars.items():
        flat = _horizontal(array, time)
        if time not in array.dims or not _is_grid(array, time, always):
            continue
        if name in points or table.series in array.dims or array.dtype.kind not in "fiub":
            continue
        single = [dim for dim, n in array.sizes.items() if n == 1 and dim not in (time, *flat)]
        array = array.isel(dict.fromkeys(single, 0))
        piece = Piece(array.variable, time, coordinate, times, source, table.missing_numbers)
        layered = tuple(str(dim) for dim in array.dims if dim not in (time, *flat))
        fields.append(Field(str(name), str(name), Grid.of(array, time), (piece,), layered))
    return fields


def _with_places(dataset: Any) -> Any:
    """Some files do not mark their latitudes, longitudes and areas as coordinates."""
    places = [find_coordinate(dataset, kind, "") for kind in ("latitude", "longitude")]
    areas = map(area_name, dataset.data_vars.values())
    return dataset.set_coords([name for name in (*places, *areas) if name in dataset.data_vars])


def _is_grid(array: Any, time: str, always: bool) -> bool:
    flat = _horizontal(array, time)
    few = _FEW_CELLS if flat[1:] else _FEW_STATIONS
    return bool(flat) and (always or prod(array.sizes[dim] for dim in flat) > few)


def _horizontal(array: Any, time: str) -> tuple[str, ...]:
    places = [find_coordinate(array, kind, time) for kind in ("latitude", "longitude")]
    if all(places):
        return tuple(dim for dim in array.dims if any(dim in array[name].dims for name in places))
    axes = [
        dim
        for dim in array.dims
        if dim != time and (_AXES.fullmatch(str(dim)) or array[dim].attrs.get("axis") in ("X", "Y"))
    ]
    return tuple(axes) if len(axes) == 2 else ()


def _stack(field: Field, stacks: list[Field]) -> None:
    """Add it to the field that it is a piece of, or else as a field of its own."""
    for at, stack in enumerate(stacks):
        if _continues(stack, field):
            stacks[at] = replace(stack, pieces=(*stack.pieces, *field.pieces))
            return
    stacks.append(field)


def _named_apart(stacks: list[Field]) -> list[Field]:
    """A name that clashes takes its file's."""
    uses = Counter(stack.name for stack in stacks)
    stems = (PurePosixPath(stack.pieces[0].source).stem for stack in stacks)
    names = unique_names(
        stack.name if uses[stack.name] == 1 else f"{stem}_{stack.name}"
        for stack, stem in zip(stacks, stems, strict=True)
    )
    return [replace(stack, name=name) for stack, name in zip(stacks, names, strict=True)]


def _continues(stack: Field, field: Field) -> bool:
    if stack.name != field.name or stack.times.dtype.kind != field.times.dtype.kind:
        return False
    shared = np.intersect1d(stack.times, field.times)
    same_cells = stack.grid.matches(field.grid)
    files = f"{stack.pieces[-1].source} and {field.pieces[0].source}"
    if 2 * len(shared) > min(len(stack.times), len(field.times)):
        return False
    if same_cells and len(shared):
        raise InputError(
            f"{files} both hold {field.name} at {show_time(shared[0])}; keep each time in one file."
        )
    if same_cells and stack.units != field.units:
        raise InputError(f"{files} hold {field.name} in different units; convert one of them.")
    return same_cells


def _at_levels(field: Field, levels: tuple[str, ...]) -> Field:
    if not levels or not field.layered:
        return field
    labels = {dim: field.grid.labels(dim) for dim in field.layered}
    wanted = {re.sub(r"\.0*$", "", level) for level in levels}
    if absent := wanted.difference(*labels.values()):
        known = list_names([label for own in labels.values() for label in own], 40)
        raise InputError(f"{field.name} has no level {min(absent)}; it has {known}.")
    where = {dim: [at for at, x in enumerate(own) if x in wanted] for dim, own in labels.items()}
    return field.select(
        field.name, {dim: at if at[1:] else at[0] for dim, at in where.items() if at}
    )


def chosen_layers(contents: Contents, table: TableOptions) -> list[Field]:
    """The fields that ``--columns`` names or names a pattern of; else all, if any is needed."""
    words = table.columns or ()
    if words and {*words} <= {name for frame in contents.tables.values() for name in frame}:
        return []
    picked = [
        field
        for field in contents.fields
        if any(is_picked(field, word) or word.startswith(field.name) for word in words)
    ]
    layers = [layer for field in picked or contents.fields for layer in _layers_of(field)]
    for layer in layers:
        check_size(layer)
    return layers


def _layers_of(field: Field) -> list[Field]:
    """A field for each level or member, such as "z500"."""
    labels = [list(enumerate(field.grid.labels(dim))) for dim in field.layered]
    if (count := prod(map(len, labels))) > MOST_LAYERS:
        raise InputError(
            f"{field.name} has {count:,} layers along {list_names(field.layered)}; "
            f"pick up to {MOST_LAYERS} with --level, such as --level {labels[0][0][1]}."
        )
    joint = "_" * field.name[-1].isdigit()
    return [
        field.select(
            field.name + joint * bool(layer) + "_".join(label for _, label in layer),
            {dim: at for dim, (at, _) in zip(field.layered, layer, strict=True)},
        )
        for layer in product(*labels)
    ]


def is_picked(field: Field, word: str) -> bool:
    return bool(find_name(word, [field.name, field.variable]))


def check_size(field: Field) -> None:
    """Refuse a field that is too large or too short, or whose times cannot be used."""
    times = field.times
    if field.grid.size > MOST_GRID_CELLS or len(times) > MOST_STEPS:
        raise InputError(
            f"{field.name} has {field.grid.size:,} cells and {len(times):,} steps, and the limits "
            f"are {MOST_GRID_CELLS:,} and {MOST_STEPS:,}; average it in space or time first."
        )
    if len(times) < 12:
        raise InputError(
            f"{field.name} has only {len(times)} of the 12 or more times that it needs."
        )
    if times.dtype.kind not in "Mmfiu" or pd.isna(times).any() or (times[1:] == times[:-1]).any():
        raise InputError(
            f"The times of {field.name} repeat, are missing or are text; "
            "give each step a date or a number of its own."
        )
