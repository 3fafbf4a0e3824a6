"""Getting more from noisy rows: weights for changing variance, and a soft loss for heavy tails.

Both are learnt once, from a first fit to the sample, and only where its residuals call for them.
Weights depend on the past alone, so that they cannot make a link.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from causal_core.boost.basis.design import Design
from causal_core.boost.fit.equation import Equation
from causal_core.compiled import kernel

_RATES = (0.5, 0.15, 0.03)
_FIRST_ROWS = 32
_LOG_SPREADS = -3.0, 6.0
# No one shock counts for more than this many times the recent size.
_LARGEST_SIZE = 8.0
_DOUBTFUL = 1e-3
_EVIDENCE = 22.0
_SOFTNESS = (2.0, 1.0)
# Either must cut the variance of the estimates by this factor.
_WORTHWHILE = 1.06
_MOST_ROUNDS = 25


@dataclass(frozen=True)
class Spread:
    """A gamma regression of a residual's size, in ``unit``, on what may foretell it."""

    unit: float
    centre: np.ndarray
    slopes: np.ndarray

    def at(self, predictors: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(self.slopes @ predictors - self.slopes @ self.centre, *_LOG_SPREADS))


@dataclass(frozen=True)
class Reweighting:
    """How to weigh any rows for one effect.

    Attributes:
        pilot: The first fit, whose residuals foretell the ``spread``.
        softness: The pseudo-Huber scale, in robust deviations; 0 for plain squares.
        settled: The pilot's coefficients under that loss.
    """

    pilot: Equation
    spread: Spread | None
    softness: float = 0.0
    settled: np.ndarray | None = None

    def apply(self, design: Design, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The target and the weights. Least squares on them follows the soft loss."""
        variable, seen = self.pilot.variable, counts > 0
        target, precision = design.target(variable), np.ones(len(counts))
        if not seen.any():
            return target, counts
        columns = design.read(self.pilot.terms, self.pilot.modulations)
        if self.spread:
            sizes = np.abs(target - self.pilot.coefficients @ columns) / self.spread.unit
            precision = self.spread.at(size_predictors(design, variable, sizes)) ** -2
        if self.settled is not None:
            fitted, root = self.settled @ columns, np.sqrt(precision)
            target = fitted + _pulls((target - fitted) * root, seen, self.softness) / root
        return target, counts * precision if self.spread else counts


def plan_reweighting(
    design: Design, pilot: Equation, groups: np.ndarray, counts: np.ndarray
) -> Reweighting | None:
    """``groups`` numbers the group of each of the pilot's terms, with -1 for those always kept."""
    columns = design.read(pilot.terms, pilot.modulations)
    target, seen = design.target(pilot.variable), counts > 0
    residual = target - pilot.coefficients @ columns
    unit = float(np.abs(residual[seen]).mean()) + 1e-300
    sizes = np.abs(residual) / unit
    # The rows after a shock are not fitted, but they show how long the noise stays loud.
    predictors, known = size_predictors(design, pilot.variable, sizes), design.known(pilot.variable)
    spread = _fit_spread(sizes[known], predictors[:, known], unit)
    plan, precision = Reweighting(pilot, spread), spread.at(predictors) ** -2 if spread else 1.0
    if softness := _choose_softness((residual * np.sqrt(precision))[seen]):
        weights = seen * precision
        settled = _settle(columns, target, weights, pilot.coefficients, softness)
        if (doubtful := _doubtful(columns, target, weights, settled, groups, softness)).any():
            kept, settled = ~doubtful, settled * ~doubtful
            settled[kept] = _settle(columns[kept], target, weights, settled[kept], softness)
        return replace(plan, softness=softness, settled=settled)
    return plan if spread else None


def recent_level(sizes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The log of the running mean of the ``seen`` sizes before each row, at each of three rates."""
    out = np.empty((len(_RATES), len(sizes)))
    _running_means(sizes, seen, np.array(_RATES), sizes[seen][:_FIRST_ROWS].mean(), out)
    out += 0.05
    return np.log(out, out=out)


@kernel()
def _running_means(
    sizes: np.ndarray, seen: np.ndarray, rates: np.ndarray, start: float, out: np.ndarray
) -> None:
    levels = np.full(len(rates), start)
    for t in range(len(sizes)):
        for i in range(len(rates)):
            out[i, t] = levels[i]
            size = min(sizes[t], _LARGEST_SIZE * max(levels[i], 1.0))
            levels[i] += seen[t] * rates[i] * (size - levels[i])


def size_predictors(design: Design, variable: int, sizes: np.ndarray) -> np.ndarray:
    """The residual's own recent sizes, those of all innovations, and the variable's level."""
    own = recent_level(sizes, design.known(variable))
    shared = recent_level(design.volatility, np.ones(len(design.volatility), bool))
    level = np.clip(design.adjusted.values[variable, design.reach - 1 : -1], -3, 3)
    return np.vstack([own, shared[:, design.reach :], level])


def _fit_spread(sizes: np.ndarray, predictors: np.ndarray, unit: float) -> Spread | None:
    """None if the past says little of the residual's size."""
    centre = predictors.mean(axis=1)
    terms = predictors - centre[:, None]
    inverse = np.linalg.inv(terms @ terms.T + 5 * np.eye(len(terms)))
    capped = np.minimum(sizes, 4)
    score = terms @ capped
    if score @ inverse @ score <= _EVIDENCE * capped.var():
        return None
    spread = Spread(unit, centre, np.zeros(len(terms)))
    for _ in range(8):
        step = inverse @ (terms @ np.minimum(sizes / spread.at(predictors), 5))
        spread = replace(spread, slopes=spread.slopes + step)
    variance = spread.at(predictors) ** 2
    return spread if variance.mean() * (1 / variance).mean() > _WORTHWHILE else None


def _choose_softness(errors: np.ndarray) -> float:
    """The softness that estimates best; 0 if squares do."""
    unit = _deviation(errors)
    if not unit > 1e-9:
        return 0.0
    best, least = 0.0, errors @ errors / len(errors) / _WORTHWHILE
    for softness in _SOFTNESS:
        damping = _damp(errors, softness * unit)
        variance = np.mean((errors * damping) ** 2) / np.mean(damping * damping * damping) ** 2
        if variance < least:
            best, least = softness, variance
    return best


def _settle(
    columns: np.ndarray, target: np.ndarray, weights: np.ndarray, start: np.ndarray, softness: float
) -> np.ndarray:
    """Reweighted least squares. Until it settles, columns chosen for an outlier stay in the fit."""
    root, seen, ridge = np.sqrt(weights), weights > 0, 1e-10 * np.eye(len(columns))
    coefficients, errors = start, (target - start @ columns) * root
    for _ in range(_MOST_ROUNDS):
        scale = softness * _deviation(errors[seen]) + 1e-12
        used = columns * (weights * _damp(errors, scale))
        gram = used @ columns.T
        coefficients = np.linalg.solve(gram + ridge * gram.diagonal(), used @ target)
        before, errors = errors, (target - coefficients @ columns) * root
        if ((errors - before) ** 2).sum() < 0.3 * scale**2:
            break
    return coefficients


def _doubtful(
    columns: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    settled: np.ndarray,
    groups: np.ndarray,
    softness: float,
) -> np.ndarray:
    """The terms that Huber's sandwich does not bear out.

    The softened target holds the settled fit without its noise, so one of these would look sure.
    """
    root = np.sqrt(weights)
    errors, weighted = (target - settled @ columns) * root, columns * root
    damping = _damp(errors, softness * _deviation(errors[weights > 0]) + 1e-12)
    curvature = weighted * damping**3 @ weighted.T
    influence = np.linalg.pinv(curvature, hermitian=True) @ (weighted * (errors * damping))
    covariance, doubtful = influence @ influence.T, np.zeros(len(groups), bool)
    for group in np.unique(groups[groups >= 0]):
        own = groups == group
        evidence = settled[own] @ np.linalg.pinv(covariance[np.ix_(own, own)]) @ settled[own]
        doubtful[own] = chdtrc(own.sum(), evidence) > _DOUBTFUL
    return doubtful


def _pulls(errors: np.ndarray, seen: np.ndarray, softness: float) -> np.ndarray:
    """The damped errors, over the loss's mean curvature: Newton's step from the settled fit."""
    damping = _damp(errors, softness * _deviation(errors[seen]) + 1e-12)
    pulls = errors * damping
    # Centred, or skewed noise would make whatever foretells its size look like a cause.
    return (pulls - pulls[seen].mean()) / np.mean((damping * damping * damping)[seen])


def _damp(errors: np.ndarray, scale: float) -> np.ndarray:
    """The pseudo-Huber loss's weights. Their cube is the loss's curvature."""
    return 1 / np.sqrt(1 + (errors / scale) ** 2)


def _deviation(errors: np.ndarray) -> float:
    middle = len(errors) // 2
    return float(np.partition(np.abs(errors), middle)[middle]) / 0.6745
