"""Each pair's stability and course, from the blocks of whatever evidence speaks for it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from causal_core.boost.inference.evidence import CLEAR, SAME_STEP_WEIGHT, Evidence, past_alone
from causal_core.boost.inference.finding import Finding, Trace
from causal_core.boost.inference.stability import needed, redraw
from causal_core.boost.structure.survey import Structure

Pair = tuple[int, int]
"""An effect and a cause."""


class Support(NamedTuple):
    """An entry per pair of an `Evidence`.

    Attributes:
        present: Whether its dependence within a step speaks for it, and ``mainly`` if above all.
        either: Whether the reverse's past does too, as it is undecided.
        least: The multiple of its size that it needs, in a line if its test is clear and another if
            not; infinite if no size would do.
    """

    present: np.ndarray
    mainly: np.ndarray
    either: np.ndarray
    least: np.ndarray


def weigh_draws(
    findings: Sequence[Finding],
    structure: Structure | None,
    evidence: Evidence,
    support: Support,
    bar: float,
    faint_bar: float,
) -> tuple[dict[Pair, float], dict[Pair, np.ndarray]]:
    """The stability of each pair that has blocks, and the course of those in the evidence."""
    past = {
        (effect, trace.cause): (trace, float(past_alone(finding.p_value[trace.cause])))
        for effect, finding in enumerate(findings)
        for trace in finding.traces
    }
    stability, courses = {}, {}
    for at, pair in enumerate(zip(evidence.effect.tolist(), evidence.cause.tolist(), strict=True)):
        tests = [
            past[each] for each in (pair, pair[::-1])[: 1 + int(support.either[at])] if each in past
        ]
        tests.sort(key=lambda test: test[1])
        if structure and support.present[at]:
            now = _within_step(structure, evidence.surveyed[[at, evidence.back[at]]])
            tests = [now, *tests] if support.mainly[at] else [*tests, now]
        if tests:
            stability[pair] = share_kept(tests, bar, support.least[:, at])
            courses[pair] = tests[0][0].course
    rest = {
        pair: share_kept([test], faint_bar) for pair, test in past.items() if pair not in stability
    }
    return stability | rest, courses


def share_kept(
    tests: list[tuple[Trace, float]], bar: float, least: Iterable[float] = (0, 0)
) -> float:
    """The share of draws in which any of a pair's tests, each with its p-value, keeps it."""
    ways, kept = list(zip((CLEAR * bar, bar), least, strict=True)), []
    for trace, p_value in tests:
        enough = min(max(needed(trace.statistic, p_value, level), size) for level, size in ways)
        kept.append(redraw(trace.evidence, trace.statistic) > enough)
    return float(np.any(kept, axis=0).mean())


def _within_step(structure: Structure, places: np.ndarray) -> tuple[Trace, float]:
    """Of the pair's two directions, the one whose curve explains more."""
    sums = structure.blocks[places].astype(float)
    both, own, other = sums[:, :3].sum(axis=2).T
    best, p_value = sums[(both**2 / (own * other + 1e-300)).argmax()], structure.p_value[places[0]]
    trace = Trace(-1, float(chdtri(1, max(p_value, 1e-300))), best[:3], best)
    return trace, float(p_value / SAME_STEP_WEIGHT)
