"""What a result found, sorted into the three kinds that every view shows."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from causal_core.graph import Graph
from causal_core.links import found_rows


class Driver(NamedTuple):
    """``moves`` holds its rows of `Graph.drivers`, soonest and then strongest first."""

    name: str
    moves: pd.DataFrame

    @property
    def series(self) -> list[str]:
        return self.moves["series"].tolist()

    @property
    def first(self) -> list[str]:
        """The series that it reaches before the others; none if it reaches all at once."""
        soonest = self.moves["lag"] == self.moves["lag"].min()
        return [] if soonest.all() else self.moves["series"][soonest].tolist()


@dataclass(frozen=True)
class Findings:
    """``arrows`` and ``undecided`` have the columns of `Graph.tests`, and come strongest first.

    ``targets`` are the series whose causes were sought, if those of others were not.
    """

    arrows: pd.DataFrame
    undecided: pd.DataFrame
    drivers: list[Driver]
    targets: list[str]
    changes: pd.DataFrame


def findings_of(graph: Graph) -> Findings:
    found = found_rows(graph.tests, graph.same_time, graph.names)
    arrow = found["verdict"] == "edge"
    drivers = [
        Driver(str(name), moves.sort_values(["lag", "strength"], ascending=[True, False]))
        for name, moves in graph.drivers.groupby("driver", sort=False)
    ]
    targets = graph.tests["effect"].unique().tolist() if graph.settings.targets else []
    some = len(targets) < len(graph.names)
    return Findings(found[arrow], found[~arrow], drivers, targets if some else [], graph.changes)
