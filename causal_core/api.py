"""`discover`: the whole analysis on a table in memory."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from causal_core.graph import Graph
from causal_core.method import add_sums, choose_method, chunk_spans, with_lead
from causal_core.settings import MethodName, PublishedOptions, Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.rows import Layout, Rows, join_rows


def discover(
    frame: pd.DataFrame | np.ndarray,
    max_lag: int | Literal["auto"] = "auto",
    *,
    method: MethodName = "boost",
    alpha: float = 0.05,
    time: str | None = None,
    series: str | None = None,
    columns: Iterable[Hashable] | None = None,
    targets: Iterable[Hashable] | None = None,
    forbidden: Iterable[tuple[Hashable, Hashable]] = (),
    same_time: bool = False,
    missing: Iterable[float | str] | float = (),
    resample: str | None = None,
    **published: Any,
) -> Graph:
    """Find which series drives which."""
    settings = Settings(
        max_lag=max_lag,
        method=method,
        alpha=alpha,
        targets=_names(targets),
        forbidden=tuple((str(cause), str(effect)) for cause, effect in forbidden),
        same_time=same_time,
        published=PublishedOptions(**published),
    )
    options = TableOptions(
        time=time,
        series=series,
        columns=_names(columns),
        missing=_several(missing),
        resample=resample,
    )
    return analyse(*prepare(frame, options), settings)


def analyse(layout: Layout, rows: Rows, settings: Settings) -> Graph:
    """Run a method's stages on a prepared table, in this process."""
    method = choose_method(layout, settings)
    sample = join_rows([rows.cut(span) for span in method.sample_spans()])
    profile = method.profile(sample)
    chunks = chunk_spans(layout) if method.needs_sums(profile) else []
    sums = add_sums(method.gather(profile, rows.cut(with_lead(chunk)), chunk) for chunk in chunks)
    return method.merge(profile, list(method.examine(profile, sample, sums, method.effects)))


def _several(values: Any) -> tuple[Any, ...]:
    """One value given by itself counts as a list of one."""
    return (values,) if np.isscalar(values) else tuple(values)


def _names(labels: Iterable[Hashable] | None) -> tuple[str, ...] | None:
    return None if labels is None else tuple(map(str, _several(labels)))
