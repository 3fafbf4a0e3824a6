"""Shocks and outliers: values far from what a variable's own past foretold.

After a shock the other series help to tell a true jump from a passing spike, and that help would
pass for a link. So the few rows after one are left out, which rests on the past alone.
"""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.preparation.adjusted import Adjusted

AFTERMATH = 3
_PASSING = 4.5


@dataclass(frozen=True)
class ShockLimits:
    """How large an innovation must be to count.

    Attributes:
        usual: The upper quartile of each variable's innovations, in size; infinite if discrete.
        own: The limit for each variable by itself.
        common: The limit for all variables together, in units of ``usual``. It is infinite unless
            such shocks pass at once, since one that works through the system misleads nobody.
    """

    usual: np.ndarray
    own: np.ndarray
    common: float

    def strike_all(self, adjusted: Adjusted) -> np.ndarray:
        if np.isinf(self.common):
            return np.zeros(len(adjusted.rows), bool)
        return _joint_size(adjusted.innovations / self.usual[:, None]) > self.common


def plan_shocks(adjusted: Adjusted, discrete: np.ndarray) -> ShockLimits:
    follows = adjusted.rows.has_history(1)
    known = follows & ~adjusted.missing
    sizes = np.sort(np.where(known, np.abs(adjusted.innovations), np.inf), axis=1)
    places = np.outer((0.75, 0.95), np.maximum(known.sum(axis=1) - 1, 0)).astype(np.int64)
    usual, rare = sizes[np.arange(len(sizes)), places]
    usual = np.where(discrete, np.inf, usual + 1e-6)
    innovations = adjusted.innovations / usual[:, None]
    joint = _joint_size(innovations)
    ordered = np.sort(joint[follows])
    limit = max(1.9 * ordered[len(ordered) // 2], ordered[int(0.85 * len(ordered))])
    passes = _pass_at_once(adjusted, innovations, joint > limit)
    return ShockLimits(usual, np.maximum(4 * usual, rare), float(limit) if passes else np.inf)


def _joint_size(innovations: np.ndarray) -> np.ndarray:
    """The mean size over all variables but the most struck, so one alone counts for nothing."""
    sizes = np.minimum(np.abs(innovations), 3)
    return (sizes.sum(axis=0) - sizes.max(axis=0)) / max(len(sizes) - 1, 1)


def _pass_at_once(adjusted: Adjusted, innovations: np.ndarray, struck: np.ndarray) -> bool:
    """Whether the variables fall back after these rows faster than they do after the others."""
    follows, values = adjusted.rows.has_history(1)[1:], adjusted.values
    if np.count_nonzero(struck[:-1] & follows) < 5:
        return False
    quiet = values[:, :-1] * (follows & ~struck[:-1])
    memory = (quiet * values[:, 1:]).sum(axis=1) / ((quiet**2).sum(axis=1) + 1e-12)
    at = np.flatnonzero(struck[:-1] & follows)
    errors = (values[:, at + 1] - memory[:, None] * values[:, at]) * np.sign(memory)[:, None]
    scale = np.abs(errors).mean(axis=1, keepdims=True) + 1e-12
    rebound = -(np.tanh(errors / scale) * np.tanh(innovations[:, at])).sum(axis=0)
    return bool(rebound.sum() > _PASSING * np.sqrt(rebound @ rebound))
