"""A frame or array in memory as a layout and its rows."""

from typing import Any

import numpy as np
import pandas as pd

from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Column, Layout, Rows


def prepare(data: Any, options: TableOptions) -> tuple[Layout, Rows]:
    frame = data
    if not isinstance(data, pd.DataFrame):
        frame = pd.DataFrame(data).rename(columns=lambda at: f"x{at + 1}")
    frame = frame.rename(columns=str)
    time = options.time or next((c for c in frame if frame[c].dtype.kind == "M"), None)
    series = options.series or ("series" if "series" in frame else None)
    keys = [key for key in (series, time) if key]
    if keys:
        frame = frame.sort_values(keys, kind="stable")
    run, tick = np.zeros(len(frame), np.int64), np.arange(len(frame))
    if series:
        run, tick = pd.factorize(frame[series])[0], frame.groupby(series).cumcount().to_numpy()
    frame = frame[list(options.columns)] if options.columns else frame.drop(columns=keys)
    values = np.ascontiguousarray(frame.to_numpy(np.float64).T)
    columns = tuple(
        Column(name, float(np.nanmin(line)), float(np.nanmax(line)), int(np.isnan(line).sum()))
        for name, line in zip(frame.columns, values, strict=True)
    )
    return Layout(columns, len(frame), int(run.max()) + 1), Rows(values, tick, run)
