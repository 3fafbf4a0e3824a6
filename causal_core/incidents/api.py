"""`explain`: the root causes of an incident, from tables in memory."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import pandas as pd

from causal_core.arguments import as_names, as_pairs, as_several
from causal_core.errors import InputError
from causal_core.incidents.analysis import Question, explain_rows
from causal_core.incidents.explanation import Explanation
from causal_core.incidents.joining import join_frames
from causal_core.progress import reporting
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Span


@reporting()
def explain(
    normal: Any,
    incident: Any,
    target: Hashable | None = None,
    links: Iterable[tuple[Hashable, Hashable]] | pd.DataFrame | None = None,
    *,
    time: str | None = None,
    series: str | None = None,
    columns: Iterable[Hashable] | None = None,
    log: Iterable[Hashable] = (),
    missing: Iterable[float | str] | float = (),
    resample: str | None = None,
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    time_format: str | None = None,
    time_zone: str | None = None,
) -> Explanation:
    """Rank the root causes of an incident: the series whose own equations broke, and broke first.

    Args:
        normal: Rows from when all was well, in any single table that `discover` takes.
        incident: The rows of the incident, with the same columns. A few will do.
        target: The series that raised the alarm.
        links: Known (cause, effect) pairs, or a frame with those columns, such as `Graph.edges`.
        time: The time column. Found if left out; "none" takes the rows as they stand.
        series: The column that tells several normal runs apart.
        columns: The series to consider; all, if left out.
        log: The series to analyse as logarithms.
        missing: Numbers or words that stand for no value, such as -99.99.
        resample: A step such as "1h" over which rows are averaged.
        day_first: How to read dates like 01/02/2024.
        time_format: How dates are written, in strptime's codes.
        time_zone: The zone of times that carry none.
        decimal: How to read numbers written as text, like "1,234".

    Raises:
        InputError: The data or a name cannot be used. It is a `ValueError`.
    """
    if isinstance(links, pd.DataFrame):
        if not {"cause", "effect"} <= set(links):
            raise InputError("A frame of known links needs columns named cause and effect.")
        links = zip(links["cause"], links["effect"], strict=True)
    question = Question(
        None if target is None else str(target), () if links is None else as_pairs(links, "known")
    )
    options = TableOptions(
        time=time,
        series=series,
        columns=as_names(columns),
        missing=as_several(missing),
        resample=resample,
        day_first=day_first,
        time_format=time_format,
        time_zone=time_zone,
        decimal=decimal,
        log=as_names(log) or (),
    )
    layout, rows, times, first = join_frames(normal, incident, options)
    return explain_rows(layout, rows, times, Span(first, len(rows)), question)
