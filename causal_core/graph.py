"""The result of `discover`."""

from dataclasses import dataclass, field

import pandas as pd

from causal_core.notes import Note
from causal_core.settings import Settings
from causal_core.tables.rows import TimeStep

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
)
LAG_PROFILE_COLUMNS = ("cause", "effect", "lag", "strength")
CURVE_COLUMNS = ("cause", "effect", "x", "level", "response")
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
            of a categorical cause, and is "" otherwise.
        same_time: Links within one time step, with `SAME_TIME_COLUMNS`; None unless asked for.
        stages: The error after each stage of each test list; only from the published methods.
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

    @property
    def edges(self) -> pd.DataFrame:
        """The rows of `tests` whose verdict is "edge", strongest first."""
        edges = self.tests[self.tests["verdict"] == "edge"]
        order = edges.sort_values(["strength", "cause", "effect"], ascending=[False, True, True])
        return order.reset_index(drop=True)
