"""The stages that read a table, find its incident, rank the causes and write them."""

from dataclasses import dataclass

import numpy as np

from causal_core.data.incident_results import write_explanation
from causal_core.data.storage import storage_errors
from causal_core.data.store import Store, code_digest, content_key
from causal_core.errors import InputError
from causal_core.incidents.analysis import Question, explain_rows
from causal_core.incidents.explanation import Explanation
from causal_core.incidents.period import in_time_order, row_times, rows_between
from causal_core.incidents.search import find_incident
from causal_core.tables.limits import MOST_CELLS
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.tasks.engine import Engine
from causal_core.tasks.stage import stage
from causal_core.tasks.table import Input


@dataclass(frozen=True)
class Timeline:
    """A table's rows in time order, with the time of each."""

    layout: Layout
    rows: Rows
    times: np.ndarray

    def span(self, start: str | None, end: str | None) -> Span | None:
        return None if start is None else rows_between(self.layout.axis, self.rows.tick, start, end)


def _key(stage: str, *parts: object) -> str:
    return content_key(stage, code_digest("causal_core.incidents"), *parts)


@stage("read")
def read_timeline(table: Input, store: Store) -> Timeline:
    """It is left in the store for the later stages."""
    if timeline := store.get(_key("timeline"), Timeline):
        return timeline
    with storage_errors("read the input", table.snapshot.url):
        layout = table.source.layout()
        if layout.n_rows * len(layout.columns) > MOST_CELLS:
            raise InputError(
                f"The table has more than {MOST_CELLS:,} values; give the rows around the "
                "incident, or fewer --columns."
            )
        rows = in_time_order(layout, table.source.read(Span(0, layout.n_rows)))
    table.snapshot.confirm()
    table.close()
    timeline = Timeline(layout, rows, row_times(layout, rows))
    store.put(_key("timeline"), timeline)
    return timeline


def explain_timeline(
    timeline: Timeline, span: Span | None, question: Question, store: Store, engine: Engine
) -> Explanation:
    """With no ``span``, the incident is sought first."""
    if span is None:
        work = {_key("incident"): _key("timeline")}
        engine.fill("Finding the incident", store, locate_incident, work, store)
        if not (found := store.need(_key("incident"), list[Span])):
            return Explanation((), timeline.times[:0], 0, question.target, timeline.layout.notes)
        (span,) = found
    key = _key("causes", span, question)
    engine.fill(
        "Ranking the causes", store, rank_causes, {key: _key("timeline")}, span, question, store
    )
    return store.need(key, Explanation)


@stage("find the incident")
def locate_incident(key: str, store: Store) -> list[Span]:
    timeline = store.need(key, Timeline)
    span = find_incident(timeline.layout.columns, timeline.rows)
    return [span] if span else []


@stage("rank causes")
def rank_causes(key: str, span: Span, question: Question, store: Store) -> Explanation:
    timeline = store.need(key, Timeline)
    return explain_rows(timeline.layout, timeline.rows, timeline.times, span, question)


@stage("write results")
def write_causes(result: Explanation, out: str, source: str) -> None:
    with storage_errors("write the results", out):
        write_explanation(result, out, source)
