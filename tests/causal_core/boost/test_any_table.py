"""Whatever faults a table has, it gets a result that can be stored and run, or a clear refusal."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from causal_core import InputError, discover
from causal_core.data.archive import pack_graph, unpack_graph

# Each takes the values, their times, and a mask of some stretch of them.
FAULTS = {
    "season": lambda x, t, some: x + 30 * np.sin(2 * np.pi * t / 12),
    "office hours": lambda x, t, some: x + 5 * (t % 24 > 8),
    "trend": lambda x, t, some: x + 50 * (t / len(t)) ** 2,
    "shift": lambda x, t, some: x + 1e6 * some,
    "burst": lambda x, t, some: x * (1 + 99 * some),
    "hole": lambda x, t, some: np.where(some, np.nan, x),
    "holes": lambda x, t, some: np.where(t * 0.618 % 1 < 0.4, np.nan, x),
    "outage": lambda x, t, some: np.where(some, 0, x),
    "coarse": lambda x, t, some: np.round(x / 3),
    "binary": lambda x, t, some: (x > 1) * 1.0,
    "meter": lambda x, t, some: np.nancumsum(np.abs(x)) % 500,
}
columns = st.lists(st.sampled_from(list(FAULTS)), max_size=3)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    st.lists(columns, min_size=2, max_size=4),
    st.sampled_from([25, 80, 600, 2000]),
    st.sampled_from([None, "h", "B", "MS"]),
    st.sampled_from([None, 3, 30, 150]),
    st.sampled_from(["auto", 1, 4]),
    st.booleans(),
)
def test_any_table(faults, rows, step, run, lag, labels):
    rng, time, frame = np.random.default_rng(rows), np.arange(rows), pd.DataFrame()
    for at, names in enumerate(faults):
        values = lfilter([1], [1, -rng.choice([0, 0.5, 1])], rng.normal(size=rows))
        for name in names:
            values = FAULTS[name](values, time, np.abs(time - rng.integers(rows)) < rows / 5)
        frame[f"c{at}"] = values
    if labels:
        frame["c0"] = np.where(frame["c0"] > frame["c0"].median(), "up", "down")
    if step:
        frame.index = pd.date_range("1900", periods=rows, freq=step)
    with suppress(InputError):
        found = discover(frame.assign(run=time // run) if run else frame, lag, series=run and "run")
        graph = unpack_graph(pack_graph(found), "result")
        assert graph.tests["score"].notna().all()
        assert graph.tests.query("verdict == 'untestable'")["reason"].all()
        for path in graph.model.simulate(4, 2).values():
            assert path.shape == (2, 4)
            assert path.dtype == object or np.isfinite(path).all()
