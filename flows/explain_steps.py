"""The steps that explain an incident. The Prefect flow and ``--direct`` both run exactly these."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from causal_core.data.files import join_url
from causal_core.data.incident_results import PAGE, TABLE
from causal_core.data.storage import file_name
from causal_core.data.store import Store
from causal_core.data.truth import read_truth
from causal_core.errors import InputError
from causal_core.flows.pipeline import Job, open_input
from causal_core.incidents.analysis import Question
from causal_core.incidents.explanation import Explanation
from causal_core.redaction import without_secrets
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Span
from causal_core.tasks.choice import open_engine
from causal_core.tasks.incident import Timeline, explain_timeline, read_timeline, write_causes
from causal_core.tasks.options import CacheOptions, EngineOptions


@dataclass(frozen=True)
class ExplainJob:
    file: str | list[str]
    out: str
    start: str | None = None
    end: str | None = None
    target: str | None = None
    links: str | None = None
    table: TableOptions = TableOptions()
    engine: EngineOptions = EngineOptions()
    cache: CacheOptions = CacheOptions()


def check_explain(job: ExplainJob) -> None:
    """Raise `InputError` for all that can be known without an engine or a server."""
    with _open(job):
        pass


def run_explain(job: ExplainJob) -> Explanation:
    with _open(job) as (store, timeline, span, question), open_engine(job.engine, store) as engine:
        result = explain_timeline(timeline, span, question, store, engine)
    write_causes(result, job.out, ", ".join(map(file_name, Job(job.file, job.out).files)))
    return result


def closing_lines(out: str) -> list[str]:
    out = without_secrets(out)
    return [f"All series: {join_url(out, TABLE)}", f"Report: {join_url(out, PAGE)}"]


@contextmanager
def _open(job: ExplainJob) -> Iterator[tuple[Store, Timeline, Span | None, Question]]:
    if job.start is None and job.end is not None:
        raise InputError("--to needs --from; leave both out to have the incident found.")
    places = Job(job.file, job.out, table=job.table, engine=job.engine, cache=job.cache)
    with open_input(places, (TABLE, PAGE), job.links) as table, job.cache.open(table.key) as store:
        timeline = read_timeline(table, store)
        names, partial = timeline.layout.names, job.table.columns is not None
        links = read_truth(job.links, names, partial) if job.links else ()
        question = Question(job.target, tuple(links)).matched(names)
        yield store, timeline, timeline.span(job.start, job.end), question
