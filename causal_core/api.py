"""`discover`: the whole analysis on a table in memory."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, cast

from causal_core.arguments import as_names, as_pairs, as_several
from causal_core.conditions import as_conditions
from causal_core.fields.api import field_options, without_fields
from causal_core.graph import Graph
from causal_core.masks import as_mask, prepare_masked
from causal_core.method import HeldTable, choose_method, gather_sums, settle
from causal_core.progress import counted, reporting
from causal_core.selection import with_keys
from causal_core.settings import MethodName, PublishedOptions, Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.rows import Layout, Rows


@reporting()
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
    required: Iterable[tuple[Hashable, Hashable]] = (),
    tiers: Iterable[Iterable[Hashable]] = (),
    exogenous: Iterable[Hashable] = (),
    when: Mapping[Any, Any] | Iterable[str] | Iterable[bool] | str = (),
    by: Hashable | None = None,
    window: int | str | None = None,
    same_time: bool | None = None,
    detrend: bool = True,
    log: Iterable[Hashable] = (),
    missing: Iterable[float | str] | float = (),
    resample: str | None = None,
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    time_format: str | None = None,
    time_zone: str | None = None,
    modes: int | None = None,
    regions: Mapping[str, Iterable[float]] | None = None,
    levels: Any = (),
    **published: Any,
) -> Graph:
    """Find which series drives which: at what lag, how strongly, how surely, linear or not.

    Args:
        frame: A table with a row per time step, or a long table of time, name and value. A pandas,
            polars, Dask or Spark frame, Arrow or xarray data, or a 2-D array. A list or dict of
            frames or Series is joined on time.
        max_lag: The longest delay to test, in rows, or "auto" to find the delays that matter.
        method: "boost"; "linear", the same with straight lines only; the published "gbc-linear"
            and "gbc-tree"; or "var", the textbook F-test.
        alpha: The false discovery rate over all pairs.
        time: The time column. Found if left out; "none" takes the rows as they stand.
        series: The column that tells the runs or subjects of a panel apart.
        columns: The series to analyse; all, if left out.
        targets: The effects whose causes are sought; all, if left out.
        forbidden: (cause, effect) pairs known not to be links.
        required: (cause, effect) pairs known to be links. They are edges whatever their tests say.
        tiers: Lists of series, earliest first. No series drives one in an earlier tier.
        exogenous: The series that nothing in the table drives, such as the weather.
        when: The rows that count as effects, while causes reach back past the rest: values of
            columns or calendar parts, as ``{"month": [12, 1, 2]}``, or a boolean for each row.
        by: A column or a calendar part, for each value of which `Graph.parts` gets a graph.
        window: The same for sliding windows of so many rows, or of a time such as "5years".
        same_time: Whether to look for links within one time step too. If left out, "boost" and
            "linear" do; the other methods cannot.
        detrend: Whether to take out trends, seasons and level shifts.
        log: The series to analyse as logarithms, such as those that grow by percentages.
        missing: Numbers or words that stand for no value, such as -99.99.
        resample: A step such as "1h" over which rows are averaged.
        day_first: How to read dates like 01/02/2024.
        decimal: How to read numbers written as text, like "1,234".
        time_format: How dates are written, in strptime's codes.
        time_zone: The zone of times that carry none, such as "America/Santiago".
        modes: How many patterns stand for each gridded field; chosen from the data if left out.
        regions: A field's area means, as ``{"nino34": (south, north, west, east)}``.
        levels: The heights, depths or members of a field to keep; all, if left out.
        **published: The fields of `PublishedOptions`, for "gbc-linear" and "gbc-tree".

    Raises:
        InputError: The data or a setting cannot be used. It is a `ValueError`.
    """
    if unknown := published.keys() - vars(PublishedOptions()).keys():
        raise TypeError(f"discover() got an unexpected keyword argument {min(unknown)!r}")
    mask = as_mask(when)
    settings = Settings(
        max_lag=max_lag,
        method=method,
        alpha=alpha,
        targets=as_names(targets),
        forbidden=as_pairs(forbidden, "forbidden"),
        required=as_pairs(required, "required"),
        tiers=tuple(as_names(tier) or () for tier in as_several(tiers)),
        exogenous=as_names(exogenous) or (),
        when=() if mask is not None else as_conditions(cast(Any, when)),
        by=None if by is None else str(by),
        window=None if window is None else str(window),
        same_time=same_time,
        detrend=detrend,
        published=PublishedOptions(**published),
    )
    options = TableOptions(
        time=time,
        series=series,
        columns=as_names(columns),
        missing=as_several(missing),
        resample=resample,
        day_first=day_first,
        decimal=decimal,
        log=as_names(log) or (),
        time_format=time_format,
        time_zone=time_zone,
    )
    if mask is not None:
        settings.check_takes_parts()
    fields = field_options(modes, regions, levels)
    frame, options, notes, patterns = without_fields(frame, options, fields, detrend)
    options = with_keys(options, settings)
    table = (
        prepare(frame, options, notes)
        if mask is None
        else prepare_masked(frame, mask, options, notes)
    )
    return replace(analyse(*table, settings), patterns=patterns)


def analyse(layout: Layout, rows: Rows, settings: Settings) -> Graph:
    """Run a method's stages on a prepared table, in this process."""
    method: Any = choose_method(layout, settings)
    table = HeldTable(layout, rows)
    profile, sample = settle(method, table)
    sums = gather_sums(method, profile, table)
    findings = method.examine(profile, sample, sums, method.effects)
    graph = method.finish(profile, sample, list(counted("Series", findings, len(method.effects))))
    if settings.by or settings.window:
        from causal_core.boost.parts import with_parts

        return with_parts(graph, method, profile, sample, table)
    return graph
