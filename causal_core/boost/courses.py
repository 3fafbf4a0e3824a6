"""`Graph.changes` and `Graph.timeline`: how links change, in words and over time."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from causal_core.boost.basis.plan import Basis
from causal_core.boost.inference.finding import REVERSED, Change, Finding
from causal_core.boost.inference.outcomes import EDGE, LINKED, Outcomes
from causal_core.boost.structure.survey import Structure
from causal_core.correction import Correction
from causal_core.graph import CHANGE_COLUMNS, TIMELINE_COLUMNS
from causal_core.pair_table import typed_table
from causal_core.tables.cadence import SECONDS_IN, name_step
from causal_core.tables.rows import Layout

_MOST_STRETCHES, _FEWEST_ROWS = 16, 40
# How a cycle is named, and how a time within it is shown.
_CYCLES = {"year": ("yearly", "%B"), "week": ("weekly", "%A"), "day": ("daily", "%H:%M")}


def list_changes(
    layout: Layout,
    basis: Basis,
    targets: list[int],
    findings: Sequence[Finding],
    structure: Structure | None,
    outcomes: Outcomes,
    alpha: float,
) -> pd.DataFrame:
    """Every pair that was tested counts in the correction, as a change may reveal its link."""
    found = [(effect, change) for effect, own in enumerate(findings) for change in own.changes]
    verdict, lag, line = outcomes.columns["verdict"], outcomes.columns["lag"], outcomes.line
    found = [(effect, change) for effect, change in found if lag[line[effect], change.cause]]
    told = {frozenset((effect, change.cause)) for effect, change in found}
    for effect, change in structure.changes if structure else ():
        if verdict[line[effect], change.cause] > LINKED or effect not in targets:
            effect, change = change.cause, change._replace(cause=effect)
        if not lag[line[effect], change.cause] and {effect, change.cause} not in told:
            found.append((effect, change))
    p_values = np.array([change.p_value for _, change in found])
    tested = int(np.isfinite(outcomes.columns["p_value"]).sum())
    rates, wanted = Correction(p_values, tested)(p_values), set(targets)
    names = layout.names
    rows = [
        (
            names[change.cause],
            names[effect],
            rate,
            _how(layout, basis, change),
            change.kind,
            change.kind != "time" or abs(change.levels[-1]) > REVERSED,
        )
        for (effect, change), rate in zip(found, rates.tolist(), strict=True)
        if rate <= alpha
        and effect in wanted
        and verdict[outcomes.line[effect], change.cause] <= LINKED
    ]
    return typed_table(sorted(rows, key=lambda row: row[2]), CHANGE_COLUMNS)


def _how(layout: Layout, basis: Basis, change: Change) -> str:
    levels, places = change.levels, change.places
    if change.kind == "state":
        return f"with the state of {layout.names[int(places[0])]}"
    if change.kind == "parts":
        assert basis.selection.by
        words = ("holds only", "is absent", "is reversed", "is stronger", "is weaker")
        return f"between parts: {_move(levels, words)} in {basis.selection.by.key.label(places[0])}"
    low = min(levels)
    swing = "reverses" if low < -REVERSED else "comes and goes" if low < REVERSED else "varies"
    if change.kind == "season":
        cycle = _cycle(layout, places[0])
        peak = f", and is strongest around {_phase(layout, places[0], places[1])}"
        # A link that reverses has two peaks.
        return f"with the season: {swing} {cycle or _length(layout, places[0])}" + peak * (
            bool(cycle) and low > -3 * REVERSED
        )
    if not places:
        return f"over time: gradually {swing}"
    words = ("appears", "ends", "reverses", "strengthens", "weakens")
    steps = zip(pairwise(levels), places, strict=True)
    return "over time: " + ", ".join(
        f"{_move(pair, words)} near {layout.name_tick(int(tick))}" for pair, tick in steps
    )


def _move(levels: Sequence[float], words: Sequence[str]) -> str:
    """``words`` are for a link that appears, ends, reverses, grows and shrinks."""
    before, after = levels
    slight = REVERSED * max(abs(before), abs(after))
    cases = abs(before) < slight, abs(after) < slight, before * after < 0, abs(after) > abs(before)
    return words[(*cases, True).index(True)]


def _unit(layout: Layout, frequency: float) -> str:
    """The unit of the calendar that the cycle lasts, if there are dates."""
    step, dated = layout.step, layout.axis and isinstance(layout.axis.start, str)
    if not (step and dated and step.unit in SECONDS_IN):
        return ""
    period = name_step(step.count * SECONDS_IN[step.unit] / frequency, 0.005)
    return period.unit if period.count == 1 and period.unit in _CYCLES else ""


def _cycle(layout: Layout, frequency: float) -> str:
    unit = _unit(layout, frequency)
    return unit and _CYCLES[unit][0]


def _length(layout: Layout, frequency: float) -> str:
    steps = float(f"{1 / frequency:.3g}")
    return f"every {layout.step.describe(steps) if layout.step else f'{steps:g} rows'}"


def _phase(layout: Layout, frequency: float, tick: float) -> str:
    if unit := _unit(layout, frequency):
        assert layout.axis
        return pd.Timestamp(layout.axis.on_clock(np.array([round(tick)]))[0]).strftime(
            _CYCLES[unit][1]
        )
    return layout.name_tick(round(tick))


def build_timeline(
    layout: Layout, targets: list[int], findings: Sequence[Finding], outcomes: Outcomes
) -> pd.DataFrame:
    """An undecided link stands once."""
    verdict, names, wanted = outcomes.columns["verdict"], layout.names, set(targets)
    rows, seen, labels = [], set(), dict[float, str]()
    for (effect, cause), course in outcomes.courses.items():
        kind = verdict[outcomes.line[effect], cause]
        if effect not in wanted or kind > LINKED or (kind != EDGE and (cause, effect) in seen):
            continue
        seen.add((effect, cause))
        changes = findings[effect].changes * bool(
            outcomes.columns["lag"][outcomes.line[effect], cause]
        )
        cycles = [
            each.places[0] for each in changes if (each.cause, each.kind) == (cause, "season")
        ]
        course = course[:, course[3] > 0]
        count = int(np.clip(course[3].sum() // _FEWEST_ROWS, 1, _MOST_STRETCHES))
        cuts = np.arange(0, course.shape[1], 1 if cycles else -(-course.shape[1] // count))
        both, own, other, sizes = np.add.reduceat(course[:4], cuts, axis=1)
        if cycles:
            starts = [_phase(layout, cycles[0], tick) for tick in course[4].tolist()]
        elif layout.n_runs > 1:
            starts = [f"row {row + 1:,.0f}" for row in (np.cumsum(sizes) - sizes).tolist()]
        else:
            ticks = course[4, cuts].tolist()
            labels |= {tick: layout.name_tick(int(tick)) for tick in ticks if tick not in labels}
            starts = [labels[tick] for tick in ticks]
        figures = zip(
            starts, sizes.tolist(), (both / np.sqrt(own * other + 1e-300)).tolist(), strict=True
        )
        rows += [
            (names[cause], names[effect], ("time", "cycle")[bool(cycles)], *each)
            for each in figures
        ]
    return typed_table(rows, TIMELINE_COLUMNS)
