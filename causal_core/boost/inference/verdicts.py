"""Which significant pairs are edges and which are weak, and the best order of all pairs.

Arrays have the shape (effects, causes).
"""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.inference.within_step import WithinStep

WEAK_REASONS = (
    "",
    "too small to matter",
    "small beside this effect's strongest cause",
    "barely significant, and small beside the other links",
    "no stronger than the background that series moving together give all pairs",
    "fades once the other series' values in the same step are known",
    "probably an echo of the stronger link the other way, within one step",
)
_NEGLIGIBLE = 5e-4
_MINOR = 0.1
_CLOSE = 0.4
_CONTROLLED = 0.25
_ALONE = 0.25


@dataclass(frozen=True)
class Evidence:
    """The tests of some ``effects``. The arrays are as in `Finding`."""

    effects: list[int]
    strength: np.ndarray
    alone: np.ndarray
    p_value: np.ndarray
    q_value: np.ndarray
    n_rows: int
    within_step: WithinStep | None
    carried: np.ndarray
    free: np.ndarray
    leans: np.ndarray
    sign: np.ndarray


def judge(evidence: Evidence, alpha: float) -> np.ndarray:
    """For each pair, the place in `WEAK_REASONS` of why it is no edge even if significant."""
    strength, q_value = _sizes(evidence, alpha), evidence.q_value
    indirect, echo = _directness(evidence) < 0.5, _echoes(evidence, strength)
    held = np.where((q_value <= alpha) & ~indirect & ~echo, strength, 0.0)
    decisive = held[(q_value <= alpha / 50) & (held > 0)]
    typical = np.median(decisive) if len(decisive) else 0.0
    faults = (
        (strength < np.clip(_MINOR**2 * 3 * held.max(), _NEGLIGIBLE, 10 * _NEGLIGIBLE))
        & (evidence.carried < 0.5),
        strength < _MINOR * held.max(axis=1, keepdims=True),
        (q_value > alpha / 50) & (strength < 2 * _MINOR * typical),
        strength < _background(evidence),
        indirect,
        echo,
    )
    return np.select(faults[::-1], list(range(len(faults), 0, -1)), 0)


def rank(evidence: Evidence) -> np.ndarray:
    """A score that orders the pairs.

    Clear links go by strength. Below them strength is mostly noise, so the rest go by their
    evidence, by what they explain alone, and by how many clear links their cause has elsewhere.
    """
    p_value = np.nan_to_num(evidence.p_value, nan=1.0)
    clear = evidence.q_value <= 0.05
    discount = _directness(evidence) ** 2 * np.where(_echoes(evidence, evidence.strength), 0.5, 1.0)
    hints = 1 - np.log(p_value) + _ALONE * evidence.n_rows * evidence.alone
    hints *= _hub_odds(p_value < 0.0025)
    faint = 0.1 / max(evidence.n_rows, 1) * hints / (hints + 100)
    return np.where(np.isnan(evidence.p_value), 0.0, faint + clear * evidence.strength * discount)


def _sizes(evidence: Evidence, alpha: float) -> np.ndarray:
    """Each link's strength, or in a loop of control what it would be if the loop were open.

    A controller sets the cause against the effect, so the effect's past foretells nearly all of it.
    Only the rest can show the link, though all of it acts. A cause that is no target has no
    test of the way back, so there it must lean against the effect that it acts on.
    """
    effects = evidence.effects
    acts = evidence.sign * (evidence.q_value <= alpha / 50)
    against = acts * evidence.leans < 0
    against[:, effects] = acts[:, effects] * acts[:, effects].T < 0
    controlled = against & (evidence.free < _CONTROLLED)
    return np.minimum(evidence.strength / np.where(controlled, evidence.free + 1e-9, 1), 1)


def _hub_odds(linked: np.ndarray) -> np.ndarray:
    """How much likelier each cause is than the rest, by its links to the other effects.

    Counts are shrunk to their mean by a gamma-Poisson model, wholly so if there are no hubs.
    """
    counts = linked.sum(axis=0)
    mean, excess = counts.mean() + 1e-9, counts.var() - 1.5 * counts.mean()
    trust = max(excess, 0) / (max(excess, 0) + mean)
    return 1 + trust * ((counts - linked) / mean - 1)


def _directness(evidence: Evidence) -> np.ndarray:
    """From 0 to 1: how far a link stands when faster paths through other series are allowed for.

    A link is in doubt only if the cause acts more strongly on a series that moves with the effect.
    It is cleared if it lasts, or if the two are themselves close within a step.
    """
    within, effects = evidence.within_step, evidence.effects
    if within is None or not within.shared.any():
        return np.ones(evidence.strength.shape)
    lagged = within.lagged[effects]
    unseen = np.maximum(evidence.strength - 2 * lagged, 0) + 2 / evidence.n_rows
    directness = (within.lasting[effects] + unseen) / (lagged + unseen)
    directness += (within.closeness[effects] / _CLOSE) ** 2
    for at, effect in enumerate(effects):
        companions = np.abs(within.correlation[effect]) > 0.2
        rival = within.lagged[companions].max(axis=0, initial=0.0)
        directness[at, (rival <= lagged[at]) | (within.shared[effect] == 0)] = 1.0
    return np.clip(directness, 0, 1)


def _echoes(evidence: Evidence, strength: np.ndarray) -> np.ndarray:
    """Faint links between close series that run against a stronger one.

    A link that is spread over the sampling step leaves such a trace in the other direction.
    """
    within, effects = evidence.within_step, evidence.effects
    if within is None or not within.shared.any():
        return np.zeros(strength.shape, bool)
    reverse = within.lagged.T[effects] * (strength + 1e-12) / (within.lagged[effects] + 1e-12)
    reverse[:, effects] = strength[:, effects].T
    faint = strength < np.minimum(0.2 * within.closeness[effects] ** 2, 0.03)
    return faint & (strength < 0.8 * reverse)


def _background(evidence: Evidence) -> float:
    """The strength that a link must pass where hidden common drivers lift nearly every pair."""
    within, tested = evidence.within_step, ~np.isnan(evidence.p_value)
    if within is None or tested.sum() < 56 or np.median(within.shared) == 0:
        return 0.0
    # Real links leave the p-values of the other pairs uniform. A background does not.
    rest = evidence.p_value[evidence.p_value > 0.002]
    lifted = (rest < 0.25).sum() > 0.25 * len(rest) + 2.5 * np.sqrt(0.1875 * len(rest))
    if not lifted and len(rest) > 0.4 * tested.sum():
        return 0.0
    return min(10 * float(np.median(evidence.strength[tested])), 0.02)
