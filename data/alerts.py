"""Which links a watch holds to be there. One comes or goes only on clear evidence.

So a link near the bar, which passes in one run and not in the next, raises no alert.
"""

from typing import NamedTuple

import numpy as np

from causal_core.graph import Graph

# A link that did not change comes once its q-value is this share of the false discovery rate.
_CLEAR = 1 / 50
_DIFFERS = 2.58

Pair = tuple[str, str]


class Sighting(NamedTuple):
    """A link's clearest so far: the root of its strength, in so many rows."""

    cause: str
    effect: str
    size: float
    rows: int


class Held(NamedTuple):
    edges: tuple[Pair, ...] = ()
    undecided: tuple[Pair, ...] = ()
    sightings: tuple[Sighting, ...] = ()


def hold_links(graph: Graph, before: Held | None) -> Held:
    """``before`` is None in the first run, which takes the graph as it is."""
    tests, changes = graph.tests.set_index(["cause", "effect"]).sort_index(), graph.changes
    timed = changes[changes["kind"] == "time"]
    lasts = dict(
        zip(zip(timed["cause"], timed["effect"], strict=True), timed["lasts"], strict=True)
    )
    held = before or Held()
    clearest = {(each.cause, each.effect): each for each in held.sightings}

    def sighting(pair: Pair) -> Sighting:
        strength = tests["strength"].get(pair, 0.0)
        return Sighting(*pair, float(np.sqrt(max(strength, 0))), graph.n_rows)

    def comes(pair: Pair, known: bool) -> bool:
        clear = tests["q_value"][pair] <= _CLEAR * graph.settings.alpha
        return bool(lasts.get(pair, known or clear or before is None))

    def stays(pair: Pair) -> bool:
        """Unless it ended, or is weaker than it was by more than chance."""
        if pair not in clearest or not lasts.get(pair, True):
            return False
        then, now = clearest[pair], sighting(pair)
        return then.size - now.size < _DIFFERS * np.sqrt(1 / then.rows + 1 / max(now.rows, 1))

    open_before = set(map(frozenset, held.undecided))
    known = open_before.union(map(frozenset, held.edges))
    arrows = zip(graph.edges["cause"], graph.edges["effect"], strict=True)
    loose = graph.links[graph.links["direction"] == "undecided"]
    lines = list(zip(loose["a"], loose["b"], strict=True))
    edges = [
        pair for pair in arrows if comes(pair, pair in held.edges or frozenset(pair) in open_before)
    ]
    undecided = [pair for pair in lines if comes(pair, frozenset(pair) in known)]
    still = set(map(frozenset, undecided))
    edges += [
        pair
        for pair in held.edges
        if pair not in edges and (frozenset(pair) in still or stays(pair))
    ]
    undecided += [pair for pair in held.undecided if frozenset(pair) not in still and stays(pair)]
    directed = set(map(frozenset, edges))
    undecided = [pair for pair in undecided if frozenset(pair) not in directed]
    sightings = (
        max(
            sighting(pair),
            clearest.get(pair, sighting(pair)),
            key=lambda each: each.size**2 * each.rows,
        )
        for pair in edges + undecided
    )
    return Held(tuple(edges), tuple(undecided), tuple(sightings))
