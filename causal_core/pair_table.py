"""The table of tests that every method returns: a row per ordered pair."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from causal_core.graph import TEST_COLUMNS
from causal_core.tables.rows import Layout

FORBIDDEN = "forbidden by prior knowledge"


def build_tests(
    layout: Layout, effects: Sequence[int], columns: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Lay out per-pair results as `Graph.tests`.

    ``columns`` holds each of `TEST_COLUMNS` but ``cause``, ``effect`` and ``lag_time``, as an
    array with a line per effect and a place per series. A series' own place is ignored.
    """
    names = pd.array(layout.names, dtype="str")
    line, cause = np.nonzero(np.arange(len(names)) != np.asarray(effects)[:, None])
    table = {key: values[line, cause] for key, values in columns.items()}
    spans = [
        layout.step.describe(lag) if layout.step and lag else ""
        for lag in range(table["lag"].max() + 1)
    ]
    table |= {
        "cause": names.take(cause),
        "effect": names.take(np.asarray(effects)[line]),
        "lag_time": pd.array(spans, dtype="str").take(table["lag"]),
    }
    return pd.DataFrame({key: table[key] for key in TEST_COLUMNS}, copy=False)
