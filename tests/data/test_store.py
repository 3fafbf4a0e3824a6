import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from causal_core.data.storage import StorageError
from causal_core.data.store import LostEntryError, Store, content_key, open_store
from causal_core.tables.rows import Span

KEY = content_key("value")
ROOMY = 1e9


@dataclass(frozen=True)
class Inner:
    span: Span
    weights: np.ndarray | None


@dataclass(frozen=True)
class Outer:
    names: tuple[str, ...]
    count: int
    error: float
    parts: tuple[Inner, ...]


def fill(cache, name, n_bytes, age):
    """Write one entry, dated ``age`` seconds after the epoch, and return its file."""
    with open_store(str(cache), content_key("table", name), ROOMY) as store:
        store.put(KEY, bytes(n_bytes))
    os.utime(store.url(KEY), (age, age))
    return Path(store.url(KEY))


def trim(cache, most_bytes):
    with open_store(str(cache), content_key("table", "another"), most_bytes):
        pass


def test_nested_dataclasses_come_back_as_they_went(tmp_path):
    store = Store(str(tmp_path))
    parts = (Inner(Span(1, 2), np.eye(2).T), Inner(Span(2, 3), None))
    store.put(KEY, Outer(("ü",), np.int64(3), np.float64("nan"), parts))
    back = store.need(KEY, Outer)
    assert (back.names, back.count, back.parts[1]) == (("ü",), 3, parts[1])
    assert np.isnan(back.error)
    assert back.parts[0].span.stop == 2
    np.testing.assert_array_equal(back.parts[0].weights, np.eye(2))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(st.sampled_from(["f8", "f4", "i8", "u1", "?"]), array_shapes(min_dims=0, min_side=0)))
def test_any_array_keeps_its_bits(array):
    store = Store("memory://arrays")
    store.put(KEY, {"a": array})
    back = store.need(KEY, dict[str, np.ndarray])["a"]
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_every_truncation_and_flipped_byte_reads_as_absent(tmp_path):
    store = Store(str(tmp_path))
    store.put(KEY, [1.5, "text"])
    whole = (tmp_path / KEY).read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            (tmp_path / KEY).write_bytes(damaged)
            assert store.get(KEY, list) is None
    with pytest.raises(LostEntryError, match=KEY):
        store.need(KEY, list)


def test_nothing_is_pickled(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        Store(str(tmp_path)).put(KEY, np.array([object()]))


def test_keys_tell_values_apart_but_not_the_order_of_a_dict():
    values = [(), (1,), (1.5,), ("1",), (None,), ("a", "bc"), ("ab", "c"), (np.ones(2),)]
    assert len({content_key("stage", *value) for value in values}) == len(values)
    assert content_key("stage", {"a": 1, "b": 2}) == content_key("stage", {"b": 2, "a": 1})


def test_a_reader_never_sees_half_an_entry(tmp_path):
    store = Store(str(tmp_path))

    def write_and_read(fill_with):
        store.put(KEY, np.full(50_000, fill_with))
        return len(set(store.need(KEY, np.ndarray)))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, range(40))) == {1}


def test_the_oldest_entries_go_first(tmp_path):
    files = [fill(tmp_path, age, 1000, age) for age in (30, 10, 20)]
    trim(tmp_path, 2500)
    assert [file.exists() for file in files] == [True, False, True]


def test_a_running_job_keeps_its_entries(tmp_path):
    file = fill(tmp_path, "busy", 1000, age=10)
    with open_store(str(tmp_path), content_key("table", "busy"), ROOMY):
        trim(tmp_path, 0)
        assert file.exists()
    trim(tmp_path, 0)
    assert not file.exists()


def test_what_a_killed_job_left_is_cleared(tmp_path):
    file = fill(tmp_path, "killed", 1000, age=10)
    left = [file.with_name(f"job-{'a' * 32}.lease"), file.with_name(f".{'b' * 32}.tmp")]
    for path in left:
        path.touch()
        os.utime(path, (10, 10))
    trim(tmp_path, ROOMY)
    assert list(file.parent.iterdir()) == [file]


def test_files_that_are_not_ours_are_never_dropped(tmp_path):
    folder = fill(tmp_path, "old", 1000, age=10).parent
    theirs = [tmp_path / "thesis.parquet", tmp_path / KEY, folder / "notes.txt"]
    for path in theirs:
        path.write_text("mine")
    trim(tmp_path, 0)
    assert sorted(path for path in tmp_path.rglob("*") if path.is_file()) == sorted(theirs)


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match=r"Cannot write to the cache at .*file"):
        trim(tmp_path / "file", ROOMY)
