"""One variable's fitted equation."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.basis.groups import Terms


@dataclass(frozen=True)
class Equation:
    """The adjusted ``variable`` is its ``terms`` times their ``coefficients``, plus noise."""

    variable: int
    terms: Terms
    coefficients: np.ndarray

    def predict(self, features: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Its value in the rows ``at``, from features shaped (features, rows, ...)."""
        first, lag, second, other_lag = self.terms.T[:, :, None]
        columns = features[first, at - lag] * features[second, at - other_lag]
        return np.tensordot(self.coefficients, columns, 1)
