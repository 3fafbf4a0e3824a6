"""The notes that go with a result: what was done to the data, and how to read what came out."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from causal_core.boost.basis.lags import MOST_FAR_LAGS
from causal_core.boost.basis.sources import CHANGE
from causal_core.boost.inference.finding import Finding
from causal_core.boost.preparation.filling import CARRIED, INTERPOLATED
from causal_core.boost.preparation.notes import deterministic_notes
from causal_core.boost.preparation.variables import MOST_LEVELS
from causal_core.boost.profile import Profile
from causal_core.boost.structure.survey import Structure
from causal_core.notes import Note, list_names
from causal_core.tables.rows import Layout

LEFT_IN = Note(
    "trends",
    "Trends, seasons and level shifts were left in, as asked: a shared one may seem a link.",
    level="warning",
)
_HARD_TO_FIND = 0.1
_FAST, _CLEARLY_FAST = 0.09, 1e-7


def data_notes(
    layout: Layout, profile: Profile, findings: Sequence[Finding], same_time: bool
) -> Iterator[Note]:
    names, basis = layout.names, profile.basis
    by_reason: dict[str, list[str]] = {}
    reasons = {effect: found.reason for effect, found in enumerate(findings) if found.reason}
    for series, reason in sorted((reasons | profile.reasons).items()):
        by_reason.setdefault(reason, []).append(names[series])
    for reason, group in by_reason.items():
        role = "" if reason in profile.reasons.values() else " as an effect"
        subject = group[0] if len(group) == 1 else f"Each of {list_names(group)}"
        yield Note(
            "untestable", f"{subject} {reason}, and was not tested{role}.", tuple(group), "warning"
        )
    if basis.searched:
        lags = list_names([str(lag) for lag in basis.lags], 20)
        span = f" ({layout.step.describe(basis.searched)})" if layout.step else ""
        yield Note(
            "lags",
            f"Lags up to {basis.searched}{span} were searched, and {lags} chosen: the maximum "
            f"lag is {max(basis.lags)}.",
        )
        if len(basis.lags) >= basis.near + MOST_FAR_LAGS:
            text = "More lags matter than can be chosen, and one left out may make false links"
            yield Note(
                "lag limit", f"{text}; give a maximum lag to test them all.", level="warning"
            )
    usable = [c for i, c in enumerate(layout.columns) if i not in profile.reasons]
    if holed := tuple(column.name for column in usable if column.missing):
        fewest = min((finding.n_rows for finding in findings if finding.n_rows), default=0)
        yield Note(
            "missing",
            f"Values are missing in {list_names(holed)}. A missing effect was never filled; a "
            "missing earlier value was forecast from that series' own past, unless the model "
            f"depends on it. Each effect used at least {fewest:,} rows.",
            holed,
        )
    if many := tuple(column.name for column in usable if len(column.levels) > MOST_LEVELS):
        text = f"Only the {MOST_LEVELS} commonest categories of {list_names(many)} were told apart."
        yield Note("categories", text, many)
    if same_time and (labelled := tuple(c.name for c in usable if len(c.levels) > 2)):
        text = "Links within one step are not sought for a series of more than two categories"
        yield Note("same step", f"{text}: {list_names(labelled)}.", labelled)
    variables, sources = basis.variables, basis.sources
    spans = np.array([column.high - column.low for column in layout.columns])[variables.series]
    pulled = np.isnan(variables.level) & ~variables.meter & (variables.high - variables.low < spans)
    if wild := tuple(names[i] for i in variables.series[pulled]):
        text = f"Values far beyond all the others were pulled in, in {list_names(wild)}."
        yield Note("outliers", text, wild)
    if walks := tuple(names[i] for i in sources.series[sources.kind == CHANGE]):
        text = f"Changes were tested as well as levels for {list_names(walks)}, which wander"
        yield Note("random walks", f"{text}{'s' * (len(walks) == 1)} like a random walk.", walks)
    if meters := tuple(names[i] for i in variables.series[variables.meter]):
        text = "Running totals were analysed by their increase in each step, without their resets"
        yield Note("meters", f"{text}: {list_names(meters)}.", meters)
    for kind, how in ((CARRIED, "carried forward"), (INTERPOLATED, "interpolated")):
        if filled := tuple(names[i] for i in variables.series[variables.filled == kind]):
            text = f"Values that were {how} between measurements were taken as missing"
            yield Note("filled", f"{text}, in {list_names(filled)}.", filled)
    repeating = {*profile.stuck, *(at for at, found in enumerate(findings) if found.stuck)}
    if stuck := tuple(names[i] for i in sorted(repeating)):
        text = (
            f"Long stretches of one repeated value were taken as missing, in {list_names(stuck)}."
        )
        yield Note("stuck", text, stuck, "warning")
    shifts = {
        (run, tick, at) for at, found in enumerate(findings) for run, tick in found.shifts.tolist()
    }
    yield from deterministic_notes(layout, basis.preparation, shifts)


def power_notes(
    n_rows: int, n_tests: int, alpha: float, n_edges: int, uneven: list[tuple[str, str]]
) -> Iterator[Note]:
    """Say how strong a lone link must be to be found four times in five.

    ``uneven`` holds the pairs that would have been found, had their noise been steady.
    """
    if not n_tests:
        return
    needed = (0.84 - ndtri(alpha / n_tests / 12)) ** 2
    reach = 1 - np.exp(-needed / max(n_rows, 1))
    size = f"a link must explain about {100 * reach:.2g}% of an effect to be found reliably"
    if uneven:
        pairs = list_names([f"{cause} -> {effect}" for cause, effect in uneven], 4)
        size += f" (more where it rests on a few noisy rows, as with {pairs})"
    if reach > _HARD_TO_FIND:
        text = f"The rows are too few to find most links: with {n_rows:,} usable rows, {size}."
        yield Note("power", f"{text} No edge does not mean no effect.", level="warning")
    elif not n_edges:
        text = f"With {n_rows:,} usable rows, {size}; weaker or slower ones may still exist."
        yield Note("power", text)


def when_note(conditions: tuple[str, ...], n_rows: int) -> Note:
    which = f"with {' and '.join(conditions)}" if conditions else "of the mask"
    return Note(
        "when",
        f"Only the {n_rows:,} usable rows {which} count as effects. Causes reach back past them, "
        "and trends and seasons come from the other rows too.",
    )


def twin_notes(names: tuple[str, ...], twins: list[tuple[int, int, int]]) -> Iterator[Note]:
    """``twins`` holds an effect, and two causes of which either would explain it."""
    if twins:
        cases = [f"{' or '.join(sorted((names[a], names[b])))} on {names[e]}" for e, a, b in twins]
        yield Note(
            "twins",
            f"There is an effect of {list_names(sorted(cases), 6)}, but the two causes are too "
            "alike to tell which, so neither is an edge. Leave one out, or forbid its link.",
            tuple(sorted({names[i] for twin in twins for i in twin})),
            "warning",
        )


def structure_notes(layout: Layout, structure: Structure, same_time: bool) -> Iterator[Note]:
    names = layout.names
    for step in np.unique(structure.step[structure.step > 1]).tolist():
        slow = tuple(names[i] for i in np.flatnonzero(structure.step == step))
        span = f" ({layout.step.describe(step)})" if layout.step else ""
        yield Note(
            "time scale",
            f"The rows are far closer than {list_names(slow, 6)} act on each other, so their links "
            f"were weighed on means over {step} rows{span} too.",
            slow,
        )
    if driven := tuple(names[i] for i in np.flatnonzero(structure.driven)):
        yield Note(
            "hidden drivers",
            "Something that is not in the table moves several series. It was estimated and allowed "
            "for; links among those series are surer if you can add it as a column.",
            driven,
            "warning",
        )
    fast = (structure.dependence.present > _FAST) & (structure.p_value < _CLEARLY_FAST)
    if not same_time and (group := tuple(names[i] for i in np.unique(structure.effect[fast]))):
        yield Note(
            "fast effects",
            f"{list_names(group)} move together within a step. Lags show such links only in part; "
            "leave same-time links on to see them.",
            group,
            "warning",
        )
