"""The flow that ranks the root causes of an incident."""

from causal_core.data.incident_results import PAGE
from causal_core.flows.artifacts import markdown_table, paragraphs, publish
from causal_core.flows.explain_steps import ExplainJob, run_explain
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow
from causal_core.incidents.explanation import Explanation
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions

_MOST_ROWS = 50


@flow("explain")
def explain(
    file: str | list[str],
    out: str = OUT,
    start: str | None = None,
    end: str | None = None,
    target: str | None = None,
    links: str | None = None,
    table: TableOptions = TableOptions(),
    engine: EngineOptions = EngineOptions(),
    cache: CacheOptions = CacheOptions(),
) -> Explanation:
    """Rank the root causes of an incident.

    Args:
        file: A table of time series: normal rows, and then the incident.
        out: The folder or URL for the results. In the default one, each run gets its own.
        start: When the incident began, such as 2025-07-01 12:00; found, if left out.
        end: When it ended; by default, with the table.
        target: The series that raised the alarm.
        links: A CSV file of known links, with the columns cause and effect.
        table: How to read the table.
        engine: Where the work runs.
        cache: Where finished stages are kept.
    """
    result = run_explain(ExplainJob(file, out, start, end, target, links, table, engine, cache))
    rows = [
        (one.series, f"{one.score:.0%}", result.when(one.start), one.reason)
        for one in result.involved[:_MOST_ROWS]
    ]
    causes = [markdown_table(("series", "score", "start", "reason"), rows)] if rows else []
    blocks = [*causes, *paragraphs(note.text for note in result.notes)]
    publish("causes", result.headline, blocks, source=file, out=out, page=PAGE)
    return result
