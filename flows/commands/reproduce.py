"""``gbcausal reproduce``."""

from typing import Annotated, cast

from typer import Option

from causal_core.flows import options
from causal_core.flows.paper_plan import REPRODUCE_OUT, Part, Plan
from causal_core.tasks.options import CacheOptions


@options.grouped(cache=options.cache)
def command(
    out: options.Out = REPRODUCE_OUT,
    full: Annotated[
        bool, Option("--full", help="The paper's own sizes, up to 10 million rows.")
    ] = False,
    seeds: Annotated[int, Option(help="Draws of each system, for accuracy.")] = Plan.seeds,
    only: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Only these parts: accuracy, rows, workers, levels."),
    ] = None,
    rows: Annotated[
        list[int] | None, Option(metavar="N", help="A size of your own; may be repeated.")
    ] = None,
    retime: Annotated[bool, Option("--retime", help="Measure cached timings again.")] = False,
    workers: options.Workers = None,
    *,
    cache: CacheOptions,
    direct: options.Direct = False,
) -> None:
    """Redo the accuracy table and the timing plots of the published algorithm."""
    parts = tuple(",".join(only or Plan.parts).replace(",", " ").lower().split())
    plan = Plan(full, seeds, cast(tuple[Part, ...], parts), tuple(rows or ()), retime)

    from causal_core.flows.reproduce_steps import check_request, run_reproduction

    if direct:
        print(run_reproduction(out, plan, workers, cache))
        return
    check_request(out, plan, workers)

    from causal_core.flows.server import prefect_api

    with prefect_api():
        from causal_core.flows.reproduce import reproduce

        print(reproduce(out, plan, workers, cache))
