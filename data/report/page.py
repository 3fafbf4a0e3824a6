"""The report: choosing what of a result goes on one page of bounded size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.report.charts import Chart, lag_chart, response_chart
from causal_core.data.report.drawing import draw_graph
from causal_core.data.report.matrix import strength_matrix
from causal_core.data.report.rendering import render
from causal_core.data.report.wording import Contrast, categorical, contrast, same_time_links
from causal_core.graph import Graph
from causal_core.metrics import evaluate, in_truth
from causal_core.notes import list_names

MOST_CARDS = 300
MOST_TABLE_ROWS = 2_000
# Pairs with no link only fill the table up to this many rows.
_USUAL_TABLE_ROWS = 400
_MOST_REASONS = 20
_VERDICTS = ("edge", "weak", "none", "untestable")


class Card(NamedTuple):
    edge: Any
    lags: Chart | None
    response: Chart | None
    contrast: Contrast | None
    by_change: bool


class Reason(NamedTuple):
    text: str
    n_pairs: int
    examples: str


class Score(NamedTuple):
    metrics: dict[str, float | None]
    n_true: int
    missed: pd.DataFrame
    false: pd.DataFrame


def render_report(
    graph: Graph,
    truth: Sequence[tuple[str, str]] | None = None,
    source: str = "",
) -> str:
    """The whole report as one HTML page that loads nothing else. ``source`` names the data."""
    edges, verdict = graph.edges, graph.tests["verdict"]
    return render(
        "report.html",
        graph=graph,
        source=source,
        edges=edges,
        counts=dict.fromkeys(_VERDICTS, 0) | verdict.value_counts().to_dict(),
        drawing=draw_graph(graph),
        same_time=same_time_links(graph),
        score=None if truth is None else _score(graph.tests, truth),
        cards=_cards(graph, edges.head(MOST_CARDS)),
        matrix=strength_matrix(graph),
        table=_table_rows(graph.tests),
        categorical=categorical(graph),
        weak=_reasons(graph.tests[verdict == "weak"].sort_values("strength", ascending=False)),
        untestable=_reasons(graph.tests[verdict == "untestable"]),
    )


def render_notebook_view(graph: Graph) -> str:
    return render("notebook.html", graph=graph, edges=graph.edges, drawing=draw_graph(graph))


def _cards(graph: Graph, edges: pd.DataFrame) -> list[Card]:
    """The charts of each edge that has any."""
    profiles, curves = _by_pair(graph.lag_profiles, edges), _by_pair(graph.curves, edges)
    cards, labelled = [], categorical(graph)
    for edge in edges.itertuples():
        pair = (edge.cause, edge.effect)
        lags = lag_chart(profiles[pair], edge.lag, graph.max_lag) if pair in profiles else None
        curve = curves.get(pair, graph.curves.head(0))
        if (response := response_chart(curve)) or lags:
            by_change = any(curve.get("change", ()))
            ends = None if edge.effect in labelled else contrast(curve)
            cards.append(Card(edge, lags, response, ends, by_change))
    return cards


def _by_pair(table: pd.DataFrame, edges: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    wanted = in_truth(table, zip(edges["cause"], edges["effect"], strict=True))
    return dict(iter(table[wanted].groupby(["cause", "effect"], sort=False)))


def _table_rows(tests: pd.DataFrame) -> pd.DataFrame:
    """Pairs in the order of `_VERDICTS`, and then strongest first."""
    rank = pd.Index(_VERDICTS).get_indexer(tests["verdict"])
    n_rows = int(np.clip((rank < 2).sum(), _USUAL_TABLE_ROWS, MOST_TABLE_ROWS))
    order = pd.Series(tests["strength"].fillna(0).to_numpy() - 2.0 * rank)
    return tests.iloc[order.nlargest(n_rows).index]


def _reasons(tests: pd.DataFrame) -> list[Reason]:
    """The reasons for these pairs' verdicts, commonest first."""
    reasons = []
    for text, n_pairs in tests["reason"].value_counts().head(_MOST_REASONS).items():
        pairs = tests[tests["reason"] == text].head(4).itertuples()
        examples = [f"{pair.cause} → {pair.effect}" for pair in pairs]
        more = [f"{n_pairs - len(examples):,} more"] if n_pairs > len(examples) else []
        reasons.append(Reason(str(text), n_pairs, list_names(examples + more)))
    return reasons


def _score(tests: pd.DataFrame, truth: Sequence[tuple[str, str]]) -> Score:
    real, found = in_truth(tests, truth), (tests["verdict"] == "edge").to_numpy()
    return Score(
        evaluate(tests, truth), int(real.sum()), tests[real & ~found], tests[found & ~real]
    )
