"""Rows as learners' columns. Lags are shifted views of one array of features."""

from copy import copy
from functools import cached_property

import numpy as np

from causal_core.boost.blocks import JOINT_FACTORS, Blocks
from causal_core.boost.calm import Calm
from causal_core.boost.encoding import Encoding
from causal_core.boost.kernels import block_grams, copy_columns
from causal_core.boost.panel import LONGEST_RUN, RunContrasts
from causal_core.boost.shocks import AFTERMATH
from causal_core.boost.sources import LEVELS
from causal_core.boost.weights import recent_level


class Design:
    """The columns of every block over some rows, shared by all effects.

    A column has a place for each row after the first ``reach``, and then one for each contrast of
    a short run. Rows that cannot be used have weight 0.
    """

    def __init__(self, encoding: Encoding, blocks: Blocks, calm: Calm) -> None:
        self.encoding, self.blocks, self.calm = encoding, blocks, calm
        self.reach = reach = max(encoding.lags)
        rows = calm.rows
        self.n_rows = len(rows) - reach
        features = np.empty((1 + encoding.sources.width.sum(), len(rows)))
        features[0] = 1.0
        encoding.sources.expand(calm, features[1:])
        self._features = features.ravel()
        self._starts = np.where(
            blocks.feature < 0, -1, blocks.feature * len(rows) + reach - blocks.shift
        )
        usable = rows.has_history(reach)
        for step in calm.steps:
            usable[step - 1 : step + AFTERMATH + 1] = False
        usable = usable[reach:] & ~self._after(encoding.shocks.strike_all(calm))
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
        if not self.contrasts or weights is self.weights or not self.calm.missing.any():
            return self, weights
        design = copy(self)
        vars(design).pop("grams", None)
        design._use_rows(weights[: self.n_rows] > 0)
        return design, design.weights

    def share(self) -> "Design":
        """Work out now what every effect needs, so that threads do not each do so."""
        _ = self.grams, self.factors if self.encoding.smooth else None
        return self

    @property
    def lost_rows(self) -> int:
        """The degrees of freedom that the clock has taken."""
        return self.calm.spent + (self.contrasts.count if self.contrasts else 0)

    @cached_property
    def grams(self) -> np.ndarray:
        """Each block's cross-products with itself, over all usable rows."""
        return self.weighted_grams(self.starts, self.weights)

    def weighted_grams(self, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        grams = np.zeros((len(starts), self.blocks.width, self.blocks.width))
        block_grams(self.flat, starts, weights, grams)
        return grams

    def targets(self, lines: np.ndarray) -> np.ndarray:
        """The present values of some lines."""
        return self._rewrite(self.calm.values[lines, self.reach :])

    def weights_for(self, line: int, needed: np.ndarray) -> np.ndarray:
        """The usable rows in which the line is known and has had no shock just before.

        Rows with a filled value in one of the ``needed`` blocks go too, as a filled condition lets
        an indirect cause through.
        """
        missing = self.calm.missing
        shocks = np.abs(self.calm.surprises[line]) > self.encoding.shocks.own[line]
        dropped = missing[line, self.reach :] | self._after(shocks)
        for block in needed:
            filled = missing[self.encoding.sources.line[self.blocks.source[block]]]
            lag = self.blocks.shift[block, 0]
            dropped |= filled[self.reach - lag : -lag]
        if not dropped.any():
            return self.weights
        weights = self.weights.copy()
        weights[: self.n_rows][dropped] = 0.0
        return weights

    @cached_property
    def factors(self) -> np.ndarray:
        """The first two cosines of each single-lag block, shaped (blocks, 2, rows), in float32."""
        singles = np.flatnonzero(self.blocks.lag)
        factors = np.empty((len(singles), 2, self.n_rows), np.float32)
        for at in range(0, len(singles), 16):
            starts = self._factor_starts(singles[at : at + 16])[:, :2]
            factors[at : at + 16] = self._plain(starts.ravel()).reshape(-1, 2, self.n_rows)
        return factors

    @cached_property
    def values(self) -> np.ndarray:
        """The first column of each single-lag block, a line each."""
        return self._plain(self._starts[self.blocks.lag > 0, 0])

    def joint_columns(self, pairs: np.ndarray) -> np.ndarray:
        """The blocks of products of pairs of single-lag blocks, a line a column."""
        out = np.zeros((len(pairs), self.blocks.width, self.n_rows))
        for block, pair in zip(out, pairs, strict=True):
            a, b = self._factor_starts(pair)
            for column, (i, j) in enumerate(JOINT_FACTORS):
                if a[i] >= 0 and b[j] >= 0:
                    first, second = (self._features[at : at + self.n_rows] for at in (a[i], b[j]))
                    np.multiply(first, second, out=block[column])
        return self._rewrite(out.reshape(-1, self.n_rows))

    @cached_property
    def unrest(self) -> np.ndarray:
        """The log of how large all lines' surprises have lately been, over three spans."""
        sizes = np.abs(self.calm.surprises)
        sizes /= sizes.mean(axis=1, keepdims=True) + 1e-12
        shared = np.minimum(sizes, 8).mean(axis=0)
        return recent_level(shared, np.ones(len(shared)))[:, self.reach :]

    def _after(self, shocks: np.ndarray) -> np.ndarray:
        after = np.zeros(self.n_rows, bool)
        for lag in range(1, min(self.reach, AFTERMATH) + 1):
            after |= shocks[self.reach - lag : -lag]
        return after

    def _factor_starts(self, blocks: np.ndarray) -> np.ndarray:
        """The first cosine, the second and the value; or what a discrete source has instead."""
        starts = self._starts[blocks]
        kind = self.encoding.sources.kind[self.blocks.source[blocks]]
        smooth = (starts[:, 2] >= 0) & (kind != LEVELS)
        return np.where(smooth[:, None], starts[:, [2, 1, 0]], starts[:, :3])

    def _plain(self, starts: np.ndarray) -> np.ndarray:
        out = np.empty((len(starts), self.n_rows))
        copy_columns(self._features, starts, np.ones(self.n_rows), out)
        return out

    def _rewrite(self, columns: np.ndarray) -> np.ndarray:
        return self.contrasts.apply(columns) if self.contrasts else columns

    def _plan_contrasts(self, usable: np.ndarray) -> RunContrasts | None:
        run, slow = self.calm.rows.run[self.reach :], self.encoding.clock.slow
        n_runs = np.count_nonzero(np.diff(run)) + 1
        if not slow or n_runs < 3 or len(run) > LONGEST_RUN * n_runs:
            return None
        # Taking out the runs' own terms has lowered the estimate of memory too.
        memory = np.median(self.encoding.memory)
        memory += slow * (1 + memory) * n_runs / len(run)
        return RunContrasts(run, usable, slow, float(np.clip(memory, 0.2, 0.9)))
