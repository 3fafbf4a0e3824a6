"""How rows become learners' columns: all that is settled once, on the sample."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.calm import Calm, make_calm
from causal_core.boost.clock import Clock, find_clock, find_stretches
from causal_core.boost.lines import Lines
from causal_core.boost.own_past import autoregress
from causal_core.boost.shocks import ShockLimits, plan_shocks
from causal_core.boost.sources import Sources, plan_sources
from causal_core.tables.rows import Rows

_MEAN_ROWS = 256


@dataclass(frozen=True)
class Encoding:
    """The plan for any rows of the table. Arrays have a place per line.

    Attributes:
        smooth: Whether there are curved and joint learners.
        tile: The most rows that share one fit of the clock.
        memory: The slope on the line's previous value.
        wander: A local mean past this size, or a mean square past ``power``, shows that a tile has
            something that the sample lacks.
        searched: The longest lag that was considered, if the ``lags`` were chosen; else 0.
    """

    lines: Lines
    clock: Clock
    sources: Sources
    shocks: ShockLimits
    smooth: bool
    tile: int
    memory: np.ndarray
    wander: np.ndarray
    power: np.ndarray
    lags: tuple[int, ...] = (1,)
    searched: int = 0


def plan_encoding(lines: Lines, sample: Rows, tile: int, smooth: bool) -> tuple[Encoding, Calm]:
    raw, bounds = lines.read(sample.values), find_stretches(sample, tile)
    clock, values, steps = find_clock(raw, sample, bounds, ~lines.discrete)
    follows = sample.has_history(1)
    memory = np.clip(autoregress(values, follows, 1)[0][:, 0], -1, 1)
    calm = make_calm(raw, sample, bounds, clock, steps, memory)
    sources, shocks = plan_sources(lines, calm, memory, smooth), plan_shocks(calm, lines.discrete)
    wander = 1.7 * _largest_local_mean(calm.values)
    chance = np.sqrt(2 * (1 + memory**2) / (1.001 - memory**2) / tile)
    power = _power(calm) * (1 + 5 * chance)
    return Encoding(lines, clock, sources, shocks, smooth, tile, memory, wander, power), calm


def calm_sample(encoding: Encoding, sample: Rows, steps: list[int]) -> Calm:
    raw, bounds = encoding.lines.read(sample.values), find_stretches(sample, encoding.tile)
    return make_calm(raw, sample, bounds, encoding.clock, steps, encoding.memory)


def calm_tile(encoding: Encoding, rows: Rows) -> Calm:
    """Apply the plan to a tile. Lines that stray from the sample get a search of their own."""
    raw, bounds = encoding.lines.read(rows.values, widen=True), find_stretches(rows, len(rows))
    calm = make_calm(raw, rows, bounds, encoding.clock, [], encoding.memory)
    strays = (_largest_local_mean(calm.values) > encoding.wander) | (_power(calm) > encoding.power)
    if not strays.any():
        return calm
    found, _, steps = find_clock(raw[strays], rows, bounds, ~encoding.lines.discrete[strays])
    clock = encoding.clock.joined(found, len(rows))
    return make_calm(raw, rows, bounds, clock, steps, encoding.memory)


def _power(calm: Calm) -> np.ndarray:
    return np.einsum("it,it->i", calm.values, calm.values) / len(calm.rows)


def _largest_local_mean(values: np.ndarray) -> np.ndarray:
    starts = np.arange(0, values.shape[1], _MEAN_ROWS)
    return np.abs(np.add.reduceat(values, starts, axis=1)).max(axis=1) / _MEAN_ROWS
