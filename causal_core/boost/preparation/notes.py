"""The notes that say which deterministic terms were taken out, and of which series."""

from collections.abc import Iterator

import numpy as np

from causal_core.boost.preparation.course import is_too_long
from causal_core.boost.preparation.plan import Preparation
from causal_core.notes import Note, list_names
from causal_core.tables.rows import Layout

_MOST_NAMED = 6


def deterministic_notes(
    layout: Layout, preparation: Preparation, shifts: set[tuple[int, int, int]]
) -> Iterator[Note]:
    """``shifts`` holds the run, tick and series of those found outside the sample."""
    terms, series = preparation.terms, preparation.variables.series

    def having(mask: np.ndarray) -> tuple[str, ...]:
        return tuple(layout.names[i] for i in np.unique(series[mask]))

    tiled = layout.n_rows >= 1.5 * preparation.tile
    segment = "each run" if layout.n_runs > 1 else "each stretch of rows"
    within = f", within {segment}" * (layout.n_runs > 1 or tiled)
    if terms.slow > 1:
        for shape, mask in (
            ("straight", terms.polynomials == 2),
            ("curved", terms.polynomials > 2),
        ):
            if names := having(mask):
                text = f"A {shape} trend was taken out of {list_names(names)}{within}."
                yield Note("trends", text, names)
    elif terms.slow and (layout.n_runs > 1 or (tiled and not len(terms.shifts))):
        yield Note("levels", f"Levels differ, so the level of {segment} was taken out.")
    if is_too_long(layout):
        text = (
            "The runs are too long to compare in full. Smooth trends and seasons were allowed for, "
            "but events that strike all runs at the same times could make false links."
        )
        yield Note("long runs", text, level="warning")
    if preparation.course:
        yield Note("trends", "The course that the runs share over time was taken out.")
    if seasonal := having(terms.seasonal):
        periods = _periods([1 / f for f in terms.frequencies] + [terms.period] * bool(terms.period))
        step = layout.step
        sizes = [_rounded(period * (step.count if step else 1)) for period in periods]
        unit = f"{step.unit}s" if step else "rows"
        text = f"Seasons of {list_names(sizes, _MOST_NAMED)} {unit} were taken out of"
        yield Note("seasons", f"{text} {list_names(seasonal)}.", seasonal)
    if np.isfinite(preparation.shocks.common):
        text = "Passing shocks strike the series together; the few rows after each were left out."
        yield Note("shocks", text)
    own = terms.shifts
    shifts = shifts | {(own.run[i], own.tick[i], series[j]) for i, j in np.argwhere(own.moves)}
    if shifts:
        yield _shifts_note(layout, sorted(shifts))


def _shifts_note(layout: Layout, shifts: list[tuple[int, int, int]]) -> Note:
    moved: dict[tuple[int, int], list[str]] = {}
    for run, tick, series in shifts:
        moved.setdefault((run, tick), []).append(layout.names[series])
    cases = []
    for (run, tick), names in list(moved.items())[:_MOST_NAMED]:
        when = layout.name_tick(int(tick))
        where = f" of run {run + 1:,}" * (layout.n_runs > 1)
        cases.append(f"{list_names(names, _MOST_NAMED)} at {when}{where}")
    cases += [f"{len(moved) - len(cases)} more"] * (len(moved) > len(cases))
    named = tuple(layout.names[series] for series in sorted({each[2] for each in shifts}))
    return Note("level shifts", f"Level shifts were taken out: {'; '.join(cases)}.", named)


def _periods(periods: list[float]) -> list[float]:
    """Longest first, and without the overtones that only give a longer one its shape."""
    kept: list[float] = []
    for period in sorted(periods, reverse=True):
        cycles = np.array(kept) / period
        if (
            not (np.abs(cycles - np.round(cycles)) < 0.01 * cycles).any()
            or np.isclose(cycles, 7, rtol=0.01).any()
        ):
            kept.append(period)
    return kept


def _rounded(number: float) -> str:
    return f"{number:.3g}" if number < 100 else f"{number:,.0f}"
