"""The default method, fitted again on a weighting of a table's rows or blocks."""

from dataclasses import replace

import numpy as np

from causal_core.boost.blocks import MOST_BLOCKS, block_of
from causal_core.boost.stages import Boost
from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.method import HeldTable, gather_sums, settle
from causal_core.settings import Settings
from causal_core.tables.rows import Layout, Rows


class Refitter:
    """The preparation, the lags and the model of the noise are settled once, on all rows.

    A weight is how many times a row counts as an effect, so 0 leaves it out while causes still
    reach back into it. A weighting of blocks needs no new pass over a long table.
    """

    def __init__(self, layout: Layout, rows: Rows, settings: Settings) -> None:
        self._method, self._table = Boost(layout, settings), HeldTable(layout, rows)
        self._profile = settle(self._method, self._table)[0]
        self._sums = gather_sums(self._method, self._profile, self._table)
        self.n_blocks = self._method.sum_plan(self._profile).n_blocks if self._sums else MOST_BLOCKS

    @property
    def blocks(self) -> np.ndarray:
        """The block of each row."""
        n_rows = self._table.layout.n_rows
        return block_of(np.arange(n_rows), n_rows, self.n_blocks)

    def on_blocks(self, weights: np.ndarray) -> Graph:
        weights = _checked(weights, self.n_blocks, "block")
        return self._graph(self._weighted(weights[self.blocks]), weights)

    def on_rows(self, weights: np.ndarray) -> Graph:
        return self._graph(
            self._weighted(_checked(weights, self._table.layout.n_rows, "row")), None
        )

    def _weighted(self, weights: np.ndarray) -> HeldTable:
        return replace(self._table, rows=replace(self._table.rows, weight=weights))

    def _graph(self, table: HeldTable, blocks: np.ndarray | None) -> Graph:
        method, profile = self._method, self._profile
        sums = gather_sums(method, profile, table) if blocks is None else self._sums
        findings = method.examine(profile, table.read(profile.spans), sums, method.effects, blocks)
        return method.merge(profile, list(findings))


def _checked(weights: np.ndarray, count: int, thing: str) -> np.ndarray:
    weights = np.asarray(weights, float)
    if weights.shape != (count,) or not ((weights >= 0) & np.isfinite(weights)).all():
        raise InputError(f"Give a weight of 0 or more to each {thing}; there are {count:,}.")
    return weights
