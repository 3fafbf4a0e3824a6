"""What a run shows on its page in the Prefect UI."""

import base64
from collections.abc import Iterable, Sequence

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from causal_core.data.files import join_url
from causal_core.data.report.names import isolate
from causal_core.data.storage import absolute_url
from causal_core.flows.form_words import in_form_words
from causal_core.flows.pages import share_page
from causal_core.flows.pipeline import Outcome
from causal_core.flows.printing import run_lines
from causal_core.redaction import without_secrets

_MOST_ROWS = 500
_MOST_IMAGE_BYTES = 1 << 20


def publish(
    key: str,
    headline: str,
    blocks: Iterable[str],
    *,
    source: str | list[str] | None,
    out: str,
    page: str | None = None,
) -> None:
    """A run's result as one artifact, whose card and the run's log both give the ``headline``.

    ``blocks`` are Markdown. ``source`` is the input, and ``page`` the report's name in ``out``.
    """
    link = page and share_page(join_url(out, page))
    inputs = source if isinstance(source, list) else [source]
    places = [*(("Input", url) for url in inputs), ("Results", out)]
    where = [
        f"- {title}: {as_text(without_secrets(absolute_url(url)))}"
        for title, url in (*places, ("Report", page and join_url(out, page)))
        if url
    ]
    top = [f"## {as_text(headline)}", f"**[Open the report]({link})**" if link else ""]
    text = "\n\n".join(filter(None, [*top, "\n".join(where), *blocks]))
    create_markdown_artifact(text, key=key, description=as_text(headline))
    get_run_logger().info("%s. The Artifacts tab has the whole result.", headline)


def publish_outcome(outcome: Outcome) -> None:
    from causal_core.data.report import graph_svg
    from causal_core.data.report.findings import findings_of
    from causal_core.data.report.summary import arrow_table, sentences
    from causal_core.data.report.wording import headline

    graph = outcome.graph
    found = findings_of(graph)
    blocks = paragraphs(f"Warning: {note.text}" for note in graph.warnings)
    if len(svg := graph_svg(graph).encode()) < _MOST_IMAGE_BYTES:
        blocks.append(image("Graph", "image/svg+xml", svg))
    header, *rows = arrow_table(found.arrows.head(_MOST_ROWS))
    if rows:
        blocks.append(markdown_table(header, rows))
    if len(found.arrows) > _MOST_ROWS:
        blocks.append(f"These are the strongest {_MOST_ROWS} of {len(found.arrows):,} arrows.")
    notes = [note.text for note in graph.notes if note.level != "warning"]
    blocks += paragraphs([*sentences(found, _MOST_ROWS, "{}.csv"), *notes, *run_lines(outcome)])
    source, title = outcome.inputs, headline(graph, found)
    publish("links", title, blocks, source=source, out=outcome.out, page="report.html")


def paragraphs(lines: Iterable[str]) -> list[str]:
    return [as_text(in_form_words(line)) for line in lines]


def image(title: str, kind: str, content: bytes) -> str:
    return f"![{as_text(title)}](data:{kind};base64,{base64.b64encode(content).decode()})"


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *([as_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_text(text: str) -> str:
    """Text that Markdown shows as it is: every mark becomes a character reference."""
    return "".join(c if c.isalnum() or c == " " else f"&#{ord(c)};" for c in isolate(text))
