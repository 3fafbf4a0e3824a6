"""The picture of a graph as boxes and arrows, ready for SVG or for matplotlib."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal_core.data.report.arrows import Route, route_arrow
from causal_core.data.report.layout import bounds, place_boxes
from causal_core.data.report.wording import delay, percent, same_time_links, shorten
from causal_core.graph import Graph

FONT_SIZE = 14
LABEL_FONT_SIZE = 12
COLOURS = {
    "+": "#1f6fb2",
    "-": "#c8501e",
    "mixed": "#7a4fa3",
    "": "#3d4b59",
    "same time": "#7b8794",
}
KEY = {"+": "raises", "-": "lowers", "mixed": "raises or lowers", "same time": "within one step"}
MOST_BOXES = 120
MOST_ARROWS = 250
_MOST_LONE_BOXES = 24
_MOST_LABELS = 24
_MARGIN = 44 + 14j


class Link(NamedTuple):
    cause: str
    effect: str
    strength: float
    kind: str
    label: str
    directed: bool = True


class Box(NamedTuple):
    name: str
    text: str
    centre: complex
    size: complex
    linked: bool

    @property
    def colours(self) -> tuple[str, str, str]:
        """Of the fill, the outline and the text."""
        return ("#eef3f8", "#8fa3b8", "#17222d") if self.linked else ("#fff", "#d3dae1", "#66727f")


class Arrow(NamedTuple):
    link: Link
    ends: tuple[int, int]
    route: Route
    width: float
    label_at: complex | None = None

    @property
    def colour(self) -> str:
        return COLOURS[self.link.kind]

    @property
    def dashed(self) -> bool:
        return self.link.kind == "same time"

    @property
    def title(self) -> str:
        link = self.link
        pair = f"{link.cause} {'→' if link.directed else '–'} {link.effect}"
        return ", ".join(filter(None, [pair, link.label, f"strength {percent(link.strength)}"]))


@dataclass(frozen=True)
class Drawing:
    """Points are complex numbers, in pixels. ``caption`` says what did not fit, if anything."""

    boxes: list[Box]
    arrows: list[Arrow]
    corner: complex
    size: complex
    caption: str

    @property
    def kinds(self) -> set[str]:
        return {arrow.link.kind for arrow in self.arrows}


def draw_graph(graph: Graph) -> Drawing:
    """Lay out a graph, or its strongest links if it is too large to read whole."""
    all_links = _links_of(graph)
    links = _strongest_that_fit(all_links)
    linked = {name for link in all_links for name in link[:2]}
    lone = [name for name in graph.names if name not in linked]
    shown = {name for link in links for name in link[:2]}.union(lone[:_MOST_LONE_BOXES])
    names = [name for name in graph.names if name in shown]
    texts = [shorten(name, 28 if len(names) <= 30 else 18) for name in names]
    sizes = np.array([complex(text_width(text, FONT_SIZE) + 20, 28) for text in texts])
    ends = np.array([[names.index(name) for name in link[:2]] for link in links], dtype=int)
    labelled = len(links) <= min(_MOST_LABELS, 2 * len(linked))
    centres = place_boxes(sizes, ends.reshape(-1, 2), reach=135 if labelled else 85)
    boxes = [
        Box(name, text, centre, size, name in linked)
        for name, text, centre, size in zip(names, texts, centres, sizes, strict=True)
    ]
    arrows = _route_links(links, ends, centres, sizes)
    if labelled:
        arrows = _label_arrows(arrows, boxes)
    corners = [*bounds(centres, sizes), *(arrow.route.point(0.5) for arrow in arrows)]
    corners += [arrow.label_at for arrow in arrows if arrow.label_at is not None]
    low, high = bounds(np.array(corners), 2 * _MARGIN)
    return Drawing(boxes, arrows, low, high - low, _caption(len(links), len(all_links), len(lone)))


def text_width(text: str, font_size: float) -> float:
    """A generous guess at the width of text in a sans-serif font."""
    return font_size * sum(map(_letter_width, text))


def label_size(label: str) -> complex:
    return complex(text_width(label, LABEL_FONT_SIZE) + 2, LABEL_FONT_SIZE + 4)


def _letter_width(letter: str) -> float:
    if letter in "mwMW@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter in "fijlrt .,:;'()/-":
        return 0.38
    return 0.74 if letter.isupper() else 0.62


def _links_of(graph: Graph) -> list[Link]:
    """Edges and then same-time links, each strongest first."""
    edges = [
        Link(edge.cause, edge.effect, edge.strength, edge.sign, delay(edge))
        for edge in graph.edges.itertuples()
    ]
    return edges + [
        Link(link.first, link.second, link.strength, "same time", "", link.directed)
        for link in same_time_links(graph)
    ]


def _strongest_that_fit(links: list[Link]) -> list[Link]:
    names: set[str] = set()
    for count, link in enumerate(links):
        names.update(link[:2])
        if count == MOST_ARROWS or len(names) > MOST_BOXES:
            return links[:count]
    return links


def _route_links(
    links: list[Link], ends: np.ndarray, centres: np.ndarray, sizes: np.ndarray
) -> list[Arrow]:
    strongest = max((link.strength for link in links), default=0.0) or 1.0
    taken: dict[frozenset[int], set[float]] = defaultdict(set)
    arrows = []
    for link, (source, target) in zip(links, ends.tolist(), strict=True):
        width = 1.1 + 3 * np.sqrt(max(link.strength, 0) / strongest)
        head = (7 + 1.7 * width) * link.directed
        bends = taken[frozenset((source, target))]
        route = route_arrow(centres, sizes, (source, target), head, bends)
        arrows.append(Arrow(link, (source, target), route, width))
    return arrows


def _label_arrows(arrows: list[Arrow], boxes: list[Box]) -> list[Arrow]:
    obstacles = [(box.centre, box.size) for box in boxes]
    obstacles += [(arrow.route.end, 22 + 22j) for arrow in arrows]
    return [
        arrow._replace(label_at=_place_label(arrow.route, arrow.link.label, obstacles))
        if arrow.link.label
        else arrow
        for arrow in arrows
    ]


def _place_label(route: Route, label: str, obstacles: list[tuple[complex, complex]]) -> complex:
    """The spot by an arrow that covers least of the ``obstacles``, which the label then joins."""
    size = label_size(label)
    centres, sizes = np.array(obstacles).T
    spots = np.array([route.point(share) for share in (0.5, 0.38, 0.62, 0.26, 0.74, 0.16, 0.84)])
    # A label on a flat arrow would hide most of it, so it goes above or below.
    step = route.end - route.start
    if abs(step.imag) < 0.45 * abs(step.real):
        lift = 1j * (size.imag + size.real * abs(step.imag / step.real) + 3) / 2
        spots = np.concatenate([spots - lift, spots + lift])
    gaps, needed = spots[:, None] - centres, (sizes + size) / 2
    across = np.maximum(needed.real - np.abs(gaps.real), 0)
    down = np.maximum(needed.imag - np.abs(gaps.imag), 0)
    spot = complex(spots[(across * down).sum(axis=1).argmin()])
    obstacles.append((spot, size))
    return spot


def _caption(n_drawn: int, n_links: int, n_lone: int) -> str:
    parts = []
    if n_drawn < n_links:
        parts.append(f"Only the strongest {n_drawn:,} of {n_links:,} links are drawn.")
    if n_lone > _MOST_LONE_BOXES:
        parts.append(f"Of the {n_lone:,} series with no link, {_MOST_LONE_BOXES} are drawn.")
    return " ".join(parts)
