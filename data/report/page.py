"""The report: choosing what of a result goes on one page of bounded size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.report.cards import MOST_RESPONSES, cards_of
from causal_core.data.report.curves import treatments_of
from causal_core.data.report.drawing import Drawing, draw_graph, draw_scene
from causal_core.data.report.fields import patterns_section
from causal_core.data.report.findings import Findings, findings_of
from causal_core.data.report.matrix import strength_matrix
from causal_core.data.report.names import short_names
from causal_core.data.report.rendering import render
from causal_core.data.report.scene import Scene, links_of, moves_of, scene_of
from causal_core.data.report.summary import sentences
from causal_core.data.report.when import when_section
from causal_core.data.report.wording import VERDICTS, percent
from causal_core.graph import Graph
from causal_core.metrics import evaluate, in_truth
from causal_core.pair_table import REQUIRED

MOST_TABLE_ROWS = 2_000
# Pairs with no link only fill the table up to this many rows.
_USUAL_TABLE_ROWS = 400
_MOST_REASONS = 20
_MOST_PICKED_LINKS = 5_000
_PHONE_WIDTH = 330
_MOST_PHONE_BOXES = 30


class Reason(NamedTuple):
    text: str
    pairs: pd.DataFrame


class Score(NamedTuple):
    metrics: dict[str, float | None]
    n_true: int
    undecided: pd.DataFrame
    missed: pd.DataFrame
    false: pd.DataFrame


def render_report(
    graph: Graph,
    truth: Sequence[tuple[str, str]] | None = None,
    source: str = "",
) -> str:
    """The whole report as one HTML page that loads nothing else. ``source`` names the data."""
    found, verdict = findings_of(graph), graph.tests["verdict"]
    scene, treated = scene_of(graph), treatments_of(graph)
    drawing = draw_scene(scene)
    return render(
        "report.html",
        graph=graph,
        source=source,
        found=found,
        unconfirmed=_unconfirmed(graph, found.arrows),
        counts=dict.fromkeys(VERDICTS, 0) | verdict.value_counts().to_dict(),
        drawing=drawing,
        phone_drawing=_for_a_phone(scene, drawing),
        picker=_picker(graph, found, scene),
        patterns=patterns_section(graph) if graph.patterns else "",
        when=when_section(graph, found),
        same_step=_same_step_pairs(graph),
        score=None if truth is None else _score(graph.tests, truth),
        cards=cards_of(graph, found.arrows, treated),
        most_responses=MOST_RESPONSES,
        matrix=strength_matrix(graph),
        table=_table_rows(graph.tests),
        treated=treated,
        weak=_reasons(graph.tests[verdict == "weak"].sort_values("strength", ascending=False)),
        untestable=_reasons(graph.tests[verdict == "untestable"]),
    )


def render_notebook_view(graph: Graph) -> str:
    found = findings_of(graph)
    return render(
        "notebook.html",
        graph=graph,
        found=found,
        sentences=sentences(found, 20, ".{}"),
        drawing=draw_graph(graph),
    )


def _unconfirmed(graph: Graph, arrows: pd.DataFrame) -> set[tuple[str, str]]:
    """The required arrows that their own test does not bear out. Their sign describes noise."""
    rows = arrows[(arrows["reason"] == REQUIRED) & (arrows["q_value"] > graph.settings.alpha)]
    return set(zip(rows["cause"], rows["effect"], strict=True))


def _same_step_pairs(graph: Graph) -> set[tuple[str, str]]:
    """The pairs that are linked within one step, in both orders."""
    if graph.same_time is None:
        return set()
    a, b = graph.same_time["a"], graph.same_time["b"]
    return {*zip(a, b, strict=True), *zip(b, a, strict=True)}


def _for_a_phone(scene: Scene, wide: Drawing) -> Drawing | None:
    """The graph laid out again, upright, if that spares a phone some scrolling."""
    if wide.least_width <= _PHONE_WIDTH or len(scene.nodes) > _MOST_PHONE_BOXES:
        return None
    narrow = draw_scene(scene, width=_PHONE_WIDTH)
    return narrow if narrow.least_width < wide.least_width else None


def _picker(graph: Graph, found: Findings, scene: Scene) -> dict[str, Any]:
    """For the page's script: the nodes, those drawn first, and the links as places among them."""
    every = links_of(found) + [move for driver in found.drivers for move in moves_of(driver)]
    links = every[:_MOST_PICKED_LINKS]
    nodes = dict.fromkeys([*scene.nodes, *(node for link in links for node in link.nodes)])
    place, sought = {node: at for at, node in enumerate(nodes)}, set(found.targets or graph.names)
    labels = short_names((node.name for node in nodes), 60)
    choices = [(at, labels[node.name] + " (hidden)" * node.hidden) for node, at in place.items()]
    return {
        "choices": sorted(choices, key=lambda choice: choice[1].casefold()),
        "nodes": [[node.name, node.hidden, node.name in sought] for node in nodes],
        "links": [
            [*map(place.get, link.nodes), link.directed, link.label, percent(link.strength)]
            for link in links
        ],
        "whole": len(links) == len(every),
    }


def _table_rows(tests: pd.DataFrame) -> pd.DataFrame:
    """Pairs in the order of `VERDICTS`, and then strongest first."""
    verdicts = pd.Index(list(VERDICTS))
    rank = verdicts.get_indexer(tests["verdict"])
    n_rows = int(
        np.clip((rank < verdicts.get_loc("none")).sum(), _USUAL_TABLE_ROWS, MOST_TABLE_ROWS)
    )
    order = pd.Series(tests["strength"].fillna(0).to_numpy() - 2.0 * rank)
    return tests.iloc[order.nlargest(n_rows).index]


def _reasons(tests: pd.DataFrame) -> list[Reason]:
    """The reasons for these pairs' verdicts, commonest first."""
    commonest = tests["reason"].value_counts().head(_MOST_REASONS).index
    return [Reason(str(text), tests[tests["reason"] == text]) for text in commonest]


def _score(tests: pd.DataFrame, truth: Sequence[tuple[str, str]]) -> Score:
    real, found = in_truth(tests, truth), (tests["verdict"] == "edge").to_numpy()
    linked = (tests["verdict"] == "linked").to_numpy()
    return Score(
        evaluate(tests, truth),
        n_true=int(real.sum()),
        undecided=tests[real & linked],
        missed=tests[real & ~found & ~linked],
        false=tests[found & ~real],
    )
