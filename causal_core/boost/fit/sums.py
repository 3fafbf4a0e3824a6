"""The pass over a long table: weighted cross-products, kept by block of rows.

The robust variance of a test depends on the fit, so it cannot be summed beforehand. Instead the
pass keeps some rows from all over the table: every one that could weigh much in a variance, and a
share of the rest, each of which counts for those that it stands for.
"""

from itertools import pairwise

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import lay_out_groups
from causal_core.boost.basis.kernels import copy_columns
from causal_core.boost.basis.plan import Basis
from causal_core.boost.blocks import MOST_BLOCKS, block_of
from causal_core.boost.fit.shortlist import Shortlist
from causal_core.boost.preparation.screening import find_stuck
from causal_core.boost.preparation.seasons import FEWEST_CYCLES
from causal_core.boost.tiles import Tile, cut_tiles
from causal_core.method import Sums, add_sums
from causal_core.tables.rows import Rows, Span
from causal_core.threads import thread_map

# The most values in the sums of all blocks, and in the kept rows.
_MOST_CELLS = 1 << 23
_KEPT_ROWS = 1024, 16384
_GOLDEN = (np.sqrt(5) - 1) / 2


class SumPlan:
    """Which distinct columns the shortlists need, and where each list's columns are among them.

    Unweighted lists with much in common share one matrix, and each keeps only the sums of the rows
    that it must leave out. Any other has a matrix of its own.
    """

    def __init__(
        self, basis: Basis, lists: tuple[Shortlist, ...], n_rows: int, n_counted: int
    ) -> None:
        """Of the table's ``n_rows``, ``n_counted`` count as effects."""
        self.basis, self.lists, self.n_rows = basis, lists, n_rows
        self._groups = groups = lay_out_groups(basis)
        terms = [groups.terms(each.kept, each.pairs) for each in lists]
        stacked = np.vstack(terms)
        live = (stacked[:, [0, 2]] >= 0).all(axis=1)
        # Sorted by their last two entries first, the plain terms come before the joint ones.
        keys = np.ravel_multi_index(stacked[live, ::-1].T, stacked.max(axis=0)[::-1] + 1)
        distinct, first, where = np.unique(keys, return_index=True, return_inverse=True)
        self._terms, places = stacked[live][first], np.full(len(stacked), -1)
        places[live] = where
        ends = np.cumsum([len(each) for each in terms])
        self.size = len(distinct) + len(lists)
        self.places = [
            np.r_[own, len(distinct) + i] for i, own in enumerate(np.split(places, ends[:-1]))
        ]
        self.distinct = [np.unique(own[own >= 0]) for own in self.places]
        cells = np.array([len(own) ** 2 for own in self.distinct])
        plain = np.array([not (each.reweighting and each.reweighting.spread) for each in lists])
        self.shares = plain & (self.size**2 <= cells[plain].sum())
        self.n_blocks = int(np.clip(_MOST_CELLS // cells.sum(), 1, MOST_BLOCKS))
        self._kept_share = np.clip(_MOST_CELLS / self.size, *_KEPT_ROWS) / n_counted

    def gather(self, rows: Rows, chunk: Span) -> Sums:
        """The sums of one chunk, from the rows of ``with_lead(chunk)``."""
        preparation = self.basis.preparation
        tiles = cut_tiles(rows, chunk, preparation.tile, max(self.basis.lags))
        # A last few rows cannot lose a pattern that has more phases than they have cycles for.
        shortest = min(FEWEST_CYCLES * preparation.terms.period, preparation.tile // 2)
        tiles = [tile for tile in tiles if len(tile.rows) >= shortest]
        tiles = [
            tile for tile in tiles if self.basis.selection.counted(tile.rows)[tile.lead :].any()
        ]
        return add_sums(thread_map(self._gather_tile, tiles))

    def _gather_tile(self, tile: Tile) -> Sums:
        adjusted = self.basis.preparation.adjust_tile(tile.rows)
        design = Design(self.basis, self._groups, adjusted, tile.lead)
        position = tile.start - tile.lead + np.arange(design.reach, len(tile.rows))
        block = block_of(np.maximum(position, tile.start), self.n_rows, self.n_blocks)
        root = np.sqrt(design.counts)
        columns = self._columns(design, root)
        sums: Sums = {}
        counts, precision = np.zeros((2, len(self.lists), design.n_rows))
        for i, each in enumerate(self.lists):
            own = design.on_rows(used := design.counts_for(each.variable, each.needed))
            target, weights = own.target(each.variable), used
            if each.reweighting:
                target, weights = each.reweighting.apply(own, used)
            counts[i], columns[len(self._terms) + i] = used, target * root
            np.divide(weights, used, out=precision[i], where=used > 0)
            # The shared sums hold every usable row, so a list gives back those that it leaves out.
            given_back = np.flatnonzero(
                design.counts if own is not design else design.counts - used
            )
            if self.shares[i] and len(given_back):
                left = columns[np.ix_(self.distinct[i], given_back)]
                sums |= _grams(f"left {i}", left, block[given_back], design.counts[given_back])
            if own is not design:
                exact = np.vstack([own.read(self._terms[self.distinct[i][:-1]]), target])
                sums |= _grams(f"own {i}", exact * np.sqrt(weights), block, used)
            elif not self.shares[i]:
                scaled = columns[self.distinct[i]]
                scaled *= np.sqrt(precision[i])
                sums |= _grams(f"own {i}", scaled, block, used)
        if self.shares.any():
            sums |= _grams("all", columns, block, design.counts)

        lost = np.array([design.lost_rows(each.variable) for each in self.lists])
        free = np.maximum(1 - lost / np.maximum(counts.sum(axis=1), 1e-9), 0)
        for number, part in _parts(block).items():
            total = counts[:, part].sum(axis=1)
            sums[f"rows/{number}"] = np.array([total, total * free])
        chance = self._chance_to_keep(design, precision)
        kept = np.flatnonzero((position * _GOLDEN) % 1 < chance)
        stands_for = design.counts[kept] / chance[kept]
        values = [columns.take(kept, axis=1), precision.take(kept, axis=1), stands_for]
        values[0] /= root[kept]
        sums[f"times/{tile.start}"] = np.array(
            [design.times.tick[kept], design.times.part[kept], block[kept]]
        )
        sums[f"kept/{tile.start}"] = np.vstack(values, dtype=np.float32)
        variables = self.basis.variables
        sums["stuck"] = np.isin(variables.series, find_stuck(variables, adjusted)).astype(float)
        if len(shifts := adjusted.terms.shifts):
            sums[f"shifts/{tile.start}"] = np.c_[shifts.run, shifts.tick, shifts.moves]
        return sums

    def _columns(self, design: Design, scale: np.ndarray) -> np.ndarray:
        """All distinct columns times ``scale``, with room for the targets after them."""
        columns, plain = (
            np.empty((self.size, design.n_rows)),
            int((self._terms[:, 2] == 0).sum()),
        )
        if design.within:
            plain = 0
        else:
            copy_columns(design.flat, design.start_of(*self._terms[:plain, :2].T), scale, columns)
        columns[plain : len(self._terms)] = design.read(self._terms[plain:]) * scale
        return columns

    def _chance_to_keep(self, design: Design, precision: np.ndarray) -> np.ndarray:
        """Greater where a large weighted innovation follows a large one."""
        preparation, reach = self.basis.preparation, design.reach
        sizes = np.abs(design.adjusted.innovations) / preparation.noise[:, None]
        present = (sizes[[each.variable for each in self.lists], reach:] * precision).max(axis=0)
        largest = sizes.max(axis=0)
        past = np.max([largest[reach - lag : -lag] for lag in self.basis.lags], axis=0)
        usual = 2 + 3 * np.log(len(sizes) * len(self.basis.lags))
        chance = np.minimum(
            np.maximum((np.maximum(present, 1) * past / usual) ** 2, 1) * self._kept_share, 1
        )
        chance *= design.counts > 0
        return chance * min(max(3 * self._kept_share * len(chance), 64) / (chance.sum() + 1e-9), 1)


def _parts(block: np.ndarray) -> dict[int, slice]:
    """The rows of each block, among rows in order."""
    cuts = np.flatnonzero(np.r_[True, np.diff(block) > 0, True]).tolist()
    return {int(block[start]): slice(start, stop) for start, stop in pairwise(cuts)}


def _grams(name: str, columns: np.ndarray, block: np.ndarray, counts: np.ndarray) -> Sums:
    """By block. Rows that do not count hold zeros, and are passed over where they are many."""
    if 0 < np.count_nonzero(counts) < len(counts) / 2:
        columns, block = columns.compress(counts > 0, axis=1), block[counts > 0]
    parts = _parts(block).items()
    return {f"{name}/{number}": columns[:, part] @ columns[:, part].T for number, part in parts}
