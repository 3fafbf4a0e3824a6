"""``gbcausal map``."""

from typing import Annotated

from typer import Argument, Option

from causal_core.fields.options import FieldOptions, MapSettings
from causal_core.flows import options
from causal_core.flows.field_options import field_options
from causal_core.flows.table_options import table_options
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions


@options.grouped(
    omit=("series", "log"),
    table=table_options,
    fields=field_options,
    engine=options.engine,
    cache=options.cache,
)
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
    *,
    fields: FieldOptions,
    table: TableOptions,
    engine: EngineOptions,
    cache: CacheOptions,
    direct: options.Direct = False,
) -> None:
    """Map where an index acts, by testing every cell of a field as its effect."""
    from causal_core.flows import map_steps as steps
    from causal_core.flows.printing import printable

    longest = int(max_lag) if max_lag.isdecimal() else max_lag.lower()
    job = steps.MapJob(
        options.files(files),
        cause,
        out,
        given,
        MapSettings(longest, alpha, same_time, tuple(when or ())),  # type: ignore[arg-type]
        fields,
        table,
        engine,
        cache,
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
