"""Small tables, and ways to compare what is prepared from them."""

import numpy as np
import pandas as pd

from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare


def series(n, seed=0, names="ab"):
    values = np.random.default_rng(seed).normal(size=(n, len(names))).round(4)
    return pd.DataFrame(values, columns=list(names))


def timed(times, name="date", seed=0):
    frame = series(len(times), seed)
    frame.insert(0, name, np.asarray(times) if isinstance(times, range) else times)
    return frame


def prepared(data, **options):
    return prepare(data, TableOptions(**options))


def notes(layout):
    """The notes' texts by topic."""
    found = {}
    for note in layout.notes:
        found[note.topic] = f"{found.get(note.topic, '')}{note.text}"
    return found


def assert_same_rows(got, expected):
    np.testing.assert_array_equal(got.values, expected.values)
    np.testing.assert_array_equal(got.tick, expected.tick)
    np.testing.assert_array_equal(got.run, expected.run)


def assert_unbroken(rows, frame):
    """The rows are the frame's series a and b, step after step."""
    np.testing.assert_array_equal(rows.values, frame[["a", "b"]].to_numpy().T)
    np.testing.assert_array_equal(rows.tick, np.arange(len(frame)))
