"""The groups that one effect may draw on, and their cross-products."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import JOINT_FACTORS, Terms
from causal_core.boost.basis.kernels import copy_columns, dot_columns, group_grams

NO_PAIRS = np.empty((0, 2), np.int64)


class Candidates:
    """Some of a design's groups, then joint groups of ``pairs`` of its groups.

    Column k of candidate g is number ``g * width + k``. ``series`` and ``partner`` differ only for
    a joint group.
    """

    def __init__(self, design: Design, kept: np.ndarray, pairs: np.ndarray = NO_PAIRS) -> None:
        self.design, self.kept, self.pairs = design, kept, pairs
        groups = design.groups
        self.width = groups.width
        self.starts = design.starts[kept].ravel()
        self.series = groups.series[np.concatenate([kept, pairs[:, 0]])]
        self.partner = groups.series[np.concatenate([kept, pairs[:, 1]])]
        joint_submodels = np.zeros((len(pairs), self.width))
        joint_submodels[:, [0, 1, len(JOINT_FACTORS) - 1]] = 0.35, 0.3, 0.35
        self.submodels = np.vstack([groups.submodels[kept], joint_submodels])

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def terms(self) -> Terms:
        return self.design.groups.terms(self.kept, self.pairs)

    @cached_property
    def joints(self) -> np.ndarray:
        return self.design.read(self.design.groups.terms(self.kept[:0], self.pairs))

    def holding(self, series: int) -> np.ndarray:
        return (self.series == series) | (self.partner == series)

    def read(self, columns: np.ndarray, rows: slice = slice(0, None)) -> np.ndarray:
        """The values of some columns, stacked."""
        size = len(self.design.counts[rows])
        out = np.empty((len(columns), size))
        starts = self.starts.take(columns, mode="clip")
        copy_columns(self.design.flat[rows.start :], starts, np.ones(size), out)
        if len(self.pairs):
            joint = columns >= len(self.starts)
            out[joint] = self.joints[columns[joint] - len(self.starts), rows]
        return out


class KeptCandidates(Candidates):
    """Candidates whose values are those of the rows kept from a long table.

    ``places`` gives each column's place in ``matrix``, or -1 for a column of zeros.
    """

    def __init__(
        self,
        design: Design,
        kept: np.ndarray,
        pairs: np.ndarray,
        matrix: np.ndarray,
        places: np.ndarray,
    ) -> None:
        super().__init__(design, kept, pairs)
        self._matrix, self._places = matrix, places

    def read(self, columns: np.ndarray, rows: slice = slice(0, None)) -> np.ndarray:
        places = self._places[columns]
        return self._matrix[places, rows] * (places >= 0).astype(float)[:, None]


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


class RowProducts(Products):
    """Products worked out from rows in memory, only as boosting asks for them."""

    def __init__(
        self, candidates: Candidates, target: np.ndarray, weights: np.ndarray, n: float
    ) -> None:
        design = candidates.design
        self.target, self.weights, self.n = target, weights, n
        self.total = float(target @ (weights * target))
        self._known: dict[int, np.ndarray] = {}
        self._plain_scores = self._dot(candidates, (weights * target)[None])[0]
        self._plain_grams = (
            design.grams[candidates.kept]
            if weights is design.counts
            else design.weighted_grams(design.starts[candidates.kept], weights)
        )
        self.widen(candidates)

    def widen(self, candidates: Candidates) -> None:
        """Take on other joint groups, keeping what is known of the plain ones."""
        self.candidates = candidates
        self._weighted_joints = candidates.joints * self.weights
        self.scores = np.concatenate([self._plain_scores, self._weighted_joints @ self.target])
        joint_grams = grams_of(candidates.joints, candidates.width, self.weights)
        self.grams = np.concatenate([self._plain_grams, joint_grams])

    def cross(self, columns: np.ndarray) -> np.ndarray:
        candidates = self.candidates
        if new := [column for column in columns.tolist() if column not in self._known]:
            vectors = candidates.read(np.array(new)) * self.weights
            self._known.update(zip(new, self._dot(candidates, vectors), strict=True))
        plain = np.array([self._known[column] for column in columns.tolist()])
        if not len(candidates.pairs):
            return plain
        return np.hstack([plain, candidates.read(columns) @ self._weighted_joints.T])

    @staticmethod
    def _dot(candidates: Candidates, vectors: np.ndarray) -> np.ndarray:
        out = np.zeros((len(vectors), len(candidates.starts)))
        dot_columns(candidates.design.flat, candidates.starts, vectors, out)
        return out


class SummedProducts(Products):
    """Products read from a matrix summed over all chunks, whose last column is the target."""

    def __init__(self, candidates: Candidates, matrix: np.ndarray, n: float) -> None:
        self.candidates, self.n = candidates, n
        self._matrix = matrix[:-1, :-1]
        self.scores, self.total = matrix[-1, :-1].copy(), float(matrix[-1, -1])
        each = np.arange(len(candidates))
        shape = (len(each), candidates.width) * 2
        self.grams = self._matrix.reshape(shape)[each, :, each, :]

    def cross(self, columns: np.ndarray) -> np.ndarray:
        return self._matrix[columns]


def grams_of(columns: np.ndarray, width: int, weights: np.ndarray) -> np.ndarray:
    """The weighted cross-products within each ``width`` rows of ``columns``."""
    starts = (np.arange(len(columns)) * len(weights)).reshape(-1, width)
    grams = np.zeros((len(starts), width, width))
    group_grams(columns.ravel(), starts, weights, grams)
    return grams
