"""Each arrow's card: its charts, and what they say."""

from typing import Any, NamedTuple

import pandas as pd

from causal_core.data.report.answers import response_sentence
from causal_core.data.report.charts import Chart, lag_chart, response_chart, time_chart
from causal_core.data.report.curves import Reading, Treatments, read_curve
from causal_core.graph import Graph
from causal_core.metrics import in_truth

MOST_CARDS = 300
MOST_RESPONSES = 60
_BRIEFLY = {
    "undecided": "An undecided link lies on the way, and the interval spans both directions.",
    "hidden-driver": "A hidden driver moves series on the way, so the figure may be biased.",
}


class OverTime(NamedTuple):
    chart: Chart
    sentence: str
    warnings: list[str]


class Card(NamedTuple):
    edge: Any
    reading: Reading
    lags: Chart | None
    response: Chart | None
    over_time: OverTime | None

    @property
    def charted(self) -> bool:
        return bool(self.lags or self.response)


def cards_of(graph: Graph, arrows: pd.DataFrame, treated: Treatments) -> list[Card]:
    """A card for each of the strongest arrows, though it may have no chart."""
    edges = arrows.head(MOST_CARDS)
    profiles, curves = _by_pair(graph.lag_profiles, edges), _by_pair(graph.curves, edges)
    cards, over_time = [], _over_time(graph, edges)
    for edge in edges.itertuples():
        pair = (edge.cause, edge.effect)
        lags = lag_chart(profiles[pair], edge.lag, graph.max_lag) if pair in profiles else None
        reading = read_curve(curves.get(pair, graph.curves.head(0)), *pair, treated)
        cards.append(Card(edge, reading, lags, response_chart(reading.curve), over_time.get(pair)))
    return cards


def _over_time(graph: Graph, edges: pd.DataFrame) -> dict[tuple[str, str], OverTime]:
    if graph.model is None or graph.model.fitted is None:
        return {}
    from causal_core.answers.links import link_responses

    of_levels = edges[edges["shape"] != "variance"]
    return {
        pair: OverTime(
            time_chart(response),
            response_sentence(response, response.attrs, graph.step),
            [
                _BRIEFLY.get(note.topic, note.text)
                for note in response.attrs["notes"]
                if note.level == "warning"
            ],
        )
        for pair, response in link_responses(graph, of_levels.head(MOST_RESPONSES)).items()
    }


def _by_pair(table: pd.DataFrame, edges: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    wanted = in_truth(table, zip(edges["cause"], edges["effect"], strict=True))
    return dict(iter(table[wanted].groupby(["cause", "effect"], sort=False)))
