"""An equation solved twice: on all its lags, for intervals, and on those that matter."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.basis.groups import Terms
from causal_core.boost.fit.equation import Moments

# A term is kept if its squared t statistic reaches this.
_MATTERS = 5.0
_SPANNED = 1e-6
_GREATEST_LEVERAGE = 0.9


@dataclass(frozen=True)
class Estimate:
    """The ``wide`` coefficients of all ``terms``, and the ``lean`` ones, with zeros for the idle.

    ``root`` times its transpose is the robust covariance of the wide ones. Selection cannot bias
    those, so intervals come from them; the lean ones have the smaller error.
    """

    terms: Terms
    lean: np.ndarray
    wide: np.ndarray
    root: np.ndarray

    def errors(self, rng: np.random.Generator, draws: int) -> np.ndarray:
        """Draws of the coefficients' error, shaped (terms, draws), in opposite pairs."""
        half = self.root @ rng.standard_normal((self.root.shape[1], draws // 2))
        return np.hstack([half, -half])


def measure(terms: Terms, columns: np.ndarray, target: np.ndarray) -> Moments:
    """The moments of plain least squares, with residuals corrected for leverage (HC2)."""
    gram, scores = columns @ columns.T, columns @ target
    solved = np.linalg.solve(gram + 1e-9 * len(target) * np.eye(len(gram)), np.eye(len(gram)))
    solved = solved @ columns
    leverage = np.minimum(np.einsum("kt,kt->t", solved, columns), _GREATEST_LEVERAGE)
    pulls = columns * ((target - solved @ target @ columns) / np.sqrt(1 - leverage))
    return Moments(terms, gram, scores, pulls @ pulls.T)


def solve(
    moments: Moments, offered: np.ndarray, needed: np.ndarray, family: np.ndarray
) -> Estimate:
    """Fit the ``offered`` terms. Those not ``needed`` may go from the lean fit.

    A ``family`` is the straight lags of one series.
    """
    live = _independent(moments.gram * np.outer(offered, offered))
    wide, covariance = _fit(moments, live)
    kept, lean, variance = live.copy(), wide, covariance
    while (optional := kept & ~needed).any():
        evidence = np.where(optional, lean**2 / (variance.diagonal() + 1e-300), np.inf)
        if evidence.min() >= _MATTERS:
            break
        kept[evidence.argmin()] = False
        lean, variance = _fit(moments, kept)
    # Lags that are each too faint may add up to much of a lasting effect.
    for each in np.unique(family[live & ~kept & (family >= 0)]):
        dropped = live & ~kept & (family == each)
        if wide[dropped].sum() ** 2 > _MATTERS * covariance[dropped][:, dropped].sum():
            kept |= dropped
    sizes, axes = np.linalg.eigh(covariance)
    # The symmetric root does not depend on the signs that the axes happen to get.
    root = (axes * np.sqrt(sizes.clip(0)) @ axes.T)[live]
    return Estimate(moments.terms[live], _fit(moments, kept)[0][live], wide[live], root)


def _fit(moments: Moments, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inverse, at = np.zeros(moments.gram.shape), np.ix_(kept, kept)
    inverse[at] = np.linalg.inv(moments.gram[at])
    return inverse @ moments.scores, inverse @ moments.meat @ inverse


def _independent(gram: np.ndarray) -> np.ndarray:
    """The columns that earlier ones do not span, as levels span changes."""
    left, live = gram.copy(), np.zeros(len(gram), bool)
    for at in range(len(gram)):
        if left[at, at] > _SPANNED * gram[at, at] + 1e-12:
            live[at] = True
            left -= np.outer(left[at], left[at] / left[at, at])
    return live
