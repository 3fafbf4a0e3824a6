"""The flow for a schedule: follow a file or folder that grows."""

import pandas as pd
from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed, State

from causal_core.data.history import (
    CHANGE_COLUMNS,
    describe_changes,
    is_up_to_date,
    record_changes,
)
from causal_core.fields.options import FieldOptions
from causal_core.flows.artifacts import markdown_table, publish_outcome
from causal_core.flows.parameters import flow
from causal_core.flows.pipeline import Job, Outcome, job_key, run_job
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions
from causal_core.tasks.stage import stage


@flow("watch")
def watch(
    file: str | list[str],
    out: str,
    table: TableOptions = TableOptions(),
    settings: Settings = Settings(),
    truth: str | None = None,
    engine: EngineOptions = EngineOptions(),
    cache: CacheOptions = CacheOptions(),
    fields: FieldOptions = FieldOptions(),
) -> State[None]:
    """Find the graph again if the input has changed, and show which links came and went.

    Args:
        file: The file, folder or URL to follow, or several.
        out: The folder or URL for the latest results and the log of changes.
        table: How to read the file.
        settings: What to test and how.
        truth: A CSV file of the true links (cause,effect), to score the graph against.
        engine: Where the work runs.
        cache: Where finished stages are kept.
        fields: How a gridded variable becomes series.
    """
    job = Job(file, out, settings, table, truth, engine, cache, fields=fields)
    key = _new_key(job)
    if key is None:
        return Completed(name="Unchanged", message="The input is as it was at the last run.")
    outcome = run_job(job)
    changes = _record(key, outcome)

    message = describe_changes(changes)
    listed = markdown_table(CHANGE_COLUMNS[1:], changes.to_numpy()[:, 1:].tolist())
    create_markdown_artifact(f"{message}\n\n{listed}", key="changes", description="Changes")
    publish_outcome(outcome)
    return Completed(message=message)


@stage("look for changes")
def _new_key(job: Job) -> str | None:
    """The job's key, unless its folder is up to date."""
    key = job_key(job)
    return None if is_up_to_date(job.out, key) else key


@stage("record changes")
def _record(key: str, outcome: Outcome) -> pd.DataFrame:
    return record_changes(outcome.out, key, outcome.graph, outcome.files)
