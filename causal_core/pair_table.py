"""The table of tests that every method returns: a row per ordered pair."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causal_core.graph import TEST_COLUMNS
from causal_core.knowledge import locate_knowledge
from causal_core.settings import Settings
from causal_core.tables.rows import Layout

FORBIDDEN = "forbidden by prior knowledge"
REQUIRED = "required by prior knowledge"
_PAIRS_AT_ONCE = 5_000_000


def in_blocks(effects: list[int], n_series: int) -> list[list[int]]:
    """So few at a time that what is worked out for each of their pairs takes little memory."""
    size = max(_PAIRS_AT_ONCE // n_series, 1)
    return [effects[at : at + size] for at in range(0, len(effects), size)]


def build_tests(
    layout: Layout,
    effects: Sequence[int],
    columns: Mapping[str, np.ndarray],
    listed: np.ndarray | bool = True,
) -> pd.DataFrame:
    """Lay out per-pair results as `Graph.tests`.

    ``columns`` holds each of `TEST_COLUMNS` but ``cause``, ``effect`` and ``lag_time``, as an
    array with a line per effect and a place per series. A series' own place is ignored.
    ``partner`` holds positions, or -1. It and ``stability`` may be left out. Only the ``listed``
    pairs get a row.
    """
    names = pd.array(layout.names, dtype="str")
    line, cause = np.nonzero((np.arange(len(names)) != np.asarray(effects)[:, None]) & listed)
    table = {key: values[line, cause] for key, values in columns.items()}
    partner = table.get("partner", np.full(len(line), -1))
    spans = [
        layout.step.describe(lag) if layout.step and lag else ""
        for lag in range(table["lag"].max(initial=0) + 1)
    ]
    table |= {
        "stability": table.get("stability", np.full(len(line), np.nan)),
        "cause": names.take(cause),
        "effect": names.take(np.asarray(effects)[line]),
        "partner": pd.array([*layout.names, ""], dtype="str").take(partner),
        "lag_time": pd.array(spans, dtype="str").take(table["lag"]),
    }
    return pd.DataFrame({key: table[key] for key in TEST_COLUMNS}, copy=False)


def typed_table(rows: Sequence[Sequence[Any]], columns: Mapping[str, type]) -> pd.DataFrame:
    typed: dict[str, Any] = {}
    for at, (name, kind) in enumerate(columns.items()):
        values = [row[at] for row in rows]
        typed[name] = pd.array(values, dtype="str") if kind is str else np.array(values, kind)
    return pd.DataFrame(typed, copy=False)


def forbidden_pairs(layout: Layout, effects: Sequence[int], settings: Settings) -> np.ndarray:
    """Which pairs prior knowledge rules out, with a line per effect and a place per series."""
    known, lines = locate_knowledge(layout.names, settings), np.asarray(effects, dtype=np.int64)
    forbidden = _mark(known.forbidden, lines, len(known.tier))
    forbidden |= known.tier > known.tier[lines, None]
    forbidden[known.exogenous[lines]] = True
    forbidden[np.arange(len(lines)), lines] = False
    return forbidden


def required_pairs(layout: Layout, effects: Sequence[int], settings: Settings) -> np.ndarray:
    """Which pairs prior knowledge makes edges, in the shape of `forbidden_pairs`."""
    known = locate_knowledge(layout.names, settings)
    return _mark(known.required, np.asarray(effects, dtype=np.int64), len(known.tier))


def _mark(pairs: np.ndarray, effects: np.ndarray, n_series: int) -> np.ndarray:
    line_of = np.full(n_series, -1)
    line_of[effects] = np.arange(len(effects))
    cause, effect = pairs[line_of[pairs[:, 1]] >= 0].T
    marked = np.zeros((len(effects), n_series), bool)
    marked[line_of[effect], cause] = True
    return marked


def build_lag_profiles(
    layout: Layout, lags: Sequence[int], links: Sequence[tuple[int, int, np.ndarray]]
) -> pd.DataFrame:
    """`Graph.lag_profiles`, from each link's cause, effect and strength at each of ``lags``.

    A lag with a strength of NaN gets no row.
    """
    names = pd.array(layout.names, dtype="str")
    ends = np.array([link[:2] for link in links], dtype=np.int64).reshape(-1, 2)
    strength = np.array([link[2] for link in links], dtype=float).reshape(-1, len(lags))
    link, place = np.nonzero(~np.isnan(strength))
    table = {
        "cause": names.take(ends[link, 0]),
        "effect": names.take(ends[link, 1]),
        "lag": np.array(lags)[place],
        "strength": strength[link, place],
    }
    return pd.DataFrame(table, copy=False)
