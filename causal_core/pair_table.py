"""The table of tests that every method returns: a row per ordered pair."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from causal_core.graph import TEST_COLUMNS
from causal_core.settings import Settings
from causal_core.tables.rows import Layout

FORBIDDEN = "forbidden by prior knowledge"


def build_tests(
    layout: Layout, effects: Sequence[int], columns: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Lay out per-pair results as `Graph.tests`.

    ``columns`` holds each of `TEST_COLUMNS` but ``cause``, ``effect`` and ``lag_time``, as an
    array with a line per effect and a place per series. A series' own place is ignored.
    ``partner`` holds positions, or -1, and may be left out.
    """
    names = pd.array(layout.names, dtype="str")
    line, cause = np.nonzero(np.arange(len(names)) != np.asarray(effects)[:, None])
    table = {key: values[line, cause] for key, values in columns.items()}
    partner = table.get("partner", np.full(len(line), -1))
    spans = [
        layout.step.describe(lag) if layout.step and lag else ""
        for lag in range(table["lag"].max() + 1)
    ]
    table |= {
        "cause": names.take(cause),
        "effect": names.take(np.asarray(effects)[line]),
        "partner": pd.array([*layout.names, ""], dtype="str").take(partner),
        "lag_time": pd.array(spans, dtype="str").take(table["lag"]),
    }
    return pd.DataFrame({key: table[key] for key in TEST_COLUMNS}, copy=False)


def forbidden_pairs(layout: Layout, effects: Sequence[int], settings: Settings) -> np.ndarray:
    """Which pairs prior knowledge rules out, with a line per effect and a place per series."""
    place = {name: i for i, name in enumerate(layout.names)}
    line_of = {effect: line for line, effect in enumerate(effects)}
    forbidden = np.zeros((len(effects), len(place)), bool)
    for cause, effect in settings.forbidden:
        if cause != effect and place[effect] in line_of:
            forbidden[line_of[place[effect]], place[cause]] = True
    return forbidden


def build_lag_profiles(
    layout: Layout, lags: Sequence[int], links: Sequence[tuple[int, int, np.ndarray]]
) -> pd.DataFrame:
    """`Graph.lag_profiles`, from each link's cause, effect and strength at each of ``lags``."""
    names = pd.array(layout.names, dtype="str")
    ends = np.array([link[:2] for link in links], dtype=np.int64).reshape(-1, 2)
    table = {
        "cause": names.take(ends[:, 0].repeat(len(lags))),
        "effect": names.take(ends[:, 1].repeat(len(lags))),
        "lag": np.tile(lags, len(links)),
        "strength": np.array([link[2] for link in links], dtype=float).ravel(),
    }
    return pd.DataFrame(table, copy=False)
