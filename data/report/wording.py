"""A result's figures in plain words, for the page, the picture and the terminal alike."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal_core.graph import Graph


class SameTimeLink(NamedTuple):
    """If ``directed``, ``first`` is the likelier cause."""

    first: str
    second: str
    directed: bool
    strength: float
    q_value: float
    score: float


class Contrast(NamedTuple):
    """The effect is higher by ``size`` at one value of the cause than at another."""

    size: str
    highest_at: str
    lowest_at: str


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    if 0 < share < 0.0001:
        return "<0.01%"
    return f"{share:.0%}" if share >= 0.0995 else f"{100 * share:.2g}%"


def probability(value: float) -> str:
    if pd.isna(value):
        return ""
    return "<0.0001" if value < 0.0001 else f"{value:.2g}"


def amount(value: float, digits: int) -> str:
    """A number to a few significant digits, with an exponent only if it is huge or tiny."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def shorten(name: str, most: int) -> str:
    """A name on one line. A long one loses its middle, as names often differ only at one end."""
    name = one_line(name)
    kept = (most - 1) // 2
    return name if len(name) <= most else f"{name[: most - 1 - kept]}…{name[-kept:]}"


def delay(pair: Any) -> str:
    """The lag of a row of `Graph.tests`, in time units where they are known."""
    return pair.lag_time or (count(pair.lag, "step") if pair.lag else "")


def contrast(curve: pd.DataFrame) -> Contrast | None:
    """The ends of a response curve's range; None if it is flat."""
    response = curve["response"].dropna().to_numpy()
    if not len(response) or not np.ptp(response):
        return None
    ends = curve.iloc[[curve["response"].argmax(), curve["response"].argmin()]]
    # Enough digits to tell apart values that are close together and far from zero.
    spread = np.ptp(curve["x"].to_numpy()) or 1.0
    digits = 2 + int(np.clip(np.log10(curve["x"].abs().max() / spread + 1).round(), 0, 9))
    highest, lowest = (end.level or amount(end.x, digits) for end in ends.itertuples())
    return Contrast(amount(np.ptp(response), 2), highest, lowest)


def categorical(graph: Graph) -> set[str]:
    """The series whose values are labels, of which none is higher than another."""
    return {name for note in graph.notes if note.topic == "categories" for name in note.series}


def headline(graph: Graph) -> str:
    n_edges = int((graph.tests["verdict"] == "edge").sum())
    found = count(n_edges, "link") if n_edges else "No link"
    return f"{found} found among {len(graph.names):,} series"


def longest_lag(graph: Graph) -> str:
    return graph.step.describe(graph.max_lag) if graph.step else count(graph.max_lag, "step")


def scope(graph: Graph) -> str:
    return (
        f"{count(graph.n_rows, 'row')}, delays of up to {longest_lag(graph)}, "
        f"method {graph.settings.method}"
    )


def same_time_links(graph: Graph) -> list[SameTimeLink]:
    """The links within one step, strongest first."""
    if graph.same_time is None:
        return []
    rows = graph.same_time.sort_values("strength", ascending=False, kind="stable").itertuples()
    return [
        SameTimeLink(
            first=row.b if row.verdict == "b->a" else row.a,
            second=row.a if row.verdict == "b->a" else row.b,
            directed=row.verdict in ("a->b", "b->a"),
            strength=row.strength,
            q_value=row.q_value,
            score=abs(row.score),
        )
        for row in rows
    ]
