"""The pass over a long table: weighted cross-products, kept by block of rows.

The robust variance of a test depends on the fit, so it cannot be summed beforehand. Instead the
pass keeps some rows from all over the table: every one that could weigh much in a variance, and a
share of the rest, each of which counts for those that it stands for.
"""

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import lay_out_groups
from causal_core.boost.basis.kernels import copy_columns
from causal_core.boost.basis.plan import Basis
from causal_core.boost.blocks import MOST_BLOCKS, block_of
from causal_core.boost.fit.candidates import KeptCandidates, SummedProducts
from causal_core.boost.fit.search import FittedRows
from causal_core.boost.fit.shortlist import Shortlist
from causal_core.boost.preparation.screening import fewest_rows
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

    def __init__(self, basis: Basis, lists: tuple[Shortlist, ...], n_rows: int) -> None:
        self.basis, self.lists, self.n_rows = basis, lists, n_rows
        self._groups = groups = lay_out_groups(basis)
        terms = [groups.terms(each.kept, each.pairs) for each in lists]
        stacked = np.vstack(terms)
        live = (stacked[:, [0, 2]] >= 0).all(axis=1)
        # Sorted by their last two entries first, the plain terms come before the joint ones.
        distinct, where = np.unique(stacked[live, ::-1], axis=0, return_inverse=True)
        self._terms, places = distinct[:, ::-1], np.full(len(stacked), -1)
        places[live] = where.ravel()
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
        self._kept_share = np.clip(_MOST_CELLS / self.size, *_KEPT_ROWS) / n_rows

    def gather(self, rows: Rows, chunk: Span) -> Sums:
        """The sums of one chunk, from the rows of ``with_lead(chunk)``."""
        preparation = self.basis.preparation
        tiles = cut_tiles(rows, chunk, preparation.tile, max(self.basis.lags))
        # A last few rows cannot lose a pattern that has more phases than they have cycles for.
        shortest = min(FEWEST_CYCLES * preparation.terms.period, preparation.tile // 2)
        tiles = [tile for tile in tiles if len(tile.rows) >= shortest]
        return add_sums(thread_map(self._gather_tile, tiles))

    def _gather_tile(self, tile: Tile) -> Sums:
        adjusted = self.basis.preparation.adjust_tile(tile.rows)
        design = Design(self.basis, self._groups, adjusted, tile.lead)
        position = tile.start - tile.lead + np.arange(design.reach, len(tile.rows))
        block = block_of(np.maximum(position, tile.start), self.n_rows, self.n_blocks)
        cuts = np.flatnonzero(np.r_[True, np.diff(block) > 0, True])
        parts = {int(block[at]): slice(at, stop) for at, stop in zip(cuts, cuts[1:], strict=False)}

        root, counts, weights = np.sqrt(design.counts), [], []
        columns = self._columns(design, root)
        sums: Sums = {}
        for i, each in enumerate(self.lists):
            own = design.on_rows(used := design.counts_for(each.variable, each.needed))
            target, weight = own.target(each.variable), used
            if each.reweighting:
                target, weight = each.reweighting.apply(own, used)
            columns[len(self._terms) + i] = target * root
            counts.append(used)
            weights.append(weight)
            if own is not design:
                exact = np.vstack([own.read(self._terms[self.distinct[i][:-1]]), target])
                sums |= _grams(f"own {i}", exact * np.sqrt(weight), parts)
                if self.shares[i]:
                    sums |= _grams(f"left {i}", columns[self.distinct[i]], parts)
            elif not self.shares[i]:
                scaled = columns[self.distinct[i]]
                scaled *= np.sqrt(weight) / np.where(root > 0, root, 1)
                sums |= _grams(f"own {i}", scaled, parts)
            elif used is not design.counts:
                dropped = np.flatnonzero(used != design.counts)
                among = {
                    b: slice(*np.searchsorted(dropped, [p.start, p.stop])) for b, p in parts.items()
                }
                sums |= _grams(f"left {i}", columns[:, dropped][self.distinct[i]], among)
        if self.shares.any():
            sums |= _grams("all", columns, parts)
        counted = np.array(counts)
        lost = np.array([design.lost_rows(each.variable) for each in self.lists])
        free = np.maximum(1 - lost / np.maximum(counted.sum(axis=1), 1e-9), 0)
        for number, part in parts.items():
            total = counted[:, part].sum(axis=1)
            sums[f"rows/{number}"] = np.array([total, total * free])

        precision = np.array(weights) / np.where(root > 0, design.counts, 1)
        chance = self._chance_to_keep(design, precision)
        kept = np.flatnonzero((position * _GOLDEN) % 1 < chance)
        stands_for = design.counts[kept] / chance[kept]
        values = [columns[:, kept] / root[kept], precision[:, kept], stands_for, block[kept]]
        sums[f"kept/{tile.start}"] = np.vstack(values, dtype=np.float32)
        shifts = adjusted.terms.shifts
        if len(shifts):
            sums[f"shifts/{tile.start}"] = np.c_[shifts.run, shifts.tick, shifts.moves]
        return sums

    def _columns(self, design: Design, scale: np.ndarray) -> np.ndarray:
        """All distinct columns times ``scale``, with room for the targets after them."""
        columns, plain = (
            np.empty((self.size, design.n_rows)),
            np.count_nonzero(self._terms[:, 2] == 0),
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


def _grams(name: str, columns: np.ndarray, parts: dict[int, slice]) -> Sums:
    return {
        f"{name}/{block}": columns[:, part] @ columns[:, part].T for block, part in parts.items()
    }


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

    def _total(self, name: str) -> np.ndarray:
        parts = (w * self._sums.get(f"{name}/{at}", 0.0) for at, w in enumerate(self._weights))
        return np.asarray(sum(parts))

    def _by_tile(self, name: str) -> list[np.ndarray]:
        starts = sorted(int(key.partition("/")[2]) for key in self._sums if key.startswith(name))
        return [self._sums[f"{name}/{start}"] for start in starts]
