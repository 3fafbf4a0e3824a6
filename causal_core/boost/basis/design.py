"""Rows as learners' columns. Lags are shifted submodels of one array of features."""

from copy import copy
from functools import cached_property

import numpy as np

from causal_core.boost.basis.groups import JOINT_FACTORS, Groups
from causal_core.boost.basis.kernels import copy_columns, group_grams
from causal_core.boost.basis.plan import Basis
from causal_core.boost.basis.sources import LEVELS
from causal_core.boost.basis.within_runs import LONGEST_RUN, RunContrasts
from causal_core.boost.fit.weights import recent_level
from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.shocks import AFTERMATH


class Design:
    """The columns of every group over some rows, shared by all effects.

    A column has a place for each row after the first ``reach``, and then one for each contrast of
    a short run. Rows that cannot be used have weight 0.
    """

    def __init__(self, basis: Basis, groups: Groups, adjusted: Adjusted) -> None:
        self.basis, self.groups, self.adjusted = basis, groups, adjusted
        self.reach = reach = max(basis.lags)
        rows = adjusted.rows
        self.n_rows = len(rows) - reach
        features = np.empty((1 + basis.sources.width.sum(), len(rows)))
        features[0] = 1.0
        basis.sources.expand(adjusted, features[1:])
        self._features = features.ravel()
        self._starts = np.where(
            groups.feature < 0, -1, groups.feature * len(rows) + reach - groups.shift
        )
        usable = rows.has_history(reach)
        for step in adjusted.shifts:
            usable[step - 1 : step + AFTERMATH + 1] = False
        usable = usable[reach:] & ~self._after(basis.shocks.strike_all(adjusted))
        self._use_rows(usable)

    def _use_rows(self, usable: np.ndarray) -> None:
        self.contrasts = self._plan_contrasts(usable)
        self.flat, self.starts, self.weights = self._features, self._starts, usable.astype(float)
        if self.contrasts:
            distinct, place = np.unique(self._starts, return_inverse=True)
            columns = np.empty((len(distinct), self.contrasts.size))
            for at in range(0, len(distinct), 32):
                columns[at : at + 32] = self.contrasts.apply(self._plain(distinct[at : at + 32]))
            self.flat, self.weights = columns.ravel(), self.contrasts.weights
            self.starts = np.where(self._starts < 0, -1, place * self.contrasts.size)

    def on_rows(self, weights: np.ndarray) -> tuple["Design", np.ndarray]:
        """The design and weights for an effect that uses these rows.

        Short runs are rewritten anew, or filled values would reach the other rows of their run.
        """
        if not self.contrasts or weights is self.weights or not self.adjusted.missing.any():
            return self, weights
        design = copy(self)
        vars(design).pop("grams", None)
        design._use_rows(weights[: self.n_rows] > 0)
        return design, design.weights

    def share(self) -> "Design":
        """Work out now what every effect needs, so that threads do not each do so."""
        _ = self.grams, self.factors if self.basis.smooth else None
        return self

    @property
    def lost_rows(self) -> int:
        """The degrees of freedom that the deterministic has taken."""
        return self.adjusted.spent + (self.contrasts.count if self.contrasts else 0)

    @cached_property
    def grams(self) -> np.ndarray:
        """Each group's cross-products with itself, over all usable rows."""
        return self.weighted_grams(self.starts, self.weights)

    def weighted_grams(self, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        grams = np.zeros((len(starts), self.groups.width, self.groups.width))
        group_grams(self.flat, starts, weights, grams)
        return grams

    def targets(self, variables: np.ndarray) -> np.ndarray:
        """The present values of some variables."""
        return self._rewrite(self.adjusted.values[variables, self.reach :])

    def weights_for(self, variable: int, needed: np.ndarray) -> np.ndarray:
        """The usable rows in which the variable is known and has had no shock just before.

        Rows with a filled value in one of the ``needed`` groups go too, as a filled condition lets
        an indirect cause through.
        """
        missing = self.adjusted.missing
        shocks = np.abs(self.adjusted.innovations[variable]) > self.basis.shocks.own[variable]
        dropped = missing[variable, self.reach :] | self._after(shocks)
        for group in needed:
            filled = missing[self.basis.sources.variable[self.groups.source[group]]]
            lag = self.groups.shift[group, 0]
            dropped |= filled[self.reach - lag : -lag]
        if not dropped.any():
            return self.weights
        weights = self.weights.copy()
        weights[: self.n_rows][dropped] = 0.0
        return weights

    @cached_property
    def factors(self) -> np.ndarray:
        """The first two cosines of each single-lag group, shaped (groups, 2, rows), in float32."""
        singles = np.flatnonzero(self.groups.lag)
        factors = np.empty((len(singles), 2, self.n_rows), np.float32)
        for at in range(0, len(singles), 16):
            starts = self._factor_starts(singles[at : at + 16])[:, :2]
            factors[at : at + 16] = self._plain(starts.ravel()).reshape(-1, 2, self.n_rows)
        return factors

    @cached_property
    def values(self) -> np.ndarray:
        """The first column of each single-lag group, stacked."""
        return self._plain(self._starts[self.groups.lag > 0, 0])

    def joint_columns(self, pairs: np.ndarray) -> np.ndarray:
        """The groups of products of pairs of single-lag groups, stacked."""
        out = np.zeros((len(pairs), self.groups.width, self.n_rows))
        for group, pair in zip(out, pairs, strict=True):
            a, b = self._factor_starts(pair)
            for column, (i, j) in enumerate(JOINT_FACTORS):
                if a[i] >= 0 and b[j] >= 0:
                    first, second = (self._features[at : at + self.n_rows] for at in (a[i], b[j]))
                    np.multiply(first, second, out=group[column])
        return self._rewrite(out.reshape(-1, self.n_rows))

    @cached_property
    def volatility(self) -> np.ndarray:
        """The log of how large all variables' innovations have lately been, over three spans."""
        sizes = np.abs(self.adjusted.innovations)
        sizes /= sizes.mean(axis=1, keepdims=True) + 1e-12
        shared = np.minimum(sizes, 8).mean(axis=0)
        return recent_level(shared, np.ones(len(shared)))[:, self.reach :]

    def _after(self, shocks: np.ndarray) -> np.ndarray:
        after = np.zeros(self.n_rows, bool)
        for lag in range(1, min(self.reach, AFTERMATH) + 1):
            after |= shocks[self.reach - lag : -lag]
        return after

    def _factor_starts(self, groups: np.ndarray) -> np.ndarray:
        """The first cosine, the second and the value; or what a discrete source has instead."""
        starts = self._starts[groups]
        kind = self.basis.sources.kind[self.groups.source[groups]]
        smooth = (starts[:, 2] >= 0) & (kind != LEVELS)
        return np.where(smooth[:, None], starts[:, [2, 1, 0]], starts[:, :3])

    def _plain(self, starts: np.ndarray) -> np.ndarray:
        out = np.empty((len(starts), self.n_rows))
        copy_columns(self._features, starts, np.ones(self.n_rows), out)
        return out

    def _rewrite(self, columns: np.ndarray) -> np.ndarray:
        return self.contrasts.apply(columns) if self.contrasts else columns

    def _plan_contrasts(self, usable: np.ndarray) -> RunContrasts | None:
        run, slow = self.adjusted.rows.run[self.reach :], self.basis.deterministic.slow
        n_runs = np.count_nonzero(np.diff(run)) + 1
        if not slow or n_runs < 3 or len(run) > LONGEST_RUN * n_runs:
            return None
        # Taking out the runs' own terms has lowered the estimate of memory too.
        memory = np.median(self.basis.memory)
        memory += slow * (1 + memory) * n_runs / len(run)
        return RunContrasts(run, usable, slow, float(np.clip(memory, 0.2, 0.9)))
