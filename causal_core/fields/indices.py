"""The indices of a map, found by name or given as tables, and laid on the field's times."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causal_core.conditions import Key, calendar_key, in_ranges, matching_dates, split_condition
from causal_core.errors import InputError
from causal_core.fields.design import Indices
from causal_core.fields.field import Field, Scan
from causal_core.fields.finding import Contents, is_picked
from causal_core.fields.options import FieldOptions
from causal_core.fields.reduction import field_terms, pattern_series, region_series
from causal_core.fields.series import as_table, check_regions, side_by_side, time_left
from causal_core.notes import Note, list_names
from causal_core.selection import Reading
from causal_core.tables.names import find_name, match_name
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.rows import Layout, Rows

# The name of a column that stands in for the field while its times are joined to the indices'.
_FIELD = "the field"


@dataclass(frozen=True)
class Request:
    """``cause`` names a series, or one of ``tables`` if it ``is_table``; ``given`` names others.

    All the series of the other ``tables``, and all regions, are allowed for too.
    """

    cause: str
    given: tuple[str, ...]
    tables: Mapping[str, Any]
    when: tuple[str, ...]
    is_table: bool
    notes: tuple[Note, ...] = ()


def gather_indices(
    field: Field,
    contents: Contents,
    request: Request,
    table: TableOptions,
    options: FieldOptions,
    scan: Scan,
) -> tuple[Indices, np.ndarray]:
    """The indices, and which of their rows meet the conditions."""
    words = [w for w in table.columns or () if not any(is_picked(f, w) for f in contents.fields)]
    reading = replace(table, columns=None, time=time_left(table, [field]))
    keys = [split_condition(text)[0] for text in request.when]
    named = [*request.given, *[request.cause] * (not request.is_table)]
    beside = {
        title: frame[own]
        for title, frame in contents.tables.items()
        if (own := [name for name in frame if find_name(name, [*named, *keys])])
    }
    patterns = _patterns(field, named, beside, options, scan)
    tables = side_by_side(
        [
            (field.name, as_table(field.times, np.sin([np.arange(len(field.times))]), [_FIELD])),
            ("regions", _regions(field, options, scan)),
            ("patterns", patterns[[name for name in patterns if name in named]]),
            *request.tables.items(),
            *beside.items(),
        ]
    )
    layout, rows = prepare(tables, reading)
    names = [name for name in layout.names if name != _FIELD]
    known = [*names, *(name for frame in (patterns, *contents.tables.values()) for name in frame)]
    for word in named:
        if not find_name(word, names):
            others = f"; there is {list_names(list(dict.fromkeys(known)))}" * bool(known)
            raise InputError(f"{word!r} is no file, region or series{others}.")
    picked = [match_name(word, names, "--columns") for word in words]
    cause = _cause(request, reading, names, picked)
    only_keys = [n for frame in beside.values() for n in frame if not find_name(n, named)]
    given = [
        name
        for name in names
        if name not in (cause, *only_keys) and (not picked or find_name(name, [*picked, *named]))
    ]
    exact = len(tables) == 1 and table.resample is None
    times, starts, stops = _steps(field, layout, rows, exact)
    # A step that the field lacks, such as a summer among its winters, is a gap.
    held = stops > starts
    rows = Rows(rows.values[:, held], rows.tick[held], rows.run[held])
    times, starts, stops = times[held], starts[held], stops[held]
    chosen = replace(rows, values=rows.values[[layout.names.index(n) for n in (cause, *given)]])
    notes = (*contents.notes, *request.notes, *layout.notes)
    indices = Indices((cause, *given), chosen, times, starts, stops, layout.step, notes)
    return indices, _matching(request.when, layout, rows, times)


def _regions(field: Field, options: FieldOptions, scan: Scan) -> pd.DataFrame:
    if not options.regions:
        return pd.DataFrame(index=pd.Index(field.times, name="time"))
    if field.layered:
        raise InputError(f"--region needs one layer of {field.name}; pick it with --level.")
    modes, series = region_series(field, options.regions, scan)
    check_regions(options, {mode.name for mode in modes}, [field])
    return as_table(field.times, series, [mode.name for mode in modes])


def _patterns(
    field: Field, named: list[str], beside: dict[str, Any], options: FieldOptions, scan: Scan
) -> pd.DataFrame:
    """The field's own patterns, if a name looks like one of theirs."""
    taken = {
        *(name for frame in beside.values() for name in frame),
        *(r.name for r in options.regions),
    }
    if field.layered or not any(name.startswith(f"{field.name}_") for name in {*named} - taken):
        return pd.DataFrame(index=pd.Index(field.times, name="time"))
    modes, series = pattern_series(field, options.modes, field_terms(field, True), scan)
    return as_table(field.times, series, [mode.name for mode in modes])


def _cause(request: Request, reading: TableOptions, names: list[str], picked: list[str]) -> str:
    if not request.is_table:
        return match_name(request.cause, names, "--cause")
    alone = replace(reading, resample=None, log=())
    own = prepare(request.tables[request.cause], alone)[0].names
    # A series whose name says nothing, or clashes, has taken its table's in the join.
    forms = ([n, f"{n}[{request.cause}]", *[request.cause] * (len(own) == 1)] for n in own)
    found = [next(name for name in form if name in names) for form in forms if {*form} & {*names}]
    found = [name for name in found if name in picked] or found
    if len(found) != 1:
        raise InputError(
            f"{request.cause} holds {list_names(own)}; pick the cause with --columns, or give its "
            "name as --cause and the table as --given, to allow for the others."
        )
    return found[0]


def _steps(field: Field, layout: Layout, rows: Rows, exact: bool) -> tuple[np.ndarray, ...]:
    """Each row's time, and where the field's steps in it start and stop."""
    if exact and len(rows) == len(field.times):
        return field.times, np.arange(len(rows)), np.arange(len(rows)) + 1
    if layout.axis is None or layout.n_runs > 1:
        raise InputError("The indices need one run of times, to match them to the field's.")
    times, ends = layout.axis.times(rows.tick), layout.axis.times(rows.tick + 1)
    own = field.times / np.timedelta64(1, "s") if field.times.dtype.kind == "m" else field.times
    own = own if own.dtype.kind == "M" else own + 1e-6 * layout.axis.size
    return times, np.searchsorted(own, times), np.searchsorted(own, ends)


def _matching(when: tuple[str, ...], layout: Layout, rows: Rows, times: np.ndarray) -> np.ndarray:
    counted, of_dates = np.ones(len(rows), bool), []
    for text in when:
        name, wanted = split_condition(text)
        if calendar_key(name) and not find_name(name, layout.names):
            of_dates.append(text)
            continue
        others = [own for own in layout.names if own != _FIELD]
        at = layout.names.index(match_name(name, others, "--when"))
        column = layout.columns[at]
        key = Key(column.name, column.levels)
        values = Reading(key, at, column.logged).of(rows, None)
        if not (matches := in_ranges(values, key.ranges(wanted))).any():
            seen = np.unique(values[~np.isnan(values)])
            listed = column.levels or not len(seen)
            raise key.refuse(wanted, seen if listed else f"from {seen[0]:g} to {seen[-1]:g}")
        counted &= matches
    if of_dates and times.dtype.kind != "M":
        raise InputError(f"--when {of_dates[0]} needs dates, and the field's times are numbers.")
    return counted & matching_dates(of_dates, pd.DatetimeIndex(times)) if of_dates else counted
