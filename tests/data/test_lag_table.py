from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.data.lag_table import LagTable
from causal_core.data.store import LostEntryError, Store
from causal_core.method import chunk_rows, with_lead
from causal_core.tables.rows import Column, Layout, Rows, Span

N_SERIES = 40
N_ROWS = 2 * chunk_rows(N_SERIES) + 777


def write_table(folder, n_rows):
    random = np.random.default_rng(0)
    values = random.normal(size=(N_SERIES, n_rows))
    values[values > 2] = np.nan
    rows = Rows(values, np.cumsum(random.integers(1, 3, n_rows)), np.arange(n_rows) // 5000)
    columns = tuple(Column(f"x{at}", -5, 2) for at in range(N_SERIES))
    lags = LagTable(Store(str(folder)), Layout(columns, n_rows))
    for chunk in lags.chunks:
        lags.write(chunk, rows.cut(with_lead(chunk)))
    return lags, rows


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("lags"), N_ROWS)


def assert_rows_are(found, rows, positions):
    np.testing.assert_array_equal(found.values, rows.values[:, positions])
    np.testing.assert_array_equal(found.tick, rows.tick[positions])
    np.testing.assert_array_equal(found.run, rows.run[positions])
    assert found.values.flags.c_contiguous


def test_a_part_holds_its_chunk_and_the_rows_before_it(table):
    lags, rows = table
    assert len(lags.chunks) == 3
    for chunk in lags.chunks:
        assert_rows_are(lags.part(chunk), rows, np.arange(*with_lead(chunk)))


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.sets(st.integers(0, N_ROWS) | st.sampled_from([1 << 15, 1 << 16]), min_size=2))
def test_any_stretches_read_as_the_rows_themselves(table, ends):
    lags, rows = table
    ends = sorted(ends)
    spans = [Span(*pair) for pair in zip(ends[::2], ends[1::2], strict=False)]
    assert_rows_are(lags.read(spans), rows, np.concatenate([np.arange(*span) for span in spans]))


def test_a_part_is_ordinary_parquet(table):
    lags, rows = table
    part = pq.read_table(lags.store.url(lags.key(lags.chunks[0])))
    np.testing.assert_array_equal(part["s3"], rows.values[3, : lags.chunks[0].stop])


@pytest.mark.parametrize("damage", ["delete", "empty", "truncate", "flip"])
def test_a_damaged_part_is_noticed(tmp_path, damage):
    lags, _ = write_table(tmp_path, 1000)
    (chunk,) = lags.chunks
    assert lags.is_whole(chunk)
    file = Path(lags.store.url(lags.key(chunk)))
    content = bytearray(file.read_bytes())
    content[4000] ^= 1
    file.write_bytes(content[: {"empty": 0, "truncate": len(content) // 2}.get(damage)])
    if damage == "delete":
        file.unlink()
    assert not lags.is_whole(chunk)
    with pytest.raises(LostEntryError):
        lags.read([Span(0, 10)])
