"""A result's figures in plain words, for the page, the picture and the terminal alike."""

from typing import Any

import pandas as pd

from causal_core.data.report.findings import Driver, Findings
from causal_core.graph import Graph
from causal_core.notes import list_names
from causal_core.settings import Settings

SAME_STEP = "same step"
NO_DIRECTION = "the data do not show which drives which"
VERDICTS = {
    "edge": "arrow",
    "linked": "undecided link",
    "weak": "weak",
    "none": "no link found",
    "untestable": "untestable",
}
_MOST_NAMED_TARGETS = 3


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


def delay(pair: Any) -> str:
    """The lag of a row of `Graph.tests`, in time units where they are known; "" if untested."""
    if pair.lag:
        return pair.lag_time or count(pair.lag, "step")
    return "" if pd.isna(pair.p_value) else SAME_STEP


def noted(graph: Graph, topic: str) -> set[str]:
    """The series that the notes on a topic name."""
    return {name for note in graph.notes if note.topic == topic for name in note.series}


def headline(graph: Graph, found: Findings) -> str:
    kinds = ((len(found.arrows), "arrow"), (len(found.undecided), "undecided link"))
    counts = " and ".join(count(number, noun) for number, noun in kinds if number)
    among = f"among {len(graph.names):,} series"
    if not counts and not graph.tests["verdict"].isin(("none", "weak")).any():
        return f"No pair could be tested {among}"
    if not found.targets:
        return f"{counts or 'No link'} found {among}"
    if counts:
        return f"{counts} found for {name_targets(found)}, {among}"
    return f"No cause of {name_targets(found)} found {among}"


def name_targets(found: Findings) -> str:
    few = len(found.targets) <= _MOST_NAMED_TARGETS
    return list_names(found.targets) if few else f"the {len(found.targets):,} targets"


def untested(found: Findings) -> list[str]:
    """A sentence on what a run with targets left out."""
    text = (
        f"Only the causes of {list_names(found.targets)} were sought. "
        "What drives the other series was not tested."
    )
    return [text] if found.targets else []


def lag_span(graph: Graph, lag: int) -> str:
    return graph.step.describe(lag) if graph.step else count(lag, "step")


def longest_lag(graph: Graph) -> str:
    return lag_span(graph, graph.max_lag)


def scope(graph: Graph) -> str:
    return (
        f"{count(graph.n_rows, 'row')}, delays of up to {longest_lag(graph)}, "
        f"method {graph.settings.method}"
    )


def undecided_link(link: Any) -> str:
    """A row of `Findings.undecided` as a sentence."""
    return (
        f"{link.cause} and {link.effect} are linked ({delay(link)}, {percent(link.strength)}); "
        f"{NO_DIRECTION}. Reason: {link.reason}."
    )


def change(row: Any) -> str:
    """A row of `Graph.changes` as a sentence."""
    return f"The link of {row.cause} and {row.effect} changes {row.how}."


def hidden_driver(driver: Driver) -> str:
    order = f"{list_names(driver.first)} first" if driver.first else "all in the same step"
    return (
        f"Something not in the table moves {len(driver.series):,} series, {order}: "
        f"{list_names(driver.series)}."
    )


def prior_knowledge(settings: Settings) -> list[str]:
    """A sentence for each kind that was given."""
    required = list_names([f"{cause} → {effect}" for cause, effect in settings.required])
    tiers = "; then ".join(list_names(tier) for tier in settings.tiers if tier)
    sentences = [
        (settings.forbidden, f"You ruled out {count(len(settings.forbidden), 'pair')} beforehand."),
        (required, f"You required {required}: a required pair is an arrow whatever its test says."),
        (tiers, f"You set tiers, and no series may drive one in an earlier tier: {tiers}."),
        (
            settings.exogenous,
            f"You stated that nothing in the table drives {list_names(settings.exogenous)}.",
        ),
    ]
    return [sentence for given, sentence in sentences if given]
