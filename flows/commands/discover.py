"""``gbcausal discover``."""

from functools import partial, wraps
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer
from typer.main import get_command

from causal_core.errors import InputError
from causal_core.fields.options import FieldOptions
from causal_core.flows import options
from causal_core.flows.field_options import field_options
from causal_core.flows.options import Names
from causal_core.flows.table_options import table_options
from causal_core.settings import MethodName, PublishedOptions, Settings
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions

_known = partial(Option, rich_help_panel="What you know")
_when = partial(Option, rich_help_panel="When a link holds")
_paper = partial(Option, rich_help_panel="gbc-linear and gbc-tree")
_PAPER = PublishedOptions()


@options.grouped(
    table=table_options, fields=field_options, engine=options.engine, cache=options.cache
)
def _read_options(
    file: Annotated[list[str], Argument(help="Time series: files, folders or URLs, to be joined.")],
    out: options.Out = options.OUT,
    max_lag: Annotated[str, Option(metavar="N|auto", help="The longest delay, in rows.")] = "auto",
    method: Annotated[MethodName, Option(help="How links are tested.")] = Settings.method,
    alpha: Annotated[float, Option(help="The false discovery rate.")] = Settings.alpha,
    targets: Annotated[Names, Option(metavar="A,B", help="Seek only these series' causes.")] = None,
    forbid: Annotated[
        Names, _known(metavar="CAUSE,EFFECT", help="A link known not to exist; may be repeated.")
    ] = None,
    require: Annotated[
        Names, _known(metavar="CAUSE,EFFECT", help="A link known to exist; may be repeated.")
    ] = None,
    tier: Annotated[
        Names,
        _known(metavar="A,B", help="Series that drive none of an earlier --tier; repeat in order."),
    ] = None,
    exogenous: Annotated[
        Names, _known(metavar="A,B", help="Series that nothing in the table drives.")
    ] = None,
    when: Annotated[
        Names,
        _when(
            metavar="NAME=VALUES",
            help="Count only these rows, as month=12,1,2 or level=2..5; may be repeated.",
        ),
    ] = None,
    by: Annotated[
        str | None,
        _when(
            metavar="NAME",
            help="A graph for each value of a column, or each season, month, hour or the like.",
        ),
    ] = None,
    window: Annotated[
        str | None, _when(metavar="SIZE", help="A graph for each sliding window, as 500 or 5years.")
    ] = None,
    same_time: Annotated[
        bool | None,
        Option(
            "--same-time/--no-same-time",
            help="Find links within a step too, as boost and linear do by default.",
        ),
    ] = None,
    detrend: Annotated[
        bool, Option("--detrend/--no-detrend", help="Take out trends, seasons and level shifts.")
    ] = True,
    truth: Annotated[
        str | None, Option(metavar="FILE", help="Score against this CSV of cause,effect.")
    ] = None,
    *,
    table: TableOptions,
    fields: FieldOptions,
    engine: EngineOptions,
    cache: CacheOptions,
    direct: options.Direct = False,
    rate: Annotated[float, _paper(help="The learning rate.")] = _PAPER.rate,
    depth: Annotated[int, _paper(help="A tree's depth.")] = _PAPER.depth,
    leaf_size: Annotated[int, _paper(help="The fewest rows in a leaf.")] = _PAPER.leaf_size,
    bins: Annotated[int, _paper(help="Bins of each series, for trees.")] = _PAPER.bins,
    threshold: Annotated[float, _paper(help="The largest p that passes.")] = _PAPER.threshold,
    stage_error: Annotated[
        Literal["unshrunk", "shrunk"], _paper(help="Which fit's error is compared.")
    ] = _PAPER.stage_error,
    early_stop: Annotated[
        bool, _paper("--early-stop", help="Once an order passes, skip the pair's others.")
    ] = False,
    orders: Annotated[int | None, _paper(help="Sample this many orders for each pair.")] = None,
    seed: Annotated[int, _paper(help="The seed of that sample.")] = _PAPER.seed,
    level_one: Annotated[
        bool, _paper("--level-one", help="On Spark, submit one test list at a time.")
    ] = False,
) -> tuple[Any, bool]:
    """Find which series drives which, and write the graph and a report."""
    settings = Settings(
        max_lag=_max_lag(max_lag),
        method=method,
        alpha=alpha,
        targets=options.names(targets),
        forbidden=tuple(_link(text, "--forbid") for text in forbid or ()),
        required=tuple(_link(text, "--require") for text in require or ()),
        tiers=tuple(options.names([text]) or () for text in tier or ()),
        exogenous=options.names(exogenous) or (),
        when=tuple(when or ()),
        by=by,
        window=window,
        same_time=same_time,
        detrend=detrend,
        published=PublishedOptions(
            rate, depth, leaf_size, bins, threshold, stage_error, early_stop, orders, seed
        ),
    )

    from causal_core.flows.pipeline import Job

    job = Job(options.files(file), out, settings, table, truth, engine, cache, level_one, fields)
    return job, direct


@wraps(_read_options)
def command(**given: Any) -> None:
    job, direct = _read_options(**given)

    from causal_core.flows.pipeline import check_job, run_job
    from causal_core.flows.printing import print_outcome

    if direct:
        print_outcome(run_job(job))
        return
    check_job(job)

    from causal_core.flows.server import prefect_api

    with prefect_api():
        from causal_core.flows.discover import discover

        print_outcome(discover(**vars(job)))


def parse_job(arguments: list[str]) -> Any:
    """The `Job` that this command would run."""
    app = Typer()
    app.command()(_read_options)
    with get_command(app).make_context("gbcausal discover", arguments) as context:
        return context.command.invoke(context)[0]


def _max_lag(text: str) -> int | Literal["auto"]:
    """Anything but a whole number is passed on, for `Settings` to accept or explain."""
    return int(text) if text.removeprefix("-").isdecimal() else text.lower()  # type: ignore[return-value]


def _link(text: str, option: str) -> tuple[str, str]:
    names = (
        [name.strip() for name in text.split("->")] if "->" in text else options.names([text]) or ()
    )
    if len(names) != 2:
        raise InputError(
            f"{option} takes one link, as CAUSE,EFFECT or CAUSE->EFFECT, not {text!r}."
        )
    return names[0], names[1]
