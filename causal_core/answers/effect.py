"""What a change in one series does to every series, step by step."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from causal_core.answers import cautions
from causal_core.answers.change import Change, plan_change
from causal_core.answers.readings import Reading, read_graph
from causal_core.answers.responses import Figures, Responses
from causal_core.answers.system import System
from causal_core.answers.units import INTERVAL, by_level, check_steps
from causal_core.notes import Note

# The share of the work that goes to a reading which only widens the interval.
_SHARE_OF_DOUBTS = 0.25


def effect(
    system: System, cause: Hashable, size: Any, horizon: int, kind: str, split: bool
) -> pd.DataFrame:
    """`Graph.effect`."""
    change = plan_change(system, cause, size, kind)
    steps = check_steps(horizon, "the horizon", 0) + 1
    readings = read_graph(system, [change.series], change.lasting)
    return respond(system, change, readings, steps, range(len(system.names)), split)


def respond(
    system: System,
    change: Change,
    readings: list[Reading],
    steps: int,
    wanted: Collection[int],
    split: bool = False,
    work: float = 1.0,
) -> pd.DataFrame:
    """The estimate is the mean of the firm readings, and the interval spans all."""
    cause, names = change.series, system.names
    passing = {parent for each in readings if each.firm for parent, to in each.pairs if to != cause}
    routes = {"direct": cause} | {
        f"via {names[at]}": at for at in sorted(passing - {cause}) if split
    }
    parts: dict[str, list[Figures]] = {name: [] for name in ("estimate", *routes)}
    draws, n_firm = [], sum(each.firm for each in readings)
    for reading in readings:
        share = 1 / n_firm if reading.firm else _SHARE_OF_DOUBTS
        responses = Responses(system, change, reading, steps, work * share)
        draws.append(responses.draws())
        if reading.firm:
            parts["estimate"].append(responses.estimate())
            for name, parent in routes.items():
                parts[name].append(responses.through(parent))
    lines = [
        line for series in wanted for line in _lines(system, series, cause, parts, draws, steps)
    ]
    table = pd.DataFrame({key: np.concatenate([line[key] for line in lines]) for key in lines[0]})
    table.insert(6, "indirect", table["estimate"] - table["direct"])
    levels = system.model.columns[cause].levels
    table = table.astype({"effect": "str", "level": "str"})
    table.attrs = {
        "cause": names[cause],
        "size": tuple(levels[at] for at in change.levels) or change.size,
        "kind": "step" if change.lasting else "pulse",
        "notes": _notes(system, change, readings),
    }
    return table


def _lines(
    system: System,
    series: int,
    cause: int,
    parts: dict[str, list[Figures]],
    draws: list[Figures],
    steps: int,
) -> list[dict[str, np.ndarray]]:
    """The columns of a series, or of each of its categories."""
    own, known = system.variables[series], series == cause or system.has_equation(series)

    def lines_of(figures: Figures, shape: tuple[int, ...]) -> list[tuple[str, np.ndarray]]:
        if not known:
            return [("", np.full(shape, np.nan))]
        return by_level(system, series, [figures.get(at, np.zeros(shape)) for at in own], 0.0)

    def stacked(figures: Figures, shape: tuple[int, ...] = (steps,)) -> np.ndarray:
        return np.array([values for _, values in lines_of(figures, shape)])

    means = {name: np.mean(list(map(stacked, each)), axis=0) for name, each in parts.items()}
    if series == cause:
        means["direct"] = means["estimate"]
    ends = list(map(stacked, parts["estimate"]))
    for each in draws:
        drawn = stacked(each, (steps, 1))
        ends += (
            list(np.quantile(drawn, INTERVAL, axis=2)) if drawn.shape[2] > 1 else [drawn[..., 0]]
        )
    low, high = np.min(ends, axis=0), np.max(ends, axis=0)
    return [
        {
            "effect": np.full(steps, system.names[series], object),
            "step": np.arange(steps),
            "estimate": means["estimate"][at],
            "low": low[at],
            "high": high[at],
            "direct": means["direct"][at],
            "level": np.full(steps, level, object),
            **{name: values[at] for name, values in means.items()},
        }
        for at, (level, _) in enumerate(lines_of({}, (steps,)))
    ]


def _notes(system: System, change: Change, readings: list[Reading]) -> tuple[Note, ...]:
    moved = {change.series, *(to for each in readings for _, to in each.pairs)}
    return (
        *([cautions.outside(system, change.series)] if change.is_outside(system) else []),
        *cautions.unsettled(system, readings),
        *cautions.open_questions(system, readings),
        *cautions.limits(system, "no response is given"),
        *cautions.meters(system, "Figures for {} are of the increase in each step.", moved),
    )
