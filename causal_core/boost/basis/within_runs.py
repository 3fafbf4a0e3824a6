"""The bias of short runs.

Taking a run's own level out of its rows puts a little of the future into the past, and where the
series' noises are correlated that reads as a link (Nickell 1981). It happens because the lowest
frequencies are gone, so the next few polynomial contrasts of each run are given the weight that
the removed ones had. They become rows of their own, which the robust variance then penalties.
"""

from functools import lru_cache

import numpy as np

from causal_core.boost.preparation.trends import polynomials
from causal_core.compiled import kernel

LONGEST_RUN = 400
_CONTRASTS = 2


class RunContrasts:
    """The rewriting of columns for rows that fall into short runs.

    ``bias`` is the false correlation that may remain between series whose noise is the same.
    """

    def __init__(self, run: np.ndarray, usable: np.ndarray, removed: int, memory: float) -> None:
        self._groups = []
        self.size, self.bias = len(run), 0.0
        self.weights = usable.astype(float)
        rows = np.flatnonzero(usable)
        starts = np.flatnonzero(np.r_[True, np.diff(run[rows]) != 0])
        lengths = np.diff(np.r_[starts, len(rows)])
        for length in np.unique(lengths[(lengths > 0) & (lengths <= LONGEST_RUN)]).tolist():
            places = rows[starts[lengths == length, None] + np.arange(length)]
            basis, gains, left = _contrasts(length, removed, round(memory, 2))
            self.bias += left * len(places) / len(rows)
            self._groups.append((places, basis, gains))
            self.size += len(places) * len(gains)
        self.count = self.size - len(run)
        self.weights = np.r_[self.weights, np.ones(self.count)]

    def apply(self, columns: np.ndarray) -> np.ndarray:
        """Columns, stacked, without their runs' polynomials and with the contrasts after."""
        out = np.empty((len(columns), self.size))
        at = columns.shape[1]
        out[:, :at] = columns
        for places, basis, gains in self._groups:
            _rewrite_runs(out, places, basis, gains, at)
            at += len(places) * len(gains)
        return out


@kernel(fastmath={"reassoc", "contract"})
def _rewrite_runs(
    columns: np.ndarray, places: np.ndarray, basis: np.ndarray, gains: np.ndarray, at: int
) -> None:
    """Project ``basis`` out of runs of one length, and write their last loads from place ``at``."""
    count, length = basis.shape
    run = np.empty(length)
    for j in range(len(columns)):
        column, contrast = columns[j], at
        for i in range(len(places)):
            for t in range(length):
                run[t] = column[places[i, t]]
            for k in range(count):
                load = 0.0
                for t in range(length):
                    load += run[t] * basis[k, t]
                for t in range(length):
                    run[t] -= load * basis[k, t]
                if k >= count - len(gains):
                    column[contrast] = load * gains[k - count + len(gains)]
                    contrast += 1
            for t in range(length):
                column[places[i, t]] = run[t]


@lru_cache(maxsize=512)
def _contrasts(length: int, removed: int, memory: float) -> tuple[np.ndarray, np.ndarray, float]:
    """A run's polynomials, the factors on those past ``removed``, and the bias that they leave.

    A shock at row s reaches the lagged value at row t through ``memory`` to the power of
    t - s - lag. The bias of a polynomial is that, summed over its own products at t and s.
    """
    basis = polynomials(length, removed + _CONTRASTS)
    if len(basis) <= removed:
        return basis, np.empty(0), 0.0
    apart = np.subtract.outer(np.arange(length), np.arange(length))
    reaches = [
        (1 - decay) * np.where(apart >= lag, decay ** np.abs(apart - lag), 0.0)
        for lag in (1, 2, 3)
        for decay in (0.7 * memory, memory, 0.15 + 0.85 * memory)
    ]
    biases = np.array([((basis @ reach) * basis).sum(axis=1) for reach in reaches])
    lost, spare = biases[:, :removed].sum(axis=1), biases[:, removed:]
    extra = np.linalg.solve(spare.T @ spare + 0.2 * np.eye(spare.shape[1]), spare.T @ lost)
    extra = np.clip(extra, -0.9, 12)
    left = np.sqrt(np.mean((lost - spare @ extra) ** 2) * (1 + memory) / (1 - memory))
    return basis, np.sqrt(1 + extra), float(left)
