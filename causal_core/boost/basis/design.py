"""Rows as learners' columns. Lags are shifted views of one array of features."""

from copy import copy
from functools import cached_property

import numpy as np

from causal_core.boost.basis.groups import Groups, Terms
from causal_core.boost.basis.kernels import copy_columns, group_grams
from causal_core.boost.basis.plan import Basis
from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.autoregression import stack_lags
from causal_core.boost.preparation.shocks import AFTERMATH
from causal_core.boost.preparation.within_runs import LONGEST_RUN, WithinRuns

_AT_ONCE = 32


class Design:
    """The columns of every group over some rows, shared by all effects.

    A column has a place for each row after the first ``reach``.

    Attributes:
        counts: How many times each row counts: 0 if it cannot be used, else 1 or the rows' weight.
        within: The transformation of a panel's short runs, which every column has had.
        inflation: If the targets make up for the bias of that, by what factor this widens a
            variance; else 0.
    """

    def __init__(self, basis: Basis, groups: Groups, adjusted: Adjusted, lead: int = 0) -> None:
        """The first ``lead`` rows serve only as the past of the others."""
        self.basis, self.groups, self.adjusted = basis, groups, adjusted
        self.reach = reach = max(basis.lags)
        rows = adjusted.rows
        self.n_rows = len(rows) - reach
        self.features = basis.sources.features(adjusted)
        self._starts = self.start_of(groups.feature, groups.delay)
        usable = rows.has_history(reach)
        self._whole = usable[reach:].copy()
        usable[:lead] = False
        for start in adjusted.terms.shifts.starts(rows):
            usable[max(start - 1, 0) : start + AFTERMATH + 1] = False
        usable = usable[reach:] & ~self._after(basis.preparation.shocks.strike_all(adjusted))
        self._use_rows(usable * (1.0 if rows.weight is None else rows.weight[reach:]))
        self._targets, self.inflation = adjusted.values[:, reach:], 0.0
        if self.within:
            columns = stack_lags(adjusted.values, np.arange(reach, len(rows)), basis.lags)
            if corrected := self.within.unbias(columns, basis.lags):
                fit, slopes = corrected
                self._targets = fit.residuals(columns, fit.slopes - slopes)
                self.inflation = self.within.inflation(slopes)

    def _use_rows(self, counts: np.ndarray) -> None:
        self.counts, self.within = counts, self._plan_within(counts > 0)
        self.flat, self.starts = self.features.ravel(), self._starts
        if self.within:
            distinct, place = np.unique(self._starts, return_inverse=True)
            columns = np.empty((len(distinct), self.n_rows))
            for at in range(0, len(distinct), _AT_ONCE):
                part = slice(at, at + _AT_ONCE)
                columns[part] = self.within.apply(self._plain(distinct[part]))
            self.flat = columns.ravel()
            self.starts = np.where(self._starts < 0, -1, place * self.n_rows)

    def on_rows(self, counts: np.ndarray) -> "Design":
        """The design for an effect that uses these rows.

        Short runs are transformed anew, or filled values would reach the other rows of their run.
        """
        if not self.within or counts is self.counts or not self.adjusted.missing.any():
            return self
        design = copy(self)
        vars(design).pop("grams", None)
        design._use_rows(counts)
        return design

    def share(self) -> "Design":
        """Work out now what every effect needs, so that threads do not each do so."""
        _ = self.grams, self.factors if self.basis.smooth else None
        return self

    def lost_rows(self, variable: int) -> float:
        """The degrees of freedom that a variable's deterministic terms have taken."""
        course, weight = self.basis.preparation.course, self.adjusted.rows.weight
        lost = self._n_terms[variable] + (course.share * self.n_rows if course else 0)
        return float(lost * (1 if weight is None else weight.mean()))

    @cached_property
    def _n_terms(self) -> np.ndarray:
        return self.adjusted.fit.n_terms

    @cached_property
    def grams(self) -> np.ndarray:
        """Each group's cross-products with itself, over all usable rows."""
        return self.weighted_grams(self.starts, self.counts)

    def weighted_grams(self, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        grams = np.zeros((len(starts), self.groups.width, self.groups.width))
        group_grams(self.flat, starts, weights, grams)
        return grams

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

    def read(self, terms: Terms) -> np.ndarray:
        """The columns of any terms, stacked."""
        columns = self._plain(self.start_of(terms[:, 0], terms[:, 1]))
        if len(joint := np.flatnonzero(terms[:, 2])):
            columns[joint] *= self._plain(self.start_of(terms[joint, 2], terms[joint, 3]))
        return self._transform(columns)

    @cached_property
    def factors(self) -> np.ndarray:
        """The first two cosines of each single-lag group, shaped (groups, 2, rows), in float32."""
        singles = np.flatnonzero(self.groups.lag)
        starts = self.start_of(self.groups.factors[singles, :2], self.groups.lag[singles, None])
        factors = np.empty((starts.size, self.n_rows), np.float32)
        for at in range(0, starts.size, _AT_ONCE):
            factors[at : at + _AT_ONCE] = self._plain(starts.ravel()[at : at + _AT_ONCE])
        return factors.reshape(-1, 2, self.n_rows)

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
        n_runs = np.count_nonzero(np.diff(run)) + 1
        if not slow or n_runs < 3 or len(run) > LONGEST_RUN * n_runs or not usable.any():
            return None
        return WithinRuns(run, usable, slow)
