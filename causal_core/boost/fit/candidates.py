"""The groups that one effect may draw on."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from causal_core.boost.basis.design import Design, distinct_columns, dots
from causal_core.boost.basis.groups import JOINT_FACTORS, Terms
from causal_core.boost.basis.kernels import copy_columns
from causal_core.boost.basis.modulations import MODULATED, Modulation, Times, modulate

NO_PAIRS = np.empty((0, 2), np.int64)


class Candidates:
    """Some of a design's groups, then the groups made of ``pairs``: joint, or modulated.

    Column k of candidate g is number ``g * width + k``. ``series`` and ``partner`` differ only for
    a joint group.

    Attributes:
        ends: The design's groups behind each pair; one twice, if it is modulated.
        modulated: Each candidate's place among the ``modulations``, or -1.
    """

    def __init__(
        self,
        design: Design,
        kept: np.ndarray,
        pairs: np.ndarray = NO_PAIRS,
        modulations: tuple[Modulation, ...] = (),
    ) -> None:
        self.design, self.kept, self.width = design, kept, design.groups.width
        self._joints: tuple[tuple[np.ndarray, np.ndarray], ...] = ()
        self._pair_up(pairs, modulations)

    def _pair_up(self, pairs: np.ndarray, modulations: tuple[Modulation, ...]) -> None:
        groups, kept, timed = self.design.groups, self.kept, pairs[:, 1] <= MODULATED
        self.pairs, self.modulations = pairs, modulations
        self.ends = np.where(pairs < 0, pairs[:, :1], pairs)
        self.series = groups.series[np.concatenate([kept, self.ends[:, 0]])]
        self.partner = groups.series[np.concatenate([kept, self.ends[:, 1]])]
        self.modulated = np.full(len(self.series), -1)
        paired = np.zeros((len(pairs), self.width))
        paired[:, [0, 1, len(JOINT_FACTORS) - 1]] = 0.35, 0.3, 0.35
        if modulations:
            self.modulated[len(kept) :][timed] = MODULATED - pairs[timed, 1]
            paired[timed] = groups.submodels[pairs[timed, 0]]
            paired[pairs[:, 0] == 0, 0] = 1
        self.submodels = np.vstack([groups.submodels[kept], paired])

    def __len__(self) -> int:
        return len(self.series)

    def widened(self, more: np.ndarray, modulations: tuple[Modulation, ...] = ()) -> Self:
        """With more pairs. ``modulations``, if given, begin with those that it has."""
        wider = copy(self)
        vars(wider).pop("terms", None)
        wider._pair_up(np.vstack([self.pairs, more]), modulations or self.modulations)
        return wider

    @property
    def times(self) -> Times:
        return self.design.times

    @property
    def flat(self) -> np.ndarray:
        """With `starts`, the plain columns as the kernels take them."""
        return self.design.flat

    @cached_property
    def starts(self) -> np.ndarray:
        return self.design.starts[self.kept].ravel()

    @cached_property
    def terms(self) -> Terms:
        return self.design.groups.terms(self.kept, self.pairs)

    def joints(self, first: int = 0) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """The pairs' columns from number ``first`` on, in blocks: a first number, flat and starts.

        Each widening adds a block, so no column is made twice.
        """
        if (made := sum(len(each) for _, each in self._joints) // self.width) < len(self.pairs):
            block = self._make_joints(made)
            starts = np.where(block.any(axis=1), np.arange(len(block)) * block.shape[1], -1)
            self._joints = (*self._joints, (block.ravel(), starts))
        number = len(self.starts)
        for flat, starts in self._joints:
            if number + len(starts) > first:
                yield max(number, first), flat, starts[max(first - number, 0) :]
            number += len(starts)

    def _make_joints(self, first: int) -> np.ndarray:
        terms = self.design.groups.terms(self.kept[:0], self.pairs[first:])
        return self.design.read(terms, self.modulations)

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        return distinct_columns(self.starts)

    def holding(self, series: int) -> np.ndarray:
        return (self.series == series) | (self.partner == series)

    def plain(self, groups: np.ndarray) -> np.ndarray:
        """The candidates that are these groups of the design."""
        return np.searchsorted(self.kept, groups)

    def read(self, columns: np.ndarray, rows: slice = slice(0, None)) -> np.ndarray:
        """The values of some columns, stacked."""
        ones = np.ones(len(self.times.tick[rows]))

        def copied(flat: np.ndarray, starts: np.ndarray) -> np.ndarray:
            values = np.empty((len(starts), len(ones)))
            copy_columns(flat[rows.start :], starts, ones, values)
            return values

        out = copied(self.flat, self.starts.take(columns, mode="clip"))
        if len(self.pairs) and columns.max(initial=0) >= len(self.starts):
            for number, flat, starts in self.joints():
                own = (columns >= number) & (columns < number + len(starts))
                out[own] = copied(flat, starts[columns[own] - number])
        return out

    def dot(self, vectors: np.ndarray, first: int = 0) -> np.ndarray:
        """Each vector times every column; or only the pairs' columns from number ``first`` on."""
        parts = [dots(flat, starts, vectors) for _, flat, starts in self.joints(first)]
        if not first:
            distinct, place = self._distinct
            parts.insert(0, dots(self.flat, distinct, vectors).take(place, axis=1))
        return np.concatenate(parts, axis=1)


class KeptCandidates(Candidates):
    """Candidates whose values are those of the rows kept from a long table.

    ``places`` gives the place in ``matrix`` of each column of the groups and then of the ``pairs``,
    or -1 for a column of zeros. Only modulated pairs can be added.
    """

    def __init__(
        self,
        design: Design,
        kept: np.ndarray,
        pairs: np.ndarray,
        matrix: np.ndarray,
        places: np.ndarray,
        times: Times,
    ) -> None:
        super().__init__(design, kept, pairs)
        self._matrix, self._times = matrix, times
        self._starts = np.where(places < 0, -1, places * matrix.shape[1]).reshape(-1, self.width)

    @property
    def times(self) -> Times:
        return self._times

    @property
    def flat(self) -> np.ndarray:
        return self._matrix.ravel()

    @cached_property
    def starts(self) -> np.ndarray:
        return self._starts[: len(self.kept)].ravel()

    def _make_joints(self, first: int) -> np.ndarray:
        summed = self._starts[len(self.kept) :]
        starts = np.vstack([summed, self._starts[self.plain(self.pairs[len(summed) :, 0])]])[first:]
        columns = np.empty((starts.size, self._matrix.shape[1]))
        copy_columns(self.flat, starts.ravel(), np.ones(columns.shape[1]), columns)
        modulate(columns, self.pairs[first:, 1].repeat(self.width), self.modulations, self.times)
        return columns
