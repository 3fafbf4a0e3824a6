"""``gbcausal explain``."""

from typing import Annotated

from typer import Argument, Option

from causal_core.flows import options
from causal_core.flows.table_options import table_options
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions


@options.grouped(table=table_options, engine=options.engine, cache=options.cache)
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
    *,
    table: TableOptions,
    engine: EngineOptions,
    cache: CacheOptions,
    direct: options.Direct = False,
) -> None:
    """Rank the root causes of an incident, and write a report with its timeline."""
    from causal_core.flows import explain_steps as steps
    from causal_core.flows.printing import printable

    job = steps.ExplainJob(
        options.files(file), out, start, end, target, links, table, engine, cache
    )
    if direct:
        result = steps.run_explain(job)
    else:
        from causal_core.flows.server import prefect_api

        steps.check_explain(job)
        with prefect_api():
            from causal_core.flows.explain import explain

            result = explain(**vars(job))
    print(printable("\n".join([str(result), "", *steps.closing_lines(out)])))
