"""What is past a limit is refused before it is read, and the rest takes no needless work."""

import numpy as np
import pandas as pd
import pytest

from causal_core import InputError, direction
from causal_core.data.pair_files import read_pairs
from causal_core.data.readers import delimited, files
from causal_core.tables import labels, long_format, names, plan, survey, width
from tests.causal_core.tables.samples import assert_unbroken, prepared, series, timed
from tests.data.readers.reading import read

DAYS = pd.date_range("2021-01-01", periods=8)


def wide(count, seed=1):
    return series(8, seed, names=[f"s{at}" for at in range(count)])


def save(frame, path):
    getattr(frame, f"to_{path.suffix[1:].replace('xlsx', 'excel')}")(path, index=False)
    return path


@pytest.fixture
def calls(monkeypatch):
    """Watch a function, and give the list of its first arguments."""

    def watch(owner, name):
        seen, function = [], getattr(owner, name)

        def watched(*args):
            seen.append(args[0])
            return function(*args)

        monkeypatch.setattr(owner, name, watched)
        return seen

    return watch


@pytest.fixture
def _small_limits(monkeypatch):
    for module in (width, plan, long_format):
        monkeypatch.setattr(module, "MOST_SERIES", 1_100)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("12," * 130_000, "130,000 columns, and the limit is 20,000"),
        ("a," * 200_000, "columns, and the limit is 20,000"),
        ("lorem ipsum " * 30_000, "60,000 columns, and the limit is 20,000"),
        ("1," * 3_000_000, "a line of more than 4 MB"),
        (" " * 400_000 + "x", "no rows"),
        ("1" + "jan" * 100_000 + "1x", "no rows"),
    ],
    ids=range(6),
)
def test_a_file_of_one_line(tmp_path, line, message):
    (tmp_path / "in.csv").write_text(line)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "in.csv")


def test_the_command_refuses_too_many_series(tmp_path, gbcausal):
    done = gbcausal("discover", save(wide(10_001), tmp_path / "in.csv"), check=False)
    assert done.returncode == 2
    assert "10,001 series, and the limit is 10,000" in " ".join(done.stderr.split())


@pytest.mark.usefixtures("_small_limits")
@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_too_many_columns_are_refused_unread(tmp_path, calls, kind):
    loads = calls(files.Table, "load")
    path = save(wide(1_103).round(), tmp_path / f"in.{kind}")
    with pytest.raises(InputError, match="1,101 series or more"):
        read(path)
    with pytest.raises(InputError, match="1,103 columns; choose at most 500"):
        read_pairs(str(path))
    assert not loads


@pytest.mark.usefixtures("_small_limits")
def test_the_limit_counts_series_and_not_the_time_or_the_runs(calls):
    frame = wide(1_100).assign(logged=1_700_000_000 + 3600 * (np.arange(8) % 4))
    frame = frame.assign(who=np.arange(8) // 4, remark=[f"row {n}" for n in "pqrstuvw"])
    assert (
        len(prepared(frame.drop(columns="remark"), time="logged", series="who")[0].names) == 1_100
    )
    surveyed = calls(survey, "find_spellings")
    with pytest.raises(InputError, match="1,101 series"):
        prepared(wide(1_101))
    assert not surveyed
    with pytest.raises(InputError, match="1,101 series"):
        prepared(frame, time="logged", series="who")


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "frame"])
def test_a_few_columns_of_a_wide_table_are_all_that_is_read(tmp_path, calls, kind):
    frame = wide(1_200)
    for at, (name, column) in enumerate(timed(DAYS, "when").items()):
        frame.insert(300 * (at + 1), name, column)
    frame = frame[::-1].reset_index(drop=True)
    surveyed = calls(survey, "find_spellings")
    if kind == "frame":
        _, rows = prepared(frame, columns=("A", "b"))
    else:
        _, rows = read(save(frame, tmp_path / f"in.{kind}"), columns=("A", "b"))
    assert_unbroken(rows, series(8))
    assert surveyed[0].shape[1] == 2 * width.EDGE_COLUMNS + 3


def test_lines_longer_than_the_head(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 100)
    frame = pd.concat([wide(40), series(8)], axis=1)
    assert_unbroken(read(save(frame, tmp_path / "in.csv"), columns=("a", "b"))[1], frame)


def test_a_very_long_cell_is_text(tmp_path):
    frame = series(30).assign(remark=["é1" * 200_000, *(f"row {n}x" for n in range(29))])
    assert read(save(frame, tmp_path / "in.csv"))[0].names == ("a", "b")


def test_many_names_are_numbered_and_matched_without_a_search_each(calls):
    assert names.unique_names(["a"] * 200_000)[-1] == "a (200000)"
    squeezes = calls(names, "squeezed")
    prepared(wide(300), columns=tuple(f"S{at}" for at in range(300)))
    assert len(squeezes) < 10 * 300


def test_too_many_labels_are_refused_by_a_few_of_them(calls):
    spelled = calls(labels, "label_text")
    ids = pd.Series(np.arange(200_000)).astype(str).radd("id")
    with pytest.raises(InputError, match="over 1,000 different labels"):
        direction(ids, np.arange(200_000))
    long = pd.DataFrame({"t": np.arange(400_000) % 4, "name": ids[:100_000].repeat(4).array})
    with pytest.raises(InputError, match="100,000 series, and the limit is 10,000"):
        prepared(long.assign(value=0.5))
    assert len(spelled) < 50_000


@pytest.mark.usefixtures("_small_limits")
def test_only_the_names_picked_from_a_long_table_are_spread(calls):
    long = pd.concat([timed(DAYS), wide(1_200)], axis=1).melt("date")
    spread = calls(long_format, "_typed")
    assert_unbroken(prepared(long, columns=("a", "b"))[1], series(8))
    assert len(spread) == 2
    with pytest.raises(InputError, match="1,202 series"):
        prepared(long)
