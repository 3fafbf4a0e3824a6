"""No row of data is lost as a footer, and real footers are skipped."""

import numpy as np
import pandas as pd
import pytest

from causal_core.data.pair_files import read_pairs
from causal_core.data.readers import delimited
from causal_core.data.readers.files import read_frame
from tests.causal_core.tables.samples import assert_same_rows, notes, prepared, series, timed
from tests.data.readers.reading import read

DAYS = pd.date_range("2021-01-01", periods=40)
WORDS = {"Max": "max", "min": "min", "Total": "sum", "mean": "mean", "count": "count", "Std": "std"}


def panel(last, rows, time=DAYS):
    runs = {"Ann": 40, "Bob": 40, last: rows}
    parts = [
        timed(time[:n], seed=seed).assign(subject=name)
        for seed, (name, n) in enumerate(runs.items())
    ]
    return pd.concat(parts, ignore_index=True)[["subject", "date", "a", "b"]]


def people(last):
    return series(60).assign(name=[*(f"P{at}" for at in range(59)), last])[["name", "a", "b"]]


TABLES = {
    "a subject of one row": lambda word: panel(word, 1),
    "a subject of some rows": lambda word: panel(word, 12),
    "a subject of many rows": lambda word: panel(word, 40),
    "steps for dates": lambda word: panel(word, 1, range(40)).rename(columns={"date": "t"}),
    "undated": lambda word: panel(word, 12).drop(columns="date"),
    "undated, one row": lambda word: panel(word, 1).drop(columns="date"),
    "interleaved": lambda word: panel(word, 40).sort_values("date", kind="stable"),
    "among numbered subjects": lambda word: panel(word, 3).replace({"Ann": "1", "Bob": "2"}),
    "long": lambda word: (
        panel(word, 9).drop(columns="b").set_axis(["name", "date", "value"], axis=1)
    ),
    "a last category": lambda word: people(word).assign(name=[*["low", "high"] * 29, "low", word]),
    "identifiers": people,
    "sample codes": lambda word: people(word).rename(columns={"name": "sample"}),
    "one row among numbered subjects": lambda word: (
        panel(word, 1).replace({"Ann": "1", "Bob": "2"}).drop(columns="date")
    ),
}


def save(frame, path, *footers):
    if path.suffix == ".csv":
        lines = "".join(",".join(map(str, row)) + "\n" for row in footers)
        path.write_text(frame.to_csv(index=False) + lines)
        return path
    with pd.ExcelWriter(path) as book:
        frame.to_excel(book, sheet_name="Data", index=False)
        for row in footers:
            book.sheets["Data"].append(row)
    return path


def rows_read(path):
    return len(read_frame(str(path))[0])


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("word", "kind"), [*((word, "csv") for word in WORDS), ("Max", "xlsx")])
def test_a_label_is_kept_and_a_total_of_the_same_name_is_not(tmp_path, table, word, kind):
    frame = TABLES[table](word)
    path = save(frame, tmp_path / f"in.{kind}")
    assert rows_read(path) == len(frame)
    total = frame.filter(["a", "b", "value"]).sum().round(3)
    row = ["Sum", *(total.get(name, "") for name in frame.columns[1:])]
    assert rows_read(save(frame, path, row, ["Source: the survey of 2021"])) == len(frame)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("word", WORDS)
def test_a_row_that_is_what_it_says_is_skipped(tmp_path, word, kind):
    frame = people("Zoe")
    row = [word, *frame[["a", "b"]].agg(WORDS[word]).round(3)]
    found, said = read_frame(str(save(frame, tmp_path / f"in.{kind}", row, ["Median", 0.1, 0.2])))
    assert len(found) == len(frame)
    assert f"from '{word} " in said[-1].text


def test_max_without_a_date_is_no_row_of_the_subject_max(tmp_path):
    frame = panel("Max", 12)
    layout, rows = read(save(frame, tmp_path / "in.csv", ["Max", "", 2.5, 2.5]))
    assert_same_rows(rows, prepared(frame)[1])
    assert (layout.n_runs, "Max 2.5" in notes(layout)["footer"]) == (3, True)


def test_ratings_that_match_by_chance_are_data(tmp_path):
    frame = people("Max").assign(a=np.arange(60) % 2, b=np.arange(60) % 3)
    assert frame.iloc[-1].tolist() == ["Max", 1, 2]
    found = read_pairs(str(save(frame, tmp_path / "in.csv")))
    assert len(found.sheets[0].columns[0].values) == 60
    assert "'Max 1 2', was read as data" in found.notes[0]


def test_a_file_for_each_day_keeps_its_last_subject(tmp_path):
    for day in DAYS[:4]:
        frame = pd.DataFrame({"subject": ["Ann", "Bob", "Total"], "date": day, "a": [1, 2, 3]})
        save(frame, tmp_path / f"{day:%d}.csv")
    assert rows_read(tmp_path) == 12


def test_a_streamed_panel_keeps_its_last_subject_and_skips_its_total(tmp_path, monkeypatch):
    frame = panel("Max", 5)
    path = save(frame, tmp_path / "in.csv", ["Total", "", 1, 2])
    monkeypatch.setenv("GBCAUSAL_STREAM_ABOVE", "0")
    monkeypatch.setattr(delimited, "PART_BYTES", 700)
    assert_same_rows(read(path)[1], prepared(frame)[1])


@pytest.mark.parametrize(
    ("head", "last", "kept"),
    [
        ("sky,a\n" + "wet,1\ndry,2\n" * 9, "hail,", True),
        ("sky,a\n" + "wet,1\ndry,2\n" * 9, "Source: the diary", False),
        ("sky,a\n" + "wet,1\ndry,2\n" * 9, "* estimated", False),
        ("sky,a\n" + "wet,1\ndry,2\n" * 9, "Source: Smith, and others", False),
        ("sky,a\n" + "wet,1\ndry,2\n" * 9, "Notes\nAll in mm", False),
        ("sky,a\n" + "wet,1\ndry,2\n" * 9, "Total,", False),
        ("sky,mood\n" + "wet,low\ndry,high\n" * 9, "average,low", True),
        ("a,sky\n" + "1,wet\n2,dry\n" * 9, "trace,wet", True),
        ("a,b\n" + "1,3\n2,4\n" * 9, "END", False),
        ("a,b\n" + "1,3\n2,4\n" * 9, "Mean,3.4", False),
        ("year,month,a\n" + "2020,1,3\n2020,2,4\n" * 9, "Total,2,5", False),
        ("load,a\n" + "12 kg,1\n14 kg,2\n" * 9, "13 kg,", True),
    ],
)
def test_a_last_line_of_words(tmp_path, head, last, kept):
    (tmp_path / "in.csv").write_text(f"{head}{last}\n")
    assert rows_read(tmp_path / "in.csv") == 18 + kept


def test_a_last_row_with_values_only_far_to_the_right(tmp_path):
    frame = series(9, names=[f"s{at}" for at in range(70)])
    frame.iloc[-1, :65] = np.nan
    assert rows_read(save(frame, tmp_path / "in.csv")) == 9


def test_a_row_that_begins_like_a_header_of_numbers_is_data(tmp_path):
    frame = pd.DataFrame(np.arange(80).reshape(20, 4) % 2)
    assert read(save(frame, tmp_path / "in.csv"))[0].n_rows == 20
