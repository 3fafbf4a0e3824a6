"""The flow that tells, for each pair of columns, which is the cause."""

from prefect.artifacts import create_markdown_artifact

from causal_core.data.pair_results import MOST_PLOTS, Directions
from causal_core.flows.artifacts import as_text, markdown_table
from causal_core.flows.direction_steps import (
    SUMMARY_HEADER,
    DirectionJob,
    closing_lines,
    run_direction,
    summary_rows,
)
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions


@flow("direction")
def direction(
    file: str,
    out: str = OUT,
    model: str = "default",
    table: TableOptions = TableOptions(),
    categorical: tuple[str, ...] = (),
    engine: EngineOptions = EngineOptions(),
    cache: CacheOptions = CacheOptions(),
) -> Directions:
    """Tell which of two columns with no time order is the cause.

    Args:
        file: A table, whose every two columns are a pair, or ChaLearn's pairs file.
        out: The folder or URL for the results. In the default one, each run gets its own.
        model: "default", "paper", or the path of a model from train-direction.
        table: How to read a table.
        categorical: Columns whose numbers are only labels.
        engine: Where the work runs.
        cache: Where finished stages are kept.
    """
    result = run_direction(DirectionJob(file, out, model, table, categorical, engine, cache))
    surest = markdown_table(SUMMARY_HEADER, summary_rows(result, MOST_PLOTS))
    text = "\n\n".join([surest, *map(as_text, closing_lines(result, out))])
    create_markdown_artifact(text, key="directions", description="Directions")
    return result
