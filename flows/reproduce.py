"""The flow that redoes the paper's tables."""

import base64

from prefect.artifacts import create_image_artifact, create_markdown_artifact

from causal_core.flows.artifacts import as_text, markdown_table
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
    _publish(result)
    return result


def _publish(result: Reproduction) -> None:
    sections = [
        f"### {title}\n\n{markdown_table(list(table), table.to_numpy().tolist())}"
        for title, table in result.tables.items()
    ]
    text = "\n\n".join([*sections, *map(as_text, result.remarks)])
    create_markdown_artifact(text, key="paper-tables", description="The paper's tables")
    for name, content in result.files.items():
        if name.endswith(".png"):
            image = f"data:image/png;base64,{base64.b64encode(content).decode()}"
            create_image_artifact(image, key=f"paper-{name.removesuffix('.png')}", description=name)
