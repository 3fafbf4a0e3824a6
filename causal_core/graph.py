"""The result of `discover`."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from causal_core import metrics
from causal_core.links import fold_links, found_rows
from causal_core.notes import Note
from causal_core.settings import Settings
from causal_core.tables.rows import TimeStep

if TYPE_CHECKING:
    import networkx
    from matplotlib.axes import Axes

    from causal_core.boost.model import FittedModel
    from causal_core.fields.modes import Modes

type Location = str | os.PathLike[str]
type Truth = Location | pd.DataFrame | Iterable[tuple[Hashable, Hashable]]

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
    "stability",
)
LAG_PROFILE_COLUMNS = ("cause", "effect", "lag", "strength")
CURVE_COLUMNS = ("cause", "effect", "x", "level", "response", "change")
DRIVER_COLUMNS = {"driver": str, "series": str, "lag": int, "strength": float}
SAME_TIME_COLUMNS = {
    "a": str,
    "b": str,
    "strength": float,
    "q_value": float,
    "score": float,
    "verdict": str,
}
CHANGE_COLUMNS = {
    "cause": str,
    "effect": str,
    "q_value": float,
    "how": str,
    "kind": str,
    "lasts": bool,
}
TIMELINE_COLUMNS = {
    "cause": str,
    "effect": str,
    "over": str,
    "start": str,
    "rows": int,
    "correlation": float,
}


def _empty(columns: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns))


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Which series drives which.

    Attributes:
        tests: A row per ordered pair of different series, with `TEST_COLUMNS`. Text columns hold
            "" where they do not apply; a pair that was not tested has lag 0, strength 0 and NaN
            for its p- and q-value. Past 25 million pairs, only those of some interest have a row.
        names: The series, in the table's order.
        max_lag: The longest lag that was tested.
        n_rows: The rows that had enough history to be used.
        notes: What was done to the data, and warnings on reading the result.
        lag_profiles: For each significant pair, the strength of its main lag alone, and of each
            other lag beside the rest.
        curves: For each significant pair, the fitted change in the effect (``response``) against
            the cause at its main lag (``x``), in their own units. ``level`` names the category
            of a categorical cause, and is "" otherwise. Where ``change`` is true, ``x`` is the
            cause's change from the step before.
        same_time: The detail of links within one time step, with `SAME_TIME_COLUMNS`; None if
            they were not sought.
        stages: The error after each stage of each test list; only from the published methods.
        model: The fitted equations; None from the published methods and in results of format 1.
        drivers: A row per hidden driver and series that it moves, with `DRIVER_COLUMNS`. The lag
            is 0 for the series that it reaches first.
        changes: A row per link that differs over time, with the season, between parts or with the
            state of a series, with `CHANGE_COLUMNS`. It ``lasts`` unless it ends before the table.
        timeline: Each link's partial correlation in stretches of rows, with `TIMELINE_COLUMNS`.
            That of a link that follows a season is ``over`` its "cycle" and not over "time".
        parts: With ``by`` or ``window``: ``part``, then the columns of ``tests``; else None.
        patterns: For each gridded field, the series that stand for it; see `modes`.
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
    drivers: pd.DataFrame = field(default_factory=lambda: _empty(DRIVER_COLUMNS))
    changes: pd.DataFrame = field(default_factory=lambda: _empty(CHANGE_COLUMNS))
    timeline: pd.DataFrame = field(default_factory=lambda: _empty(TIMELINE_COLUMNS))
    parts: pd.DataFrame | None = None
    patterns: "tuple[Modes, ...]" = ()

    @property
    def modes(self) -> Any:
        """The fields' patterns and their series as an xarray Dataset; None if there is no field."""
        from causal_core.fields.modes import modes_dataset

        return modes_dataset(self.patterns) if self.patterns else None

    @property
    def edges(self) -> pd.DataFrame:
        """The arrows: the rows of `tests` whose verdict is "edge", strongest first."""
        edges = self.tests[self.tests["verdict"] == "edge"]
        order = edges.sort_values(["strength", "cause", "effect"], ascending=[False, True, True])
        return order.reset_index(drop=True)

    @property
    def links(self) -> pd.DataFrame:
        """A row per linked pair, strongest first, with ``a`` before ``b`` in the table's order.

        ``direction`` is "a->b", "b->a", "both" or "undecided", and ``reason`` says why.
        """
        return fold_links(found_rows(self.tests, self.same_time, self.names), self.names)

    @property
    def warnings(self) -> tuple[Note, ...]:
        """The notes that change how the result should be read."""
        return tuple(note for note in self.notes if note.level == "warning")

    def effect(
        self,
        cause: Hashable,
        size: float | tuple[Hashable, Hashable] | None = None,
        horizon: int = 30,
        kind: Literal["step", "pulse"] = "step",
        *,
        split: bool = False,
    ) -> pd.DataFrame:
        """How every series responds to a change in ``cause``, in its own units.

        Args:
            size: The change; a standard deviation if left out. For categories, a (from, to) pair.
            horizon: The last step. Step 0 is the row of the change.
            kind: "step" holds the cause ``size`` above what it would have been; "pulse" pushes it
                once and lets it run.
            split: Whether to add a column "via NAME" for each series that passes the change on.

        Returns:
            ``effect``, ``step``, ``estimate``, its 95% interval ``low`` to ``high``, its parts
            ``direct`` and ``indirect``, and a category's ``level``. ``attrs["notes"]`` holds the
            warnings.
        """
        from causal_core.answers.effect import effect
        from causal_core.answers.system import system_of

        return effect(system_of(self), cause, size, horizon, kind, split)

    def forecast(self, steps: int, set: Mapping[Any, Any] | None = None) -> pd.DataFrame:
        """The next ``steps`` rows of every series. ``set`` holds some at a value or on a path.

        Returns:
            ``series``, ``step``, ``estimate``, its 95% interval ``low`` to ``high``, ``time``, a
            category's ``level``, and from held-out rows the ``error``, that of the series' own
            past (``own_error``) and the ``skill``. ``attrs["notes"]`` holds the warnings.
        """
        from causal_core.answers.forecast import forecast
        from causal_core.answers.system import system_of

        return forecast(system_of(self), steps, {} if set is None else set)

    def summary(self, most: int = 20) -> str:
        """The ``most`` strongest arrows and undecided links, with every note, as plain text."""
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
        """A node per series and an edge per row of `edges`, with its strength as ``weight``.

        Undecided links and hidden drivers are left out.
        """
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
