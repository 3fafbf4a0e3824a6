import bz2
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.data.readers.files import read_frame
from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_same_rows, notes, prepared, series, timed
from tests.data.readers.reading import read

TABLE = timed(pd.date_range("2021-01-01", periods=40)).rename(columns={"b": "Höhe"})
TABLE["Höhe"] = (TABLE["Höhe"] * 900 + 3000).round(1)
TABLE.loc[5, "a"] = np.nan
CLEAN = TABLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = TABLE[::-1].to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")

SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": TABLE.to_string(index=False),
    "commented header": "# " + TABLE.to_csv(index=False, sep=" ", na_rep="nan"),
    "space after comma": CLEAN.replace(",", ", "),
    "quoted": TABLE.to_csv(index=False, quoting=1).replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "double spaced": CLEAN.replace("\n", "\r\r\n"),
    "german": f"Pegel der Donau, Tageswerte\n\n{GERMAN}",
    "german from excel": f"Pegel;;\n;;\n{GERMAN};;\n;;\n",
    "separator line": f"sep=;\n{GERMAN}",
    "details": f"Station,Ulm\nLatitude,48.4\nLongitude,9.9\nHeight,478\n{CLEAN}",
    "another table first": f"lat,lon,height,zone,offset\n48.4,9.9,478,GMT,0\n\n{CLEAN}",
    "comments": "# A remark, with a comma; and more\n" * 60 + CLEAN,
    "units": f"{HEADER}\nyyyy-mm-dd,mm,m3/s\n{BODY}",
    "group names": f"When,Weather,\n{CLEAN}",
    "totals": f"{CLEAN}Total,1.5,99\n\nSource: the river authority\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("2021-01-20", f"{HEADER}\n2021-01-20"),
    "saved index": TABLE.to_csv(),
    "dates as the index": TABLE.set_index("date").rename_axis(None).to_csv(),
    "from R": TABLE.set_axis(range(1, 41)).to_csv(na_rep="NA").removeprefix(","),
    "currency": TABLE.assign(Höhe=TABLE["Höhe"].map("${:,.1f}".format)).to_csv(index=False),
    "stars": TABLE.to_csv(index=False, na_rep="***"),
    "sentinel": TABLE.to_csv(index=False, na_rep="-99.99"),
}


def assert_is_table(layout, rows):
    assert layout.names == ("a", "Höhe")
    assert_same_rows(rows, prepared(TABLE)[1])


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, form):
    (tmp_path / "in.csv").write_bytes(SAVED[form].encode())
    assert_is_table(*read(tmp_path / "in.csv"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_common_encodings_need_no_option(tmp_path, encoding):
    (tmp_path / "in.TXT").write_bytes(GERMAN.encode(encoding))
    assert_is_table(*read(tmp_path / "in.TXT"))


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "in.csv").write_bytes(CLEAN.replace("Höhe", "水位").encode("shift_jis"))
    assert read(tmp_path / "in.csv", encoding="shift_jis")[0].names == ("a", "水位")
    with pytest.raises(InputError, match="no encoding 'runes'"):
        read(tmp_path / "in.csv", encoding="runes")


def test_compressed_files(tmp_path):
    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(GERMAN.encode()))
    (tmp_path / "in.CSV.BZ2").write_bytes(bz2.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("in.csv", CLEAN)
    for path in tmp_path.iterdir():
        assert_is_table(*read(path))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    dialect=st.sampled_from([(",", "."), (",", ","), (";", ","), (";", "."), ("\t", ",")]),
    title=st.sampled_from(["", "Report 2024\n", "Report\nfrom, 2021\n\n"]),
    header=st.booleans(),
    size=st.tuples(st.integers(4, 30), st.integers(2, 5)),
)
def test_undated_numbers_survive_any_dialect(tmp_path_factory, dialect, title, header, size):
    frame = series(size[0], names="pqruv"[: size[1]])
    path = tmp_path_factory.mktemp("any") / "in.csv"
    title = title if header else title.partition("from")[0]
    path.write_text(
        title + frame.to_csv(sep=dialect[0], decimal=dialect[1], index=False, header=header)
    )
    layout, rows = read(path)
    assert layout.names[1] == ("q" if header else "x2")
    np.testing.assert_array_equal(rows.values, frame.to_numpy().T)


@pytest.mark.parametrize("names", [[0, 1, 2], [1041, 1007, 1300]])
@pytest.mark.parametrize("first", [None, "index", "date"])
def test_a_header_of_numbers(tmp_path, names, first):
    frame = series(40, names=names)
    frame = frame.set_index(TABLE["date"]) if first == "date" else frame
    frame.to_csv(tmp_path / "in.csv", index=first is not None)
    layout, _ = read(tmp_path / "in.csv")
    assert (layout.names, layout.n_rows) == (tuple(map(str, names)), 40)


def test_a_table_of_words_only(tmp_path):
    (tmp_path / "in.csv").write_text("Diary\nsky,mood\n" + "wet,low\ndry,high\nwet,high\n" * 9)
    layout, _ = read(tmp_path / "in.csv")
    assert (layout.names, layout.n_rows) == (("sky", "mood"), 27)
    assert "Diary" in notes(layout)["title"]


def test_a_row_of_empty_cells_is_a_gap_and_short_rows_are_padded(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n3,4\n,\n5,6\n\n7\n8,9\n")
    _, rows = read(tmp_path / "in.csv")
    assert rows.tick.tolist() == [0, 1, 3, 4, 5]
    np.testing.assert_array_equal(rows.values[1], [2, 4, 6, np.nan, 9])


@pytest.mark.parametrize("row", [0, 1, 2, 20, 39])
@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("column", ["a", "Höhe"])
def test_a_word_among_numbers_is_named_wherever_it_is(tmp_path, row, dated, column):
    frame = (TABLE if dated else TABLE.drop(columns="date")).astype({column: object})
    frame.loc[row, column] = "oops"
    frame.to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(InputError, match=f"'{column}' holds 'oops' in data row {row + 1},"):
        read(tmp_path / "in.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"a,b\n", "no rows"),
        (b'{"a": [1, 2]}', "not a table"),
        (bytes(range(256)) * 20 + bytes(500), "not a table"),
        (b"a,b,c\n" + b"1,2,x\n" * 9 + b'1,2,"5 inch\n' + b"1,2,x\n" * 9, "never closed"),
        (b"a,b\n" + b"1,5,2,5\n" * 9, "4 fields under a header of 2"),
        (b"a,b\n" + b"1,2\n" * 900 + b"1,2,3\n", "3 fields under a header of 2"),
    ],
)
def test_what_is_no_table_is_refused(tmp_path, content, message):
    (tmp_path / "in.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "in.csv")


def test_read_frame_types_numbers_and_keeps_the_order(tmp_path):
    (tmp_path / "in.csv").write_text(GERMAN, encoding="utf-8")
    frame, _ = read_frame(str(tmp_path / "in.csv"))
    assert frame["date"].iloc[0] == "09.02.2021"
    np.testing.assert_array_equal(frame["a"], TABLE["a"][::-1])
