"""The report's section on when links hold: each one's course, and the graph of each part."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from causal_core.data.report.drawing import Drawing, draw_graph, lay_out
from causal_core.data.report.findings import Findings
from causal_core.data.report.rendering import render
from causal_core.graph import Graph
from causal_core.metrics import in_truth

MOST_STRIPS, MOST_PANELS = 30, 12
_PANEL_WIDTH = 320
_FEWEST_STRETCHES = 3


class Strip(NamedTuple):
    """``course`` holds a link's rows of `Graph.timeline`, with each ``height`` from -1 to 1."""

    link: pd.Series
    how: str
    course: pd.DataFrame


class Panel(NamedTuple):
    """``reason`` says why nothing could be tested, if so."""

    label: str
    drawing: Drawing
    reason: str


def when_section(graph: Graph, found: Findings) -> Markup:
    """Empty for a result with no courses and no parts."""
    strips, (panels, n_parts) = _strips(graph, found), _panels(graph)
    if not strips and not panels:
        return Markup()
    n_links = len(found.arrows) + len(found.undecided)
    values = {"strips": strips, "panels": panels, "n_parts": n_parts, "n_links": n_links}
    return Markup(render("when.html", graph=graph, **values))


def _strips(graph: Graph, found: Findings) -> list[Strip]:
    """The links that change come first."""
    if graph.timeline.empty:
        return []
    links = pd.concat([found.arrows, found.undecided]).sort_values("strength", ascending=False)
    how = {(row.cause, row.effect): row.how for row in graph.changes.itertuples()}
    how = {pair[::-1]: text for pair, text in how.items() if _is_loose(found, pair)} | how
    links = links.iloc[np.argsort(~in_truth(links, how), kind="stable")[:MOST_STRIPS]]
    courses = graph.timeline.groupby(["cause", "effect"], sort=False).indices
    strips = []
    for _, link in links.iterrows():
        pair = link["cause"], link["effect"]
        at = courses.get(pair, courses.get(pair[::-1], ()) if link["verdict"] == "linked" else ())
        if len(at) >= _FEWEST_STRETCHES:
            course = graph.timeline.iloc[at]
            height = course["correlation"] / (course["correlation"].abs().max() + 1e-12)
            strips.append(Strip(link, how.get(pair, ""), course.assign(height=height)))
    return strips


def _is_loose(found: Findings, pair: tuple[str, str]) -> bool:
    return bool(in_truth(found.undecided, [pair[::-1]]).any())


def _panels(graph: Graph) -> tuple[list[Panel], int]:
    """Some of the parts, evenly spread, in one frame and with each series in one place."""
    if graph.parts is None:
        return [], 0
    rows = graph.parts.groupby("part", sort=False).indices
    every = graph.parts["part"].unique()
    labels = every[np.unique(np.linspace(0, len(every) - 1, MOST_PANELS).round().astype(int))]
    bare = replace(graph, same_time=None, drivers=graph.drivers.head(0), parts=None)
    graphs = [replace(bare, tests=graph.parts.iloc[rows[label], 1:]) for label in labels]
    centres = lay_out(graphs, _PANEL_WIDTH)
    drawings = [draw_graph(each, centres, _PANEL_WIDTH) for each in graphs]
    corners = np.array([(each.corner, each.corner + each.size) for each in drawings])
    low = complex(corners.real.min(), corners.imag.min())
    size = complex(corners.real.max(), corners.imag.max()) - low
    return [
        Panel(label, replace(drawing, corner=low, size=size), _why_untested(each.tests))
        for label, drawing, each in zip(labels, drawings, graphs, strict=True)
    ], len(every)


def _why_untested(tests: pd.DataFrame) -> str:
    return "" if tests["p_value"].notna().any() else str(tests["reason"].iloc[0])
