"""What an answer says beside its figures."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import connected_components

from causal_core.answers.readings import Pair, Reading, doubts
from causal_core.answers.system import System
from causal_core.answers.units import is_meter, usual_range
from causal_core.boost.basis.sources import CHANGE, LEVELS
from causal_core.boost.fit.equation import source_of_features
from causal_core.notes import Note, list_names

# By Dickey and Fuller, a random walk's root is estimated within so many parts in its rows of 1.
_SHORTFALL, _LEAST_ROOT = 14, 0.95
_LARGEST_COMPANION = 500


def about(
    system: System,
    topic: str,
    text: str,
    series: Iterable[int],
    level: Literal["info", "warning"] = "info",
) -> list[Note]:
    """A note with the names of the series in place of "{}"; none, if there are no series."""
    names = tuple(system.names[each] for each in sorted(set(series)))
    return [Note(topic, text.format(list_names(names)), names, level)] if names else []


def outside(system: System, series: int) -> Note:
    name, (low, high) = system.names[series], usual_range(system, series)
    text = (
        f"The change takes {name} outside the data ({low:.4g} to {high:.4g}), where the model "
        "can only guess."
    )
    return Note("outside", text, (name,), "warning")


def open_questions(system: System, readings: Sequence[Reading]) -> list[Note]:
    undecided, confounded = doubts(system, readings)
    texts = {
        "undecided": "The data do not show the direction of {}. The interval spans both directions "
        "and the estimate lies midway; state the direction to settle it.",
        "hidden-driver": "A hidden driver moves both ends of {}, so they may move together with "
        "no effect of one on the other. Only arrows count in the estimate, and even they may be "
        "biased; add the driver as a column if you can.",
        "changes": "The link of {} changes. A delayed one is taken as it stands in the last rows, "
        "if it has at least halved or doubled over time; any other, on average.",
    }
    changing = sorted({pair for each in readings for pair in each.pairs} & system.changing)
    return [
        Note(topic, text.format(_pairs(system, pairs)), _ends(system, pairs), "warning")
        for (topic, text), pairs in zip(
            texts.items(), (undecided, confounded, changing), strict=True
        )
        if pairs
    ]


def limits(system: System, untested: str) -> list[Note]:
    every = range(len(system.names))
    few = "Too few of the kept rows have {}, so intervals leave out the error of that fit."
    lacking = [each for each in every if not system.has_equation(each)]
    some = "The equations were fitted to the rows of when alone, and are used here at every step."
    return [
        *[Note("when", some, level="warning")] * system.selective,
        *about(system, "untested", f"Nothing is known of what moves {{}}: {untested}.", lacking),
        *about(system, "few-rows", few, system.unsure, "warning"),
    ]


def meters(system: System, text: str, series: Iterable[int]) -> list[Note]:
    return about(system, "meters", text, [at for at in series if is_meter(system, at)])


def unsettled(system: System, readings: Sequence[Reading]) -> list[Note]:
    bar = max(1 - _SHORTFALL / system.n_rows, _LEAST_ROOT)
    found = [at for each in readings if each.firm for at in _roots_above(system, each, bar)]
    text = (
        "The fitted equations of {} do not settle, or too slowly for these data to show: a change "
        "there lasts or grows, so read no long-run figure from the last step."
    )
    return about(system, "unsettled", text, found, "warning")


def explosive(system: System, reading: Reading) -> list[Note]:
    text = (
        "The fitted equations of {} do not settle but grow without bound; trust only a few steps."
    )
    found = _roots_above(system, reading, 1 + 1 / system.n_rows)
    return about(system, "unsettled", text, found, "warning")


def _roots_above(system: System, reading: Reading, bar: float) -> list[int]:
    """The series of the loops whose straight-line part has a root above ``bar``."""
    place = {variable: at for at, variable in enumerate(reading.equations)}
    entries = _slopes(system, reading, place)
    joined = np.zeros((len(place), len(place)), bool)
    for effect, cause, _, _ in entries:
        joined[effect, cause] = True
    count, loop = connected_components(joined, connection="strong") if place else (0, np.empty(0))
    found = []
    for each in range(count):
        own = {at: i for i, at in enumerate(np.flatnonzero(loop == each).tolist())}
        inside = [(own[e], own[c], lag, b) for e, c, lag, b in entries if e in own and c in own]
        if _largest_root(inside, len(own)) > bar:
            found += [system.series[variable] for variable, at in place.items() if at in own]
    return found


def _slopes(
    system: System, reading: Reading, place: dict[int, int]
) -> list[tuple[int, int, int, float]]:
    """Each (effect, cause, lag, slope) among the variables in ``place``. A curve has its mean."""
    sources, entries = system.model.sources, []
    source_of, first = source_of_features(sources), 1 + sources.first
    for variable, estimate in reading.equations.items():
        for (feature, lag, second, _), slope in zip(estimate.terms, estimate.lean, strict=True):
            source = source_of[feature]
            column, indicator = feature - first[source], sources.kind[source] == LEVELS
            cause = place.get(sources.variable[source] + column * indicator)
            if not feature or second or cause is None or not slope:
                continue
            if column and not indicator:
                grid = sources.quantiles[source, 1:-1] - sources.quantiles[source, 1:-1].mean()
                curve = sources.at(source, sources.quantiles[source, 1:-1])[column]
                slope = slope * (curve @ grid) / (grid @ grid + 1e-12)
            slope = slope / sources.scale[source]
            entries.append((place[variable], cause, lag, slope))
            if sources.kind[source] == CHANGE:
                entries.append((place[variable], cause, lag + 1, -slope))
    return entries


def _largest_root(entries: list[tuple[int, int, int, float]], size: int) -> float:
    """Of a loop too large for its companion matrix, the growth of a push over many steps."""
    if not (order := max((lag for _, _, lag, _ in entries), default=0)):
        return 0.0
    slopes = np.zeros((size, (order + 1) * size))
    for effect, cause, lag, slope in entries:
        slopes[effect, lag * size + cause] += slope
    top = np.linalg.solve(np.eye(size) - slopes[:, :size], slopes[:, size:])
    if order * size <= _LARGEST_COMPANION:
        companion = np.vstack([top, np.eye((order - 1) * size, order * size)])
        return float(np.abs(np.linalg.eigvals(companion)).max())
    state, growth = np.ones(order * size), []
    for _ in range(200 + 4 * order):
        state = np.r_[top @ state, state[:-size]]
        growth.append(np.linalg.norm(state) + 1e-300)
        state /= growth[-1]
    return float(np.exp(np.log(growth[len(growth) // 2 :]).mean()))


def _pairs(system: System, pairs: list[Pair]) -> str:
    return list_names([f"{system.names[a]} – {system.names[b]}" for a, b in pairs], 6)


def _ends(system: System, pairs: list[Pair]) -> tuple[str, ...]:
    return tuple(system.names[at] for at in sorted({at for pair in pairs for at in pair}))
