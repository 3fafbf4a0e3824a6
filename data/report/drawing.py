"""The picture of a graph as boxes and arrows, ready for SVG or for matplotlib."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal_core.data.report.arrows import Route, route_arrow
from causal_core.data.report.layout import PAGE_WIDTH, bounds, place_boxes
from causal_core.data.report.names import short_names
from causal_core.data.report.scene import MOST_BOXES, Link, Node, Scene, scene_of
from causal_core.data.report.wording import percent
from causal_core.graph import Graph

FONTS = "system-ui,-apple-system,'Segoe UI',Helvetica,Arial,sans-serif"
LEAST_FONT_SIZE = 11
FONT_SIZE = 14
LABEL_FONT_SIZE = 12
COLOURS = {
    "+": "#1f6fb2",
    "-": "#c8501e",
    "mixed": "#7a4fa3",
    "": "#3d4b59",
    "undecided": "#66727f",
    "hidden": "#8a7a55",
}
KEY = {
    "+": "raises",
    "-": "lowers",
    "mixed": "raises or lowers",
    "undecided": "no head: direction undecided",
    "hidden": "hidden driver",
}
DASHED = "hidden"
_MOST_LABELS = 24
_MOST_LONG_NAMES = 30
_MARGIN = 10 + 14j


class Box(NamedTuple):
    name: str
    text: str
    centre: complex
    size: complex
    linked: bool
    hidden: bool

    @property
    def colours(self) -> tuple[str, str, str]:
        """Of the fill, the outline and the text."""
        if self.hidden:
            return "#fff", COLOURS["hidden"], COLOURS["hidden"]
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
        return self.link.kind == DASHED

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

    @property
    def least_width(self) -> float:
        """Shown any narrower, its text would be too small to read."""
        labelled = any(arrow.label_at is not None for arrow in self.arrows)
        return self.size.real * LEAST_FONT_SIZE / (LABEL_FONT_SIZE if labelled else FONT_SIZE)


def draw_graph(
    graph: Graph, centres: Mapping[Node, complex] | None = None, width: float = PAGE_WIDTH
) -> Drawing:
    """Lay out a graph to fit ``width`` if it can, or draw it on the ``centres`` of `lay_out`."""
    return draw_scene(scene_of(graph), centres, width)


def lay_out(graphs: Sequence[Graph], width: float = PAGE_WIDTH) -> dict[Node, complex]:
    """One place for each node of several graphs, so that their drawings can be compared."""
    scenes = list(map(scene_of, graphs))
    nodes = list(dict.fromkeys(node for scene in scenes for node in scene.nodes))[:MOST_BOXES]
    links = {link.nodes: link for scene in scenes for link in scene.among(nodes).links}
    linked = {node for pair in links for node in pair}
    return _place(Scene(nodes, list(links.values()), linked, ""), width)


def draw_scene(
    scene: Scene, centres: Mapping[Node, complex] | None = None, width: float = PAGE_WIDTH
) -> Drawing:
    places = _place(scene, width) if centres is None else centres
    scene, at = scene.among(places), np.array(list(places.values()))
    texts, sizes = _measure(scene.nodes, width)
    boxes = [
        Box(node.name, text, centre, size, node in scene.linked, node.hidden)
        for node, text, centre, size in zip(scene.nodes, texts, at, sizes, strict=True)
    ]
    arrows = _route_links(scene.links, _ends(scene), at, sizes)
    if _is_labelled(scene):
        arrows = _label_arrows(arrows, boxes)
    corners = list(bounds(at, sizes))
    for arrow in arrows:
        corners += map(arrow.route.point, (0.25, 0.5, 0.75))
        if arrow.label_at is not None:
            corners += bounds(np.array([arrow.label_at]), label_size(arrow.link.label))
    low, high = bounds(np.array(corners), 2 * _MARGIN)
    return Drawing(boxes, arrows, low, high - low, scene.caption)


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


def _place(scene: Scene, width: float) -> dict[Node, complex]:
    reach = min(135 if _is_labelled(scene) else 85, width / 3)
    centres = place_boxes(_measure(scene.nodes, width)[1], _ends(scene), reach, width)
    return dict(zip(scene.nodes, centres.tolist(), strict=True))


def _measure(nodes: list[Node], width: float) -> tuple[list[str], np.ndarray]:
    """The text of each box, and its size."""
    roomy = len(nodes) <= _MOST_LONG_NAMES and width > PAGE_WIDTH / 2
    labels = short_names((node.name for node in nodes), 28 if roomy else 18)
    texts = [labels[node.name] for node in nodes]
    return texts, np.array([complex(text_width(text, FONT_SIZE) + 20, 28) for text in texts])


def _ends(scene: Scene) -> np.ndarray:
    ends = [list(map(scene.nodes.index, link.nodes)) for link in scene.links]
    return np.array(ends, dtype=int).reshape(-1, 2)


def _is_labelled(scene: Scene) -> bool:
    n_labels = sum(bool(link.label) for link in scene.links)
    return n_labels <= min(_MOST_LABELS, 2 * len(scene.linked))


def _route_links(
    links: list[Link], ends: np.ndarray, centres: np.ndarray, sizes: np.ndarray
) -> list[Arrow]:
    strengths = [0.0 if link.kind == "hidden" else max(link.strength, 0) for link in links]
    strongest = max(strengths, default=0.0) or 1.0
    taken: dict[frozenset[int], set[float]] = defaultdict(set)
    arrows = []
    for link, strength, (source, target) in zip(links, strengths, ends.tolist(), strict=True):
        width = 1.1 + 3 * np.sqrt(strength / strongest)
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
