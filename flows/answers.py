"""The flows that answer from a stored result: what a change will do, and what comes next."""

from typing import Literal

import pandas as pd

from causal_core.data.report.answers import forecast_parts
from causal_core.data.report.summary import unwrap
from causal_core.flows.answer_steps import run_effect, run_forecast
from causal_core.flows.artifacts import markdown_table, paragraphs, publish
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow


@flow("effect")
def effect(
    results: str,
    cause: str,
    size: float | tuple[str, str] | None = None,
    horizon: int = 30,
    kind: Literal["step", "pulse"] = "step",
    out: str = OUT,
) -> pd.DataFrame:
    """How every series responds to a change in one.

    Args:
        results: The folder of a run of discover, or a saved result.
        cause: The series to change.
        size: The change, in its units; a standard deviation if left out. Or two categories.
        horizon: The last step. Step 0 is the row of the change.
        kind: A step holds the change, and a pulse is one push.
        out: The folder or URL for effect.csv. In the default one, each run gets its own.
    """
    answer = run_effect(results, cause, size, horizon, kind, out)
    headline = f"What a change in {answer.table.attrs['cause']} does"
    publish("effect", headline, paragraphs(unwrap(answer.text)), source=results, out=out)
    return answer.table


@flow("forecast")
def forecast(
    results: str,
    steps: int = 24,
    set: dict[str, float | str | list[float | str]] | None = None,
    out: str = OUT,
) -> pd.DataFrame:
    """The next rows of every series.

    Args:
        results: The folder of a run of discover, or a saved result.
        steps: How many rows to forecast.
        set: Series to hold, each at a value or on a path of one value a step.
        out: The folder or URL for forecast.csv. In the default one, each run gets its own.
    """
    answer = run_forecast(results, steps, set, out)
    headline, (header, *rows), remarks = forecast_parts(answer.table)
    blocks = [markdown_table(header, rows), *paragraphs(remarks)]
    publish("forecast", headline, blocks, source=results, out=out)
    return answer.table
