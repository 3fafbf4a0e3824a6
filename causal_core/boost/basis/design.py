"""Rows as learners' columns. Lags are shifted views of one array of features."""

from copy import copy
from functools import cached_property

import numpy as np

from causal_core.boost.basis.groups import Groups, Terms
from causal_core.boost.basis.kernels import copy_columns, dot_columns, group_grams
from causal_core.boost.basis.modulations import MODULATED, Modulation, Times, modulate
from causal_core.boost.basis.plan import Basis
from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.autoregression import stack_lags
from causal_core.boost.preparation.shocks import AFTERMATH
from causal_core.boost.preparation.within_runs import LONGEST_RUN, WithinRuns

_AT_ONCE = 32
_MOST_SHARED = 3000


class Design:
    """The columns of every group over some rows, shared by all effects.

    A column has a place for each row after the first ``reach``.

    Attributes:
        counts: How many times each row counts: 0 if it cannot be used, else 1 or the row's weight.
        within: The transformation of a panel's short runs, which every column has had.
        inflation: If the targets make up for the bias of that, by what factor this widens a
            variance; else 0.
    """

    def __init__(self, basis: Basis, groups: Groups, adjusted: Adjusted, lead: int = 0) -> None:
        """The first ``lead`` rows serve only as the past of the others."""
        self.basis, self.groups, self.adjusted = basis, groups, adjusted
        self.reach = reach = max(basis.lags)
        rows, course = adjusted.rows, basis.preparation.course
        self.n_rows = len(rows) - reach
        self.features = basis.sources.features(adjusted)
        self._starts = self.start_of(groups.feature, groups.delay)
        usable = rows.has_history(reach)
        self._whole = usable[reach:].copy()
        usable[:lead] = False
        for start in adjusted.terms.shifts.starts(rows):
            usable[max(start - 1, 0) : start + AFTERMATH + 1] = False
        usable = usable[reach:] & ~self._after(basis.preparation.shocks.strike_all(adjusted))
        self._lost = adjusted.fit.n_terms + (course.share * self.n_rows if course else 0)
        n_runs = np.count_nonzero(np.diff(rows.run[reach:])) + 1
        self._short_runs = n_runs >= 3 and self.n_rows <= LONGEST_RUN * n_runs
        self._count(usable, basis.selection.weights(rows))

    def select(self, weights: np.ndarray) -> tuple[Design, np.ndarray]:
        """The design for fewer of the rows, and which of the rows here it holds.

        It holds only the rows that count and their past, so a small part is quickly fitted.
        """
        held, reach, adjusted = np.ones(len(weights), bool), self.reach, self.adjusted
        if not self._short_runs:
            # A row is held if one of the next few counts.
            counted = np.r_[0, np.cumsum(weights > 0)]
            held = counted[np.minimum(np.arange(len(held)) + reach + 1, len(held))] > counted[:-1]
            held[: reach + 1] = True
        design, places = copy(self), np.flatnonzero(held[reach:])
        for name, member in vars(Design).items():
            if isinstance(member, cached_property):
                vars(design).pop(name, None)
        design.adjusted, design.n_rows = adjusted.take(held), len(places)
        design.features = np.ascontiguousarray(self.features.compress(held, axis=1))
        design._starts = design.start_of(self.groups.feature, self.groups.delay)
        design._whole = design.adjusted.rows.has_history(reach)[reach:]
        design._lost = self._lost * len(places) / self.n_rows
        design._count(self._usable[places], weights[held])
        return design, held[reach:]

    def _count(self, usable: np.ndarray, weights: np.ndarray | None) -> None:
        adjusted, basis, reach = self.adjusted, self.basis, self.reach
        self._usable, self._share = usable, 1.0 if weights is None else weights.mean()
        self._use_rows(usable * (1.0 if weights is None else weights[reach:]))
        self._targets, self.inflation = adjusted.values[:, reach:], 0.0
        if self.within:
            columns = stack_lags(adjusted.values, np.arange(reach, len(adjusted.rows)), basis.lags)
            if corrected := self.within.unbias(columns, basis.lags):
                fit, slopes = corrected
                self._targets = fit.residuals(columns, fit.slopes - slopes)
                self.inflation = self.within.inflation(slopes)

    def _use_rows(self, counts: np.ndarray) -> None:
        self.counts, self.within = counts, self._plan_within(counts > 0)
        self.flat, self.starts = self.features.ravel(), self._starts
        self._crossed: dict[int, np.ndarray] = {}
        for name in ("grams", "distinct"):
            vars(self).pop(name, None)
        if self.within:
            distinct, place = distinct_columns(self._starts)
            columns = np.empty((len(distinct), self.n_rows))
            for at in range(0, len(distinct), _AT_ONCE):
                part = slice(at, at + _AT_ONCE)
                columns[part] = self.within.apply(self._plain(distinct[part]))
            self.flat = columns.ravel()
            self.starts = np.where(self._starts < 0, -1, place * self.n_rows)

    def on_rows(self, counts: np.ndarray) -> Design:
        """The design for an effect that uses these rows.

        Short runs are transformed anew, or filled values would reach the other rows of their run.
        """
        if not self.within or counts is self.counts or not self.adjusted.missing.any():
            return self
        design = copy(self)
        design._use_rows(counts)
        return design

    def share(self) -> Design:
        """Work out now what every effect needs, so that threads do not each do so."""
        _ = self.grams, self.distinct, self.times, self.factors if self.basis.smooth else None
        return self

    def lost_rows(self, variable: int) -> float:
        """The degrees of freedom that a variable's deterministic terms have taken."""
        return float(self._lost[variable] * self._share)

    @cached_property
    def times(self) -> Times:
        rows = self.adjusted.rows
        return Times(rows.tick[self.reach :], self.basis.selection.parts(rows)[self.reach :])

    @cached_property
    def grams(self) -> np.ndarray:
        """Each group's cross-products with itself, over all usable rows."""
        return weighted_grams(self.flat, self.starts, self.counts)

    @cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        return distinct_columns(self.starts)

    @property
    def shares_products(self) -> bool:
        """Whether the columns are few enough for `cross` to keep all that it works out."""
        return len(self.distinct[0]) <= _MOST_SHARED

    def cross(self, starts: np.ndarray) -> np.ndarray:
        """Some columns times the `distinct` ones, over all usable rows."""
        if new := [start for start in starts.tolist() if start not in self._crossed]:
            vectors = np.empty((len(new), self.n_rows))
            copy_columns(self.flat, np.array(new), self.counts, vectors)
            self._crossed.update(zip(new, dots(self.flat, self.distinct[0], vectors), strict=True))
        return np.array([self._crossed[start] for start in starts.tolist()])

    def target(self, variable: int) -> np.ndarray:
        return self._transform(self._targets[variable][None])[0]

    def counts_for(self, variable: int, needed: np.ndarray) -> np.ndarray:
        """The usable rows in which the variable is known and has had no shock just before.

        Rows with a filled value in one of the ``needed`` groups go too, as a filled condition lets
        an indirect cause through.
        """
        adjusted, limit = self.adjusted, self.basis.preparation.shocks.own[variable]
        shocks = np.abs(adjusted.innovations[variable]) > limit
        dropped = ~self.known(variable) | self._after(shocks)
        for group in needed:
            dropped |= self.filled(group)
        return self.counts * ~dropped if self.counts[dropped].any() else self.counts

    def known(self, variable: int) -> np.ndarray:
        """The rows that have their history, and in which the variable has a value."""
        return self._whole & ~self.adjusted.missing[variable, self.reach :]

    def filled(self, group: int) -> np.ndarray:
        """The rows in which a group's first column holds a filled value."""
        variable = self.basis.sources.variable[self.groups.source[group]]
        lag = self.groups.delay[group, 0]
        return self.adjusted.missing[variable, self.reach - lag : -lag]

    def read(self, terms: Terms, modulations: tuple[Modulation, ...] = ()) -> np.ndarray:
        """The columns of any terms, stacked."""
        columns = self._plain(self.start_of(terms[:, 0], terms[:, 1]))
        if len(joint := np.flatnonzero(terms[:, 2] * (terms[:, 2] > MODULATED))):
            columns[joint] *= self._plain(self.start_of(terms[joint, 2], terms[joint, 3]))
        if modulations:
            modulate(columns, terms[:, 2], modulations, self.times)
        return self._transform(columns)

    @cached_property
    def factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The first two cosines of the single-lag groups: their distinct columns, and their places.

        The columns are in float32, stored row by row, and the places are shaped (groups, 2).
        """
        singles = np.flatnonzero(self.groups.lag)
        starts = self.start_of(self.groups.factors[singles, :2], self.groups.lag[singles, None])
        distinct, places = distinct_columns(starts)
        columns = np.empty((len(distinct), self.n_rows), np.float32, order="F")
        for at in range(0, len(distinct), _AT_ONCE):
            columns[at : at + _AT_ONCE] = self._plain(distinct[at : at + _AT_ONCE])
        return columns, places

    @cached_property
    def values(self) -> np.ndarray:
        """The first column of each single-lag group, stacked."""
        return self._plain(self._starts[self.groups.lag > 0, 0])

    @cached_property
    def volatility(self) -> np.ndarray:
        """The mean size of the variables' innovations in each row, as a multiple of the usual."""
        sizes = np.abs(self.adjusted.innovations) / self.basis.preparation.noise[:, None]
        return sizes.mean(axis=0)

    def _after(self, shocks: np.ndarray) -> np.ndarray:
        after = np.zeros(self.n_rows, bool)
        for lag in range(1, min(self.reach, AFTERMATH) + 1):
            after |= shocks[self.reach - lag : -lag]
        return after

    def start_of(self, feature: np.ndarray, lag: np.ndarray) -> np.ndarray:
        return np.where(feature < 0, -1, feature * self.features.shape[1] + self.reach - lag)

    def _plain(self, starts: np.ndarray) -> np.ndarray:
        out = np.empty((len(starts), self.n_rows))
        copy_columns(self.features.ravel(), starts, np.ones(self.n_rows), out)
        return out

    def _transform(self, columns: np.ndarray) -> np.ndarray:
        return self.within.apply(columns) if self.within else columns

    def _plan_within(self, usable: np.ndarray) -> WithinRuns | None:
        run, slow = self.adjusted.rows.run[self.reach :], self.basis.preparation.terms.slow
        return WithinRuns(run, usable, slow) if slow and self._short_runs and usable.any() else None


def distinct_columns(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their starts, and each one's place. So ordered, a feature stays cached for all its lags."""
    distinct, place = np.unique(starts, return_inverse=True)
    return distinct, place.reshape(starts.shape)


def dots(flat: np.ndarray, starts: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each vector times each column."""
    products = np.zeros((len(vectors), len(starts)))
    dot_columns(flat, starts, vectors, products)
    return products


def weighted_grams(flat: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted cross-products within each group of columns. ``starts`` has a line for each."""
    grams = np.zeros((*starts.shape, starts.shape[1]))
    group_grams(flat, starts, weights, grams)
    return grams
