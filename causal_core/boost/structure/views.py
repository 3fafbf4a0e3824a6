"""The ways in which the series are looked at."""

from collections.abc import Callable, Sequence

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.fit.equation import Equation
from causal_core.boost.preparation.autoregression import carry_forward
from causal_core.boost.structure.dependence import View
from causal_core.boost.structure.innovations import (
    clipped,
    delayed,
    innovations,
    normal_scores,
    softened,
)
from causal_core.boost.structure.neighbourhoods import Columns, split_equation
from causal_core.boost.structure.screening import Screened
from causal_core.boost.structure.time_scale import coarse_shocks
from causal_core.tables.rows import Span

_WINDOW = 3


class Viewer:
    """The series in hand, with their ``equations``. The design's first rows are only a past."""

    def __init__(self, design: Design, held: Screened, equations: Sequence[Equation]) -> None:
        adjusted, n_rows = design.adjusted, held.residuals.shape[1]
        self._held, self._reach, self._order = held, design.reach, min(design.reach, _WINDOW)
        self._rows = adjusted.rows.cut(Span(0, design.reach + n_rows))
        self._adjusted, self.missing, self._raw = (
            each[held.variable, : len(self._rows)]
            for each in (adjusted.values, adjusted.missing, adjusted.raw)
        )
        place = np.full(len(adjusted.values), -1)
        place[held.variable] = np.arange(len(held.variable))
        self._fitted = [
            split_equation(design, each, place, self._order, n_rows) for each in equations
        ]

    def shocks(self) -> np.ndarray:
        """The innovations of the adjusted series, NaN where missing."""
        return np.where(self.missing, np.nan, innovations(self._adjusted, self._rows, self._order))

    def present(self) -> np.ndarray:
        """What is new in each series, as its same-step test saw it; NaN where that is unknown."""
        new, step = self._held.residuals, self._held.step
        if step > 1:
            new = coarse_shocks(self._raw, self._rows, step)[:, self._reach :]
        return np.where(np.isnan(new), np.nan, softened(new) if step > 1 else clipped(new))

    def levels(self, n_rows: int) -> Columns:
        """The adjusted series as they are, in which hidden drivers act as straight lines."""
        return self._columns(clipped(self._adjusted), n_rows, clipped)

    def views(self, n_rows: int, drivers: np.ndarray | None) -> list[View]:
        """Softened innovations on the links' time scale, and the ranks of the raw levels.

        The raw levels keep their trends and seasons, which may hold most of a slow link.
        """
        step = self._held.step
        shocks = self.shocks() if step == 1 else coarse_shocks(self._raw, self._rows, step)
        ranks = normal_scores(carry_forward(self._raw))
        return [
            View(self._columns(softened(shocks), n_rows, softened, drivers, step), step),
            View(self._columns(ranks, n_rows, softened, drivers), 1),
        ]

    def _columns(
        self,
        values: np.ndarray,
        n_rows: int,
        scale: Callable[[np.ndarray], np.ndarray],
        drivers: np.ndarray | None = None,
        step: int = 1,
    ) -> Columns:
        """The bends and the fitted parts are of single rows, so means do without them."""
        values, rows = values.astype(np.float32), slice(self._reach, self._reach + n_rows)
        windows = [delayed(values, lag * step)[:, rows] for lag in range(self._order + 1)]
        fitted = [
            [part._replace(values=scale(part.values)) for part in own] * (step == 1)
            for own in self._fitted
        ]
        bends = self._held.bends * (step == 1)
        return Columns(np.stack(windows, axis=1), bends, fitted, self._held.pairs, drivers)
