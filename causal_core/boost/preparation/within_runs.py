"""The within transformation of short runs, and the correction of its bias.

Taking a run's own level out of its rows puts a little of the future into the past, and where the
series' noises are correlated that reads as a link (Nickell 1981). How much follows from the
autoregression's slopes and noise, so the slopes that would give the ones seen can be solved for.
"""

import numpy as np

from causal_core.boost.preparation.autoregression import VectorAutoregression
from causal_core.boost.preparation.trends import polynomials
from causal_core.compiled import kernel

LONGEST_RUN = 400
_ROWS_A_SLOPE = 4
_MOST_ROUNDS = 30


class WithinRuns:
    """Takes ``removed`` polynomials out of the usable rows of each run of up to `LONGEST_RUN`.

    ``overlap[d]`` is the sum, over all rows, of the share that the row d before has in its fit.
    """

    def __init__(self, run: np.ndarray, usable: np.ndarray, removed: int) -> None:
        self.rows = np.flatnonzero(usable)
        starts = np.flatnonzero(np.r_[True, np.diff(run[self.rows]) != 0])
        lengths = np.diff(np.r_[starts, len(self.rows)])
        self._groups, self.overlap = [], np.zeros(min(lengths.max(), LONGEST_RUN) + 1)
        for length in np.unique(lengths[(lengths > 0) & (lengths <= LONGEST_RUN)]).tolist():
            places = self.rows[starts[lengths == length, None] + np.arange(length)]
            basis = polynomials(length, removed)
            self._groups.append((places, basis))
            for each in basis:
                self.overlap[:length] += (
                    len(places) * np.correlate(each, each, "full")[length - 1 :]
                )

    @property
    def freedom(self) -> float:
        return max(len(self.rows) - self.overlap[0], 1.0)

    def apply(self, columns: np.ndarray) -> np.ndarray:
        out = np.array(columns)
        for places, basis in self._groups:
            _project_runs(out, places, basis)
        return out

    def unbias(
        self, columns: np.ndarray, lags: tuple[int, ...]
    ) -> tuple[VectorAutoregression, np.ndarray] | None:
        """The within fit of columns as `stack_lags` has them, and its slopes without their bias.

        None if the rows are too few for so many slopes.
        """
        count = len(columns) // (len(lags) + 1)
        if _ROWS_A_SLOPE * count * len(lags) > self.freedom:
            return None
        fit = VectorAutoregression.fit(self.apply(columns)[:, self.rows], count)
        slopes, last_step = fit.slopes, 1.0
        for _ in range(_MOST_ROUNDS):
            noise = fit.residual_products(slopes) / self.freedom
            with np.errstate(over="ignore", invalid="ignore"):
                revised = fit.slopes + fit.inverse @ self._lost_products(slopes, noise, lags)
                change = revised - slopes
                moved = (change * (fit.gram[count:, count:] @ change)).sum(axis=0)
                step = float(np.sqrt((moved / fit.gram.diagonal()[:count]).max()))
            # Near a unit root there may be no solution, and the nearest approach is kept.
            if not step < last_step:
                break
            slopes, last_step = revised, step
            if step < 0.03 / np.sqrt(self.freedom):
                break
        return fit, slopes

    def inflation(self, slopes: np.ndarray) -> float:
        """How much the correction to these ``slopes`` widens a variance.

        The bias grows with the slope, by about ``lost / (1.1 - memory)`` in simulations, so solving
        for the slope magnifies its error.
        """
        count = slopes.shape[1]
        memory = np.median(slopes.reshape(-1, count, count).sum(axis=0).diagonal())
        lost = self.overlap[0] / len(self.rows)
        return float(max(1 - lost / (1.1 - np.clip(memory, 0, 1)), 0.25)) ** -2

    def _lost_products(
        self, slopes: np.ndarray, noise: np.ndarray, lags: tuple[int, ...]
    ) -> np.ndarray:
        """What the transformation takes off each lagged value's product with each noise."""
        count, reach, horizon = len(noise), max(lags), len(self.overlap)
        responses = np.zeros((reach + horizon, count, count))
        responses[reach], before = noise, -np.array(lags)
        for step in range(reach + 1, reach + horizon):
            responses[step] = slopes.T @ responses[step + before].reshape(-1, count)
        shares = [np.r_[self.overlap[lag:], np.zeros(lag)][:horizon] for lag in lags]
        return np.tensordot(shares, responses[reach:], 1).reshape(-1, count)


@kernel(fastmath={"reassoc", "contract"})
def _project_runs(columns: np.ndarray, places: np.ndarray, basis: np.ndarray) -> None:
    """Project the orthonormal ``basis`` out of runs of one length, in place."""
    count, length = basis.shape
    run = np.empty(length)
    for j in range(len(columns)):
        column = columns[j]
        for i in range(len(places)):
            for t in range(length):
                run[t] = column[places[i, t]]
            for k in range(count):
                load = 0.0
                for t in range(length):
                    load += run[t] * basis[k, t]
                for t in range(length):
                    run[t] -= load * basis[k, t]
            for t in range(length):
                column[places[i, t]] = run[t]
