import gzip

import fsspec
import numpy as np
import pandas as pd
import pytest

from causal_core.data.out_folder import write_folder
from causal_core.data.readers.files import list_files
from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_unbroken, notes, series, timed
from tests.data.readers.reading import read

TABLE = timed(pd.date_range("2021-01-01", periods=120))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path, kind):
    frame = series(120)
    for part in range(12):
        rows = frame.iloc[10 * part : 10 * part + 10]
        getattr(rows, f"to_{kind}")(tmp_path / f"part{part}.{kind}", index=False)
    (tmp_path / "out" / "gbcausal-v1").mkdir(parents=True)
    clutter = ["_SUCCESS", ".part1.csv", "README.txt", "part.truth.csv", "out/edges.csv"]
    clutter += ["out/links.csv", "out/drivers.csv"]
    for name in [*clutter, "out/tests.csv", "out/gbcausal-v1/lags.parquet"]:
        (tmp_path / name).write_text("cause,effect\n")
    (tmp_path / f"part12.{kind}").touch()
    assert_unbroken(read(tmp_path)[1], frame)
    assert_unbroken(read(tmp_path / f"**/part*.{kind}")[1], frame)


def test_a_folder_that_grows_is_listed_afresh(tmp_path):
    TABLE[:60].to_csv(tmp_path / "1.csv", index=False)
    assert len(list_files(str(tmp_path))) == 1
    TABLE[60:][["b", "date", "a"]].to_csv(tmp_path / "2.csv", index=False, sep=";")
    assert_unbroken(read(tmp_path)[1], TABLE)
    TABLE.rename(columns={"b": "c"}).to_csv(tmp_path / "3.csv", index=False)
    assert read(tmp_path)[0].names == ("a[1]", "b", "a[3]", "c")


def test_partitions_and_file_names_tell_runs_apart(tmp_path):
    panel = pd.concat([TABLE.assign(site="Ulm"), TABLE.assign(site="Bad Tölz")], ignore_index=True)
    panel.to_parquet(tmp_path / "sites", partition_cols=["site"])
    for options in ({}, {"series": "file", "columns": ("a", "b")}):
        layout, _ = read(tmp_path / "sites", **options)
        assert (layout.names, layout.n_runs) == (("a", "b"), 2)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(TABLE["date"]),
        pd.period_range("2001-01", periods=120, freq="M"),
        pd.RangeIndex(1900, 2020, name="year"),
    ],
)
def test_parquet_keeps_time_in_its_index(tmp_path, index):
    series(120).set_axis(index)[::-1].to_parquet(tmp_path / "no-extension [1]")
    assert_unbroken(read(tmp_path / "no-extension [1]")[1], series(120))


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_any_fsspec_url(tmp_path, kind):
    write = getattr(TABLE, f"to_{kind.replace('xlsx', 'excel')}")
    write(tmp_path / f"in.{kind}", index=False)
    url = f"memory://{tmp_path.name}/in.{kind}"
    with fsspec.open(url, "wb") as file:
        file.write((tmp_path / f"in.{kind}").read_bytes())
    assert_unbroken(read(url)[1], TABLE)
    assert_unbroken(read(url.rpartition("/")[0])[1], TABLE)


@pytest.mark.parametrize("name", ["in.parquet", "in.xlsx", "in.nc", "in.csv.gz", "in.zip"])
def test_a_damaged_file_is_bad_input(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(TABLE.to_csv().encode())[:200])
    with pytest.raises(InputError, match=f"{name} cannot be read as"):
        read(tmp_path / name)


def test_what_is_not_there_is_bad_input(tmp_path):
    for url, message in [
        (tmp_path / "absent.csv", "no file or folder"),
        (tmp_path, "holds no Parquet"),
        ("nosuch://bucket/in.csv", "cannot be opened"),
    ]:
        with pytest.raises(InputError, match=message):
            read(url)


def test_a_workbook_with_a_cover_sheet_a_title_and_a_total(tmp_path):
    with pd.ExcelWriter(tmp_path / "in.xlsx") as book:
        pd.DataFrame({"Notes": ["Daily means"]}).to_excel(book, sheet_name="Cover", index=False)
        TABLE[::-1].to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        series(120, 1, names="pq").to_excel(book, sheet_name="More data", index=False)
        book.sheets["Data"]["A1"] = "River gauges"
        book.sheets["Data"].append([None, "Total", 1.0, 2.0])
    layout, rows = read(tmp_path / "in.xlsx")
    assert_unbroken(rows, TABLE)
    assert "Total" in notes(layout)["footer"]
    assert "'Data', not Cover and More data" in notes(layout)["sheet"]
    assert read(tmp_path / "in.xlsx", sheet="more data")[0].names == ("p", "q")
    with pytest.raises(InputError, match="no sheet 'Raw'"):
        read(tmp_path / "in.xlsx", sheet="Raw")


@pytest.mark.parametrize(
    ("units", "calendar", "step"),
    [
        ("hours since 1990-01-01", "standard", "6 hours"),
        ("days since 0001-01-01", "360_day", "6 days"),
        ("months since 1960-01-01", "360", "6 months"),
    ],
)
def test_netcdf_variables_along_time(tmp_path, units, calendar, step):
    xarray = pytest.importorskip("xarray")
    flow = series(120).to_numpy()
    time = ("time", 6 * np.arange(120)[::-1], {"units": units, "calendar": calendar})
    dataset = xarray.Dataset(
        {
            "flow": (("site", "time"), flow[::-1].T),
            "rain": ("time", np.where(np.arange(120) == 3, np.nan, 1.5)),
            "height": ("site", [478, 312]),
        },
        {"time": time, "site": ["Ulm", "Passau"]},
    )
    dataset.to_netcdf(tmp_path / "in.nc", encoding={"rain": {"_FillValue": -5.0}})
    layout, rows = read(tmp_path / "in.nc")
    assert layout.names == ("flow[Ulm]", "flow[Passau]", "rain")
    assert (layout.step.describe(1), layout.columns[2].missing) == (step, 1)
    np.testing.assert_array_equal(rows.values[:2], flow.T)
    layout, rows = read(tmp_path / "in.nc", series="site")
    assert (layout.names, layout.n_runs) == (("flow", "rain"), 2)
    np.testing.assert_array_equal(rows.values[0, 120:], flow[:, 0])


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("header", [True, False])
def test_notes_do_not_depend_on_the_files_name(tmp_path, kind, header):
    rows = [["Gauges", "", ""], *[TABLE.columns][:header], *TABLE.to_numpy(), ["Total", 1, 2]]
    write = getattr(pd.DataFrame(map(list, rows)), f"to_{kind.replace('xlsx', 'excel')}")
    write(tmp_path / f"first.{kind}", index=False, header=False)
    (tmp_path / f"second.{kind}").write_bytes((tmp_path / f"first.{kind}").read_bytes())
    first, second = (read(path)[0] for path in sorted(tmp_path.iterdir()))
    assert {"title", "footer"} <= notes(first).keys()
    assert first.notes == second.notes


@pytest.mark.parametrize(
    "written",
    [
        ("causes.csv", "causes.html"),
        ("directions.csv", "directions.html"),
        ("effect.csv", "forecast.csv"),
        ("map.nc", "map.html"),
    ],
)
def test_no_commands_results_are_read_as_data(tmp_path, written):
    TABLE.to_csv(tmp_path / "parts.csv", index=False)
    for out in (tmp_path, tmp_path / "out"):
        write_folder(str(out), dict.fromkeys(written, b"series,score\n"))
    assert list(list_files(str(tmp_path)).values()) == ["parts.csv"]
