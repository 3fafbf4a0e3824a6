"""``gbcausal direction``."""

from typing import Annotated

from typer import Argument, Option

from causal_core.flows import options
from causal_core.flows.table_options import table_options
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions

_MOST_ROWS = 30


@options.grouped(
    omit=("time", "series", "log", "resample", "time_format", "time_zone"),
    table=table_options,
    engine=options.engine,
    cache=options.cache,
)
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
    *,
    table: TableOptions,
    engine: EngineOptions,
    cache: CacheOptions,
    direct: options.Direct = False,
) -> None:
    """Tell which of two columns with no time order is the cause."""
    from causal_core.flows import direction_steps as steps
    from causal_core.flows.printing import printable

    job = steps.DirectionJob(
        file, out, model, table, options.names(categorical) or (), engine, cache
    )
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
