"""What is found of one effect: for each cause, how surely, how strongly, at what lag and how."""

from dataclasses import dataclass, field, replace

import numpy as np

from causal_core.boost.fit.equation import Equation

LINEAR, NONLINEAR, JOINT = 0, 1, 2
_OF_THE_EFFECT = {"n_rows", "reason", "equations", "residuals", "shifts", "stuck"}


@dataclass(frozen=True)
class Finding:
    """The first arrays have a place per series; one that was not tested has a NaN p-value.

    Attributes:
        classical: The p-value if the variance were steady.
        alone: The strength of its best straight line if no other series is allowed for.
        carried: Its strength within the fitted equation, where no other series may stand in.
        free: The share of its main lag that the effect's own past does not foretell.
        leans: +1 if that lag goes with the effect's previous value, and -1 if against it.
        stand_in: The series that can take its place in the model, or -1.
        partner: The series with which it acts, if its shape is joint; else -1.
        signed: Whether its curve at the main lag speaks for the link.
        lag_strengths: The strength of each lag in use, by itself.
        source: The source at the main lag, and ``coefficients`` the fit of its columns.
        reason: Why the effect could not be tested, if so.
        equations: One for each of the effect's variables.
        residuals: Theirs, in rows spread over the sample; NaN in those that were not used.
        shifts: The run and tick of each level shift found in the effect outside the sample.
        stuck: Whether the pass over a long table took some repeated values of it as missing.
    """

    p_value: np.ndarray
    classical: np.ndarray
    strength: np.ndarray
    alone: np.ndarray
    carried: np.ndarray
    free: np.ndarray
    leans: np.ndarray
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

    def overlay(self, other: "Finding", where: np.ndarray) -> "Finding":
        """This finding, with the other's results for the causes in ``where``."""
        mixed = {}
        for name in vars(self).keys() - _OF_THE_EFFECT:
            mixed[name] = getattr(self, name).copy()
            mixed[name][where] = getattr(other, name)[where]
        return replace(self, **mixed)


def blank_finding(n_series: int, n_lags: int, width: int, reason: str = "") -> Finding:
    return Finding(
        p_value=np.full(n_series, np.nan),
        classical=np.ones(n_series, np.float32),
        strength=np.zeros(n_series),
        alone=np.zeros(n_series),
        carried=np.zeros(n_series, np.float32),
        free=np.ones(n_series, np.float32),
        leans=np.zeros(n_series, np.int8),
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
