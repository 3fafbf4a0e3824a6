"""The sums of a long table, put together for the fit of each effect."""

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.fit.candidates import KeptCandidates, SummedProducts
from causal_core.boost.fit.search import FittedRows
from causal_core.boost.fit.shortlist import Shortlist
from causal_core.boost.fit.sums import SumPlan
from causal_core.boost.preparation.screening import fewest_rows
from causal_core.method import Sums


class Gathered:
    """The sums of a whole table, with each block counting as much as its weight."""

    def __init__(self, plan: SumPlan, sums: Sums, weights: np.ndarray | None = None) -> None:
        self._plan, self._sums = plan, sums
        self._index = {each.variable: at for at, each in enumerate(plan.lists)}
        self._weights = np.ones(plan.n_blocks) if weights is None else weights
        self._all, self._rows = self._total("all"), self._total("rows")
        self._kept = np.hstack(self._by_tile("kept"))

    def has_rows(self, variable: int) -> bool:
        return variable in self._index and self._rows[1, self._index[variable]] >= fewest_rows(1)

    def products(
        self, variable: int, design: Design
    ) -> tuple[Shortlist, SummedProducts, FittedRows]:
        """A variable's products over all rows, and its kept rows. ``design`` holds the sample."""
        plan, kept, index = self._plan, self._kept, self._index[variable]
        each, places, distinct = plan.lists[index], plan.places[index], plan.distinct[index]
        matrix = np.zeros((len(distinct), len(distinct))) + self._total(f"own {index}")
        if plan.shares[index]:
            matrix += self._all[np.ix_(distinct, distinct)] - self._total(f"left {index}")
        at, live = np.searchsorted(distinct, places), places >= 0
        candidates = KeptCandidates(design, each.kept, each.pairs, kept, places)
        total, free = self._rows[:, index]
        precision = kept[plan.size + index].astype(float)
        counts = kept[-2] * self._weights[kept[-1].astype(int)] * (precision > 0)
        products = SummedProducts(candidates, matrix[np.ix_(at, at)] * np.outer(live, live), free)
        return each, products, FittedRows(kept[places[-1]].astype(float), precision, counts, total)

    def shifts(self, variable: int) -> np.ndarray:
        """The run and the tick of each level shift that the tiles found in a variable."""
        found = [each[each[:, 2 + variable] > 0, :2] for each in self._by_tile("shifts")]
        return np.vstack([np.empty((0, 2), np.int64), *found])

    def was_stuck(self, variable: int) -> bool:
        return bool(self._sums["stuck"][variable])

    def _total(self, name: str) -> np.ndarray:
        parts = (w * self._sums.get(f"{name}/{at}", 0.0) for at, w in enumerate(self._weights))
        return np.asarray(sum(parts))

    def _by_tile(self, name: str) -> list[np.ndarray]:
        starts = sorted(int(key.partition("/")[2]) for key in self._sums if key.startswith(name))
        return [self._sums[f"{name}/{start}"] for start in starts]
