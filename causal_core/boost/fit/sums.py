"""The one pass over a long table: cross-products, which add up over chunks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import lay_out_groups
from causal_core.boost.basis.kernels import copy_columns
from causal_core.boost.basis.plan import Basis, adjusted_block
from causal_core.boost.fit.candidates import Candidates, SummedProducts
from causal_core.boost.fit.search import Model
from causal_core.method import Sums, add_sums
from causal_core.tables.rows import Rows, Span
from causal_core.threads import thread_map

_MOST_COLUMNS = 1200


@dataclass(frozen=True)
class Shortlist:
    """The groups and pairs that the sample leaves one variable to choose from."""

    variable: int
    kept: np.ndarray
    pairs: np.ndarray
    needed: np.ndarray


def shortlist(model: Model, variable: int, allowed: np.ndarray) -> Shortlist:
    """Every group if they are few. Else the series in the fit, then those nearest to it."""
    fit = model.fit
    candidates = fit.products.candidates
    groups, plain = candidates.design.groups, len(candidates.kept)
    n_series = groups.series.max() + 1
    gains, ranks = fit.gains()
    promise = np.full(n_series, -np.inf)
    merit = (fit.evidence(gains, ranks) - 3 * ranks)[1:plain].max(axis=1)
    np.maximum.at(promise, candidates.series[1:plain], merit)
    chosen = list(fit.terms)[1:]
    promise[candidates.series[chosen]] = promise[candidates.partner[chosen]] = np.inf
    # The sums of all variables together should stay near 16 MB, if the fits allow.
    room = np.sqrt(2e6 / n_series) / (groups.width * len(groups.series) / n_series)
    count = max(int(room), np.count_nonzero(promise == np.inf))
    listed = np.isin(groups.series, np.r_[-1, np.argsort(-promise, kind="stable")[:count]])
    kept = np.flatnonzero(listed & allowed)
    if len(kept) * groups.width > _MOST_COLUMNS:
        # With many lags, only the fit's groups and the most promising single ones.
        worth = np.full(len(listed), -np.inf)
        worth[candidates.kept[1:]] = np.where(groups.lag[candidates.kept[1:]] > 0, merit, -np.inf)
        worth[candidates.kept[[group for group in fit.terms if group < plain]]] = np.inf
        count = max(_MOST_COLUMNS // 3 // groups.width, len(fit.terms))
        kept = np.sort(kept[np.argsort(-worth[kept], kind="stable")[:count]])
    pairs = candidates.pairs[[group - plain for group in chosen if group >= plain]]
    kept = np.union1d(kept, pairs)
    return Shortlist(variable, kept, pairs, model.needed)


class SumPlan:
    """Which distinct columns the shortlists need, and where each list's columns are among them.

    Lists with much in common share one matrix, and each keeps only the sums of the rows that it
    must leave out. Otherwise each has its own.
    """

    def __init__(self, basis: Basis, lists: tuple[Shortlist, ...]) -> None:
        groups = lay_out_groups(basis)
        self._basis, self._groups, self._lists = basis, groups, lists
        width = groups.width
        code = np.where(groups.feature < 0, -1, groups.feature * 1024 + groups.shift)
        kept = np.unique(np.concatenate([each.kept for each in lists]))
        codes, first = np.unique(code[kept], return_index=True)
        codes, first = codes[codes >= 0], first[codes >= 0]
        self._plain = kept[first // width], first % width
        self._pairs = np.unique(np.vstack([each.pairs for each in lists]), axis=0)
        self._variables = np.array([each.variable for each in lists])
        pair_at = {
            tuple(pair): len(codes) + width * i for i, pair in enumerate(self._pairs.tolist())
        }
        targets_at = len(codes) + width * len(self._pairs)
        self._size = targets_at + len(lists)
        self._places, self._distinct = [], []
        for i, each in enumerate(lists):
            own = code[each.kept].ravel()
            plain = np.where(own < 0, -1, np.searchsorted(codes, own))
            joints = [pair_at[tuple(pair)] + np.arange(width) for pair in each.pairs.tolist()]
            places = np.concatenate([plain, *joints, [targets_at + i]])
            self._places.append(places)
            self._distinct.append(np.unique(places[places >= 0]))
        self._shared = self._size**2 <= sum(len(distinct) ** 2 for distinct in self._distinct)

    def gather(self, rows: Rows, lead: int) -> Sums:
        """The sums of ``rows`` after the first ``lead``, block by block.

        A remainder joins the block before it. With none before it, one too short for a fit of the
        seasons is left out.
        """
        block, reach = self._basis.block, max(self._basis.lags)
        starts = list(range(lead, len(rows) - block // 2, block))
        if not starts and not self._basis.deterministic.frequencies:
            starts = [lead]
        spans = [
            Span(max(start - reach, 0), stop) for start, stop in pairwise([*starts, len(rows)])
        ]
        return add_sums(thread_map(lambda span: self._gather_block(rows.cut(span)), spans))

    def products(self, sums: Sums, index: int, design: Design) -> SummedProducts:
        """One list's products over the whole table. ``design`` holds the sample."""
        each, places, distinct = self._lists[index], self._places[index], self._distinct[index]
        matrix = sums.get(f"own {index}", np.zeros((len(distinct), len(distinct))))
        if self._shared:
            matrix = sums["all"][np.ix_(distinct, distinct)] - matrix
        at, live = np.searchsorted(distinct, places), places >= 0
        matrix = matrix[np.ix_(at, at)] * np.outer(live, live)
        return SummedProducts(
            Candidates(design, each.kept, each.pairs), matrix, sums["rows"][index]
        )

    def _gather_block(self, rows: Rows) -> Sums:
        design = Design(self._basis, self._groups, adjusted_block(self._basis, rows))
        columns = self._columns(design)
        sums = {"rows": np.empty(len(self._lists))}
        if self._shared:
            sums["all"] = columns @ columns.T
        for i, (each, distinct) in enumerate(zip(self._lists, self._distinct, strict=True)):
            own, weights = design.on_rows(design.weights_for(each.variable, each.needed))
            sums["rows"][i] = max(weights.sum() - own.lost_rows, 0)
            if own is not design or not self._shared:
                part = (columns if own is design else self._columns(own))[distinct] * weights
                used = part @ part.T
                sums[f"own {i}"] = (
                    sums["all"][np.ix_(distinct, distinct)] - used if self._shared else used
                )
            elif weights is not design.weights:
                part = columns.take(np.flatnonzero(design.weights - weights), axis=1)
                part = part.take(distinct, axis=0)
                sums[f"own {i}"] = part @ part.T
        return sums

    def _columns(self, design: Design) -> np.ndarray:
        """All distinct columns, stacked, with zeros in the rows that no effect can use."""
        usable, n_plain = design.weights, len(self._plain[0])
        columns = np.empty((self._size, len(usable)))
        copy_columns(design.flat, design.starts[self._plain], usable, columns)
        columns[n_plain : -len(self._variables)] = design.joint_columns(self._pairs) * usable
        columns[-len(self._variables) :] = design.targets(self._variables) * usable
        return columns
