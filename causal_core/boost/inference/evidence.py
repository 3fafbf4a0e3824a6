"""All that is known of each pair that passes a test, from the equations and from the survey."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.structure.survey import Structure

# The share of a pair's false alarms that is spent on its test within a step.
SAME_STEP_WEIGHT = 0.15
CLEAR = 1 / 200
_MOSTLY_DELAYED = 0.25


@dataclass(frozen=True)
class Lagged:
    """The tests of each cause's past, as in `Finding`, with a line for each of the ``effects``.

    ``line`` is that of each series. Those that were not examined share a last, blank one.
    """

    effects: np.ndarray
    line: np.ndarray
    p_value: np.ndarray
    strength: np.ndarray
    alone: np.ndarray
    sign: np.ndarray


@dataclass(frozen=True)
class Evidence:
    """An entry per ordered pair, sorted by effect and then cause, with every reverse.

    Attributes:
        back: The place of its reverse, and ``surveyed`` its place in the survey, or -1.
        lagged: Whether the cause's past is significant, and ``close`` their same-step dependence.
        clear: Whether that past is far more than barely significant.
        strength: Of that past, if it is significant. ``sign`` is that of its curve.
        entangled: Whether the survey speaks for it. The rest is then as in `Dependence`, with sizes
            as shares; otherwise it comes from the two equations.
    """

    effect: np.ndarray
    cause: np.ndarray
    back: np.ndarray
    surveyed: np.ndarray
    lagged: np.ndarray
    close: np.ndarray
    clear: np.ndarray
    strength: np.ndarray
    sign: np.ndarray
    entangled: np.ndarray
    direct: np.ndarray
    total: np.ndarray
    lead: np.ndarray
    present: np.ndarray
    within: np.ndarray
    order: np.ndarray
    shape: np.ndarray

    def largest_beside(self, sizes: np.ndarray) -> np.ndarray:
        """For each pair, the largest of these among the pairs of either of its series."""
        largest = np.zeros(self.effect.max(initial=0) + 1)
        np.maximum.at(largest, self.effect, sizes)
        return np.maximum(largest[self.effect], largest[self.cause])


def past_alone(p_value: np.ndarray) -> np.ndarray:
    """The pooled p-value if the present says nothing. A large one is kept below 1 by its root."""
    return np.minimum(p_value / (1 - SAME_STEP_WEIGHT), np.sqrt(p_value))


def gather_evidence(
    tests: Lagged, structure: Structure | None, significant: np.ndarray, bar: float, same_time: bool
) -> Evidence:
    """``bar`` is the largest p-value that is ``significant``."""
    line, cause = np.nonzero(significant)
    count, effect = len(tests.line), tests.effects[line]
    effect, cause = np.divmod(np.union1d(effect * count + cause, cause * count + effect), count)
    at, back = (tests.line[effect], cause), np.lexsort((effect, cause))
    lagged = (past_alone(tests.p_value[at]) if same_time else tests.p_value[at]) <= bar
    lagged &= significant[at]
    strength, alone = tests.strength[at] * lagged, tests.alone[at] * lagged
    zeros, never = np.zeros(len(effect)), np.zeros(len(effect), bool)
    evidence = Evidence(
        effect,
        cause,
        back,
        surveyed=np.full(len(effect), -1),
        lagged=lagged,
        close=never,
        clear=lagged & (tests.p_value[at] <= CLEAR * bar),
        strength=strength,
        sign=tests.sign[at],
        entangled=never,
        direct=np.maximum(strength, strength[back]),
        total=np.maximum(alone, alone[back]),
        lead=strength,
        present=zeros,
        within=never,
        order=zeros,
        shape=zeros,
    )
    if structure is None:
        return evidence
    evidence = _with_survey(evidence, structure, bar * SAME_STEP_WEIGHT if same_time else -1)
    return _beside_drivers(evidence, structure.driven)


def _with_survey(evidence: Evidence, structure: Structure, bar: float) -> Evidence:
    effect, cause, count = evidence.effect, evidence.cause, len(structure.group)
    keys, own = structure.effect * count + structure.cause, effect * count + cause
    place = np.searchsorted(keys, own).clip(0, len(keys) - 1)
    found = keys[place] == own
    entangled = structure.entangled[effect] | structure.entangled[cause]
    entangled &= structure.group[effect] == structure.group[cause]
    measured = vars(structure.dependence) | {"shape": structure.shape}
    for name in ("direct", "total", "lead", "present"):
        measured[name] = -np.expm1(-measured[name])
    return replace(
        evidence,
        surveyed=np.where(found, place, -1),
        close=found & (structure.p_value[place] <= bar),
        entangled=entangled,
        **{
            name: np.where(entangled, values[place] * found, getattr(evidence, name))
            for name, values in measured.items()
        },
    )


def _beside_drivers(evidence: Evidence, driven: np.ndarray) -> Evidence:
    """What the fit leaves of a driver lies within the step, so beside one a delay counts alone."""
    lead = np.minimum(np.sqrt(evidence.lead * evidence.strength), evidence.lead)
    direct = np.maximum(lead, lead[evidence.back])
    delayed = evidence.entangled & (driven[evidence.effect] | driven[evidence.cause])
    delayed &= direct > _MOSTLY_DELAYED * evidence.direct
    return replace(
        evidence,
        entangled=evidence.entangled & ~delayed,
        direct=np.where(delayed, direct, evidence.direct),
        lead=np.where(delayed, lead, evidence.lead),
        present=np.minimum(evidence.present, np.where(delayed, _MOSTLY_DELAYED * direct, 1)),
    )
