"""How rows become learners' columns: all that is settled once, on the sample."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.clock import Clock, find_clock, find_stretches, locate_steps, remove_clock
from causal_core.boost.lines import Lines
from causal_core.boost.own_past import autoregress, fill_from_past
from causal_core.boost.sources import Sources, plan_sources
from causal_core.tables.rows import Rows

_MEAN_ROWS = 256


@dataclass(frozen=True)
class Encoding:
    """The plan for any rows of the table. Arrays have a place per line.

    Attributes:
        tile: The most rows that share one fit of the clock.
        memory: The slope on the line's previous value.
        shock: A surprise past this size is a shock or an outlier.
        wander: A local mean past this size calls for a search for level shifts.
    """

    lines: Lines
    clock: Clock
    sources: Sources
    tile: int
    memory: np.ndarray
    shock: np.ndarray
    wander: np.ndarray
    lags: tuple[int, ...] = (1,)


@dataclass(frozen=True)
class Calm:
    """Lines with the clock taken out and missing values filled from their own past."""

    rows: Rows
    values: np.ndarray
    missing: np.ndarray
    surprises: np.ndarray
    steps: list[int]


def plan_encoding(lines: Lines, sample: Rows, tile: int, smooth: bool) -> tuple[Encoding, Calm]:
    bounds = find_stretches(sample, tile)
    clock, values, steps = find_clock(lines.read(sample.values), sample, bounds, ~lines.discrete)
    follows = sample.has_history(1)
    memory = np.clip(autoregress(values, follows, 1)[0][:, 0], -1, 1)
    # By Dickey and Fuller, a random walk's estimate falls short of 1 by a few parts in the length.
    length = len(sample) / (len(bounds) - 1)
    walks = (memory > 0.9) & (length * (1 - memory) < 20 + 8 * (clock.slow + len(steps)))
    sources = plan_sources(lines, values, follows, walks & ~lines.discrete, smooth)
    calm = _fill(sample, values, memory, steps)
    sizes = np.sort(calm.surprises[:, follows], axis=1)
    usual, rare = (sizes[:, int(share * (sizes.shape[1] - 1))] for share in (0.75, 0.95))
    shock = np.where(lines.discrete, np.inf, np.maximum(4 * usual, rare) + 1e-6)
    wander = 1.5 * _largest_local_mean(calm.values)
    return Encoding(lines, clock, sources, tile, memory, shock, wander), calm


def calm_rows(encoding: Encoding, rows: Rows, tile: int, steps: list[int] | None = None) -> Calm:
    """Apply the plan. Without ``steps``, level shifts are sought if the rows wander off."""
    values = encoding.lines.read(rows.values)
    bounds, clock = find_stretches(rows, tile), encoding.clock
    if steps is not None:
        return _fill(rows, remove_clock(values, rows, bounds, clock, steps), encoding.memory, steps)
    calm = _fill(rows, remove_clock(values.copy(), rows, bounds, clock, []), encoding.memory, [])
    strays = (_largest_local_mean(calm.values) > encoding.wander) & ~encoding.lines.discrete
    if not strays.any():
        return calm
    steps = locate_steps(values[strays], rows, bounds, clock)
    if steps or (np.abs(calm.values.mean(axis=1)) > encoding.wander)[strays].any():
        clock = replace(clock, slow=max(clock.slow, 1))
    return _fill(rows, remove_clock(values, rows, bounds, clock, steps), encoding.memory, steps)


def _fill(rows: Rows, values: np.ndarray, memory: np.ndarray, steps: list[int]) -> Calm:
    values = np.ascontiguousarray(values)
    missing, surprises = np.isnan(values), np.empty_like(values)
    fill_from_past(values, rows.has_history(1), memory, surprises)
    return Calm(rows, values, missing, surprises, steps)


def _largest_local_mean(values: np.ndarray) -> np.ndarray:
    starts = np.arange(0, values.shape[1], _MEAN_ROWS)
    return np.abs(np.add.reduceat(values, starts, axis=1)).max(axis=1) / _MEAN_ROWS
