"""The flow that redoes the paper's tables."""

from causal_core.flows.artifacts import image, markdown_table, paragraphs, publish
from causal_core.flows.paper_plan import REPRODUCE_OUT, Plan
from causal_core.flows.parameters import flow
from causal_core.flows.reproduce_steps import Reproduction, run_reproduction
from causal_core.tasks.options import CacheOptions


@flow("reproduce")
def reproduce(
    out: str = REPRODUCE_OUT,
    plan: Plan = Plan(),
    workers: int | None = None,
    cache: CacheOptions = CacheOptions(),
) -> Reproduction:
    """Redo the accuracy table and the timing plots of Guo, Liu, Tang and Wang (2019).

    Args:
        out: The folder or URL for the tables and the plots. In the default one, each run gets
            its own.
        plan: Which parts to redo, and at what size.
        workers: The most workers to use on this machine; by default one a core.
        cache: Where finished trials and timings are kept.
    """
    result = run_reproduction(out, plan, workers, cache)
    _publish(result, out)
    return result


def _publish(result: Reproduction, out: str) -> None:
    sections = [
        f"### {title}\n\n{markdown_table(list(table), table.to_numpy().tolist())}"
        for title, table in result.tables.items()
    ]
    plots = [
        image(name, "image/png", content)
        for name, content in result.files.items()
        if name.endswith(".png")
    ]
    blocks = [*sections, *plots, *paragraphs(result.remarks)]
    publish("paper-tables", "The paper's tables, redone", blocks, source=None, out=out)
