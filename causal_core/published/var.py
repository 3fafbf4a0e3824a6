"""``var``: the textbook F-test of Granger causality in a vector autoregression."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from causal_core.graph import Graph
from causal_core.method import Sums, Table
from causal_core.notes import Note
from causal_core.published.autoregression import ROUNDING, Autoregression, invert
from causal_core.published.base import LaggedMethod
from causal_core.published.describing import describe_lines
from causal_core.published.lagged import Design, Moments, complete_rows, cross_products
from causal_core.published.results import Finding, Tests, build_graph
from causal_core.settings import Settings
from causal_core.tables.rows import Layout, Rows
from causal_core.threads import one_blas_thread, thread_map

_LONGEST_SOUGHT = 24
_MOST_SOUGHT_COLUMNS = 1_000
_ROWS_PER_SLOPE = 5


class Var(LaggedMethod[Finding]):
    """Its p-values are those of statsmodels' ``VAR(...).fit(lag).test_causality(kind="f")``."""

    version = 1
    finding_type = Finding

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__(layout, settings, auto_lag=1)

    def profile(self, sample: Rows, table: Table) -> Design:
        design = super().profile(sample, table)
        if self.settings.max_lag != "auto":
            return design
        with one_blas_thread():
            return replace(design, lag=_best_lag(design, sample))

    def count_lists(self, profile: Design, effect: int) -> int:
        return len(self.causes(effect))

    def examine(
        self, profile: Design, sample: Rows, sums: Sums, effects: Sequence[int]
    ) -> Iterator[Finding]:
        model = self.regress(profile, sums)

        def find(position: int) -> Finding:
            effect = profile.number(position)
            tests = None if effect is None else self._test(model, effect)
            return Finding(position, model.moments.n_rows, tests)

        return thread_map(find, effects)

    def _test(self, model: Autoregression, effect: int) -> Tests:
        design, equation = model.design, model.equation(effect)
        statistic = equation.gains / design.lag / (equation.error / model.spare_rows)
        # The denominator counts the spare rows of every equation (Lütkepohl 2005, section 3.6).
        freedom = len(design.series) * model.spare_rows
        return Tests(
            statistic=statistic,
            p_value=fdtrc(design.lag, freedom, np.maximum(statistic, 0)),
            strength=equation.gains / equation.own_error,
            reasons=self.reasons(effect, equation, model.aliased),
            description=describe_lines(design, effect, equation),
        )

    def merge(self, profile: Design, findings: Sequence[Finding], _survey: None) -> Graph:
        notes = []
        if self.settings.max_lag == "auto":
            text = f"Akaike's information criterion chose a maximum lag of {profile.lag}."
            notes.append(Note("lag", text))
        return build_graph(
            self.layout,
            self.settings,
            profile,
            findings,
            is_edge=lambda _, q_values: q_values <= self.settings.alpha,
            notes=notes,
        )


def _best_lag(design: Design, sample: Rows) -> int:
    """The lag with the least AIC, all lags being compared on the same rows."""
    longest = _longest_lag(design, sample)
    if longest == 1:
        return 1
    design = replace(design, lag=longest)
    moments = Moments.from_products(cross_products(design, sample, complete_rows(design, sample)))
    n_series = len(design.series)
    present = slice(design.n_lagged, None)
    total = moments.covariance[present, present]
    # Series that follow exactly from others would send every determinant to zero.
    floor = np.diag(1e4 * ROUNDING * np.diag(total) + np.finfo(float).tiny)

    def criterion(lag: int) -> float:
        kept = np.flatnonzero(np.arange(design.n_lagged) % longest < lag)
        shared = moments.covariance[kept, present]
        left = total - shared.T @ invert(moments.covariance[np.ix_(kept, kept)])[0] @ shared
        return np.linalg.slogdet(left + floor)[1] + 2 * lag * n_series**2 / moments.n_rows

    return min(range(1, longest + 1), key=criterion)


def _longest_lag(design: Design, sample: Rows) -> int:
    """Schwert's bound, lowered until it keeps half of the rows and enough for each slope."""
    n_series, n_rows = len(design.series), len(complete_rows(design, sample))
    bound = min(
        round(12 * (n_rows / 100) ** 0.25), _LONGEST_SOUGHT, _MOST_SOUGHT_COLUMNS // n_series
    )
    for lag in range(bound, 1, -1):
        kept = len(complete_rows(replace(design, lag=lag), sample))
        if kept >= max(n_rows / 2, _ROWS_PER_SLOPE * n_series * lag):
            return lag
    return 1
