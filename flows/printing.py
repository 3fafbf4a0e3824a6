"""A result on standard output."""

from typing import TYPE_CHECKING

from causal_core.data.files import join_url
from causal_core.redaction import without_secrets

if TYPE_CHECKING:
    from causal_core.flows.pipeline import Outcome

_METRICS = {
    "jaccard": "Jaccard",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "auroc": "AUROC",
}
_MOST_ROWS = 50


def print_outcome(outcome: "Outcome") -> None:
    from causal_core.data.report.summary import summarise

    print(summarise(outcome.graph, _MOST_ROWS, files=True))
    print()
    report = join_url(without_secrets(outcome.out), "report.html")
    for line in (*run_lines(outcome), f"Report: {report}"):
        print(printable(line))


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(
        char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text
    )


def run_lines(outcome: "Outcome") -> list[str]:
    lists = outcome.run["test_lists"]
    lines = [
        f"Test lists: {lists['computed']:,} computed, {lists['cached']:,} cached "
        f"(engine: {outcome.run['engine']}).",
    ]
    if metrics := outcome.metrics:
        known = [
            f"{name} {metrics[key]:.2f}"
            for key, name in _METRICS.items()
            if metrics[key] is not None
        ]
        lines.insert(0, f"Against the truth: {', '.join(known) or 'nothing to score'}.")
    return lines
