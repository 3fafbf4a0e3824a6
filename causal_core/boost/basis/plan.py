"""How rows become learners' columns: all that is settled once, on the sample."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.basis.sources import Sources, plan_sources
from causal_core.boost.preparation.adjusted import Adjusted, make_adjusted
from causal_core.boost.preparation.autoregression import autoregress
from causal_core.boost.preparation.deterministic import (
    Deterministic,
    find_deterministic,
    find_segments,
)
from causal_core.boost.preparation.shocks import ShockLimits, plan_shocks
from causal_core.boost.preparation.variables import Variables
from causal_core.tables.rows import Rows

_MEAN_ROWS = 256


@dataclass(frozen=True)
class Basis:
    """The plan for any rows of the table. Arrays have a place per variable.

    Attributes:
        smooth: Whether there are curved and joint learners.
        block: The most rows that share one fit of the deterministic.
        memory: The slope on the variable's previous value.
        wander: A local mean past this size, or a mean square past ``power``, shows that a block has
            something that the sample lacks.
        searched: The longest lag that was considered, if the ``lags`` were chosen; else 0.
    """

    variables: Variables
    deterministic: Deterministic
    sources: Sources
    shocks: ShockLimits
    smooth: bool
    block: int
    memory: np.ndarray
    wander: np.ndarray
    power: np.ndarray
    lags: tuple[int, ...] = (1,)
    searched: int = 0


def plan_basis(
    variables: Variables, sample: Rows, block: int, smooth: bool
) -> tuple[Basis, Adjusted]:
    raw, bounds = variables.read(sample.values), find_segments(sample, block)
    deterministic, values, shifts = find_deterministic(raw, sample, bounds, ~variables.discrete)
    follows = sample.has_history(1)
    memory = np.clip(autoregress(values, follows, 1)[0][:, 0], -1, 1)
    adjusted = make_adjusted(raw, sample, bounds, deterministic, shifts, memory)
    sources, shocks = (
        plan_sources(variables, adjusted, memory, smooth),
        plan_shocks(adjusted, variables.discrete),
    )
    wander = 1.7 * _largest_local_mean(adjusted.values)
    chance = np.sqrt(2 * (1 + memory**2) / (1.001 - memory**2) / block)
    power = _power(adjusted) * (1 + 5 * chance)
    return Basis(
        variables, deterministic, sources, shocks, smooth, block, memory, wander, power
    ), adjusted


def adjusted_sample(basis: Basis, sample: Rows, shifts: list[int]) -> Adjusted:
    raw, bounds = basis.variables.read(sample.values), find_segments(sample, basis.block)
    return make_adjusted(raw, sample, bounds, basis.deterministic, shifts, basis.memory)


def adjusted_block(basis: Basis, rows: Rows) -> Adjusted:
    """Apply the plan to a block. Variables that stray from the sample get a search of their own."""
    raw, bounds = basis.variables.read(rows.values, widen=True), find_segments(rows, len(rows))
    adjusted = make_adjusted(raw, rows, bounds, basis.deterministic, [], basis.memory)
    strays = (_largest_local_mean(adjusted.values) > basis.wander) | (
        _power(adjusted) > basis.power
    )
    if not strays.any():
        return adjusted
    found, _, shifts = find_deterministic(
        raw[strays], rows, bounds, ~basis.variables.discrete[strays]
    )
    deterministic = basis.deterministic.joined(found, len(rows))
    return make_adjusted(raw, rows, bounds, deterministic, shifts, basis.memory)


def _power(adjusted: Adjusted) -> np.ndarray:
    return np.einsum("it,it->i", adjusted.values, adjusted.values) / len(adjusted.rows)


def _largest_local_mean(values: np.ndarray) -> np.ndarray:
    starts = np.arange(0, values.shape[1], _MEAN_ROWS)
    return np.abs(np.add.reduceat(values, starts, axis=1)).max(axis=1) / _MEAN_ROWS
