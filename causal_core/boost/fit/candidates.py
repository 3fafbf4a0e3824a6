"""The groups that one effect may draw on."""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from causal_core.boost.basis.design import Design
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
        for name in ("terms", "joints"):
            vars(wider).pop(name, None)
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

    @cached_property
    def joints(self) -> np.ndarray:
        terms = self.design.groups.terms(self.kept[:0], self.pairs)
        return self.design.read(terms, self.modulations)

    def holding(self, series: int) -> np.ndarray:
        return (self.series == series) | (self.partner == series)

    def plain(self, groups: np.ndarray) -> np.ndarray:
        """The candidates that are these groups of the design."""
        return np.searchsorted(self.kept, groups)

    def read(self, columns: np.ndarray, rows: slice = slice(0, None)) -> np.ndarray:
        """The values of some columns, stacked."""
        size = len(self.times.tick[rows])
        out = np.empty((len(columns), size))
        starts = self.starts.take(columns, mode="clip")
        copy_columns(self.flat[rows.start :], starts, np.ones(size), out)
        if len(self.pairs):
            joint = columns >= len(self.starts)
            out[joint] = self.joints[columns[joint] - len(self.starts), rows]
        return out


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

    @cached_property
    def joints(self) -> np.ndarray:
        summed = self._starts[len(self.kept) :]
        starts = np.vstack([summed, self._starts[self.plain(self.pairs[len(summed) :, 0])]])
        columns = np.empty((starts.size, self._matrix.shape[1]))
        copy_columns(self.flat, starts.ravel(), np.ones(columns.shape[1]), columns)
        modulate(columns, self.pairs[:, 1].repeat(self.width), self.modulations, self.times)
        return columns
