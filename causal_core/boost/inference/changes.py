"""The test of whether a link changes, and a description of how.

The terms that let it change are tested given the link itself, with its whole curve. So the test is
of the difference: a link that is merely clearer in some rows does not pass.
"""

from collections.abc import Iterator

import numpy as np

from causal_core.boost.basis.modulations import PART, STEP, Modulation, Times
from causal_core.boost.basis.sources import RAW
from causal_core.boost.fit.least_squares import Fit
from causal_core.boost.fit.search import Model
from causal_core.boost.inference.finding import JOINT, LINEAR, Change, Finding
from causal_core.boost.inference.score_tests import weigh_addition

# A change counts if it explains this much of the effect, and this share of the link.
LEAST_STRENGTH, _LEAST_SHARE = 0.002, 0.02
# A steady curve on a cause's trend or season has a slope that moves, and is only roughly fitted.
_LEAST_BESIDE_RAW = 0.25
_MOSTLY_STEADY = 2.0
_DRIFT_POINTS, _SAME_TIME = 9, 0.03


def find_changes(model: Model, found: Finding) -> Iterator[Change]:
    """Of the causes whose fit has a modulated group, or a joint one that carries much of it."""
    fit, candidates = model.fit, model.fit.products.candidates
    paired = np.array([group for group in fit.terms if group >= len(candidates.kept)], np.int64)
    ends = np.union1d(candidates.series[paired], candidates.partner[paired])
    for cause in ends[(ends >= 0) & ~np.isnan(found.p_value[ends])].tolist():
        own = paired[candidates.holding(cause)[paired]]
        groups = own[candidates.modulated[own] >= 0]
        if not len(groups) and found.shape[cause] == JOINT:
            groups = own[candidates.holding(found.partner[cause])[own]]
        if not len(groups):
            continue
        p_value, gains = weigh_addition(model, _without(fit, groups), groups)
        sources = candidates.design.basis.sources
        has_terms = (sources.kind[sources.series == cause] == RAW).any()
        share = _LEAST_BESIDE_RAW if has_terms and found.shape[cause] != LINEAR else _LEAST_SHARE
        if gains.max() > model.own.rss * max(LEAST_STRENGTH, share * found.strength[cause]):
            groups = groups[np.argsort(-gains, kind="stable")]
            if candidates.modulated[groups[0]] < 0:
                yield Change(cause, p_value, "state", (float(found.partner[cause]),), ())
            else:
                yield describe_change(cause, p_value, candidates.times, *_sizes(fit, cause, groups))


def _without(fit: Fit, groups: np.ndarray) -> Fit:
    """The fit in which the link is steady, though the effect's own level and memory may change."""
    candidates = fit.products.candidates
    laid_out, ends = candidates.design.groups, candidates.ends[groups - len(candidates.kept)]
    places = laid_out.series * (laid_out.lag.max() + 1) + laid_out.lag
    plain = np.flatnonzero(np.isin(places[candidates.kept], places[ends]))
    timed = groups[candidates.modulated[groups] >= 0]
    beside = np.flatnonzero(np.isin(candidates.modulated, candidates.modulated[timed] + 1))
    terms = {group: size for group, size in fit.terms.items() if group not in groups}
    terms |= {group: terms.get(group, 1) for group in beside.tolist()}
    return Fit(fit.products, terms | dict.fromkeys(plain.tolist(), fit.width))


def describe_change(
    cause: int, p_value: float, times: Times, steady: float, course: list[tuple[Modulation, float]]
) -> Change:
    """A link's size is ``steady`` plus each modulation times its slope. The first sets the kind."""
    first, kind = course[0][0], _kind(course[0][0])
    alike = [(each, slope) for each, slope in course if _kind(each) == kind]
    places: tuple[float, ...] = (first.at,)
    part = np.full(1, np.nan)
    if kind == "parts":
        tick, part = np.zeros(2), np.array([np.nan, first.at])
    elif kind == "season":
        tick = np.linspace(0, 1 / first.at, 96, endpoint=False) + times.first
    elif all(each.kind == STEP for each, _ in alike):
        steps = np.unique([each.at for each, _ in alike])
        # Steps that nearly coincide are one, whose time the search found by degrees.
        steps = steps[np.diff(steps, append=np.inf) > _SAME_TIME * times.span]
        tick, places = np.r_[times.first, steps], tuple(steps.tolist())
    else:
        tick, places = times.first + np.linspace(0, times.span - 1, _DRIFT_POINTS), ()
    levels = steady + np.sum([slope * each.values(tick, part) for each, slope in alike], axis=0)
    peak = int(np.abs(levels).argmax())
    if kind == "season":
        places, levels, peak = (first.at, float(tick[peak])), np.roll(levels, -peak)[::8], 0
    return Change(cause, p_value, kind, places, tuple((levels / levels[peak]).tolist()))


def _kind(modulation: Modulation) -> str:
    if modulation.kind == PART:
        return "parts"
    return "season" if modulation.last is None else "time"


def _sizes(
    fit: Fit, cause: int, groups: np.ndarray
) -> tuple[float, list[tuple[Modulation, float]]]:
    """The steady part of a link, and each modulated one, as multiples of the first of those.

    If the steady part is far larger, they are multiples of that: a shift in delay is no reversal.
    """
    candidates, width = fit.products.candidates, fit.width
    fitted = np.zeros((len(candidates), width))
    fitted.ravel()[fit.columns] = fit.coefficients()
    plain = np.flatnonzero(candidates.series[: len(candidates.kept)] == cause)
    curves = np.zeros((1 + len(groups), len(candidates), width))
    curves[0, plain] = fitted[plain]
    bases = candidates.plain(candidates.ends[groups - len(candidates.kept), 0])
    curves[1 + np.arange(len(groups)), bases] = fitted[groups]
    columns = np.flatnonzero(curves.any(axis=0))
    curves = curves.reshape(len(curves), -1)[:, columns]
    gram = curves @ fit.products.cross(columns)[:, columns] @ curves.T
    along = int(gram[0, 0] < _MOSTLY_STEADY * gram[1, 1])
    shared = gram[along] / (gram[along, along] + 1e-300)
    modulations = [candidates.modulations[at] for at in candidates.modulated[groups].tolist()]
    return float(shared[0]), list(zip(modulations, shared[1:].tolist(), strict=True))
