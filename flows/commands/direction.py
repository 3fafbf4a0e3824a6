"""``gbcausal direction``."""

from typing import Annotated

from typer import Argument, Option

from causal_core.flows import options
from causal_core.tasks.options import CACHE_GB, CacheOptions, EngineOptions

_MOST_ROWS = 30


def command(
    file: Annotated[
        str, Argument(help="A table, whose every two columns are a pair, or ChaLearn's pairs file.")
    ],
    out: options.Out = options.OUT,
    model: Annotated[
        str, Option(metavar="NAME|FILE", help="default, paper, or a file from train-direction.")
    ] = "default",
    categorical: Annotated[
        list[str] | None, Option(metavar="A,B", help="Columns whose numbers are only labels.")
    ] = None,
    columns: options.Columns = None,
    missing: options.Missing = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = None,
    engine: options.Engine = "auto",
    scheduler: options.Scheduler = None,
    master: options.Master = None,
    workers: options.Workers = None,
    cache: options.Cache = None,
    cache_size: options.CacheSize = CACHE_GB,
    direct: options.Direct = False,
) -> None:
    """Tell which of two columns with no time order is the cause."""
    from causal_core.flows import direction_steps as steps
    from causal_core.flows.printing import printable
    from causal_core.tables.options import TableOptions

    table = TableOptions(
        columns=options.names(columns),
        missing=options.missing_values(missing),
        day_first=day_first,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
        delimiter=delimiter,
        header=header,
        skip_rows=skip_rows,
    )
    where, kept = EngineOptions(engine, scheduler, master, workers), CacheOptions(cache, cache_size)
    job = steps.DirectionJob(file, out, model, table, options.names(categorical) or (), where, kept)
    if direct:
        result = steps.run_direction(job)
    else:
        from causal_core.flows.server import prefect_api

        steps.check_direction(job)
        with prefect_api():
            from causal_core.flows.direction import direction

            result = direction(**vars(job))
    rows = [steps.SUMMARY_HEADER, *steps.summary_rows(result, _MOST_ROWS)]
    width = max(len(row[0]) for row in rows)
    lines = [f"{name:{width}}  {score:>5}  {verdict}" for name, score, verdict in rows]
    print(printable("\n".join([*lines, "", *steps.closing_lines(result, out)])))
