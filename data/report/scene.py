"""What of a graph is drawn: all of it, or its strongest links if it is too large to read whole."""

from collections.abc import Collection
from typing import NamedTuple

from causal_core.data.report.findings import Driver, Findings, findings_of
from causal_core.data.report.wording import count, delay
from causal_core.graph import Graph

MOST_BOXES = 120
MOST_ARROWS = 250
_MOST_LONE_BOXES = 24
_MOST_DRIVER_ARROWS = 24


class Node(NamedTuple):
    """A series or a hidden driver, which may have the same name."""

    name: str
    hidden: bool = False


class Link(NamedTuple):
    cause: str
    effect: str
    strength: float
    kind: str
    label: str

    @property
    def directed(self) -> bool:
        return self.kind != "undecided"

    @property
    def nodes(self) -> tuple[Node, Node]:
        return Node(self.cause, self.kind == "hidden"), Node(self.effect)


class Scene(NamedTuple):
    """``linked`` holds the nodes with a link, drawn or not. ``caption`` says what did not fit."""

    nodes: list[Node]
    links: list[Link]
    linked: set[Node]
    caption: str

    def among(self, nodes: Collection[Node]) -> Scene:
        """With just these nodes, and the links between them."""
        links = [link for link in self.links if all(node in nodes for node in link.nodes)]
        left = len(self.links) - len(links)
        caption = f"{self.caption} There is no room for {count(left, 'link')}.".strip()
        return Scene(list(nodes), links, self.linked, caption if left else self.caption)


def scene_of(graph: Graph) -> Scene:
    found = findings_of(graph)
    all_links = links_of(found)
    strongest = _strongest_that_fit(all_links)
    moves = _drivers_that_fit(found.drivers, strongest)
    links, drivers = strongest + moves, dict.fromkeys(move.nodes[0] for move in moves)
    linked = {node for link in all_links + moves for node in link.nodes}
    series = list(map(Node, graph.names))
    lone = [node for node in series if node not in linked]
    shown = {node for link in links for node in link.nodes}.union(lone[:_MOST_LONE_BOXES])
    nodes = [node for node in (*series, *drivers) if node in shown]
    caption = _caption(len(strongest), len(all_links), len(lone), len(found.drivers) - len(drivers))
    return Scene(nodes, links, linked, caption)


def links_of(found: Findings) -> list[Link]:
    """Arrows and undecided links, strongest first."""
    links = [
        Link(row.cause, row.effect, row.strength, kind or row.sign, delay(row))
        for rows, kind in ((found.arrows, ""), (found.undecided, "undecided"))
        for row in rows.itertuples()
    ]
    return sorted(links, key=lambda link: -link.strength)


def moves_of(driver: Driver) -> list[Link]:
    return [
        Link(driver.name, move.series, move.strength, "hidden", "")
        for move in driver.moves.itertuples()
    ]


def _strongest_that_fit(links: list[Link]) -> list[Link]:
    names: set[str] = set()
    for at, link in enumerate(links):
        names.update(link[:2])
        if at == MOST_ARROWS or len(names) > MOST_BOXES:
            return links[:at]
    return links


def _drivers_that_fit(drivers: list[Driver], links: list[Link]) -> list[Link]:
    """The arrows of as many hidden drivers as leave the picture readable, each drawn whole."""
    kept: list[Link] = []
    for driver in drivers:
        more = kept + moves_of(driver)
        if len(more) <= _MOST_DRIVER_ARROWS and _strongest_that_fit(links + more) == links + more:
            kept = more
    return kept


def _caption(n_drawn: int, n_links: int, n_lone: int, n_drivers_left: int) -> str:
    parts = []
    if n_drawn < n_links:
        parts.append(f"Only the strongest {n_drawn:,} of {n_links:,} links are drawn.")
    if n_lone > _MOST_LONE_BOXES:
        parts.append(f"Of the {n_lone:,} series with no link found, {_MOST_LONE_BOXES} are drawn.")
    if n_drivers_left:
        parts.append(f"The picture has no room for {count(n_drivers_left, 'hidden driver')}.")
    return " ".join(parts)
