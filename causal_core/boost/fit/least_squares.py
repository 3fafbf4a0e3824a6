"""A least-squares fit that grows a submodel at a time, worked on cross-products alone."""

import numpy as np

from causal_core.boost.basis.kernels import absorb, nested_gains
from causal_core.boost.fit.products import Products

Chosen = dict[int, int]
"""The chosen groups, and how many columns of each."""


class Fit:
    """The fit of ``terms``, and what it leaves of every candidate column.

    Attributes:
        scores: Each column times the residual.
        grams: Each group's cross-products, less what the fit explains of them.
    """

    def __init__(self, products: Products, terms: Chosen) -> None:
        self.products = products
        self.width = products.candidates.width
        self.terms: Chosen = {}
        self.size = 0
        self.scores, self.grams = products.scores.copy(), products.grams.copy()
        self.tolerance = 1e-9 * float(products.grams[:, 0, 0].mean()) + 1e-12
        self._projected = np.empty((0, len(self.scores)))
        self._pivots, self._loads = np.empty(0, np.int64), np.empty(0)
        self._whitener = np.empty((0, 0))
        self.add(terms)

    @property
    def columns(self) -> np.ndarray:
        return self._pivots[: self.size]

    @property
    def projected(self) -> np.ndarray:
        """The fit's orthonormal columns times every column."""
        return self._projected[: self.size]

    @property
    def loads(self) -> np.ndarray:
        return self._loads[: self.size]

    @property
    def rss(self) -> float:
        """The residual sum of squares, kept above rounding error so that this is never fitted."""
        total = self.products.total
        return max(total - float(self.loads @ self.loads), 1e-10 * total, 1e-300)

    @property
    def freedom(self) -> float:
        return max(self.products.n - self.size, 1.0)

    def add(self, terms: Chosen) -> None:
        columns = np.array(
            [
                group * self.width + k
                for group, size in terms.items()
                for k in range(self.terms.get(group, 0), size)
            ]
        )
        self.terms |= terms
        if self.size + len(columns) > len(self._projected):
            room = 2 * (self.size + len(columns)) + 16
            projected, self._projected = self.projected, np.empty((room, len(self.scores)))
            self._projected[: self.size] = projected
            self._pivots, self._loads = np.resize(self._pivots, room), np.resize(self._loads, room)
        self.size = absorb(
            self.products.cross(columns),
            columns,
            self._projected,
            self._pivots,
            self._loads,
            self.size,
            self.scores,
            self.grams,
            self.tolerance,
        )

    def gains(self) -> tuple[np.ndarray, np.ndarray]:
        """What each submodel would take off `rss`, and the number of columns that it would add."""
        return submodel_gains(self.grams, self.scores.reshape(-1, self.width), self.tolerance)

    def evidence(self, gains: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Gains as likelihood-ratio statistics, which are chi-square where there is no effect."""
        share = np.minimum(gains / self.rss, 1 - 1e-12)
        return np.maximum(self.freedom - ranks / 2 - 1, 0) * -np.log1p(-share)

    def whitener(self) -> np.ndarray:
        """The matrix that turns the values of `columns` into the orthonormal columns."""
        if len(self._whitener) != self.size:
            self._whitener = np.linalg.inv(np.triu(self.projected[:, self.columns]).T)
        return self._whitener

    def coefficients(self) -> np.ndarray:
        return self.loads @ self.whitener()

    def keeping(self, groups: np.ndarray) -> Fit:
        """The fit of those of its terms that are marked among the candidates."""
        return Fit(self.products, {at: size for at, size in self.terms.items() if groups[at]})

    def losses(self) -> dict[int, float]:
        """How much `rss` would grow without each chosen group."""
        return dict(zip(self.terms, self.losses_of(self.places()).tolist(), strict=True))

    def losses_of(self, places: np.ndarray) -> np.ndarray:
        """The same for any sets of columns, a line each as in `places`, by Wald's form."""
        whitener, held = self.whitener(), places >= 0
        blocks = (whitener.T @ whitener)[places[:, :, None], places[:, None]]
        blocks *= held[:, :, None] & held[:, None]
        blocks += ~held[:, None] * np.eye(held.shape[1])
        own = (self.coefficients()[places] * held)[:, :, None]
        return (own * np.linalg.solve(blocks, own)).sum(axis=(1, 2))

    def places(self) -> np.ndarray:
        """Where the columns of each chosen group stand among `columns`; -1 for those it lacks."""
        places = np.full(len(self.scores), -1)
        places[self.columns] = np.arange(self.size)
        return places.reshape(-1, self.width)[list(self.terms)]


def submodel_gains(
    grams: np.ndarray, scores: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    gains, ranks = np.empty(scores.shape), np.empty(scores.shape, np.int64)
    nested_gains(grams, scores, tolerance, gains, ranks)
    return gains, ranks
