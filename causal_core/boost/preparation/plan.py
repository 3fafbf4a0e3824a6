"""How any rows of a table are prepared: all of it settled once, on the sample."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.preparation.adjusted import Adjusted, adjust
from causal_core.boost.preparation.course import Course
from causal_core.boost.preparation.detection import find_levels, find_terms
from causal_core.boost.preparation.deterministic import Deterministic, find_segments
from causal_core.boost.preparation.readings import is_stepwise
from causal_core.boost.preparation.seasons import Calendar, find_frequencies
from causal_core.boost.preparation.selection import keep_needed
from causal_core.boost.preparation.shocks import ShockLimits, plan_shocks
from causal_core.boost.preparation.variables import Variables
from causal_core.tables.rows import Rows

_MEAN_ROWS = 256


@dataclass(frozen=True)
class Preparation:
    """Arrays have an entry per variable.

    Attributes:
        tile: How many rows a tile has.
        memory: The slope on the previous value.
        noise: The mean size of an innovation.
        wander: A local mean past this size, or a mean square past ``power``, shows that a tile
            has something that the sample lacks. Both are infinite if nothing is to be sought.
    """

    variables: Variables
    course: Course | None
    calendar: Calendar
    terms: Deterministic
    shocks: ShockLimits
    tile: int
    memory: np.ndarray
    noise: np.ndarray
    wander: np.ndarray
    power: np.ndarray

    def adjust_sample(self, sample: Rows) -> Adjusted:
        raw = read_variables(self.variables, self.course, sample)
        return adjust(raw, sample, find_segments(sample, self.tile), self.terms, self.memory)

    def adjust_tile(self, rows: Rows) -> Adjusted:
        """Variables that stray from the sample are searched for terms of this tile's own."""
        raw = read_variables(self.variables, self.course, rows, widen=True)
        bounds = find_segments(rows, max(len(rows), self.tile))
        adjusted = adjust(raw, rows, bounds, self.terms, self.memory)
        strays = self._strays(adjusted)
        if not strays.any():
            return adjusted
        smooth = ~self.variables.discrete[strays]
        found = find_terms(raw[strays], rows, bounds, smooth, self.calendar)
        known = self.terms.shifts.starts(rows)
        new = np.abs(found.shifts.starts(rows)[:, None] - known).min(axis=1, initial=9) > 2
        found = replace(found, shifts=found.shifts.take(new))
        terms = keep_needed(raw, rows, bounds, self.terms.joined(found, len(rows), len(raw)))
        return adjust(raw, rows, bounds, terms, self.memory)

    def _strays(self, adjusted: Adjusted) -> np.ndarray:
        """Noise that is only louder is no reason to search, unless it hides a season."""
        power, mean = _power(adjusted.values), _largest_local_mean(adjusted.values)
        strays = (mean > self.wander) | (power > self.power)
        if not strays.any():
            return strays
        louder = np.maximum(np.abs(adjusted.innovations).mean(axis=1) / self.noise, 1)
        drifts = (mean > self.wander * louder) | (power > self.power * louder**2)
        return strays if find_frequencies(adjusted.values[strays], adjusted.rows) else drifts


def plan_preparation(
    variables: Variables,
    course: Course | None,
    calendar: Calendar,
    sample: Rows,
    tile: int,
    detrend: bool,
) -> tuple[Preparation, Adjusted]:
    raw, bounds = read_variables(variables, course, sample), find_segments(sample, tile)
    if detrend:
        smooth = ~variables.discrete & ~is_stepwise(raw, sample.has_history(1))
        terms = find_terms(raw, sample, bounds, smooth, calendar)
        terms = keep_needed(raw, sample, bounds, terms)
    else:
        terms = find_levels(raw, sample, bounds)
    adjusted = adjust(raw, sample, bounds, terms)
    memory, seen = adjusted.memory, (~adjusted.missing).sum(axis=1)
    chance = np.sqrt(2 * (1 + memory**2) / (1.001 - memory**2) / tile)
    never = 0.0 if detrend else np.inf
    return Preparation(
        variables,
        course,
        calendar,
        terms,
        plan_shocks(adjusted, variables.discrete),
        tile,
        memory,
        noise=np.abs(adjusted.innovations).sum(axis=1) / np.maximum(seen, 1) + 1e-12,
        wander=1.7 * _largest_local_mean(adjusted.values) + never,
        power=_power(adjusted.values) * len(sample) / np.maximum(seen, 1) * (1 + 5 * chance)
        + never,
    ), adjusted


def read_variables(
    variables: Variables, course: Course | None, rows: Rows, widen: bool = False
) -> np.ndarray:
    values = variables.read(rows, widen)
    return values - course.at(rows) if course else values


def _power(values: np.ndarray) -> np.ndarray:
    return np.einsum("it,it->i", values, values) / values.shape[1]


def _largest_local_mean(values: np.ndarray) -> np.ndarray:
    starts = np.arange(0, values.shape[1], _MEAN_ROWS)
    return np.abs(np.add.reduceat(values, starts, axis=1)).max(axis=1) / _MEAN_ROWS
