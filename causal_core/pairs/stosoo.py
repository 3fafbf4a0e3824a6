"""StoSOO: maximise a noisy function on a box, knowing nothing of its smoothness.

Valko, Carpentier and Munos, "Stochastic Simultaneous Optimistic Optimization", ICML 2013.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Search:
    """The recommended point, and every evaluation in the order in which it was made."""

    best: tuple[float, ...]
    points: list[tuple[float, ...]]
    values: list[float]


@dataclass(eq=False)
class _Cell:
    centre: np.ndarray
    width: np.ndarray  # as a share of the box
    depth: int
    values: list[float] = field(default_factory=list)

    @property
    def mean(self) -> float:
        return sum(self.values) / len(self.values)

    def bound(self, confidence: float) -> float:
        if not self.values:
            return math.inf
        return self.mean + math.sqrt(confidence / (2 * len(self.values)))

    def thirds(self) -> list[_Cell]:
        """Split the longest side. The middle third has the same centre, so it keeps the values."""
        step = np.zeros(len(self.width))
        step[self.width.argmax()] = self.width.max() / 3
        return [
            _Cell(self.centre + side * step, self.width - 2 * step, self.depth + 1, values)
            for side, values in ((-1, []), (0, list(self.values)), (1, []))
        ]


def maximise(
    function: Callable[[tuple[float, ...]], float],
    box: Sequence[tuple[float, float]],
    evaluations: int,
    per_cell: int = 2,
) -> Search:
    """Call ``function`` at most ``evaluations`` times, ``per_cell`` times before a cell splits."""
    low, high = np.array(box, float).T
    deepest = max(1, int(math.sqrt(evaluations / per_cell)))
    confidence = math.log(evaluations * per_cell * math.sqrt(evaluations))
    root = _Cell(np.full(len(box), 0.5), np.ones(len(box)), 0)
    leaves: list[list[_Cell]] = [[root], *([] for _ in range(deepest + 1))]
    split: list[_Cell] = []
    points: list[tuple[float, ...]] = []
    values: list[float] = []

    def point(cell: _Cell) -> tuple[float, ...]:
        return tuple((low + cell.centre * (high - low)).tolist())

    while len(values) < evaluations and any(leaves[:-1]):
        highest = -math.inf
        for level in leaves[:-1]:
            cell = max(level, key=lambda leaf: leaf.bound(confidence), default=None)
            if cell is None or cell.bound(confidence) < highest or len(values) == evaluations:
                continue
            if len(cell.values) < per_cell:
                points.append(point(cell))
                values.append(function(points[-1]))
                cell.values.append(values[-1])
            else:
                highest = cell.bound(confidence)
                level.remove(cell)
                leaves[cell.depth + 1] += cell.thirds()
                split.append(cell)
    best = max(split, key=lambda cell: (cell.depth, cell.mean), default=root)
    return Search(point(best), points, values)
