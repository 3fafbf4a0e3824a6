"""Variables with the deterministic taken out, and with missing values filled from their own past."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.preparation.autoregression import fill_from_past
from causal_core.boost.preparation.deterministic import Deterministic, remove_deterministic
from causal_core.tables.rows import Rows


@dataclass(frozen=True)
class Adjusted:
    """Arrays have the shape (variables, rows).

    Attributes:
        bounds: Where the segments that each had a fit of the ``deterministic`` begin and end.
        shifts: The rows at which a level shifts.
        raw: The variables as they were.
        innovations: Each value less what the one before it foretold.
        spent: The degrees of freedom that the deterministic has taken.
    """

    rows: Rows
    bounds: np.ndarray
    deterministic: Deterministic
    shifts: list[int]
    raw: np.ndarray
    values: np.ndarray
    missing: np.ndarray
    innovations: np.ndarray
    spent: int

    def changes(self, variable: int) -> np.ndarray:
        return np.diff(self.values[variable], prepend=0.0) * self.rows.has_history(1)

    def without_deterministic(self, curved: np.ndarray) -> np.ndarray:
        """Functions of the raw variables, less the deterministic and its overtones; 0 where missing."""
        deterministic = self.deterministic.with_overtones(int(np.diff(self.bounds).max()))
        return np.nan_to_num(
            remove_deterministic(curved, self.rows, self.bounds, deterministic, self.shifts)
        )


def make_adjusted(
    raw: np.ndarray,
    rows: Rows,
    bounds: np.ndarray,
    deterministic: Deterministic,
    shifts: list[int],
    memory: np.ndarray,
) -> Adjusted:
    values = remove_deterministic(raw, rows, bounds, deterministic, shifts).copy()
    missing, innovations = np.isnan(values), np.empty_like(values)
    fill_from_past(values, rows.has_history(1), memory, innovations)
    spent = len(shifts) + (
        deterministic.count_terms(bounds) if deterministic != Deterministic() else 0
    )
    return Adjusted(rows, bounds, deterministic, shifts, raw, values, missing, innovations, spent)
