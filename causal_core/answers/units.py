"""Between what the user gives or reads, and the model's variables."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np

from causal_core.answers.system import System
from causal_core.errors import InputError
from causal_core.notes import list_names
from causal_core.tables.names import find_name

MOST_STEPS = 10_000
INTERVAL = 0.025, 0.975


def check_steps(steps: Any, name: str, fewest: int) -> int:
    if (
        isinstance(steps, bool)
        or not isinstance(steps, Integral)
        or not (fewest <= int(steps) <= MOST_STEPS)
    ):
        raise InputError(
            f"Give {name} as a whole number from {fewest} to {MOST_STEPS:,}, not {steps!r}."
        )
    return int(steps)


def numbers(given: Any, what: str) -> np.ndarray:
    try:
        values = np.asarray(given, float)
    except TypeError, ValueError:
        values = np.array(np.nan)
    if not np.isfinite(values).all():
        raise InputError(f"Give {what} in finite numbers.")
    return values


def level_of(system: System, series: int, label: Hashable) -> int:
    column = system.model.columns[series]
    if len(found := find_name(str(label), column.levels)) != 1:
        raise InputError(
            f"{column.name} has no category {label!r}; choose from {list_names(column.levels)}."
        )
    return column.levels.index(found[0])


def named_levels(system: System, series: int) -> list[int]:
    """The categories that have an indicator, and then the base, which stands for all others."""
    own = system.model.variables.level[system.variables[series]].astype(int).tolist()
    return [*own, min(set(range(len(system.model.columns[series].levels))) - set(own))]


def by_level(
    system: System, series: int, values: list[np.ndarray], total: float
) -> list[tuple[str, np.ndarray]]:
    """A series' lines from those of its variables. Categories' shares add up to ``total``."""
    levels = system.model.columns[series].levels
    if not levels:
        return [("", values[0])]
    shares = dict(zip(named_levels(system, series), [*values, total - sum(values)], strict=True))
    return [(levels[at], np.asarray(shares[at])) for at in sorted(shares)]


def observed(system: System, series: int) -> np.ndarray:
    """The values of a numeric series in the history, in the user's units."""
    (variable,) = system.variables[series]
    seen = np.flatnonzero(~system.history.missing[variable])
    rows = seen if len(seen) else np.arange(len(system.history.tick))
    return system.paths.starting(rows).natural(variable, 0)


def usual_range(system: System, series: int) -> tuple[float, float]:
    column = system.model.columns[series]
    if is_meter(system, series):
        values = observed(system, series)
        return float(values.min()), float(values.max())
    low, high = np.exp([column.low, column.high]) if column.logged else (column.low, column.high)
    return float(low), float(high)


def is_meter(system: System, series: int) -> bool:
    return bool(system.model.variables.meter[system.variables[series]].any())


def deviation(system: System, series: int) -> float:
    if system.model.columns[series].logged:
        return float(observed(system, series).std())
    return float(system.model.variables.scale[system.variables[series][0]])
