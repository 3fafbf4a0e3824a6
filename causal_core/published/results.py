"""From the findings of a published method to its graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_core.correction import false_discovery_rates
from causal_core.graph import CURVE_COLUMNS, Graph
from causal_core.notes import Note, list_names
from causal_core.pair_table import (
    FORBIDDEN,
    REQUIRED,
    build_lag_profiles,
    build_tests,
    forbidden_pairs,
    required_pairs,
)
from causal_core.published.describing import Description
from causal_core.published.lagged import Design, why_left_out
from causal_core.settings import Settings
from causal_core.tables.rows import Layout


@dataclass(frozen=True)
class Tests:
    """The tests of one effect, with a place per series of the design.

    A cause that could not be tested has a reason; the figures at its place mean nothing.
    """

    statistic: np.ndarray
    p_value: np.ndarray
    strength: np.ndarray
    reasons: tuple[str, ...]
    description: Description


@dataclass(frozen=True)
class Finding:
    """``tests`` is None for an effect that is left out of the design."""

    effect: int
    n_rows: int
    tests: Tests | None


def build_graph(
    layout: Layout,
    settings: Settings,
    design: Design,
    findings: Sequence[Finding],
    *,
    is_edge: Callable[[np.ndarray, np.ndarray], np.ndarray],
    notes: Sequence[Note],
    stages: pd.DataFrame | None = None,
) -> Graph:
    """``is_edge`` takes the p-values and the q-values, and says which pairs are edges."""
    effects = [finding.effect for finding in findings]
    columns = _spread(layout, design, findings)
    columns["reason"][forbidden_pairs(layout, effects, settings)] = FORBIDDEN
    untested = columns["reason"] != ""
    untested[np.arange(len(effects)), effects] = True
    for key in ("lag", "strength", "score"):
        columns[key][untested] = 0
    p_values = columns["p_value"]
    p_values[untested] = np.nan
    columns["q_value"] = false_discovery_rates(p_values)
    required = required_pairs(layout, effects, settings) & ~untested
    columns["reason"][required] = REQUIRED
    edges = is_edge(p_values, columns["q_value"]) | required
    columns["sign"][~edges] = columns["shape"][~edges] = ""
    untestable = untested & (columns["reason"] != FORBIDDEN)
    columns["verdict"] = np.select([edges, untestable], ["edge", "untestable"], "none")

    links = [
        (int(cause), finding.effect, finding.tests.description)
        for finding, line in zip(findings, edges, strict=True)
        if finding.tests is not None
        for cause in np.flatnonzero(line[design.series])
    ]
    by_lag = [(design.series[c], effect, how.lag_strengths[c]) for c, effect, how in links]
    n_rows = findings[0].n_rows
    return Graph(
        tests=build_tests(layout, effects, columns),
        names=layout.names,
        settings=settings,
        max_lag=design.lag,
        n_rows=n_rows,
        step=layout.step,
        notes=(*layout.notes, *_data_notes(layout, design, n_rows), *notes),
        lag_profiles=build_lag_profiles(layout, range(1, design.lag + 1), by_lag),
        curves=_curves(layout, design, links),
        stages=stages,
    )


def _spread(layout: Layout, design: Design, findings: Sequence[Finding]) -> dict[str, np.ndarray]:
    """The findings as arrays with a line per effect and a place per series of the layout."""
    shape = (len(findings), len(layout.columns))
    columns = {key: np.zeros(shape) for key in ("strength", "p_value", "score")}
    columns |= {key: np.full(shape, "", dtype=object) for key in ("sign", "shape", "reason")}
    columns["lag"] = np.zeros(shape, dtype=np.int64)
    left_out = [why_left_out(column, layout.n_rows) for column in layout.columns]
    columns["reason"][:] = left_out
    for line, finding in enumerate(findings):
        if (tests := finding.tests) is None:
            columns["reason"][line] = left_out[finding.effect]
            continue
        for key, values in {
            "lag": tests.description.lag_strengths.argmax(axis=1) + 1,
            "strength": np.clip(tests.strength, 0, 1),
            "sign": tests.description.sign,
            "shape": tests.description.shape,
            "p_value": tests.p_value,
            "score": np.maximum(tests.statistic, 0),
            "reason": tests.reasons,
        }.items():
            columns[key][line, design.series] = values
    return columns


def _curves(
    layout: Layout, design: Design, links: list[tuple[int, int, Description]]
) -> pd.DataFrame:
    points = []
    for cause, effect, how in links:
        column = layout.columns[design.series[cause]]
        grid = design.grid[cause]
        response = how.slope[cause] * (grid - grid.mean())
        if how.bends.size:
            response += how.bends[cause]
        for x, place in zip(*np.unique(grid, return_index=True), strict=True):
            level = column.levels[round(x)] if column.levels else ""
            names = column.name, layout.columns[effect].name
            points.append((*names, x, level, response[place], False))
    return pd.DataFrame(points, columns=list(CURVE_COLUMNS))


def _data_notes(layout: Layout, design: Design, n_rows: int) -> list[Note]:
    notes = []
    reasons = {column.name: why_left_out(column, layout.n_rows) for column in layout.columns}
    if left_out := {name: reason for name, reason in reasons.items() if reason}:
        text = f"Left out, so no link is conditioned on them: {list_names([*left_out.values()])}."
        notes.append(Note("left-out", text, tuple(left_out), "warning"))
    used = [layout.columns[position] for position in design.series]
    if holed := tuple(column.name for column in used if column.missing):
        text = (
            f"Rows that lack a present or lagged value of {list_names(holed)} were dropped; "
            f"{n_rows:,} of {layout.n_rows:,} rows were used."
        )
        notes.append(
            Note("missing", text, holed, "info" if 2 * n_rows > layout.n_rows else "warning")
        )
    if layout.n_runs > 1:
        text = (
            f"This method pools the {layout.n_runs:,} runs as they are, so differences in level "
            "between runs can pass for links. The default method allows for them."
        )
        notes.append(Note("panel", text, level="warning"))
    return notes
