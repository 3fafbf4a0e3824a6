"""The cross-products of an effect's candidates: from rows in memory, or from a table's sums."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from causal_core.boost.basis.design import weighted_grams
from causal_core.boost.blocks import sum_by_block
from causal_core.boost.fit.candidates import Candidates


class Products(ABC):
    """All that boosting needs to know of the rows.

    Attributes:
        grams: Each group's cross-products with itself.
        scores: Each column times the target.
        total: The target's sum of squares.
        n: The rows, less the degrees of freedom already spent.
    """

    candidates: Candidates
    grams: np.ndarray
    scores: np.ndarray
    total: float
    n: float

    @abstractmethod
    def cross(self, columns: np.ndarray) -> np.ndarray:
        """Some columns times every column."""

    @abstractmethod
    def by_block(self, columns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """`sum_by_block` of pairs of ``vectors``, each in terms of some columns and the target."""


class RowProducts(Products):
    """Products worked out from rows in memory, only as boosting asks for them."""

    def __init__(
        self, candidates: Candidates, target: np.ndarray, weights: np.ndarray, n: float
    ) -> None:
        design = candidates.design
        self.target, self.weights, self.n = target, weights, n
        self.total = float(target @ (weights * target))
        self._known: dict[int, np.ndarray] = {}
        self.scores, self._shared = np.empty(0), weights is design.counts and design.shares_products
        self.grams = (
            design.grams[candidates.kept]
            if weights is design.counts
            else weighted_grams(
                candidates.flat, candidates.starts.reshape(-1, candidates.width), weights
            )
        )
        self.widen(candidates)

    def widen(self, candidates: Candidates) -> None:
        """Take on more pairs, keeping all that is known of the other groups."""
        self.candidates, known = candidates, len(self.scores)
        scores = candidates.dot((self.weights * self.target)[None], known)[0]
        grams = [
            weighted_grams(flat, starts.reshape(-1, candidates.width), self.weights)
            for _, flat, starts in candidates.joints(known)
        ]
        self.scores = np.concatenate([self.scores, scores])
        self.grams = np.concatenate([self.grams, *grams])

    def cross(self, columns: np.ndarray) -> np.ndarray:
        known, wanted, lacking = self._known, columns.tolist(), defaultdict(list)
        starts, design = self.candidates.starts, self.candidates.design
        if self._shared and (new := [c for c in wanted if c < len(starts) and c not in known]):
            place = design.distinct[1][self.candidates.kept].ravel()
            known.update(zip(new, design.cross(starts[new]).take(place, axis=1), strict=True))
        sizes = self.grams.diagonal(0, 1, 2)
        for column in dict.fromkeys(wanted):
            if not sizes[divmod(column, self.candidates.width)]:  # Padding.
                known[column] = np.zeros(len(self.scores))
            lacking[len(known.get(column, ()))].append(column)
        lacking.pop(len(self.scores), None)
        for first, some in lacking.items():
            vectors = self.candidates.read(np.array(some))
            vectors *= self.weights
            for column, rest in zip(some, self.candidates.dot(vectors, first), strict=True):
                known[column] = np.concatenate([known[column], rest]) if first else rest
        return np.array([known[column] for column in wanted])

    def by_block(self, columns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return sum_by_block(
            self.combine(columns, vectors), self.weights, self.candidates.times.tick
        )

    def combine(self, columns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The values of the vectors of `by_block`."""
        values = np.vstack([self.candidates.read(columns), self.target])
        return (vectors.reshape(-1, len(values)) @ values).reshape(len(vectors), 2, -1)


class SummedProducts(Products):
    """Products read from a matrix summed over all chunks, whose last column is the target.

    ``blocks`` gives a part of it for each block, and ``extents`` each block's rows and first tick.
    """

    def __init__(
        self,
        candidates: Candidates,
        matrix: np.ndarray,
        n: float,
        blocks: Callable[[np.ndarray], np.ndarray],
        extents: np.ndarray,
    ) -> None:
        self.candidates, self.n, self._blocks, self._extents = candidates, n, blocks, extents
        self._matrix = matrix[:-1, :-1]
        self.scores, self.total = matrix[-1, :-1].copy(), float(matrix[-1, -1])
        each = np.arange(len(candidates))
        shape = (len(each), candidates.width) * 2
        self.grams = self._matrix.reshape(shape)[each, :, each, :]

    def cross(self, columns: np.ndarray) -> np.ndarray:
        return self._matrix[columns]

    def by_block(self, columns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        grams = vectors[:, None] @ self._blocks(np.r_[columns, -1]) @ vectors[:, None].mT
        sums = grams[:, :, (0, 0, 1), (1, 0, 1)].mT
        return np.hstack([sums, np.broadcast_to(self._extents, (len(sums), *self._extents.shape))])
