"""The stages that answer a question from a stored result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from causal_core.data.out_folder import write_folder
from causal_core.data.storage import storage_errors
from causal_core.tasks.stage import stage

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Answer:
    """``text`` says the ``table`` in words, and ``file`` is its name in the folder of results."""

    table: "pd.DataFrame"
    text: str
    file: str


@stage("effect")
def answer_effect(
    results: str, cause: str, size: Any, horizon: int, kind: Literal["step", "pulse"]
) -> Answer:
    from causal_core.data.report.answers import effect_text
    from causal_core.data.results import read_results

    graph = read_results(results)
    table = graph.effect(cause, size, horizon, kind, split=True)
    return Answer(table, effect_text(table, graph.step), "effect.csv")


@stage("forecast")
def answer_forecast(results: str, steps: int, held: Mapping[str, Any]) -> Answer:
    from causal_core.data.report.answers import forecast_text
    from causal_core.data.results import read_results

    table = read_results(results).forecast(steps, held)
    return Answer(table, forecast_text(table), "forecast.csv")


@stage("write answer")
def write_answer(answer: Answer, out: str) -> None:
    from causal_core.data.spreadsheet import csv_bytes

    with storage_errors("write the results", out):
        write_folder(out, {answer.file: csv_bytes(answer.table)})
