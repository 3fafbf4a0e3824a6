"""Fields as tables of a few dated series, which the analysis of tables then takes like any."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.fields.field import Field, Scan
from causal_core.fields.finding import Contents, chosen_layers, is_picked
from causal_core.fields.modes import Mode, Modes
from causal_core.fields.options import FieldOptions
from causal_core.fields.reduction import field_terms, pattern_series, region_series, with_patterns
from causal_core.notes import Note, list_names
from causal_core.tables.names import unique_names
from causal_core.tables.options import TableOptions


@dataclass(frozen=True)
class Reduced:
    """``tables`` are the fields' series and the datasets' others, to be read with ``options``."""

    tables: dict[str, pd.DataFrame]
    options: TableOptions
    patterns: tuple[Modes, ...] = ()
    notes: tuple[Note, ...] = ()


def reduce_fields(
    contents: Contents, table: TableOptions, options: FieldOptions, detrend: bool, scan: Scan
) -> Reduced:
    layers, found, regions = chosen_layers(contents, table), [], set()
    for field in layers:
        terms = field_terms(field, detrend)
        modes: list[Mode] = []
        series = np.empty((0, len(field.times)))
        if options.regions:
            modes, series = region_series(field, options.regions, scan)
            regions |= {mode.name for mode in modes}
            if layers[1:]:
                modes = [replace(mode, name=f"{field.name}_{mode.name}") for mode in modes]
        if options.modes or not options.regions:
            leading, theirs = pattern_series(field, options.modes, terms, scan)
            modes, series = [*modes, *leading], np.vstack([series, theirs])
        if modes:
            found.append((field, with_patterns(field, modes, series, terms, scan)))
    check_regions(options, regions, layers)
    tables = {field.name: as_table(own.times, own.series, own.names) for field, own in found}
    notes = [_note(own, detrend) for _, own in found]
    if idle := [field.name for field in layers if field.name not in tables]:
        notes.append(
            Note("left-out", f"Left out, with no value in any region: {list_names(idle)}.")
        )
    columns = table.columns and tuple(
        name
        for word in table.columns
        for name in [n for f, own in found if is_picked(f, word) for n in own.names] or [word]
    )
    return Reduced(
        side_by_side([*tables.items(), *contents.tables.items()]),
        replace(table, columns=columns, time=time_left(table, layers)),
        tuple(own for _, own in found),
        (*notes, *contents.notes),
    )


def check_regions(options: FieldOptions, filled: set[str], fields: list[Field]) -> None:
    if empty := [region.name for region in options.regions if region.name not in filled]:
        raise InputError(
            f"No cell of {list_names([field.name for field in fields])} with values lies in "
            f"{list_names(empty)}; give a region as south,north,west,east."
        )


def as_table(times: np.ndarray, series: np.ndarray, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(series.T, pd.Index(times, name="time"), names)


def side_by_side(tables: Iterable[tuple[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Titled frames, with those at the very same times as one, so that they need no join."""
    titles, frames = zip(*tables, strict=True)
    merged: dict[str, pd.DataFrame] = {}
    for title, frame in zip(unique_names(titles), frames, strict=True):
        twin = next((name for name, other in merged.items() if _are_twins(other, frame)), None)
        if twin is None:
            merged[title] = frame
        else:
            merged[twin] = pd.concat([merged[twin], frame.set_axis(merged[twin].index)], axis=1)
    return merged


def _are_twins(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    timed = all(own.index.name is not None or own.index.dtype.kind == "M" for own in (one, other))
    return timed and one.index.equals(other.index) and one.columns.intersection(other.columns).empty


def time_left(table: TableOptions, fields: list[Field]) -> str | None:
    """``--time`` is used up if it named a field's own axis."""
    return None if any(table.time == field.pieces[0].coordinate for field in fields) else table.time


def _note(own: Modes, detrend: bool) -> Note:
    shares = [mode.share for mode in own.modes if mode.share is not None]
    means = [mode.name for mode in own.modes if mode.region]
    parts = [f"its area mean{'s' * bool(means[1:])} {list_names(means)}"] * bool(means)
    if shares:
        less = "trends and seasons" if detrend else "means"
        parts.append(
            f"its leading {len(shares)} rotated patterns, which hold {sum(shares):.0%} of its "
            f"variance without {less}; their series are in standard deviations"
        )
    cells = np.count_nonzero(~np.isnan(own.patterns[0]))
    text = f"{own.field} ({cells:,} cells that vary) became {', and '.join(parts)}."
    return Note("field", text, tuple(own.names))
