"""A result as plain text, for a terminal."""

import textwrap
from collections.abc import Sequence

import pandas as pd

from causal_core.data.report import wording
from causal_core.data.report.findings import Findings, findings_of
from causal_core.data.report.names import one_line, short_names
from causal_core.graph import Graph
from causal_core.notes import list_names

_HEADER = ("cause", "", "effect", "delay", "strength", "sign", "shape", "q", "reason")
_WIDTH = 100
_NAME_WIDTH = 30
_MOST_IN_A_PART = 6


def summarise(graph: Graph, most: int, files: bool = False) -> str:
    """The ``most`` strongest findings of each kind, and every note.

    For the rest, the reader is sent to the graph's attributes, or else to a run's ``files``.
    """
    where, found = "{}.csv" if files else ".{}", findings_of(graph)
    lines = [f"{wording.headline(graph, found)} ({wording.scope(graph)})"]
    if len(found.arrows):
        lines += align(arrow_table(found.arrows.head(most)))
        lines += [f"  {line}" for line in _rest(len(found.arrows) - most, where.format("edges"))]
    for sentence in sentences(found, most, where):
        lines += wrap(sentence)
    if graph.parts is not None:
        lines += _parts(graph.parts, most, where.format("parts"))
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
                lines += wrap(f"{label}: {note.text}")
    return "\n".join(lines)


def arrow_table(arrows: pd.DataFrame) -> list[tuple[str, ...]]:
    """A header and a row for each arrow. The column of reasons is left out if it is empty."""
    short = short_names(arrows[["cause", "effect", "partner"]].to_numpy().ravel(), _NAME_WIDTH)
    rows = [
        (
            short[edge.cause],
            "->",
            short[edge.effect],
            wording.delay(edge),
            wording.percent(edge.strength),
            edge.sign,
            edge.shape + f" with {short[edge.partner]}" * bool(edge.partner),
            wording.probability(edge.q_value),
            one_line(edge.reason),
        )
        for edge in arrows.itertuples()
    ]
    end = None if any(row[-1] for row in rows) else -1
    return [row[:end] for row in (_HEADER, *rows)]


def sentences(found: Findings, most: int, where: str) -> list[str]:
    """What a table of arrows leaves unsaid. ``where`` is a pattern for a table's name."""
    return [
        *wording.untested(found),
        *map(wording.undecided_link, found.undecided.head(most).itertuples()),
        *_rest(len(found.undecided) - most, where.format("links")),
        *map(wording.change, found.changes.head(most).itertuples()),
        *_rest(
            len(found.changes) - most, where.format("changes").replace("changes.", "link_changes.")
        ),
        *map(wording.hidden_driver, found.drivers[:most]),
        *_rest(len(found.drivers) - most, where.format("drivers")),
    ]


def _parts(parts: pd.DataFrame, most: int, where: str) -> list[str]:
    """Each part's arrows."""
    labels, arrows, lines = parts["part"].unique(), parts[parts["verdict"] == "edge"], []
    tested = set(parts["part"][parts["p_value"].notna()])
    for label in labels[:most]:
        own = arrows[arrows["part"] == label].sort_values("strength", ascending=False)
        listed = list_names((own["cause"] + " -> " + own["effect"]).tolist(), _MOST_IN_A_PART)
        lines += wrap(f"In {label}: {listed or ('no arrow' if label in tested else 'untestable')}.")
    return lines + (_rest(len(labels) - most, where) or [f"Each part's links are in {where}."])


def _rest(n_left: int, where: str) -> list[str]:
    return [f"and {n_left:,} more; see {where}."] if n_left > 0 else []


def wrap(text: str) -> list[str]:
    line = one_line(text)
    return textwrap.wrap(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def unwrap(text: str) -> list[str]:
    """The paragraphs of lines from `wrap`."""
    return text.replace("\n  ", " ").splitlines()


def align(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
