"""The stages from the findings to the folder of results."""

from typing import TYPE_CHECKING, Any

from causal_core.data.storage import storage_errors
from causal_core.tasks.analysis import Analysis
from causal_core.tasks.progress import progress
from causal_core.tasks.stage import stage

if TYPE_CHECKING:
    from causal_core.graph import Graph

Truth = list[tuple[str, str]]


@stage("survey")
def survey_series(analysis: Analysis) -> None:
    with progress("Surveying the series"):
        found = analysis.method.survey(analysis.profile(), analysis.sample(), analysis.findings())
    analysis.store.put(analysis.survey_key, [found])  # In a list, as None reads as no entry.


@stage("merge edges")
def merge_edges(analysis: Analysis) -> "Graph":
    method, survey = analysis.method, None
    if method.survey_type:
        (survey,) = analysis.store.need(analysis.survey_key, list[method.survey_type])  # type: ignore[name-defined]
    return method.merge(analysis.profile(), analysis.findings(), survey)


@stage("evaluate")
def evaluate_graph(graph: "Graph", truth: Truth | None) -> dict[str, float | None] | None:
    from causal_core.metrics import evaluate

    return None if truth is None else evaluate(graph.tests, truth)


@stage("write results")
def write_graph(
    graph: "Graph", out: str, run: dict[str, Any], truth: Truth | None
) -> dict[str, str]:
    from causal_core.data.results import write_results

    with progress("Writing the results"), storage_errors("write the results", out):
        return write_results(graph, out, run, truth)
