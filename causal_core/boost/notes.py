"""The notes that go with a result: what was done to the data, and how to read what came out."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from causal_core.boost.basis.lags import MOST_FAR_LAGS, NEAR_LAGS
from causal_core.boost.basis.sources import CHANGE
from causal_core.boost.inference.finding import Finding
from causal_core.boost.preparation.deterministic import has_long_runs
from causal_core.boost.preparation.variables import MOST_LEVELS
from causal_core.boost.profile import Profile
from causal_core.notes import Note, list_names
from causal_core.tables.rows import Layout

_HARD_TO_FIND = 0.1


def data_notes(layout: Layout, profile: Profile, findings: dict[int, Finding]) -> Iterator[Note]:
    names, basis = layout.names, profile.basis
    by_reason: dict[str, list[str]] = {}
    reasons = {effect: found.reason for effect, found in findings.items() if found.reason}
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
        if len(basis.lags) >= NEAR_LAGS + MOST_FAR_LAGS:
            text = "More lags matter than can be chosen, and one left out may make false links"
            yield Note(
                "lag limit", f"{text}; give a maximum lag to test them all.", level="warning"
            )
    usable = [c for i, c in enumerate(layout.columns) if i not in profile.reasons]
    if holed := tuple(column.name for column in usable if column.missing):
        fewest = min((finding.n_rows for finding in findings.values() if finding.n_rows), default=0)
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
    variables, sources = basis.variables, basis.sources
    spans = np.array([column.high - column.low for column in layout.columns])[variables.series]
    pulled = np.isnan(variables.level) & (variables.high - variables.low < spans)
    if wild := tuple(names[i] for i in variables.series[pulled]):
        text = f"Values far beyond all the others were pulled in, in {list_names(wild)}."
        yield Note("outliers", text, wild)
    if walks := tuple(names[i] for i in sources.series[sources.kind == CHANGE]):
        text = f"Changes were tested as well as levels for {list_names(walks)}, which wander"
        yield Note("random walks", f"{text}{'s' * (len(walks) == 1)} like a random walk.", walks)
    yield from _deterministic_notes(layout, profile)


def power_notes(n_rows: int, n_tests: int, alpha: float, n_edges: int) -> Iterator[Note]:
    """Say how strong a lone link must be to be found four times in five."""
    if not n_tests:
        return
    needed = (0.84 - ndtri(alpha / n_tests / 12)) ** 2
    reach = 1 - np.exp(-needed / max(n_rows, 1))
    size = f"a link must explain about {100 * reach:.2g}% of an effect to be found reliably"
    if reach > _HARD_TO_FIND:
        text = f"The rows are too few to find most links: with {n_rows:,} usable rows, {size}."
        yield Note("power", f"{text} No edge does not mean no effect.", level="warning")
    elif not n_edges:
        text = f"With {n_rows:,} usable rows, {size}; weaker or slower ones may still exist."
        yield Note("power", text)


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


def fast_effect_notes(
    names: list[str], correlation: np.ndarray, n_rows: int, same_time: bool
) -> Iterator[Note]:
    """``correlation`` is that of the residuals of the series named."""
    strong = np.abs(correlation) > max(0.3, 5.5 / np.sqrt(max(n_rows, 1)))
    np.fill_diagonal(strong, False)
    advice = "see the same-time links" if same_time else "ask for same-time links (--same-time)"
    if group := tuple(name for name, variable in zip(names, strong, strict=True) if variable.any()):
        yield Note(
            "fast effects",
            f"{list_names(group)} move together within a step (their residuals correlate up to "
            f"{np.abs(correlation[strong]).max():.2f}): effects among them are faster than the "
            "sampling, or they share a driver. Lags show such links only in part; sample more "
            f"often, or {advice}.",
            group,
            "warning",
        )


def _deterministic_notes(layout: Layout, profile: Profile) -> Iterator[Note]:
    deterministic = profile.basis.deterministic
    segment = "each run" if layout.n_runs > 1 else "each segment of rows"
    if deterministic.slow > 1:
        within = f" within {segment}" * (layout.n_runs > 1 or bool(profile.shortlists))
        shape = "straight" if deterministic.slow == 2 else "curved"
        yield Note("trends", f"A {shape} trend was taken out of every series{within}.")
    elif deterministic.slow and (layout.n_runs > 1 or profile.shortlists):
        yield Note("levels", f"Levels differ, so the level of {segment} was taken out.")
    if profile.shortlists and has_long_runs(layout):
        text = (
            "The runs are too long to compare in full. Smooth trends and seasons were allowed for, "
            "but events that strike all runs at the same times could make false links."
        )
        yield Note("long runs", text, level="warning")
    if deterministic.shared:
        yield Note("trends", "The course that the runs share over time was taken out.")
    if deterministic.frequencies:
        step = layout.step
        periods = sorted((1 / frequency for frequency in deterministic.frequencies), reverse=True)
        sizes = list_names(
            [_rounded(period * (step.count if step else 1)) for period in periods], 6
        )
        unit = f"{step.unit}s" if step else "rows"
        yield Note("seasons", f"Seasons of {sizes} {unit} were taken out of every series.")
    if deterministic.period:
        yield Note(
            "seasons", f"A pattern that repeats every {deterministic.period} rows was taken out."
        )
    if np.isfinite(profile.basis.shocks.common):
        text = "Passing shocks strike the series together; the few rows after each were left out."
        yield Note("shocks", text)
    if profile.shifts:
        rows = list_names([f"{step + 1:,}" for step in profile.shifts], 6)
        where = "" if profile.shortlists else f", at row {rows} in time order"
        yield Note("level shifts", f"Level shifts were taken out of every series{where}.")


def _rounded(number: float) -> str:
    return f"{number:.3g}" if number < 100 else f"{number:,.0f}"
