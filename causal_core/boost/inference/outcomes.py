"""What is said of every ordered pair: its test, its description and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_core.boost.basis.plan import Basis
from causal_core.boost.inference.curves import signs
from causal_core.boost.inference.evidence import (
    SAME_STEP_WEIGHT,
    Evidence,
    Lagged,
    gather_evidence,
    past_alone,
)
from causal_core.boost.inference.finding import VARIANCE, Finding, SpreadLink
from causal_core.boost.inference.keeping import Pair, Support, share_kept, weigh_draws
from causal_core.boost.inference.orientation import Directions, orient
from causal_core.boost.inference.ranking import faint_scores
from causal_core.boost.inference.spreads import LEAST_SPREAD
from causal_core.boost.inference.stability import by_chance
from causal_core.boost.inference.verdicts import SMALL, bar_for_faint, judge
from causal_core.boost.structure.survey import Structure
from causal_core.correction import Correction
from causal_core.pair_table import REQUIRED, forbidden_pairs, in_blocks, required_pairs
from causal_core.settings import Settings
from causal_core.tables.rows import Layout

EDGE, LINKED, WEAK, NONE, UNTESTABLE = range(5)
_DESCRIPTION = ("lag", "strength", "shape", "partner")
# How much of its size counts in a pair's score, and how much of its past's strength always does.
_UNDECIDED_SHARE, _WEAK_SHARE, _PAST_SHARE = 0.4, 0.05, 0.3
# A test of the spread may raise this share of a pair's false alarms.
_SPREAD_WEIGHT = 0.05


@dataclass(frozen=True)
class Outcomes:
    """Arrays have a ``line`` for each series that was examined, and a place for each cause.

    Attributes:
        columns: The fields of `Finding` that describe a link, at lag 0 where it is within a step;
            and ``sign``, ``p_value``, ``q_value``, ``score``, ``verdict``, ``reason`` and
            ``stability``.
        barred: The pairs that the user ruled out.
        within: The pairs of the ``evidence`` that are links, and significant within a step.
        courses: The `Trace.course` of each significant pair.
        present_curves: The source and the coefficients of each pair that is described at lag 0.
    """

    line: np.ndarray
    columns: dict[str, np.ndarray]
    barred: np.ndarray
    evidence: Evidence
    directions: Directions
    within: np.ndarray
    courses: dict[Pair, np.ndarray]
    present_curves: dict[Pair, tuple[int, np.ndarray]]


def decide(
    layout: Layout,
    settings: Settings,
    basis: Basis,
    examined: list[int],
    findings: Sequence[Finding],
    structure: Structure | None,
    correction: Correction | None = None,
) -> Outcomes:
    """``findings`` has one for every series, which is blank unless it was ``examined``.

    ``correction`` is that of a larger family, if `tested_p_values` is part of one.
    """
    every, same_time = np.arange(len(findings)), bool(settings.same_time)
    effects, line = _lines(examined, len(findings))
    p_value = tested_p_values(examined, findings, structure, same_time)
    correction = correction or Correction(p_value)
    q_value, bar = correction(p_value), correction.bar(settings.alpha)

    def stacked(name: str) -> np.ndarray:
        return np.array([getattr(findings[effect], name) for effect in effects.tolist()])

    columns, past = {name: stacked(name) for name in _DESCRIPTION}, stacked("p_value")
    blocks = in_blocks(effects.tolist(), len(findings))
    sign = np.vstack([_signs(layout, basis, findings, some) for some in blocks])
    tests = Lagged(effects, line, past, columns["strength"], stacked("alone"), sign)
    n_rows = max(finding.n_rows for finding in findings)
    score, faint_bar = faint_scores(tests, n_rows), bar_for_faint(bar, n_rows)
    evidence = gather_evidence(tests, structure, q_value <= settings.alpha, bar, same_time)
    del tests  # Among thousands of series, its arrays are worth freeing.
    at, back = (line[evidence.effect], evidence.cause), evidence.back

    barred = forbidden_pairs(layout, effects.tolist(), settings)
    barred[len(examined) :] = False
    required = required_pairs(layout, effects.tolist(), settings) & ~np.isnan(past)
    driven = structure.driven if structure else np.zeros(len(findings), bool)
    filled = np.isin(every, basis.variables.series[basis.variables.filled > 0])
    fault, size, least = judge(evidence, driven)
    link = fault == ""
    directions = orient(evidence, link, barred[at], driven, filled)
    arrow = directions.arrow & ~(required[at][back] & ~directions.arrow[back]) | required[at]
    undecided = link & ~arrow & ~arrow[back] & ~barred[at] & ~np.isnan(past[at])

    # A link within a step belongs to the row of its direction, or to both if it has none.
    present = evidence.close & (arrow | ~arrow[back]) & ~np.isnan(past[at])
    if same_time:
        alone = past_alone(past[at])
        without = tuple(each[~present & (alone > p_value[at])] for each in at)
        p_value[without] = past_alone(past[without])
        q_value[without] = correction(p_value[without])
    for values in (p_value, q_value):
        values[at] = np.where(undecided, np.fmin(values[at], values[at][back]), values[at])
    no_delay = ~evidence.lagged & (arrow | ~evidence.lagged[back])
    now = present & (evidence.within | no_delay)
    curves = {}
    if structure and now.any():
        own, place = (at[0][now], at[1][now]), evidence.surveyed[now]
        source = np.searchsorted(basis.sources.series, own[1])
        columns["lag"][own], columns["partner"][own] = 0, -1
        columns["strength"][own], columns["shape"][own] = size[now], structure.curved[place]
        pairs = zip(evidence.effect[now].tolist(), own[1].tolist(), strict=True)
        fits = zip(source.tolist(), structure.coefficients[place].astype(np.float32), strict=True)
        curves = dict(zip(pairs, fits, strict=True))
        sign[own] = signs(basis.sources, source, structure.coefficients[place])

    verdict = np.where(np.isnan(p_value) & ~barred, UNTESTABLE, NONE).astype(np.int8)
    weak = evidence.lagged | present
    verdict[at] = np.select([arrow, undecided, weak], [EDGE, LINKED, WEAK], verdict[at])
    reason = np.full(p_value.shape, "", dtype=object)
    reason[at] = np.where(link, directions.reason, fault) * (verdict[at] < NONE)
    verdict[required], reason[required] = EDGE, REQUIRED
    tilted = _UNDECIDED_SHARE * (1 + directions.score)
    share = np.select([arrow, undecided, weak], [1, tilted, _WEAK_SHARE * tilted], 0)
    own_size = np.where(
        evidence.entangled & ~arrow[back], size, np.minimum(evidence.strength, size)
    )
    score[at] += np.maximum(own_size * share, _PAST_SHARE * evidence.strength)
    columns |= {"sign": sign, "p_value": p_value, "q_value": q_value, "score": score}
    columns |= {"verdict": verdict, "reason": reason, "stability": by_chance(p_value, faint_bar)}

    could_count = (verdict[at] != WEAK) | (fault == SMALL)
    least = np.where(could_count, least / (size + 1e-300), np.inf)
    support = Support(present, now, undecided, least)
    stability, courses = weigh_draws(findings, structure, evidence, support, bar, faint_bar)
    for (effect, cause), kept in stability.items():
        columns["stability"][line[effect], cause] = kept
    apart = ~barred & _are_apart(structure, effects)
    for effect in examined:
        told = {name: each[line[effect]] for name, each in columns.items()}
        for found in findings[effect].spreads:
            if apart[line[effect], found.cause] and _mark_spread(told, found, correction, bar):
                courses[effect, found.cause] = found.trace.course
    within = evidence.close & (arrow | undecided)
    return Outcomes(line, columns, barred, evidence, directions, within, courses, curves)


def tested_p_values(
    examined: list[int], findings: Sequence[Finding], structure: Structure | None, same_time: bool
) -> np.ndarray:
    """One p-value for a cause's past and its present, by a weighted Bonferroni rule."""
    effects, line = _lines(examined, len(findings))
    p_value = np.array([findings[effect].p_value for effect in effects.tolist()])
    if same_time:
        p_value = past_alone(p_value)
    if same_time and structure:
        at = line[structure.effect], structure.cause
        p_value[at] = np.minimum(p_value[at], structure.p_value / SAME_STEP_WEIGHT)
    return p_value


def _signs(
    layout: Layout, basis: Basis, findings: Sequence[Finding], effects: list[int]
) -> np.ndarray:
    """A line for each effect. One of more than two categories has no signs."""
    some = [findings[effect] for effect in effects]
    signed = np.array([each.signed & ~np.isnan(each.p_value) for each in some])
    signed[[len(layout.columns[effect].levels) > 2 for effect in effects]] = False
    source = np.array([each.source for each in some])[signed]
    sign = np.zeros(signed.shape, np.int8)
    sign[signed] = signs(
        basis.sources, source, np.array([each.coefficients for each in some])[signed]
    )
    return sign


def _lines(examined: list[int], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The ``effects`` and the ``line`` of `Lagged`."""
    line = np.full(count, len(examined))
    line[examined] = range(len(examined))
    return np.r_[examined, np.setdiff1d(np.arange(count), examined)[:1]], line


def _are_apart(structure: Structure | None, effects: np.ndarray) -> np.ndarray | bool:
    """Among series that move together within a step, each one's loudness spills into the rest."""
    if structure is None:
        return True
    group = structure.group * structure.entangled
    return (group[effects, None] != group) | (group == 0)


def _mark_spread(
    columns: dict[str, np.ndarray], found: SpreadLink, correction: Correction, bar: float
) -> bool:
    """Make it an edge in an effect's line, if it is a discovery and the mean shows nothing."""
    p_value = found.p_value / _SPREAD_WEIGHT
    if p_value > bar or columns["verdict"][found.cause] != NONE:
        return False
    figures = {"lag": found.lag, "strength": found.strength, "score": found.strength}
    figures |= {"sign": found.sign, "shape": VARIANCE, "partner": -1, "verdict": EDGE}
    figures |= {"p_value": p_value, "q_value": float(correction(np.array(p_value)))}
    figures["stability"] = share_kept(
        [(found.trace, p_value)], bar, [LEAST_SPREAD / found.strength] * 2
    )
    for name, value in figures.items():
        columns[name][found.cause] = value
    return True
