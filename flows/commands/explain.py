"""``gbcausal explain``."""

from typing import Annotated

from typer import Argument, Option

from causal_core.flows import options
from causal_core.tasks.options import CACHE_GB, CacheOptions, EngineOptions


def command(
    file: Annotated[list[str], Argument(help="Time series: normal rows, then the incident.")],
    start: Annotated[
        str | None, Option("--from", metavar="TIME", help="When it began; found if left out.")
    ] = None,
    end: Annotated[
        str | None,
        Option("--to", metavar="TIME", help="When it ended; by default, with the table."),
    ] = None,
    target: Annotated[
        str | None, Option(metavar="NAME", help="The series that raised the alarm.")
    ] = None,
    links: Annotated[
        str | None, Option(metavar="FILE", help="Links that you know, as a CSV of cause,effect.")
    ] = None,
    out: options.Out = options.OUT,
    time: options.Time = None,
    series: options.Series = None,
    columns: options.Columns = None,
    log: options.Log = None,
    missing: options.Missing = None,
    resample: options.Resample = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = None,
    time_format: options.TimeFormat = None,
    time_zone: options.TimeZone = None,
    engine: options.Engine = "auto",
    scheduler: options.Scheduler = None,
    master: options.Master = None,
    workers: options.Workers = None,
    cache: options.Cache = None,
    cache_size: options.CacheSize = CACHE_GB,
    direct: options.Direct = False,
) -> None:
    """Rank the root causes of an incident, and write a report with its timeline."""
    from causal_core.flows import explain_steps as steps
    from causal_core.flows.printing import printable
    from causal_core.tables.options import TableOptions

    table = TableOptions(
        time=time,
        series=series,
        columns=options.names(columns),
        missing=options.missing_values(missing),
        resample=resample,
        day_first=day_first,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
        log=options.names(log) or (),
        delimiter=delimiter,
        header=header,
        skip_rows=skip_rows,
        time_format=time_format,
        time_zone=time_zone,
    )
    where, kept = EngineOptions(engine, scheduler, master, workers), CacheOptions(cache, cache_size)
    job = steps.ExplainJob(options.files(file), out, start, end, target, links, table, where, kept)
    if direct:
        result = steps.run_explain(job)
    else:
        from causal_core.flows.server import prefect_api

        steps.check_explain(job)
        with prefect_api():
            from causal_core.flows.explain import explain

            result = explain(**vars(job))
    print(printable("\n".join([str(result), "", *steps.closing_lines(out)])))
