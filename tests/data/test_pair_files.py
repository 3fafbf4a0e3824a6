import gzip

import numpy as np
import pandas as pd
import pytest

from causal_core import InputError
from causal_core.data.pair_files import read_pairs
from causal_core.tables.options import TableOptions

PAIRS = "SampleID,A,B\nt1, 1 2 3 4, 0 1 0 1\nt2, -1.5 2e3 NaN 7, 5 6 7 5\n"
INFO = "SampleID,A type,B type\nt2,Numerical,Categorical\nt1,Numerical,Binary\n"
TARGET = "SampleID,Target [1 for A->B; -1 otherwise],Details [1; 2; 3; 4]\nt1,-1,2\nt2,-1,3\n"


def chalearn(folder, pairs=PAIRS, info=INFO, target=TARGET):
    for name, text in {"pairs": pairs, "publicinfo": info, "target": target}.items():
        if text is not None:
            (folder / f"CE_train_{name}.csv").write_bytes(text.encode())
    return str(folder / "CE_train_pairs.csv")


def table(folder, **columns):
    pd.DataFrame(columns).to_csv(folder / "table.csv")
    return str(folder / "table.csv")


@pytest.mark.parametrize("by_folder", [False, True])
def test_chalearn_files_give_values_kinds_and_labels(tmp_path, by_folder):
    file = chalearn(tmp_path)
    found = read_pairs(str(tmp_path) if by_folder else file)
    (sheet,) = found.sheets
    assert [(link.id, link.label) for link in found.links] == [("t1", -1), ("t2", 0)]
    assert [column.discrete for column in sheet.columns] == [False, True, False, True]
    np.testing.assert_array_equal(sheet.columns[2].values, [-1.5, 2000, np.nan, 7])
    assert len(found.files) == 3


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "\ufeff" + PAIRS.replace("\n", "\r\n\r\n"),
        PAIRS.replace(",", ";").lower(),
        PAIRS.replace("SampleID", "id").replace(", 1 2 3 4", ',"1 2 3 4"'),
    ],
)
def test_the_pairs_file_alone_however_it_was_saved(tmp_path, text):
    (tmp_path / "mine.csv.gz").write_bytes(gzip.compress(text.encode()))
    found = read_pairs(str(tmp_path / "mine.csv.gz"))
    assert [(link.id, link.label) for link in found.links] == [("t1", None), ("t2", None)]
    assert found.sheets[0].columns[0].values.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pairs": PAIRS.replace("0 1 0 1", "0 1")}, "pair 't1' have different lengths"),
        ({"pairs": PAIRS.replace("t2", "t1")}, "lists 't1' twice"),
        ({"pairs": PAIRS.replace("2e3", "oops")}, "'oops' among its numbers"),
        ({"pairs": PAIRS + "t3,1,2,3\n"}, "cannot be read as a ChaLearn file"),
        ({"info": INFO.replace("t2", "t9")}, "nothing for pair 't2'"),
        ({"info": INFO.replace("Binary", "Ordinal")}, "'Ordinal' for pair 't1'"),
        ({"target": "SampleID,Target\nt1,1\nt2,7\n"}, "'7' for pair 't2'"),
    ],
)
def test_faults_in_chalearn_files_are_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read_pairs(chalearn(tmp_path, **change))


def test_parquet_with_a_list_in_each_cell(tmp_path):
    frame = pd.DataFrame({"a": [[1.0, 2, 4], [3, 4]], "b": [[1.0, 0, 2], [5, 6]], "label": [1, -1]})
    frame.set_axis([7, 7]).to_parquet(tmp_path / "mine.parquet")
    found = read_pairs(str(tmp_path / "mine.parquet"))
    assert [(link.id, link.label) for link in found.links] == [("1", 1), ("2", -1)]
    assert found.sheets[0].columns[3].values.tolist() == [5, 6]


def test_a_table_gives_all_pairs_of_its_usable_columns(tmp_path):
    numbers = np.random.default_rng(0).random(60)
    names = [f"person {n}" for n in range(60)]
    file = table(tmp_path, id=names, a=numbers, b=numbers**2, site=["x", "y", ""] * 20)
    found = read_pairs(file)
    assert [link.id for link in found.links] == ["a vs b", "a vs site", "b vs site"]
    assert np.isnan(found.sheets[0].columns[2].values).sum() == 20
    assert "'id' has 60 different labels" in found.notes[0]
    with pytest.raises(InputError, match="'id' has 60 different labels"):
        read_pairs(file, TableOptions(columns=("id", "a", "b")))


def test_options_choose_columns_kinds_and_missing_values(tmp_path):
    file = table(tmp_path, dose=[1, 2, -9, 4], Site=[3, 1, 2, 3], other=[0, 1, 2, 4])
    options = TableOptions(columns=("site", "dose"), missing=("-9",))
    (sheet,) = read_pairs(file, options, categorical=["site"]).sheets
    assert sheet.names == ["Site", "dose"]
    assert sheet.columns[0].kind == "categorical"
    np.testing.assert_array_equal(sheet.columns[1].values, [1, 2, np.nan, 4])


def test_one_column_is_no_pair(tmp_path):
    with pytest.raises(InputError, match="needs two columns"):
        read_pairs(table(tmp_path, alone=[1.5, 2, 3]))


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y 08:30"])
def test_dates_are_numeric_however_they_are_spelled(tmp_path, spelling):
    days = [*pd.date_range("2021-03-01", periods=30).strftime(spelling), ""]
    (sheet,) = read_pairs(table(tmp_path, day=days * 2, level=np.arange(62.0))).sheets
    assert sheet.columns[0].kind == "numeric"
    np.testing.assert_array_equal(sheet.columns[0].values, [*86400 * np.arange(30), np.nan] * 2)


def test_doubtful_dates_are_named_and_can_be_settled(tmp_path):
    file = table(tmp_path, day=["01/02/2024", "03/11/2024", "12/05/2024"], level=[1, 2, 4])
    with pytest.raises(InputError, match="--day-first"):
        read_pairs(file)
    (sheet,) = read_pairs(file, TableOptions(day_first=True)).sheets
    assert (sheet.columns[0].values / 86400).tolist() == [0, 276, 101]
    assert read_pairs(file, categorical=["day"]).sheets[0].columns[0].kind == "categorical"
    with pytest.raises(InputError, match="'soon' among its dates"):
        read_pairs(table(tmp_path, day=["2024-01-02", "2024-01-05", "soon"], level=[1, 2, 4]))


@pytest.mark.parametrize(
    "labels", [["18-24", "25-34", "35-44"], ["1-5", "6-10", "11-15"], ["A12", "B13", "C14"]]
)
def test_bands_and_codes_are_no_dates(tmp_path, labels):
    (sheet,) = read_pairs(table(tmp_path, band=labels * 2, level=np.arange(6.0))).sheets
    assert sheet.columns[0].kind == "categorical"
