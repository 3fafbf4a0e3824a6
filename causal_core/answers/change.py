"""The change whose effect is asked for, checked, and as values to hold the cause at."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from causal_core.answers.paths import Paths
from causal_core.answers.running import Hold
from causal_core.answers.system import System
from causal_core.answers.units import (
    deviation,
    level_of,
    named_levels,
    numbers,
    observed,
    usual_range,
)
from causal_core.errors import InputError

# A logged cause is lowered no further than to this share of what it was.
_LEAST_SHARE = 0.01


@dataclass(frozen=True)
class Change:
    """``series`` moves by ``size``, or from the first of two ``levels`` to the second."""

    series: int
    lasting: bool
    size: float = 0.0
    levels: tuple[int, ...] = ()

    def holds(self, system: System, base: Paths) -> list[dict[int, Hold]]:
        """For the paths with the change; and before them those without, if ``base`` is not that."""

        def hold(variable: int, level: int | None, step: int) -> np.ndarray | None:
            if step and not self.lasting:
                return None
            value = base.natural(variable, step)
            if level is not None:
                held = np.full(value.shape, float(system.model.variables.level[variable] == level))
                return base.adjusted(variable, step, held)
            move: Any = self.size
            if base.is_logged(variable):
                move = np.log(np.maximum(1 + self.size / value, _LEAST_SHARE))
            # Added to the adjusted value, as a large level would round a small move away.
            return base.value(variable, step) + move / system.model.variables.scale[variable]

        levels: tuple[int | None, ...] = self.levels or (None,)
        own = system.variables[self.series]
        return [{each: partial(hold, each, level) for each in own} for level in levels]

    def is_outside(self, system: System) -> bool:
        """Whether it takes most values out of the range of the data, or all of a few-valued one."""
        if self.levels:
            return False
        low, high = usual_range(system, self.series)
        if system.model.variables.discrete[system.variables[self.series][0]]:
            return abs(self.size) > high - low
        moved = observed(system, self.series) + self.size
        floored = system.model.columns[self.series].logged and (moved <= 0).mean() > 0.05
        return bool(floored or ((moved < low) | (moved > high)).mean() > 0.5)


def plan_change(system: System, cause: Hashable, size: Any, kind: str) -> Change:
    series = system.find(cause, "the cause")
    if kind not in ("step", "pulse"):
        raise InputError(f"There is no kind of change {kind!r}; choose step or pulse.")
    column, lasting = system.model.columns[series], kind == "step"
    if not column.levels:
        given = numbers(deviation(system, series) if size is None else size, "the size")
        if given.ndim:
            raise InputError(f"{column.name} holds numbers; give the size as one number.")
        return Change(series, lasting, float(given))
    if size is None:
        named = named_levels(system, series)
        return Change(series, lasting, levels=(named[-1], named[0]))
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise InputError(
            f"{column.name} holds categories; give the size as a pair from and to, such as "
            f"{column.levels[:2]!r}."
        )
    return Change(series, lasting, levels=tuple(level_of(system, series, each) for each in size))
