"""Variables without their deterministic terms, and with missing values filled from their past."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.preparation.autoregression import fill_from_past, own_memory
from causal_core.boost.preparation.deterministic import Deterministic
from causal_core.boost.preparation.deterministic_fit import DeterministicFit, remove_deterministic
from causal_core.tables.rows import Rows


@dataclass(frozen=True)
class Adjusted:
    """Arrays are shaped (variables, rows).

    Attributes:
        bounds: Where the segments begin and end.
        raw: The variables with their ``terms`` still in.
        memory: Each variable's slope on its previous value.
        innovations: Each value less what the one before it foretold.
    """

    rows: Rows
    bounds: np.ndarray
    terms: Deterministic
    fit: DeterministicFit
    raw: np.ndarray
    values: np.ndarray
    missing: np.ndarray
    memory: np.ndarray
    innovations: np.ndarray

    def take(self, held: np.ndarray) -> Adjusted:
        """The rows that are marked. The terms stay those of all rows."""
        names = "raw", "values", "missing", "innovations"
        arrays = {name: getattr(self, name).compress(held, axis=1) for name in names}
        return replace(self, rows=self.rows.take(held), **arrays)

    def changes(self, variable: int | slice) -> np.ndarray:
        return np.diff(self.values[variable], prepend=0.0) * self.rows.has_history(1)

    def adjust_curves(self, curves: np.ndarray) -> np.ndarray:
        """Functions of the raw variables, less the terms and their overtones; 0 where missing."""
        terms = self.terms.of_curves(int(np.diff(self.bounds).max()), len(curves))
        left, _ = remove_deterministic(
            curves, self.rows, self.bounds, terms, self.fit, weighted=False
        )
        return np.nan_to_num(left)


def adjust(
    raw: np.ndarray,
    rows: Rows,
    bounds: np.ndarray,
    terms: Deterministic,
    memory: np.ndarray | None = None,
) -> Adjusted:
    """Without a ``memory``, that of these rows is used."""
    values, fit = remove_deterministic(raw, rows, bounds, terms)
    if memory is None:
        memory = own_memory(values, rows)
    missing, innovations = np.isnan(values), np.empty_like(values)
    fill_from_past(values, rows.has_history(1), memory, innovations)
    return Adjusted(rows, bounds, terms, fit, raw, values, missing, memory, innovations)
