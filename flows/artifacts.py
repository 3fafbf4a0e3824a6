"""What a run shows on its page in the Prefect UI."""

import base64
from collections.abc import Iterable, Sequence

from prefect.artifacts import create_image_artifact, create_markdown_artifact

from causal_core.flows.pipeline import Outcome
from causal_core.flows.printing import closing_lines

_MOST_ROWS = 500
_MOST_IMAGE_BYTES = 1 << 20


def publish_outcome(outcome: Outcome) -> None:
    from causal_core.data.report import graph_svg
    from causal_core.data.report.summary import EDGE_HEADER, edge_rows

    graph = outcome.graph
    edges = markdown_table(EDGE_HEADER, edge_rows(graph, _MOST_ROWS))
    if len(graph.edges) > _MOST_ROWS:
        edges += f"\n\nThese are the strongest {_MOST_ROWS} of {len(graph.edges):,} edges."
    lines = [*(note.text for note in graph.notes), *closing_lines(outcome)]
    text = "\n\n".join([edges if len(graph.edges) else "No edges.", *map(as_text, lines)])
    create_markdown_artifact(text, key="edges", description="Edges")
    if len(svg := graph_svg(graph).encode()) < _MOST_IMAGE_BYTES:
        image = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        create_image_artifact(image, key="graph", description="Graph")


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *([as_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_text(text: str) -> str:
    """Text that Markdown shows as it is: every mark becomes a character reference."""
    return "".join(char if char.isalnum() or char == " " else f"&#{ord(char)};" for char in text)
