"""The sums of a long table, put together for the fit of each effect."""

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.modulations import Times
from causal_core.boost.fit.candidates import KeptCandidates
from causal_core.boost.fit.products import SummedProducts
from causal_core.boost.fit.search import FittedRows
from causal_core.boost.fit.shortlist import Shortlist
from causal_core.boost.fit.sums import SumPlan
from causal_core.boost.preparation.screening import fewest_rows
from causal_core.method import Sums


class Gathered:
    """The sums of a whole table, and the rows that were kept from it."""

    def __init__(self, plan: SumPlan, sums: Sums) -> None:
        self._plan, self._sums = plan, sums
        self._index = {each.variable: at for at, each in enumerate(plan.lists)}
        self._all: np.ndarray | None = None
        self._all, none = self._total("all"), np.zeros((2, len(plan.lists)))
        self._rows = np.array([sums.get(f"rows/{block}", none) for block in range(plan.n_blocks)])
        self._kept = np.ascontiguousarray(np.hstack(self._by_tile("kept"), dtype=float))
        tick, part, block = np.hstack(self._by_tile("times"))
        self._times, self._starts = Times(tick.astype(np.int64), part), np.zeros(plan.n_blocks)
        self._starts[block[::-1].astype(int)] = tick[::-1]

    def has_rows(self, variable: int) -> bool:
        index = self._index.get(variable)
        return index is not None and self._rows[:, 1, index].sum() >= fewest_rows(1)

    def products(
        self, variable: int, design: Design
    ) -> tuple[Shortlist, SummedProducts, FittedRows]:
        """A variable's products over all rows, and its kept rows. ``design`` holds the sample."""
        plan, kept, index = self._plan, self._kept, self._index[variable]
        each, places, distinct = plan.lists[index], plan.places[index], plan.distinct[index]

        def products_of(columns: np.ndarray, block: int | None) -> np.ndarray:
            at, live = np.searchsorted(distinct, places[columns]), places[columns] >= 0
            matrix = np.zeros((len(at), len(at))) + self._part(f"own {index}", block, at)
            if plan.shares[index]:
                matrix += self._part("all", block, distinct[at])
                matrix -= self._part(f"left {index}", block, at)
            return matrix * np.outer(live, live)

        def by_block(columns: np.ndarray) -> np.ndarray:
            return np.array([products_of(columns, block) for block in range(plan.n_blocks)])

        candidates = KeptCandidates(design, each.kept, each.pairs, kept, places[:-1], self._times)
        rows, free = self._rows[:, :, index].T
        matrix, extents = products_of(np.arange(len(places)), None), np.array([rows, self._starts])
        precision, target = kept[[plan.size + index, places[-1]]]
        return (
            each,
            SummedProducts(candidates, matrix, free.sum(), by_block, extents),
            FittedRows(target, precision, kept[-1] * (precision > 0), rows.sum()),
        )

    def shifts(self, variable: int) -> np.ndarray:
        """The run and the tick of each level shift that the tiles found in a variable."""
        found = [each[each[:, 2 + variable] > 0, :2] for each in self._by_tile("shifts")]
        return np.vstack([np.empty((0, 2), np.int64), *found])

    def was_stuck(self, variable: int) -> bool:
        return bool(self._sums["stuck"][variable])

    def _part(self, name: str, block: int | None, at: np.ndarray) -> np.ndarray | float:
        """Some of the products of one block, or of all."""
        matrix = self._sums.get(f"{name}/{block}") if block is not None else self._total(name)
        return 0.0 if matrix is None else matrix[at[:, None], at]

    def _total(self, name: str) -> np.ndarray | None:
        if name == "all" and self._all is not None:
            return self._all
        keys = (f"{name}/{block}" for block in range(self._plan.n_blocks))
        parts = [self._sums[key] for key in keys if key in self._sums]
        return sum(parts[1:], parts[0]) if parts else None

    def _by_tile(self, name: str) -> list[np.ndarray]:
        starts = sorted(int(key.partition("/")[2]) for key in self._sums if key.startswith(name))
        return [self._sums[f"{name}/{start}"] for start in starts]
