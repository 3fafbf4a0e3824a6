"""A result on standard output."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from causal_core.data.files import join_url

if TYPE_CHECKING:
    import pandas as pd

    from causal_core.flows.pipeline import Outcome

EDGE_COLUMNS = ("cause", "effect", "lag", "strength", "sign", "shape", "q-value")
_METRICS = {
    "jaccard": "Jaccard",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "auroc": "AUROC",
}
_MOST_ROWS = 50


def print_outcome(outcome: "Outcome", out: str) -> None:
    print(printable(outcome.graph.summary()))
    print()
    for line in closing_lines(outcome, out):
        print(printable(line))


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(
        char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text
    )


def edge_rows(edges: "pd.DataFrame") -> Iterable[Sequence[str]]:
    for edge in edges.itertuples():
        lag = f"{edge.lag} ({edge.lag_time})" if edge.lag_time else str(edge.lag)
        strength, q_value = f"{edge.strength:.3g}", f"{edge.q_value:.2g}"
        yield edge.cause, edge.effect, lag, strength, edge.sign, edge.shape, q_value


def closing_lines(outcome: "Outcome", out: str) -> list[str]:
    lists = outcome.run["test_lists"]
    lines = [
        f"Test lists: {lists['computed']:,} computed, {lists['cached']:,} cached "
        f"(engine: {outcome.run['engine']}).",
        f"Report: {join_url(out, 'report.html')}",
    ]
    if metrics := outcome.metrics:
        known = [
            f"{name} {metrics[key]:.2f}"
            for key, name in _METRICS.items()
            if metrics[key] is not None
        ]
        lines.insert(0, f"Against the truth: {', '.join(known) or 'nothing to score'}.")
    return lines
