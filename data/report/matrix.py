"""The strength of every pair as a grid: causes down the side, effects along the top."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.report.drawing import text_width
from causal_core.data.report.names import short_names
from causal_core.data.report.wording import VERDICTS, percent
from causal_core.graph import Graph
from causal_core.links import LINK_VERDICTS

MOST_SERIES = 100
_MOST_WITH_FIGURES = 14
_MOST_TITLES = 2_500
_WIDTH = 960


class Cell(NamedTuple):
    column: int
    row: int
    shade: float
    verdict: str
    text: str
    title: str


@dataclass(frozen=True)
class Matrix:
    causes: list[str]
    effects: list[str]
    labels: dict[str, str]
    cells: list[Cell]
    diagonal: list[tuple[int, int]]
    side: int
    font_size: int
    margin: int
    strongest: float
    n_left_out: int


def strength_matrix(graph: Graph) -> Matrix:
    """Of many series, those with the strongest links. A cell too faint to see is left out."""
    causes = _most_linked(graph)
    tests = graph.tests[graph.tests["cause"].isin(causes) & graph.tests["effect"].isin(causes)]
    tested = set(tests["effect"].unique())
    effects = [name for name in causes if name in tested]
    with_figures = len(causes) <= _MOST_WITH_FIGURES
    side = 60 if with_figures else min(_WIDTH // len(causes), 30)
    font_size = min(side - 1, 13)
    strongest = float(tests["strength"].max()) if len(tests) else 0.0
    # With no links, chance alone must not fill the scale.
    strongest = strongest if tests["verdict"].isin(LINK_VERDICTS).any() else max(strongest, 0.1)
    labels = short_names(causes, 24)
    return Matrix(
        causes,
        effects,
        labels,
        _cells(tests, causes, effects, strongest, with_figures),
        [(column, causes.index(name)) for column, name in enumerate(effects)],
        side,
        font_size,
        margin=round(max(text_width(label, font_size) for label in labels.values())) + 34,
        strongest=strongest,
        n_left_out=len(graph.names) - len(causes),
    )


def _most_linked(graph: Graph) -> list[str]:
    if len(graph.names) <= MOST_SERIES:
        return list(graph.names)
    tests = graph.tests
    rank = tests["strength"].to_numpy() + tests["verdict"].isin(LINK_VERDICTS).to_numpy()
    most = min(len(rank), MOST_SERIES**2)
    best = np.argpartition(-rank, most - 1)[:most]
    pairs = tests.iloc[best[np.argsort(-rank[best], kind="stable")]]
    kept = set(pd.unique(pairs[["effect", "cause"]].to_numpy().ravel())[:MOST_SERIES])
    return [name for name in graph.names if name in kept]


def _cells(
    tests: pd.DataFrame, causes: list[str], effects: list[str], strongest: float, with_figures: bool
) -> list[Cell]:
    tests = tests.assign(
        row=pd.Index(causes).get_indexer(tests["cause"]),
        column=pd.Index(effects).get_indexer(tests["effect"]),
        shade=np.sqrt(tests["strength"].fillna(0).clip(lower=0) / (strongest or 1.0)),
    )
    seen = tests[with_figures | (tests["shade"] >= 0.08) | (tests["verdict"] != "none")]
    short = short_names(causes, 60)
    return [
        Cell(
            pair.column,
            pair.row,
            pair.shade,
            pair.verdict,
            percent(pair.strength)
            if with_figures and pair.verdict in (*LINK_VERDICTS, "weak")
            else "",
            f"{short[pair.cause]} {'–' if pair.verdict == 'linked' else '→'} "
            f"{short[pair.effect]}: {percent(pair.strength)}, {VERDICTS[pair.verdict]}"
            if number < _MOST_TITLES
            else "",
        )
        for number, pair in enumerate(seen.sort_values("shade", ascending=False).itertuples())
    ]
