"""Linear stages, from covariances alone."""

import numpy as np

from causal_core.published.autoregression import invert
from causal_core.published.lagged import Design, Moments


class LineLearner:
    """A residual is its covariance with each lagged column, and so is a fit."""

    def __init__(self, design: Design, moments: Moments) -> None:
        self._design = design
        self._covariance = moments.covariance[:, : design.n_lagged]
        blocks = map(design.lags_of, range(len(design.series)))
        self._inverses = [invert(self._covariance[lags, lags])[0] for lags in blocks]

    def start(self, effect: int) -> np.ndarray:
        return self._covariance[self._design.present_of(effect)]

    def fit(self, residual: np.ndarray, series: int) -> tuple[np.ndarray, float]:
        lags = self._design.lags_of(series)
        slopes = self._inverses[series] @ residual[lags]
        return slopes @ self._covariance[lags], float(slopes @ residual[lags])

    def subtract(self, residual: np.ndarray, fit: np.ndarray, rate: float) -> np.ndarray:
        return residual - rate * fit
