"""The flow that tells, for each pair of columns, which is the cause."""

from causal_core.data.pair_results import MOST_PLOTS, PAGE, Directions
from causal_core.flows.artifacts import markdown_table, paragraphs, publish
from causal_core.flows.direction_steps import (
    SUMMARY_HEADER,
    UNUSED,
    DirectionJob,
    remarks,
    run_direction,
    summary_rows,
)
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions


@flow("direction", omit=UNUSED)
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
    blocks = [surest, *paragraphs(remarks(result))]
    publish("directions", result.headline, blocks, source=file, out=out, page=PAGE)
    return result
