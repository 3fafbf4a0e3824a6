"""``gbcausal map``."""

from typing import Annotated

from typer import Argument, Option

from causal_core.fields.options import MapSettings
from causal_core.flows import field_options, options
from causal_core.tasks.options import CACHE_GB, CacheOptions, EngineOptions


def command(
    files: Annotated[list[str], Argument(help="A field: NetCDF files, a folder or a Zarr store.")],
    cause: Annotated[
        str, Option(metavar="FILE_OR_NAME", help="The index: a file, variable, region or pattern.")
    ],
    given: Annotated[
        options.Names,
        Option(metavar="FILE_OR_NAME", help="Other indices to allow for; may be repeated."),
    ] = None,
    out: options.Out = options.OUT,
    max_lag: Annotated[str, Option(metavar="N|auto", help="The longest delay, in steps.")] = "auto",
    alpha: Annotated[float, Option(help="The false discovery rate.")] = MapSettings.alpha,
    when: Annotated[
        options.Names, Option(metavar="KEY=A,B", help="Only the effect's steps that match.")
    ] = None,
    same_time: Annotated[
        bool, Option("--same-time/--no-same-time", help="Test lag 0 too, which has no direction.")
    ] = False,
    modes: field_options.Modes = None,
    regions: field_options.Regions = None,
    levels: field_options.Levels = None,
    time: options.Time = None,
    columns: options.Columns = None,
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
    """Map where an index acts, by testing every cell of a field as its effect."""
    from causal_core.flows import map_steps as steps
    from causal_core.flows.printing import printable
    from causal_core.tables.options import TableOptions

    longest = int(max_lag) if max_lag.isdecimal() else max_lag.lower()
    job = steps.MapJob(
        options.files(files),
        cause,
        out,
        given,
        MapSettings(longest, alpha, same_time, tuple(when or ())),  # type: ignore[arg-type]
        field_options.field_options(modes, regions, levels),
        TableOptions(
            time=time,
            columns=options.names(columns),
            missing=options.missing_values(missing),
            resample=resample,
            day_first=day_first,
            decimal=decimal,
            sheet=sheet,
            encoding=encoding,
            delimiter=delimiter,
            header=header,
            skip_rows=skip_rows,
            time_format=time_format,
            time_zone=time_zone,
        ),
        EngineOptions(engine, scheduler, master, workers),
        CacheOptions(cache, cache_size),
    )
    if direct:
        result = steps.run_map(job)
    else:
        from causal_core.flows.server import prefect_api

        steps.check_map(job)
        with prefect_api():
            from causal_core.flows.effect_map import effect_map

            result = effect_map(**vars(job))
    print(printable("\n".join(steps.summary_lines(result, out))))
