"""`discover`: the whole analysis on a table in memory."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np

from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.method import HeldTable, choose_method, gather_sums, settle
from causal_core.settings import MethodName, PublishedOptions, Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.rows import Layout, Rows


def discover(
    frame: Any,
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
    detrend: bool = True,
    log: Iterable[Hashable] = (),
    missing: Iterable[float | str] | float = (),
    resample: str | None = None,
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    **published: Any,
) -> Graph:
    """Find which series drives which: at what lag, how strongly, how surely, linear or not.

    Args:
        frame: A table with a row per time step, or a long table of time, name and value. A pandas,
            polars, Dask or Spark frame, Arrow or xarray data, a list of Series, or a 2-D array.
        max_lag: The longest delay to test, in rows, or "auto" to find the delays that matter.
        method: "boost"; "linear", the same with straight lines only; the published "gbc-linear"
            and "gbc-tree"; or "var", the textbook F-test.
        alpha: The false discovery rate over all pairs.
        time: The time column. Found if left out; "none" takes the rows as they stand.
        series: The column that tells the runs or subjects of a panel apart.
        columns: The series to analyse; all, if left out.
        targets: The effects whose causes are sought; all, if left out.
        forbidden: (cause, effect) pairs known not to be links.
        same_time: Whether to look for links within one time step too.
        detrend: Whether to take out trends, seasons and level shifts.
        log: The series to analyse as logarithms, such as those that grow by percentages.
        missing: Numbers or words that stand for no value, such as -99.99.
        resample: A step such as "1h" over which rows are averaged.
        day_first: How to read dates like 01/02/2024.
        decimal: How to read numbers written as text, like "1,234".
        **published: The fields of `PublishedOptions`, for "gbc-linear" and "gbc-tree".

    Raises:
        InputError: The data or a setting cannot be used. It is a `ValueError`.
    """
    if unknown := published.keys() - vars(PublishedOptions()).keys():
        raise TypeError(f"discover() got an unexpected keyword argument {min(unknown)!r}")
    settings = Settings(
        max_lag=max_lag,
        method=method,
        alpha=alpha,
        targets=_names(targets),
        forbidden=_pairs(forbidden),
        same_time=same_time,
        detrend=detrend,
        published=PublishedOptions(**published),
    )
    options = TableOptions(
        time=time,
        series=series,
        columns=_names(columns),
        missing=_several(missing),
        resample=resample,
        day_first=day_first,
        decimal=decimal,
        log=_names(log) or (),
    )
    return analyse(*prepare(frame, options), settings)


def analyse(layout: Layout, rows: Rows, settings: Settings) -> Graph:
    """Run a method's stages on a prepared table, in this process."""
    method = choose_method(layout, settings)
    table = HeldTable(layout, rows)
    profile, sample = settle(method, table)
    sums = gather_sums(method, profile, table)
    return method.merge(profile, list(method.examine(profile, sample, sums, method.effects)))


def _several(values: Any) -> tuple[Any, ...]:
    """One value given by itself counts as a list of one."""
    return (values,) if np.isscalar(values) else tuple(values)


def _names(labels: Iterable[Hashable] | None) -> tuple[str, ...] | None:
    return None if labels is None else tuple(map(str, _several(labels)))


def _pairs(links: Iterable[tuple[Hashable, Hashable]]) -> tuple[tuple[str, str], ...]:
    pairs = [_several(link) for link in _several(links)]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("Give forbidden links as a list of (cause, effect) pairs.")
    return tuple((str(cause), str(effect)) for cause, effect in pairs)
