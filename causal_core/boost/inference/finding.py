"""What is found of one effect: for each cause, how surely, how strongly, at what lag and how."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from causal_core.boost.fit.equation import Equation

LINEAR, NONLINEAR, JOINT, VARIANCE = range(4)
# A level of a `Change` within this of 0 is as good as no link, and one below that is reversed.
REVERSED = 0.25
_OF_THE_EFFECT = {"n_rows", "reason", "equations", "residuals", "shifts", "stuck"}
_OF_SOME_CAUSES = {"changes", "spreads", "traces"}


class Change(NamedTuple):
    """How a link changes. ``levels`` are its sizes, as shares of the largest.

    With the "time": ``places`` are the ticks of its steps, with a level before each and after the
    last; a drift has none. With the "season": they are its frequency and a tick of its peak, and
    the levels go round from there. Between "parts": a part, with the level elsewhere and in it.
    With the "state" of a series: that series.
    """

    cause: int
    p_value: float
    kind: str
    places: tuple[float, ...]
    levels: tuple[float, ...]

    @property
    def reverses(self) -> bool:
        return min(self.levels, default=0) < -REVERSED


class Trace(NamedTuple):
    """A link's ``statistic``, and `sum_by_block` of its ``evidence`` and of its ``course``.

    They differ if it is modulated. The course of one that follows a season is by phase.
    """

    cause: int
    statistic: float
    evidence: np.ndarray
    course: np.ndarray


class SpreadLink(NamedTuple):
    """``strength`` is the share that the cause explains of the size of the effect's residual."""

    cause: int
    lag: int
    p_value: float
    strength: float
    sign: int
    trace: Trace


@dataclass(frozen=True)
class Finding:
    """The first arrays have a place per series; one that was not tested has a NaN p-value.

    Attributes:
        classical: The p-value if the variance were steady.
        alone: The strength of its best straight line if no other series is allowed for.
        stand_in: The series that can take its place in the model, or -1.
        partner: The series with which it acts, if its shape is joint; else -1.
        signed: Whether its curve at the main lag speaks for the link.
        lag_strengths: The strength of the main lag by itself, and of each other beside the rest.
        source: The source at the main lag, and ``coefficients`` the fit of its columns.
        reason: Why the effect could not be tested, if so.
        equations: One for each of the effect's variables.
        residuals: Theirs, in the sample; NaN in those that were not used.
        shifts: The run and tick of each level shift found in the effect outside the sample.
        stuck: Whether the pass over a long table took some repeated values of it as missing.
    """

    p_value: np.ndarray
    classical: np.ndarray
    strength: np.ndarray
    alone: np.ndarray
    stand_in: np.ndarray
    partner: np.ndarray
    signed: np.ndarray
    lag: np.ndarray
    shape: np.ndarray
    lag_strengths: np.ndarray
    source: np.ndarray
    coefficients: np.ndarray
    n_rows: int = 0
    reason: str = ""
    equations: tuple[Equation, ...] = ()
    residuals: tuple[np.ndarray, ...] = ()
    shifts: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    stuck: bool = False
    changes: tuple[Change, ...] = ()
    spreads: tuple[SpreadLink, ...] = ()
    traces: tuple[Trace, ...] = ()

    def overlay(self, other: Finding, where: np.ndarray) -> Finding:
        """This finding, with the other's results for the causes in ``where``."""
        mixed: dict[str, Any] = {}
        for name in _OF_SOME_CAUSES:
            own = [each for each in getattr(self, name) if not where[each.cause]]
            mixed[name] = (*own, *(each for each in getattr(other, name) if where[each.cause]))
        for name in vars(self).keys() - _OF_THE_EFFECT - _OF_SOME_CAUSES:
            mixed[name] = getattr(self, name).copy()
            mixed[name][where] = getattr(other, name)[where]
        return replace(self, **mixed)


def blank_finding(n_series: int, n_lags: int, width: int, reason: str = "") -> Finding:
    return Finding(
        p_value=np.full(n_series, np.nan),
        classical=np.ones(n_series, np.float32),
        strength=np.zeros(n_series),
        alone=np.zeros(n_series),
        stand_in=np.full(n_series, -1, np.int32),
        partner=np.full(n_series, -1, np.int32),
        signed=np.ones(n_series, bool),
        lag=np.zeros(n_series, np.int32),
        shape=np.zeros(n_series, np.int8),
        lag_strengths=np.zeros((n_series, n_lags), np.float32),
        source=np.zeros(n_series, np.int32),
        coefficients=np.zeros((n_series, width), np.float32),
        reason=reason,
    )


def pool_levels(findings: list[Finding]) -> Finding:
    """One finding for a categorical effect, from those of its indicators."""
    if len(findings) == 1:
        return findings[0]
    p_values = np.array([finding.p_value for finding in findings])
    best = np.nan_to_num(p_values, nan=1.0).argmin(axis=0)
    pooled = findings[0]
    for i, finding in enumerate(findings):
        pooled = pooled.overlay(finding, best == i)
    return replace(
        pooled,
        p_value=np.minimum(len(findings) * pooled.p_value, 1),
        strength=np.mean([finding.strength for finding in findings], axis=0),
        shape=np.maximum(pooled.shape, NONLINEAR),
        equations=tuple(each for finding in findings for each in finding.equations),
        residuals=tuple(each for finding in findings for each in finding.residuals),
    )
