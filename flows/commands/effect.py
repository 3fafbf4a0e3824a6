"""``gbcausal effect``."""

from typing import Annotated, Literal

from typer import Option

from causal_core.flows import options


def command(
    results: options.Results,
    cause: Annotated[str, Option(metavar="NAME", help="The series to change.")],
    size: Annotated[
        str | None,
        Option(metavar="X|FROM,TO", help="In its units, or two categories; else one deviation."),
    ] = None,
    horizon: Annotated[int, Option(help="The last step; 0 is the row of the change.")] = 30,
    kind: Annotated[
        Literal["step", "pulse"], Option(help="A lasting change, or one push.")
    ] = "step",
    out: options.Out = options.OUT,
    direct: options.AlwaysDirect = True,
) -> None:
    """Say what a change in one series will do, from a stored result."""
    from causal_core.flows.answer_steps import describe, run_effect
    from causal_core.flows.printing import printable

    change = None if size is None else options.values(size)
    print(printable(describe(run_effect(results, cause, change, horizon, kind, out), out)))
