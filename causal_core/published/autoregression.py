"""Least squares of each series on the lags of all, from covariances alone."""

from dataclasses import dataclass

import numpy as np

from causal_core.published.lagged import Design, Moments

# A share of a variance below this is rounding error.
ROUNDING = 1e-13


def error_floor(variance: float) -> float:
    """The least error that can be told from none, for an effect with this variance."""
    return max(10 * ROUNDING * variance, 1e-300)


def invert(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The pseudo-inverse, which columns the others determine exactly, and the rank."""
    variance = np.diag(covariance)
    weight = np.divide(1, np.sqrt(abs(variance)), out=np.zeros(len(variance)), where=variance > 0)
    values, vectors = np.linalg.eigh(covariance * weight * weight[:, None])
    kept = values > ROUNDING * values[-1]
    root = vectors[:, kept] * weight[:, None] / np.sqrt(values[kept])
    return root @ root.T, (vectors[:, ~kept] ** 2).sum(axis=1) > 1e-6, int(kept.sum())


@dataclass(frozen=True)
class Equation:
    """One effect's regression, with a line per cause and a place per lag.

    Errors are mean squares. A gain is how much the error rises without that cause, or that lag.
    """

    slopes: np.ndarray
    gains: np.ndarray
    lag_gains: np.ndarray
    error: float
    own_error: float
    foretold: bool
    """Whether the effect's own past leaves nothing to explain."""


class Autoregression:
    """The vector autoregression with an intercept."""

    def __init__(self, design: Design, moments: Moments) -> None:
        self.design = design
        self.moments = moments
        lagged = slice(design.n_lagged)
        self._inverse, aliased, rank = invert(moments.covariance[lagged, lagged])
        self.aliased = np.asarray(aliased.reshape(-1, design.lag).any(axis=1))
        self.spare_rows = moments.n_rows - rank - 1
        blocks = map(design.lags_of, range(len(design.series)))
        self._partial = np.array([invert(self._inverse[lags, lags])[0] for lags in blocks])

    def equation(self, effect: int) -> Equation:
        design, covariance = self.design, self.moments.covariance
        present, own = design.present_of(effect), design.lags_of(effect)
        floor = error_floor(covariance[present, present])
        _, own_error = self._fit(present, own, invert(covariance[own, own])[0])
        flat, error = self._fit(present, slice(design.n_lagged), self._inverse)
        spread = np.diag(self._inverse)
        lag_gains = np.divide(flat**2, spread, out=np.zeros(len(flat)), where=spread > 0)
        slopes = flat.reshape(-1, design.lag)
        return Equation(
            slopes=slopes,
            gains=np.einsum("ca,cab,cb->c", slopes, self._partial, slopes),
            lag_gains=lag_gains.reshape(slopes.shape),
            error=max(error, floor),
            own_error=max(own_error, floor),
            foretold=bool(own_error <= floor),
        )

    def _fit(self, target: int, columns: slice, inverse: np.ndarray) -> tuple[np.ndarray, float]:
        """The slopes and the error, in a form that rounding in the slopes reaches only squared."""
        covariance = self.moments.covariance
        shared = covariance[target, columns]
        slopes = inverse @ shared
        gain = slopes @ (2 * shared - covariance[columns, columns] @ slopes)
        return slopes, covariance[target, target] - gain
