"""The result of `discover`."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from causal_core import metrics
from causal_core.notes import Note
from causal_core.settings import Settings
from causal_core.tables.rows import TimeStep

if TYPE_CHECKING:
    import networkx
    from matplotlib.axes import Axes

    from causal_core.boost.model import FittedModel

Location: TypeAlias = str | os.PathLike[str]
Truth: TypeAlias = Location | pd.DataFrame | Iterable[tuple[Hashable, Hashable]]

TEST_COLUMNS = (
    "cause",
    "effect",
    "lag",
    "lag_time",
    "strength",
    "sign",
    "shape",
    "p_value",
    "q_value",
    "score",
    "verdict",
    "reason",
    "partner",
)
LAG_PROFILE_COLUMNS = ("cause", "effect", "lag", "strength")
CURVE_COLUMNS = ("cause", "effect", "x", "level", "response", "change")
SAME_TIME_COLUMNS = ("a", "b", "strength", "q_value", "score", "verdict")


def _empty(columns: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns))


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Which series drives which.

    Attributes:
        tests: A row per ordered pair of different series, with `TEST_COLUMNS`. Text columns hold
            "" where they do not apply; a pair that was not tested has lag 0, strength 0 and NaN
            for its p- and q-value.
        names: The series, in the table's order.
        max_lag: The longest lag that was tested.
        n_rows: The rows that had enough history to be used.
        notes: What was done to the data, and warnings on reading the result.
        lag_profiles: For each significant pair, the strength of each lag alone.
        curves: For each significant pair, the fitted change in the effect (``response``) against
            the cause at its main lag (``x``), in their own units. ``level`` names the category
            of a categorical cause, and is "" otherwise. Where ``change`` is true, ``x`` is the
            cause's change from the step before.
        same_time: Links within one time step, with `SAME_TIME_COLUMNS`; None unless asked for.
        stages: The error after each stage of each test list; only from the published methods.
        model: The fitted equations; None from the published methods and in results of format 1.
    """

    tests: pd.DataFrame
    names: tuple[str, ...]
    settings: Settings
    max_lag: int
    n_rows: int
    step: TimeStep | None = None
    notes: tuple[Note, ...] = ()
    lag_profiles: pd.DataFrame = field(default_factory=lambda: _empty(LAG_PROFILE_COLUMNS))
    curves: pd.DataFrame = field(default_factory=lambda: _empty(CURVE_COLUMNS))
    same_time: pd.DataFrame | None = None
    stages: pd.DataFrame | None = None
    model: "FittedModel | None" = None

    @property
    def edges(self) -> pd.DataFrame:
        """The rows of `tests` whose verdict is "edge", strongest first."""
        edges = self.tests[self.tests["verdict"] == "edge"]
        order = edges.sort_values(["strength", "cause", "effect"], ascending=[False, True, True])
        return order.reset_index(drop=True)

    @property
    def warnings(self) -> tuple[Note, ...]:
        """The notes that change how the result should be read."""
        return tuple(note for note in self.notes if note.level == "warning")

    def summary(self, most: int = 20) -> str:
        """The ``most`` strongest edges and every note and warning, as plain text."""
        from causal_core.data.report.summary import summarise

        return summarise(self, most)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from causal_core.data.report.page import render_notebook_view

        return render_notebook_view(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the graph with matplotlib, on ``ax`` or a new figure, and return the axes."""
        from causal_core.data.report.plot import plot_graph

        return plot_graph(self, ax)

    def to_networkx(self) -> "networkx.DiGraph":
        """A node per series and an edge per row of `edges`, with its strength as ``weight``."""
        from causal_core.data.graphml import to_networkx

        return to_networkx(self)

    def evaluate(self, truth: Truth) -> dict[str, float | None]:
        """Jaccard, precision, recall, F1 and AUROC against a known graph; None where undefined.

        ``truth`` is (cause, effect) pairs, or a frame or CSV file with those two columns.
        """
        from causal_core.data.truth import resolve_truth

        return metrics.evaluate(self.tests, resolve_truth(truth, self.names))

    def report(self, path: Location, truth: Truth | None = None) -> None:
        """Write the report, one offline HTML page, to a path or an fsspec URL."""
        from causal_core.data.files import write_atomically
        from causal_core.data.report.page import render_report
        from causal_core.data.truth import resolve_truth

        links = None if truth is None else resolve_truth(truth, self.names)
        write_atomically(os.fspath(path), render_report(self, links).encode())

    def save(self, path: Location) -> None:
        """Write the whole result to one file, which `load` opens in this and later releases."""
        from causal_core.data.archive import pack_graph
        from causal_core.data.files import write_atomically

        write_atomically(os.fspath(path), pack_graph(self))


def load(path: Location) -> Graph:
    """Open a file that `Graph.save` wrote, or the ``--out`` folder of a run."""
    from causal_core.data.results import read_results

    return read_results(os.fspath(path))
