"""``gbcausal forecast``."""

from typing import Annotated

from typer import Option

from causal_core.errors import InputError
from causal_core.flows import options


def command(
    results: options.Results,
    steps: Annotated[int, Option(help="How many rows.")] = 24,
    held: Annotated[
        options.Names,
        Option("--set", metavar="NAME=X[,X…]", help="Hold a series, or give its path; repeatable."),
    ] = None,
    out: options.Out = options.OUT,
    direct: options.AlwaysDirect = True,
) -> None:
    """Forecast every series, from a stored result."""
    from causal_core.flows.answer_steps import describe, run_forecast
    from causal_core.flows.printing import printable

    parts = [text.rpartition("=") for text in held or ()]
    for name, sign, text in parts:
        if not name or not text:
            raise InputError(f"--set takes NAME=VALUE, as in gas=0.5, not {name + sign + text!r}.")
    paths = {name: options.values(text) for name, _, text in parts}
    print(printable(describe(run_forecast(results, steps, paths, out), out)))
