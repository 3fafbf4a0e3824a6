"""Fields in memory: `effect_map`, and the step that `discover` takes before its table."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from causal_core.arguments import as_names, as_several
from causal_core.conditions import as_conditions
from causal_core.errors import InputError
from causal_core.fields.design import plan_tests
from causal_core.fields.field import Field, scan_here
from causal_core.fields.finding import find_fields, holds_fields
from causal_core.fields.indices import Request, gather_indices
from causal_core.fields.mapping import map_cells, the_field
from causal_core.fields.modes import Modes
from causal_core.fields.options import FieldOptions, MapSettings, Region, no_field
from causal_core.fields.series import reduce_fields, side_by_side
from causal_core.masks import as_mask
from causal_core.notes import Note
from causal_core.progress import reporting
from causal_core.tables.containers import as_frame, is_xarray
from causal_core.tables.names import unique_names
from causal_core.tables.options import TableOptions

Regions = Mapping[str, Iterable[float]]


@reporting()
def effect_map(
    field: Any,
    cause: Any,
    given: Any = (),
    max_lag: int | Literal["auto"] = "auto",
    *,
    alpha: float = 0.05,
    when: Any = (),
    same_time: bool = False,
    regions: Regions | None = None,
    levels: Any = (),
    time: str | None = None,
    columns: Iterable[Hashable] | None = None,
    missing: Iterable[float | str] | float = (),
    resample: str | None = None,
) -> Any:
    """Find where an index acts, by testing every cell of a field as its effect.

    Args:
        field: An xarray DataArray or Dataset with a time axis and a grid. It is read by blocks.
        cause: The index: a dated Series, frame or DataArray; an array with a value for each of the
            field's steps; or the name of a variable, a region, a pattern or a column of ``given``.
        given: Other indices to allow for, in the same forms; one, a list or a dict.
        max_lag: The longest delay to test, in steps; "auto" is 6, or fewer in a short record.
        alpha: The false discovery rate over the map.
        when: The effect's steps to use, such as ``{"month": [12, 1, 2]}``, or a mask of them.
        same_time: Whether to test lag 0 too, where the data cannot say which way a link runs.
        regions: Area means to use as indices, as ``{"nino34": (south, north, west, east)}``.
        levels: The heights, depths or members to map; all, if left out.
        time: The time axis, if it is not found.
        columns: The variable to map, where there are several, and the indices to keep.
        missing: Numbers that stand for no value, such as -99.99.
        resample: A step such as "1month" over which the field and the indices are averaged.

    Returns:
        A Dataset of ``strength``, ``lag``, ``sign``, ``q_value`` and ``p_value`` on the field's
        grid, with NaN where a cell cannot be tested.

    Raises:
        InputError: The data or a setting cannot be used. It is a `ValueError`.
    """
    if not is_xarray(field):
        raise InputError("The field must be an xarray object, as from xarray.open_dataset.")
    dated = is_xarray(when) and when.ndim == 1
    mask = None if when is None else as_mask(when.to_series() if dated else when)
    conditions = as_conditions(when) if mask is None and when is not None else ()
    settings = MapSettings(max_lag, alpha, same_time, conditions)
    table = TableOptions(
        time=time, columns=as_names(columns), missing=as_several(missing), resample=resample
    )
    options = field_options(None, regions, levels)
    contents = find_fields([("field", field)], table, options, always=True)
    mapped = the_field(contents, table)
    others = _by_title(given, "given")
    named = tuple(item for item in others.values() if isinstance(item, str))
    by_name = isinstance(cause, str)
    items = others if by_name else others | {"cause": cause}
    tables = {
        title: _as_index(item, title, mapped, isinstance(given, Mapping) and title in given)
        for title, item in items.items()
        if not isinstance(item, str)
    }
    request = Request(cause if by_name else "cause", named, tables, settings.when, not by_name)
    indices, counted = gather_indices(mapped, contents, request, table, options, scan_here)
    if mask is not None:
        counted = _on_steps(mask, mapped)[np.minimum(indices.starts, len(mapped.times) - 1)] > 0
    tests = plan_tests(indices, counted, settings)
    return map_cells(mapped, indices, tests, settings, scan_here).to_xarray()


def field_options(modes: int | None, regions: Regions | None, levels: Any) -> FieldOptions:
    if not isinstance(regions, Mapping | None):
        raise InputError("Give regions as a dict, such as {'nino34': (-5, 5, 190, 240)}.")
    boxes = tuple(Region.of(name, edges) for name, edges in (regions or {}).items())
    return FieldOptions(modes, boxes, as_names(levels) or ())


def without_fields(
    data: Any, table: TableOptions, options: FieldOptions, detrend: bool
) -> tuple[Any, TableOptions, tuple[Note, ...], tuple[Modes, ...]]:
    """What `prepare` takes, with series in place of any fields, and then their patterns."""
    several = data.values() if isinstance(data, dict) else data
    kinds = set(map(type, several if type(data) in (dict, list, tuple) else [data]))
    items = _by_title(data, "x") if any(hasattr(kind, "reset_coords") for kind in kinds) else {}
    always = options.asks_for_series
    gridded = {
        title: item.rename(title)
        if isinstance(data, dict) and hasattr(type(item), "name")
        else item
        for title, item in items.items()
        if is_xarray(item) and holds_fields(item, title, table, always)
    }
    if not gridded:
        if options != FieldOptions():
            raise no_field()
        return data, table, (), ()
    contents = find_fields(gridded.items(), table, options, always)
    reduced = reduce_fields(contents, table, options, detrend, scan_here)
    plain = {
        title: _as_frame(item, title, isinstance(data, dict))
        for title, item in items.items()
        if title not in gridded
    }
    tables = side_by_side([*reduced.tables.items(), *plain.items()])
    return tables, reduced.options, reduced.notes, reduced.patterns


def _on_steps(mask: pd.Series | np.ndarray, field: Field) -> np.ndarray:
    """A mask follows its own dates if it has all of the field's, and else the field's order."""
    if isinstance(mask, pd.Series) and field.times.dtype.kind == "M" and mask.index.is_unique:
        at = mask.index.get_indexer(pd.Index(field.times))
        if (at >= 0).all():
            return mask.to_numpy()[at]
    return _in_time_order(mask, "when", field)


def _by_title(data: Any, title: str) -> dict[str, Any]:
    if isinstance(data, dict):
        return dict(zip(unique_names(data), data.values(), strict=True))
    if isinstance(data, list | tuple):
        return {f"{title}{at}": item for at, item in enumerate(data, 1)}
    return {} if data is None else {title: data}


def _as_frame(item: Any, title: str, titled: bool) -> pd.DataFrame:
    """A lone series takes its ``title`` if the user gave that, or if it has no name."""
    if getattr(item, "ndim", None) == 1 and hasattr(item, "rename"):
        item = item.rename(title) if titled or item.name is None else item
    return as_frame(item, TableOptions())[0]


def _as_index(item: Any, title: str, field: Field, titled: bool) -> pd.DataFrame:
    """Values that come with no times follow the field's steps."""
    bare = isinstance(item, np.ndarray | list | tuple)
    if not bare and not (isinstance(item, pd.Series) and isinstance(item.index, pd.RangeIndex)):
        return _as_frame(item, title, titled)
    name = title if bare or titled or item.name is None else item.name
    values = _in_time_order(item, title, field)
    return pd.DataFrame({name: values}, pd.Index(field.times, name="time"))


def _in_time_order(values: Any, title: str, field: Field) -> np.ndarray:
    values = np.asarray(values)
    if values.shape != field.times.shape:
        raise InputError(
            f"{title} has no dates, so it needs one value for each of the field's "
            f"{len(field.times):,} steps; its shape is {values.shape}."
        )
    return values[field.order]
