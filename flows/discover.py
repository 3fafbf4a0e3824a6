"""The main flow, and the demonstration that makes its own input."""

from causal_core.data.files import join_url
from causal_core.fields.options import FieldOptions
from causal_core.flows.artifacts import publish_outcome
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow
from causal_core.flows.pipeline import Job, Outcome, run_job
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions
from causal_core.tasks.stage import stage

DEMO_OUT = join_url(OUT, "demo")
_DEMO_ROWS = 20_000


@flow("discover")
def discover(
    file: str | list[str],
    out: str = OUT,
    table: TableOptions = TableOptions(),
    settings: Settings = Settings(),
    truth: str | None = None,
    engine: EngineOptions = EngineOptions(),
    cache: CacheOptions = CacheOptions(),
    level_one: bool = False,
    fields: FieldOptions = FieldOptions(),
) -> Outcome:
    """Find which series drives which.

    Args:
        file: Time series: a file, a folder or a URL, or several to be joined on time.
        out: The folder or URL for the results. In the default one, each run gets its own.
        table: How to read the file. What is left empty is found from the data.
        settings: What to test and how.
        truth: A CSV file of the true links (cause,effect), to score the graph against.
        engine: Where the work runs.
        cache: Where finished stages are kept.
        level_one: For the published methods on Spark, submit one test list at a time.
        fields: How a gridded variable becomes series.
    """
    return _run(Job(file, out, settings, table, truth, engine, cache, level_one, fields))


def _run(job: Job) -> Outcome:
    outcome = run_job(job)
    publish_outcome(outcome)
    return outcome


@stage("generate")
def generate(file: str) -> str:
    from causal_core.data.synthetic.systems import make_system, write_system

    return write_system(make_system("nonlinear"), _DEMO_ROWS, file)


@flow("demo")
def demo(out: str = DEMO_OUT) -> Outcome:
    """Make a nonlinear system of four series, find its graph, and score that against the truth.

    Args:
        out: The folder or URL for the data and the results. In the default one, each run gets
            its own.
    """
    file = join_url(out, "nonlinear.parquet")
    return _run(Job(file, out, truth=generate(file)))
