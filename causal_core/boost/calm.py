"""Lines with the clock taken out, and with missing values filled from their own past."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.clock import Clock, remove_clock
from causal_core.boost.own_past import fill_from_past
from causal_core.tables.rows import Rows


@dataclass(frozen=True)
class Calm:
    """Arrays have a line per line and a place per row.

    Attributes:
        bounds: Where the stretches that each had a fit of the ``clock`` begin and end.
        steps: The rows at which a level shifts.
        raw: The lines as they were.
        surprises: Each value less what the one before it foretold.
        spent: The degrees of freedom that the clock has taken.
    """

    rows: Rows
    bounds: np.ndarray
    clock: Clock
    steps: list[int]
    raw: np.ndarray
    values: np.ndarray
    missing: np.ndarray
    surprises: np.ndarray
    spent: int

    def changes(self, line: int) -> np.ndarray:
        return np.diff(self.values[line], prepend=0.0) * self.rows.has_history(1)

    def without_clock(self, curved: np.ndarray) -> np.ndarray:
        """Functions of the raw lines, less the clock and its overtones; 0 where missing."""
        clock = self.clock.with_overtones(int(np.diff(self.bounds).max()))
        return np.nan_to_num(remove_clock(curved, self.rows, self.bounds, clock, self.steps))


def make_calm(
    raw: np.ndarray,
    rows: Rows,
    bounds: np.ndarray,
    clock: Clock,
    steps: list[int],
    memory: np.ndarray,
) -> Calm:
    values = remove_clock(raw, rows, bounds, clock, steps).copy()
    missing, surprises = np.isnan(values), np.empty_like(values)
    fill_from_past(values, rows.has_history(1), memory, surprises)
    spent = len(steps) + (clock.count_terms(bounds) if clock != Clock() else 0)
    return Calm(rows, bounds, clock, steps, raw, values, missing, surprises, spent)
