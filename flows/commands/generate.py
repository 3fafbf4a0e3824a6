"""``gbcausal generate``."""

from typing import Annotated

from typer import Argument, Option

from causal_core.redaction import without_secrets

_RANDOM = "The random system"


def command(
    system: Annotated[str, Argument(help="linear, nonlinear, hybrid or random.")],
    out: Annotated[
        str | None,
        Option(
            "--out",
            "-o",
            metavar="FILE",
            help="A .parquet or .csv file or URL; by default SYSTEM.parquet.",
        ),
    ] = None,
    rows: Annotated[int, Option(help="Time steps.")] = 10_000,
    seed: Annotated[int, Option(help="The same seed gives the same rows.")] = 0,
    series: Annotated[int, Option(help="How many series.", rich_help_panel=_RANDOM)] = 8,
    edges: Annotated[
        int | None, Option(help="How many links; by default 1.5 a series.", rich_help_panel=_RANDOM)
    ] = None,
    family: Annotated[
        str,
        Option(
            help="linear, nonlinear, joint, heavy-tailed, changing-variance or long-memory.",
            rich_help_panel=_RANDOM,
        ),
    ] = "nonlinear",
) -> None:
    """Write a synthetic system, and its true graph beside it."""
    from causal_core.data.storage import storage_errors
    from causal_core.data.synthetic.systems import make_system, write_system
    from causal_core.tasks.progress import progress

    out = out or f"{system}.parquet"
    if edges is None:
        edges = min(series * 3 // 2, series * (series - 1) // 2)
    made = make_system(system, seed=seed, n_series=series, n_edges=edges, family=family)
    with progress("Generating"), storage_errors("write the table", out):
        truth = write_system(made, rows, out)
    out, truth = without_secrets(out), without_secrets(truth)
    print(
        f"Wrote {rows:,} rows of {len(made.names):,} series to {out}, and their graph to {truth}."
    )
