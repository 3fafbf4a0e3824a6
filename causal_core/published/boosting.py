"""The published algorithm: fit each series of a list in turn to what the ones before it left."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from causal_core.published.autoregression import error_floor
from causal_core.published.f_test import FTest
from causal_core.published.orders import TestList
from causal_core.settings import PublishedOptions


class Learner(Protocol):
    """Least-squares fits to one series' lags. Residuals and fits are in the learner's own form."""

    def start(self, effect: int) -> Any:
        """The effect less its mean, as the first residual."""

    def fit(self, residual: Any, series: int) -> tuple[Any, float]:
        """The fit, and how much the whole of it takes from the residual's mean square."""

    def subtract(self, residual: Any, fit: Any, rate: float) -> Any:
        """The next residual. The one given must stay as it is, for the lists that share it."""


class Stage(NamedTuple):
    """``left`` is the residual's mean square, and ``error`` the figure that the test reads."""

    residual: Any
    left: float
    error: float


class Outcome(NamedTuple):
    order: TestList
    errors: list[float]
    statistic: float
    p_value: float


@dataclass(frozen=True)
class Booster:
    """Runs test lists. ``variances`` holds that of each series' present value."""

    learner: Learner
    options: PublishedOptions
    test: FTest
    variances: list[float]

    def next_stage(self, before: Stage | None, prefix: TestList) -> Stage:
        """The stage that ends ``prefix``, given the one before it."""
        variance = self.variances[prefix[0]]
        rate = self.options.rate
        if before is None:
            before, rate = Stage(self.learner.start(prefix[0]), variance, variance), 1.0
        fit, gain = self.learner.fit(before.residual, prefix[-1])
        # A least-squares fit is orthogonal to what it leaves, so no pass over the rows is needed.
        left = before.left - rate * (2 - rate) * gain
        error = left if self.options.stage_error == "shrunk" else before.left - gain
        last = len(prefix) == len(self.variances)
        residual = None if last else self.learner.subtract(before.residual, fit, rate)
        return Stage(residual, left, max(error, error_floor(variance)))

    def run(
        self, lists: Iterable[TestList], errors_of: Callable[[TestList], list[float]]
    ) -> list[Outcome]:
        """Test one effect's lists in turn. An early stop skips a cause once it has passed."""
        outcomes = []
        passed = set()
        for order in lists:
            if self.options.early_stop and order[-1] in passed:
                continue
            errors = errors_of(order)
            statistic = self.test.statistic(*errors[-2:])
            outcomes.append(Outcome(order, errors, statistic, self.test.p_value(statistic)))
            if self.test.passes(outcomes[-1].p_value):
                passed.add(order[-1])
        return outcomes


class Trail:
    """The stages of the latest list. Given sorted lists, it fits each shared start once."""

    def __init__(self, booster: Booster) -> None:
        self._booster = booster
        self._order: TestList = ()
        self._stages: list[Stage] = []

    def errors_of(self, order: TestList) -> list[float]:
        stages = self._stages
        while order[: len(stages)] != self._order[: len(stages)]:
            stages.pop()
        self._order = order
        while len(stages) < len(order):
            before = stages[-1] if stages else None
            stages.append(self._booster.next_stage(before, order[: len(stages) + 1]))
        return [stage.error for stage in stages]
