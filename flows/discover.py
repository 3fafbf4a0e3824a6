"""The main flow, and the demonstration that makes its own input."""

from causal_core.data.files import join_url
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
    file: str,
    out: str = OUT,
    settings: Settings = Settings(),
    table: TableOptions = TableOptions(),
    truth: str | None = None,
    engine: EngineOptions = EngineOptions(),
    cache: CacheOptions = CacheOptions(),
    level_one: bool = False,
) -> Outcome:
    """Find which series drives which.

    Args:
        file: A table of time series: a file, a folder or a URL.
        out: The folder or URL for the results. In the default one, each run gets its own.
        settings: What to test and how.
        table: How to read the file.
        truth: A CSV file of the true links (cause,effect), to score the graph against.
        engine: Where the work runs.
        cache: Where finished stages are kept.
        level_one: For the published methods on Spark, submit one test list at a time.
    """
    outcome = run_job(Job(file, out, settings, table, truth, engine, cache, level_one))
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
    return discover(file, out, truth=generate(file))
