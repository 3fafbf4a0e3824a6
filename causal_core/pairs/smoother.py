"""Penalised cubic splines that choose their own smoothness."""

import numpy as np

_PENALTIES = np.logspace(-4, 4, 17)[:, None]
_LIGHT = 7


def spline_basis(position: np.ndarray, size: int) -> np.ndarray:
    """``size`` cubic B-splines on even knots over 0 to 1, a row per position."""
    scaled = position * (size - 3)
    first = np.minimum(scaled.astype(np.intp), size - 4)
    t = scaled - first
    square = t * t
    cube = square * t
    basis = np.zeros(len(position) * size)
    at = np.arange(0, len(basis), size) + first
    basis[at] = (1 - 3 * t + 3 * square - cube) / 6
    basis[at + 1] = (3 * cube - 6 * square + 4) / 6
    basis[at + 2] = (3 * (square + t - cube) + 1) / 6
    basis[at + 3] = cube / 6
    return basis.reshape(-1, size)


class Smoother:
    """Regression on one input. One decomposition serves every target and every penalty."""

    def __init__(self, basis: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.basis = basis
        self._weights = np.ones(len(basis)) if weights is None else weights
        gram = (basis.T * self._weights) @ basis
        bends = np.diff(np.eye(basis.shape[1]), 2, axis=0)
        lower = np.linalg.cholesky(gram + bends.T @ bends + 1e-8 * np.eye(len(gram)))
        whiten = np.linalg.inv(lower)
        seen, axes = np.linalg.eigh(whiten @ gram @ whiten.T)
        self._axes = whiten.T @ axes
        self._seen = np.clip(seen, 0, 1)
        self._gains = 1 / (self._seen + _PENALTIES * (1 - self._seen) + 1e-10)
        self._freedoms = self._gains @ self._seen
        self._explained = self._gains * (2 - self._gains * self._seen)

    def fit(self, target: np.ndarray, caution: float = 1.4) -> tuple[np.ndarray, float]:
        """The fitted values and their degrees of freedom, by generalised cross-validation.

        ``caution`` is the price of a degree of freedom; plain cross-validation has 1.
        """
        weighted = target * self._weights
        loads = (weighted @ self.basis) @ self._axes
        errors = np.maximum(weighted @ target - self._explained @ loads**2, 1e-12)
        best = np.argmin(errors / np.maximum(len(target) - caution * self._freedoms, 1e-3) ** 2)
        return self.basis @ (self._axes @ (self._gains[best] * loads)), float(self._freedoms[best])

    def unexplained(self, targets: np.ndarray) -> np.ndarray:
        """The cross-products of several targets' residuals (a target a row), lightly smoothed."""
        weighted = targets * self._weights
        loads = weighted @ self.basis @ self._axes
        return weighted @ targets.T - loads * self._explained[_LIGHT] @ loads.T
