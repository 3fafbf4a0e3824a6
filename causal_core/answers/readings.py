"""The ways to read the graph: which terms carry a change, and in what order within a step."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np

from causal_core.answers.estimates import Estimate
from causal_core.answers.paths import Rule
from causal_core.answers.system import System
from causal_core.boost.model import ARROW, CONFOUNDED, FAINT, UNDECIDED, Link

Pair = tuple[int, int]


@dataclass(frozen=True)
class Reading:
    """The equations that a change reaches, in order, with only the terms that carry it.

    Attributes:
        pairs: The (cause, effect) that carry it.
        firm: Whether it counts in the estimate; if not, it only widens the interval.
    """

    equations: dict[int, Estimate]
    pairs: frozenset[Pair]
    firm: bool

    def rules(self, coefficients: Callable[[int, Estimate], np.ndarray]) -> list[Rule]:
        """Terms whose ``coefficients`` are all zero are left out."""
        rules = []
        for variable, estimate in self.equations.items():
            values = coefficients(variable, estimate)
            live = values.any(axis=tuple(range(1, values.ndim)))
            rules.append(Rule(variable, estimate.terms[live], values[live]))
        return rules


def read_graph(
    system: System,
    causes: Collection[int],
    held: bool,
    among: Collection[int] | None = None,
    direct: bool = False,
) -> list[Reading]:
    """Undecided links run away from the ``causes``, and then towards them.

    A last reading also lets through what the equations hold and the graph does not vouch for.
    Nothing moves causes that are ``held``. The change moves only the series ``among`` those given,
    and if ``direct``, passes through none of them.
    """
    every = _every_pair(system)
    distance = _distances(causes, every)
    readings: dict[tuple[frozenset[Pair], frozenset[Link]], Reading] = {}
    for away, firm in ((True, True), (False, True), (True, False)):
        links = _directed(system, distance, away)
        pairs = {(link.cause, link.effect) for link in links}
        if not firm:
            pairs |= {pair for pair in every if not _is_undecided(system, pair)}
        pairs = {(c, e) for c, e in pairs if c != e and not (held and e in causes)}
        if among is not None:
            pairs = {(c, e) for c, e in pairs if e in among and (c in causes or not direct)}
        reached = set(_distances(causes, pairs))
        carried = frozenset(pair for pair in pairs if reached.issuperset(pair))
        free = reached - set(causes if held else ())
        within = _acyclic([each for each in links if _acts_at_once(each) and each.effect in free])
        if (key := (carried, frozenset(within))) not in readings:
            readings[key] = Reading(
                _equations(system, free, reached, carried, within), carried, firm
            )
    return list(readings.values())


def between(system: System, cause: int, effects: Iterable[int]) -> set[int]:
    """The series on any path from the cause to one of the effects."""
    every = _every_pair(system)
    return _distances([cause], every).keys() & _search(effects, dict(enumerate(system.parents)))


def doubts(system: System, readings: Iterable[Reading]) -> tuple[list[Pair], list[Pair]]:
    """The undecided links on the way, and the pairs whose link a hidden driver may have made."""
    firm = {pair for reading in readings if reading.firm for pair in reading.pairs}
    undecided, confounded = set(), set()
    for cause, effect in {pair for reading in readings for pair in reading.pairs}:
        link, ends = system.into[effect].get(cause), (min(cause, effect), max(cause, effect))
        if link and link.kind == UNDECIDED and (cause, effect) in firm:
            undecided.add(ends)
        shared = any({cause, effect} <= moved for moved in system.drivers)
        if (link and link.kind == CONFOUNDED) or (shared and (cause, effect) in firm):
            confounded.add(ends)
    return sorted(undecided), sorted(confounded)


def _every_pair(system: System) -> list[Pair]:
    return [(cause, effect) for effect, own in enumerate(system.parents) for cause in own]


def _is_undecided(system: System, pair: Pair) -> bool:
    link = system.into[pair[1]].get(pair[0])
    return link is not None and link.kind == UNDECIDED


def _acts_at_once(link: Link) -> bool:
    return link.within and link.kind != FAINT


def _directed(system: System, distance: Mapping[int, int], away: bool) -> list[Link]:
    """The arrows, faint delayed links, and one row of each undecided link; surest first."""

    def runs(link: Link) -> bool:
        if link.kind != UNDECIDED:
            return link.kind == ARROW or (link.kind == FAINT and link.lag > 0)
        cause, effect = ((distance.get(at, np.inf), at) for at in (link.cause, link.effect))
        return (cause < effect) == away

    return sorted(filter(runs, system.model.links), key=lambda link: link.kind)


def _acyclic(links: Iterable[Link]) -> list[Link]:
    """Within a step nothing can act on itself, so a link that would close a loop is left out."""
    kept: list[Link] = []
    children: dict[int, list[int]] = defaultdict(list)
    for link in links:
        if link.cause not in _search([link.effect], children):
            kept.append(link)
            children[link.cause].append(link.effect)
    return kept


def _equations(
    system: System, free: set[int], reached: set[int], carried: frozenset[Pair], within: list[Link]
) -> dict[int, Estimate]:
    now: dict[int, list[Link]] = {series: [] for series in sorted(free)}
    for link in within:
        now[link.effect].append(link)
    order = TopologicalSorter({at: [link.cause for link in own] for at, own in now.items()})
    equations = {}
    for series in filter(free.__contains__, order.static_order()):
        for variable in filter(system.equations.__contains__, system.variables[series]):
            whole = system.estimate(variable, tuple(now[series]))
            kept = [
                any((each, series) in carried for each in factors)
                or (series in factors and not reached.intersection(set(factors) - {series}))
                for factors in system.series_of(whole.terms).tolist()
            ]
            equations[variable] = Estimate(*(each[kept] for each in vars(whole).values()))
    return equations


def _distances(starts: Iterable[int], pairs: Iterable[Pair]) -> dict[int, int]:
    children = defaultdict(list)
    for cause, effect in pairs:
        children[cause].append(effect)
    return _search(starts, children)


def _search(starts: Iterable[int], children: Mapping[int, Iterable[int]]) -> dict[int, int]:
    """How many links from the ``starts`` each series that they reach lies."""
    distance = dict.fromkeys(starts, 0)
    queue = list(distance)
    for series in queue:
        for child in children[series]:
            if child not in distance:
                distance[child] = distance[series] + 1
                queue.append(child)
    return distance
