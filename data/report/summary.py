"""A result as plain text, for a terminal."""

import textwrap
from collections.abc import Sequence

from causal_core.data.report import wording
from causal_core.graph import Graph

_HEADER = ("cause", "", "effect", "delay", "strength", "sign", "shape", "q")
_WIDTH = 100
_NAME_WIDTH = 30


def summarise(graph: Graph, most: int) -> str:
    lines = [f"{wording.headline(graph)} ({wording.scope(graph)})"]
    lines += _edge_lines(graph, most) + _same_time_lines(graph, most)
    verdicts = graph.tests["verdict"].value_counts()
    if others := [
        wording.count(verdicts[verdict], f"{verdict} pair")
        for verdict in ("weak", "untestable")
        if verdicts.get(verdict)
    ]:
        lines.append(f"Also {' and '.join(others)}; see .tests.")
    for note in graph.warnings:
        lines += textwrap.wrap(f"Warning: {note.text}", _WIDTH, subsequent_indent="  ")
    if n_notes := len(graph.notes) - len(graph.warnings):
        lines.append(f"{wording.count(n_notes, 'note')} on what was done to the data; see .notes.")
    return "\n".join(lines)


def _edge_lines(graph: Graph, most: int) -> list[str]:
    edges = graph.edges
    rows = [
        (
            wording.shorten(edge.cause, _NAME_WIDTH),
            "->",
            wording.shorten(edge.effect, _NAME_WIDTH),
            wording.delay(edge),
            wording.percent(edge.strength),
            edge.sign,
            edge.shape,
            wording.probability(edge.q_value),
        )
        for edge in edges.head(most).itertuples()
    ]
    return _align([_HEADER, *rows]) + _rest(len(edges) - most, ".edges") if len(edges) else []


def _same_time_lines(graph: Graph, most: int) -> list[str]:
    links = wording.same_time_links(graph)
    rows = [
        (
            wording.shorten(link.first, _NAME_WIDTH),
            "->" if link.directed else "--",
            wording.shorten(link.second, _NAME_WIDTH),
            wording.percent(link.strength),
        )
        for link in links[:most]
    ]
    title = f"{wording.count(len(links), 'link')} within one time step:"
    return [title, *_align(rows), *_rest(len(links) - most, ".same_time")] if links else []


def _rest(n_left: int, where: str) -> list[str]:
    return [f"  and {n_left:,} more; see {where}."] if n_left > 0 else []


def _align(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
