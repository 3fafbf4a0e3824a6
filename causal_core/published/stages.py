"""``gbc-linear`` and ``gbc-tree``: Granger causality by gradient boosting, as published.

Guo, Liu, Tang and Wang, IEEE Big Data 2019, doi:10.1109/BigData47090.2019.9005690.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.method import Sums
from causal_core.notes import Note
from causal_core.published.autoregression import Autoregression, Equation, invert
from causal_core.published.base import LaggedMethod
from causal_core.published.boosting import Booster, Learner, Outcome, Trail
from causal_core.published.describing import Description, describe_curves, describe_lines
from causal_core.published.f_test import FTest
from causal_core.published.lagged import Design, complete_rows, lag_table, thin
from causal_core.published.line_learner import LineLearner
from causal_core.published.options import check_options
from causal_core.published.orders import TestList, check_list_count, make_lists, orders_per_pair
from causal_core.published.results import Finding, Tests, build_graph
from causal_core.settings import Settings
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.threads import thread_map

PAPER_LAG = 3
MOST_TREE_VALUES = 200_000_000
MOST_TREE_LAGGED_VALUES = 2_000_000_000
_DESCRIBED_CELLS = 1 << 22
# The rows count as few if a cause has to remove more than this share of the error to pass.
_LARGE_SHARE = 0.05


@dataclass(frozen=True)
class GbcFinding(Finding):
    """With a line for each list that was run: its series, their errors, and its p-value."""

    orders: np.ndarray
    errors: np.ndarray
    p_values: np.ndarray


class Gbc(LaggedMethod[GbcFinding]):
    """An edge stands if any order of the conditions passes the F-test of its last stage."""

    version = 1
    finding_type = GbcFinding

    def __init__(self, layout: Layout, settings: Settings) -> None:
        check_options(settings.published)
        super().__init__(layout, settings, auto_lag=PAPER_LAG)
        self.options = settings.published
        n_pairs = sum(len(self.causes(effect)) for effect in self.effects)
        check_list_count(len(self.series), n_pairs, self.options.orders)

    @abstractmethod
    def _learner(self, model: Autoregression, sample: Rows) -> Learner: ...

    @abstractmethod
    def _describe(
        self, design: Design, sample: Rows, effect: int, equation: Equation
    ) -> Description: ...

    def count_lists(self, profile: Design, effect: int) -> int:
        return len(self.causes(effect)) * orders_per_pair(len(self.series), self.options.orders)

    def lists(self, position: int) -> list[TestList]:
        if not (causes := self.causes(position)):
            return []
        effect, options = self.series.index(position), self.options
        return make_lists(len(self.series), effect, causes, options.orders, options.seed)

    def booster(self, model: Autoregression, learner: Learner) -> Booster:
        variances = np.diag(model.moments.covariance)[model.design.n_lagged :]
        return Booster(
            learner, self.options, self._f_test(model.moments.n_rows), variances.tolist()
        )

    def _f_test(self, n_rows: int) -> FTest:
        return FTest(self.lag, n_rows - len(self.series) * self.lag, self.options.threshold)

    def examine(
        self, profile: Design, sample: Rows, sums: Sums, effects: Sequence[int]
    ) -> Iterator[GbcFinding]:
        model = self.regress(profile, sums)
        booster = self.booster(model, self._learner(model, sample))

        def find(position: int) -> GbcFinding:
            outcomes = booster.run(self.lists(position), Trail(booster).errors_of)
            return self.conclude(model, sample, position, outcomes)

        return thread_map(find, effects)

    def conclude(
        self, model: Autoregression, sample: Rows, position: int, outcomes: list[Outcome]
    ) -> GbcFinding:
        """An effect's finding, from the outcomes of its lists."""
        design, shape = model.design, (len(outcomes), len(self.series))
        effect = design.number(position)
        errors = np.reshape([outcome.errors for outcome in outcomes], shape)
        return GbcFinding(
            effect=position,
            n_rows=model.moments.n_rows,
            tests=None if effect is None else self._best_tests(model, sample, effect, outcomes),
            orders=np.array([outcome.order for outcome in outcomes], dtype=np.int32).reshape(shape),
            errors=errors if effect is None else errors * design.scale[effect] ** 2,
            p_values=np.array([outcome.p_value for outcome in outcomes]),
        )

    def _best_tests(
        self, model: Autoregression, sample: Rows, effect: int, outcomes: list[Outcome]
    ) -> Tests:
        """Each cause is judged by its list with the largest F."""
        design, equation = model.design, model.equation(effect)
        statistic, p_value, strength = np.zeros((3, len(self.series)))
        for order, errors, *test in sorted(outcomes, key=lambda outcome: outcome.statistic):
            statistic[order[-1]], p_value[order[-1]] = test
            strength[order[-1]] = (errors[-2] - errors[-1]) / errors[0]
        present = slice(design.n_lagged, None)
        _, aliased, _ = invert(model.moments.covariance[present, present])
        reasons = self.reasons(effect, equation, aliased)
        description = self._describe(design, sample, effect, equation)
        return Tests(statistic, p_value, strength, reasons, description)

    def merge(self, profile: Design, findings: Sequence[GbcFinding], _survey: None) -> Graph:
        return build_graph(
            self.layout,
            self.settings,
            profile,
            findings,
            is_edge=lambda p_values, _: p_values <= self.options.threshold,
            notes=[*self._rule_notes(findings[0].n_rows), *self._list_notes(profile, findings)],
            stages=self._stage_table(findings),
        )

    def _stage_table(self, findings: Sequence[GbcFinding]) -> pd.DataFrame:
        names = pd.array([self.layout.names[position] for position in self.series], dtype="str")
        orders = np.concatenate([finding.orders for finding in findings])
        p_values = np.concatenate([finding.p_values for finding in findings])
        line, stage = np.indices(orders.shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "list": line + 1,
                "cause": names.take(orders[line, -1]),
                "effect": names.take(orders[line, 0]),
                "stage": stage + 1,
                "series": names.take(orders.ravel()),
                "error": np.concatenate([finding.errors.ravel() for finding in findings]),
                "p_value": p_values[line],
                "passed": p_values[line] <= self.options.threshold,
            }
        )

    def _rule_notes(self, n_rows: int) -> Iterator[Note]:
        options = self.options
        rule = f"p ≤ {options.threshold:g}" if options.threshold else "p = 0"
        yield Note(
            "rule",
            f"An edge stands if any order of the conditions reaches {rule}; alpha plays no part. "
            "These p-values are not error rates: indirect causes can pass, the more so with more "
            "rows or a higher threshold.",
            level="warning",
        )
        needed = self._f_test(n_rows).share_needed()
        most = options.rate * (2 - options.rate) if options.stage_error == "shrunk" else 1
        if needed >= min(most, 0.99):
            text = f"{n_rows:,} rows are too few for {rule} to be reached by any noisy link"
        elif needed > _LARGE_SHARE:
            text = (
                f"{n_rows:,} rows are too few for {rule} to be reached by a cause that removes "
                f"less than {needed:.0%} of the error"
            )
        else:
            return
        advice = "so a missing edge says little. The default method needs far fewer rows."
        yield Note("few-rows", f"{text}, {advice}", level="warning")

    def _list_notes(self, design: Design, findings: Sequence[GbcFinding]) -> Iterator[Note]:
        sampled = orders_per_pair(len(self.series), self.options.orders)
        if sampled < orders_per_pair(len(self.series), None):
            yield Note(
                "orders",
                f"Each pair was tested on a sample of {sampled:,} of the orders of its conditions "
                f"(seed {self.options.seed}); another order might pass where these did not.",
            )
        total = sum(self.count_lists(design, finding.effect) for finding in findings)
        if skipped := total - sum(len(finding.orders) for finding in findings):
            yield Note("early-stop", f"The early stop skipped {skipped:,} of {total:,} test lists.")


class GbcLinear(Gbc):
    """Streams a table of any length."""

    def _learner(self, model: Autoregression, sample: Rows) -> Learner:
        return LineLearner(model.design, model.moments)

    def _describe(
        self, design: Design, sample: Rows, effect: int, equation: Equation
    ) -> Description:
        return describe_lines(design, effect, equation)


class GbcTree(Gbc):
    """Holds the whole table in memory, since a residual has a value for every row."""

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__(layout, settings)
        most = min(MOST_TREE_VALUES, MOST_TREE_LAGGED_VALUES // self.lag) // len(layout.columns)
        if layout.n_rows > most:
            raise InputError(
                f"gbc-tree holds the table in memory and takes at most {most:,} rows of "
                f"{len(layout.columns):,} series at lag {self.lag}, not {layout.n_rows:,}; "
                "use gbc-linear or the default method, which stream it."
            )

    def sample_spans(self) -> list[Span]:
        return [Span(0, self.layout.n_rows)]

    def _learner(self, model: Autoregression, sample: Rows) -> Learner:
        from causal_core.published.tree_learner import TreeLearner  # numba is slow to import

        return TreeLearner(model.design, model.moments, sample, self.options)

    def _describe(
        self, design: Design, sample: Rows, effect: int, equation: Equation
    ) -> Description:
        at = thin(complete_rows(design, sample), _DESCRIBED_CELLS // design.n_lagged)
        return describe_curves(design, effect, equation, lag_table(design, sample, at))
