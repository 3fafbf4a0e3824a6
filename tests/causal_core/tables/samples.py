"""Small tables, and ways to compare what is prepared from them."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare

_FEW = [at * at % 7 % 3 for at in range(60)]
_MANY = [at * 37 % 61 for at in range(60)]
# Sixty cells of each unusual type, and what becomes of them.
ODD_COLUMNS = {
    "binary": (pa.array([bytes([255, n]) for n in _MANY]), "left out"),
    "binary labels": (pa.array([bytes([255, n]) for n in _FEW]), "labels"),
    "binary digits": (pa.array([b"%d.5" % n for n in _MANY]), "numbers"),
    "fixed binary": (pa.array([bytes([200, n]) for n in _FEW], pa.binary(2)), "labels"),
    "uuid": (pa.array([uuid.UUID(int=200 + n).bytes for n in _FEW], pa.uuid()), "labels"),
    "list": (pa.array([None, *([n, 1] for n in _FEW[1:])]), "left out"),
    "struct": (pa.array([{"n": n} for n in _FEW]), "left out"),
    "map": (pa.array([[("n", n)] for n in _FEW], pa.map_(pa.string(), pa.int8())), "left out"),
    "null": (pa.nulls(60), "numbers"),
    "dictionary": (pa.array([f"s{n}" for n in _FEW]).dictionary_encode(), "labels"),
    "binary dictionary": (pa.array([bytes([255, n]) for n in _FEW]).dictionary_encode(), "labels"),
    "string view": (pa.array([f"s{n}" for n in _FEW], pa.string_view()), "labels"),
    "time": (pa.array([datetime.time(n) for n in _FEW]), "labels"),
    "duration": (pa.array([datetime.timedelta(seconds=n * n) for n in _MANY]), "numbers"),
    "float16": (pa.array(np.array(_MANY, np.float16) / 4), "numbers"),
    "decimal": (pa.array([None, *(Decimal(n) / 4 for n in _MANY[1:])]), "numbers"),
    "whole decimal": (pa.array([Decimal(n) for n in _FEW], pa.decimal256(50, 0)), "numbers"),
}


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
