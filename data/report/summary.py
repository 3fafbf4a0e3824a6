"""A result as plain text, for a terminal."""

import textwrap
from collections.abc import Sequence

from causal_core.data.report import wording
from causal_core.graph import Graph

EDGE_HEADER = ("cause", "", "effect", "delay", "strength", "sign", "shape", "q")
_WIDTH = 100
_NAME_WIDTH = 30


def summarise(graph: Graph, most: int, files: bool = False) -> str:
    """The ``most`` strongest links and every note.

    For the rest, the reader is sent to the graph's attributes, or else to a run's ``files``.
    """
    where = "{}.csv" if files else ".{}"
    lines = [f"{wording.headline(graph)} ({wording.scope(graph)})"]
    if n_edges := len(graph.edges):
        lines += _align([EDGE_HEADER, *edge_rows(graph, most)])
        lines += _rest(n_edges - most, where.format("edges"))
    if links := wording.same_time_links(graph):
        lines.append(f"{wording.count(len(links), 'link')} within one time step:")
        lines += _align([_same_time_row(link) for link in links[:most]])
        lines += _rest(len(links) - most, where.format("same_time"))
    verdicts = graph.tests["verdict"].value_counts()
    if others := [
        wording.count(verdicts[verdict], f"{verdict} pair")
        for verdict in ("weak", "untestable")
        if verdicts.get(verdict)
    ]:
        lines.append(f"Also {' and '.join(others)}; see {where.format('tests')}.")
    for level, label in (("info", "Note"), ("warning", "Warning")):
        for note in graph.notes:
            if note.level == level:
                text = f"{label}: {wording.one_line(note.text)}"
                lines += textwrap.wrap(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(lines)


def edge_rows(graph: Graph, most: int) -> list[tuple[str, ...]]:
    """The ``most`` strongest edges, as text under `EDGE_HEADER`."""
    return [
        (
            wording.shorten(edge.cause, _NAME_WIDTH),
            "->",
            wording.shorten(edge.effect, _NAME_WIDTH),
            wording.delay(edge),
            wording.percent(edge.strength),
            edge.sign,
            edge.shape + f" with {wording.shorten(edge.partner, _NAME_WIDTH)}" * bool(edge.partner),
            wording.probability(edge.q_value),
        )
        for edge in graph.edges.head(most).itertuples()
    ]


def _same_time_row(link: wording.SameTimeLink) -> tuple[str, ...]:
    return (
        wording.shorten(link.first, _NAME_WIDTH),
        "->" if link.directed else "--",
        wording.shorten(link.second, _NAME_WIDTH),
        wording.percent(link.strength),
    )


def _rest(n_left: int, where: str) -> list[str]:
    return [f"  and {n_left:,} more; see {where}."] if n_left > 0 else []


def _align(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
