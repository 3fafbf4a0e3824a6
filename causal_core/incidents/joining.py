"""A frame of normal rows and a frame of an incident, as one prepared table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.incidents.analysis import check_normal_rows
from causal_core.incidents.period import row_times
from causal_core.notes import list_names
from causal_core.tables.containers import as_frame
from causal_core.tables.options import TableOptions
from causal_core.tables.plan import Plan
from causal_core.tables.prepare import lay_out
from causal_core.tables.rows import Column, Layout, Rows
from causal_core.tables.survey import Survey, survey


def join_frames(
    normal: Any, incident: Any, options: TableOptions
) -> tuple[Layout, Rows, np.ndarray, int]:
    """The layout, the rows, each row's time or index label, and the incident's first row.

    The normal rows settle what each column is, as a few rows cannot.
    """
    normal, incident = (as_frame(frame, options)[0] for frame in (normal, incident))
    _check_frames(normal, incident)
    plan, piece, scan = survey(normal, options).read()
    (layout, before), time = lay_out(plan, piece, scan), plan.time_name
    alike = replace(
        options,
        time=time if time in incident else options.time if time else "none",
        series=options.series if layout.n_runs > 1 else "none",
        columns=layout.names,
        missing=(*options.missing, "none"),
    )
    own, during = lay_out(*_with_codes(survey(incident, alike), plan).read())
    merged = [
        _merge(column, x, own.columns[at], during.values[at])
        for column, x in zip(layout.columns, before.values, strict=True)
        for at in [own.names.index(column.name)]
    ]
    times = [_labels(normal, layout, before), _labels(incident, own, during)]
    if times[0].dtype.kind != times[1].dtype.kind:
        times = [part.astype(object) for part in times]
    # An incident is taken to follow the normal rows at once, unless their times say otherwise.
    follows = layout.axis is None or (
        times[0].dtype != object
        and times[0][-1] < times[1][0] <= layout.axis.shown(before.tick[-1:] + 2, layout.notes)[0]
    )
    rows = Rows(
        np.array([values for _, values in merged]),
        np.concatenate([before.tick, before.tick[-1] + 1 + during.tick - during.tick[0]]),
        np.concatenate([before.run, before.run[-1] + (not follows) + during.run]),
    )
    layout = replace(layout, columns=tuple(column for column, _ in merged), n_rows=len(rows))
    return layout, rows, np.concatenate(times), len(before)


def _check_frames(normal: pd.DataFrame, incident: pd.DataFrame) -> None:
    if odd := [
        str(name) for name in normal.columns.symmetric_difference(incident.columns, sort=False)
    ]:
        raise InputError(
            f"Only one of the two frames has {list_names(odd)}; give both the same columns, "
            "with empty values for a series that is absent."
        )
    if not len(incident):
        raise InputError("The incident has no rows.")
    check_normal_rows(len(normal))


def _with_codes(incident: Survey, normal: Plan) -> Survey:
    """What stood for no value in a series' normal rows does so in the incident too."""
    codes = {series.name: series.sentinels for series in normal.series}
    series = tuple(replace(one, sentinels=codes.get(one.name, ())) for one in incident.plan.series)
    return replace(incident, plan=replace(incident.plan, series=series))


def _merge(a: Column, x: np.ndarray, b: Column, y: np.ndarray) -> tuple[Column, np.ndarray]:
    """One series of both frames. Each has numbered its own categories."""
    levels = tuple(dict.fromkeys((*a.levels, *b.levels)))
    if levels and any(not c.levels and np.isfinite(v).any() for c, v in ((a, x), (b, y))):
        raise InputError(
            f"Column {a.name!r} holds numbers in one frame and words in the other; "
            "give words that stand for no value as missing."
        )
    if b.levels:
        codes = np.array([*map(levels.index, b.levels), np.nan])
        y = codes[np.nan_to_num(y, nan=-1).astype(int)]
    return replace(a, levels=levels), np.concatenate([x, y])


def _labels(frame: pd.DataFrame, layout: Layout, rows: Rows) -> np.ndarray:
    indexed = layout.axis is None and layout.n_runs == 1 and len(frame) == len(rows)
    return frame.index.to_numpy() if indexed else row_times(layout, rows)
