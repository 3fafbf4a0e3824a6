"""Which way each link runs, where the data carry it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from causal_core.boost.inference.evidence import Evidence

BY_KNOWLEDGE = "the other direction is ruled out by prior knowledge"
BY_LEAD = "the cause's past foretells the effect far better than the reverse"
BY_ORDER = "the other series' links fit far better with this direction"
BY_SHAPE = "the cause's shocks show in the effect, and not the reverse"
UNCLEAR = "neither series leads clearly, and nothing else settles the direction"
CONFLICT = "the signs of its direction disagree"
CLUTTERED = "other series would explain it nearly as well, so no arrow is safe"
DRIVEN = "a hidden driver moves both series, and may leave more than was fitted"
TRIANGLE = "both move with a third series within the step, as under a hidden driver"
REVERSE = "the link runs the other way"
ECHO = "an echo of the stronger link the other way"
UNMEASURED = "may only reveal the effect's unmeasured values, which act on this series"

# The lead, the order and the shape are each divided by what would settle a direction alone.
_NEEDED = np.array([0.4, 4.5, 7.0])[:, None]
_MOST = 2.0
# A lead counts in full only above this share of the dependence within the step, and this size.
_DOUBT, _LEAST_LEAD = 0.1, 0.002
# Under this share of the other way, a lead is its echo; unless that way is a controller this tight.
_ECHO, _ECHO_IF_ENTANGLED, _CONTROLLED = 1 / 8, 1 / 4, 0.5
# Leads both ways are mutual past this share of the dependence within the step.
_MUTUAL = 0.2
# A delay is beyond doubt at this many times the shadows' delays, or at this size.
_STANDS_OUT, _AMPLE_DELAY = 4.0, 0.05
# How many times the shadows an arrow must be, and if several signs agree.
_ABOVE_CLUTTER, _ABOVE_IF_AGREED = 2.0, 1.25
# No one kind of evidence reaches this score.
_AGREED = 2.25


@dataclass(frozen=True)
class Directions:
    """An entry per pair of an `Evidence`, which matters where it is a link.

    Attributes:
        arrow: Whether it is one; a link that is none either way is undecided.
        reason: What gave an arrow, or why there is none.
        score: From -1 to 1, how far the evidence favours this direction.
    """

    arrow: np.ndarray
    reason: np.ndarray
    score: np.ndarray


def orient(
    evidence: Evidence,
    link: np.ndarray,
    barred: np.ndarray,
    driven: np.ndarray,
    filled: np.ndarray,
) -> Directions:
    """``link`` and ``barred`` are of pairs. ``driven`` and ``filled`` mark series."""
    back, lagged, effect, cause = evidence.back, evidence.lagged, evidence.effect, evidence.cause
    both_driven = driven[effect] & driven[cause]
    same_step = evidence.close & ~both_driven
    triangle = _in_triangle(evidence, link & evidence.within)
    votes = _votes(evidence, same_step, triangle)
    score = votes.sum(axis=0)
    favoured = (score >= 1) & ((evidence.strength > 0) | same_step & evidence.within)

    clutter = _clutter(evidence, link, score)
    cluttered = evidence.direct < clutter
    unmeasured = filled[effect] & ~filled[cause] & lagged[back]
    delayed = _is_delayed(evidence, clutter, driven[effect] | driven[cause]) & ~unmeasured
    arrow = favoured & ~unmeasured | delayed & (delayed[back] | (score > 0) & ~evidence.entangled)
    arrow = (arrow | unmeasured[back] & lagged) & ~cluttered & ~barred
    known = barred[back] & ~barred & ~arrow & (lagged | evidence.close)

    given = np.array([BY_LEAD, BY_ORDER, BY_SHAPE], dtype=object)[votes.argmax(axis=0)]
    cases = (
        (known | arrow & barred[back] & evidence.close, BY_KNOWLEDGE),
        (arrow & (~evidence.entangled | arrow[back] | (score < 1)), ""),
        (arrow, given),
        (arrow[back] & unmeasured, UNMEASURED),
        (arrow[back] & lagged, ECHO),
        ((arrow | known)[back], REVERSE),
        (cluttered, CLUTTERED),
        (both_driven, DRIVEN),
        (evidence.close & triangle, TRIANGLE),
        ((votes.max(axis=0) > 0.5) & (votes.min(axis=0) < -0.5), CONFLICT),
    )
    reason = np.full(len(link), UNCLEAR, dtype=object)
    for holds, text in reversed(cases):
        reason = np.where(holds, text, reason)
    return Directions((arrow | known) & link, reason, np.tanh(score))


def _leads(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """The lead on which the survey and the robust equation agree; and that or the survey's."""
    agreed = np.where(evidence.entangled, np.sqrt(evidence.lead * evidence.strength), evidence.lead)
    return agreed, np.maximum(evidence.lead, agreed)


def _votes(evidence: Evidence, same_step: np.ndarray, triangle: np.ndarray) -> np.ndarray:
    """Of the lead, the order and the shape, a line each. Together they need 1."""
    lead, back = _leads(evidence)[1], evidence.back
    # Two noisy measures of one thing foretell each other, the cleaner one more.
    mutual = evidence.entangled & evidence.lagged & evidence.lagged[back]
    mutual &= np.minimum(lead, lead[back]) > _MUTUAL * evidence.present
    ahead = np.maximum(lead - lead[back] / np.where(mutual, _ECHO_IF_ENTANGLED, 1), 0)
    doubt = _DOUBT * evidence.present + _LEAST_LEAD * evidence.entangled + 1e-12
    ahead = (ahead - ahead[back]) / (lead + lead[back] + doubt)
    votes = (
        ahead * (evidence.lagged | evidence.lagged[back]),
        evidence.order * (same_step & ~mutual),
        evidence.shape * (same_step & ~triangle),
    )
    return (np.array(votes) / _NEEDED).clip(-_MOST, _MOST)


def _is_delayed(evidence: Evidence, clutter: np.ndarray, driven: np.ndarray) -> np.ndarray:
    """Whether the cause's past acts by itself, and is no echo of the present or of the reverse.

    A controller works against what it controls, which an echo does not.
    """
    (agreed, lead), back = _leads(evidence), evidence.back
    opposed = (evidence.sign * evidence.sign[back] < 0) & evidence.clear & ~driven
    even = np.minimum(agreed, agreed[back]) > _ECHO_IF_ENTANGLED * np.maximum(agreed, agreed[back])
    loop = opposed & opposed[back] & even & (2 * evidence.direct > evidence.total)
    beyond_present = (agreed > evidence.present) | loop
    controlled = opposed & (~evidence.entangled | (lead[back] > _CONTROLLED))
    echo = np.where(evidence.entangled, _ECHO_IF_ENTANGLED, _ECHO) * lead[back]
    no_echo = loop | controlled | (lead > echo)
    return evidence.lagged & beyond_present & no_echo & (agreed > clutter)


def _clutter(evidence: Evidence, link: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The size that an arrow needs. The pairs beside it that are no links show what shadows reach.

    Shadows that lie within the step are no reason to doubt a clear delay, nor are any if
    allowing for the other series only makes it clearer.
    """
    (agreed, lead), back = _leads(evidence), evidence.back
    shadow = evidence.largest_beside(evidence.direct * ~link)
    delay = agreed * evidence.clear
    delay, lead = np.maximum(delay, delay[back]), np.maximum(lead, lead[back])
    apart = delay > _STANDS_OUT * evidence.largest_beside(lead * ~link)
    apart |= (delay > _AMPLE_DELAY) & (evidence.direct > evidence.total)
    margin = np.where(np.abs(score) > _AGREED, _ABOVE_IF_AGREED, _ABOVE_CLUTTER)
    return shadow * margin * (evidence.entangled & ~apart)


def _in_triangle(evidence: Evidence, among: np.ndarray) -> np.ndarray:
    """Whether both series are linked to a third ``among`` these pairs, as a driver leaves them."""
    if not among.any():
        return among
    ends = evidence.effect, evidence.cause
    linked = sparse.csr_array((1.0 * among, ends))
    return (linked @ linked)[ends] > 0
