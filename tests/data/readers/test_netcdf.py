"""The CF conventions, in files and in memory."""

import netCDF4
import numpy as np
import pytest
import xarray

from causal_core import InputError
from causal_core.data.readers.source import open_source
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from causal_core.tables.rows import Span

VALUES = np.random.default_rng(0).normal(10, 1, (2, 1440))


def dataset(steps, units, calendar="standard"):
    series = {name: ("time", own[: len(steps)]) for name, own in zip("ab", VALUES, strict=True)}
    time = ("time", steps, {"units": units, "calendar": calendar})
    return xarray.Dataset(series, {"time": time})


def read(path, **options):
    source = open_source(str(path), TableOptions(**options))
    return source.layout(), source.read(Span(0, source.layout().n_rows))


def saved(data, tmp_path, **options):
    data.to_netcdf(tmp_path / "in.nc")
    return read(tmp_path / "in.nc", **options)


def day(layout, tick):
    return str(layout.axis.at(int(tick)))[:10]


@pytest.mark.parametrize(
    ("calendar", "year"), [("noleap", 365), ("360_day", 360), ("all_leap", 366)]
)
def test_files_of_a_models_calendar_follow_one_another(tmp_path, calendar, year):
    for number in range(3):
        part = dataset(np.arange(year) + 0.5, f"days since {1853 + number}-01-01", calendar)
        (part + number).to_netcdf(tmp_path / f"{9 - number}.nc")
    layout, rows = read(tmp_path)
    assert (layout.step.describe(1), day(layout, 0)) == ("1 day", "1853-01-01")
    np.testing.assert_array_equal(rows.tick, np.arange(3 * year))
    np.testing.assert_array_equal(rows.values[0, 2 * year :], VALUES[0, :year] + 2)
    assert abs(layout.axis.at(3 * year) - np.datetime64("1856-01-01")) < np.timedelta64(4, "D")


def test_30_february_in_memory_stays_in_february():
    data = xarray.decode_cf(dataset(np.arange(1440), "days since 0001-01-01", "360_day"))
    layout, rows = prepare(data, TableOptions(resample="1month"))
    assert day(layout, 0) == "0001-01-01"
    np.testing.assert_allclose(rows.values[0], VALUES[0].reshape(48, 30).mean(axis=1))


@pytest.mark.parametrize(
    ("steps", "units", "calendar", "ends"),
    [
        (np.arange(24), "months since 1960-3-1", "standard", ("1960-03-01", "1962-02-01")),
        (np.arange(24) + 0.5, "months since 1960-01-01", "360", ("1960-01-16", "1961-12-16")),
        (np.arange(24), "years since 1850", "standard", ("1850-01-01", "1873-01-01")),
        (
            17067420 + 24 * np.arange(24),
            "hours since 1-1-1 00:00:0.0",
            "gregorian",
            ("1948-01-15", "1948-02-07"),
        ),
    ],
)
def test_times_keep_their_epoch(tmp_path, steps, units, calendar, ends):
    layout, _ = saved(dataset(steps, units, calendar), tmp_path)
    assert (day(layout, 0), day(layout, 23)) == ends


def test_a_mean_stamped_with_its_end_lies_in_its_own_month(tmp_path):
    edges = 30.0 * np.arange(25)
    data = dataset(edges[1:], "days since 1850-01-01", "360_day")
    data["bounds"] = (("time", "side"), np.column_stack([edges[:-1], edges[1:]]))
    data.time.attrs["bounds"] = "bounds"
    for layout, _ in (saved(data, tmp_path), prepare(xarray.decode_cf(data), TableOptions())):
        assert (layout.names, day(layout, 0)) == (("a", "b"), "1850-01-16")


def test_unreadable_times_are_named(tmp_path):
    with pytest.raises(InputError, match="'days since the flood'"):
        saved(dataset(np.arange(24), "days since the flood"), tmp_path)


def test_values_out_of_range_or_never_written_are_missing(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("time", 100)
        file.createVariable("time", "i4", ["time"])[:] = np.arange(100)
        for name, kind, attrs, wrong in [
            ("ranged", "f4", {"valid_range": np.float32([0, 20])}, 77),
            ("least", "f8", {"valid_min": 0.0}, -3),
            ("packed", "i2", {"scale_factor": 0.01, "valid_range": np.int16([0, 2000])}, 25),
            ("unpacked", "i2", {"scale_factor": 0.01, "valid_range": np.float32([0, 20])}, 25),
            ("unwritten", "f4", {}, None),
            ("short", "i2", {"scale_factor": 0.01, "add_offset": 10.0}, None),
            ("stale", "f4", {"valid_range": np.float32([150, 400])}, None),
        ]:
            variable = file.createVariable(name, kind, ["time"])
            variable.setncatts(attrs)
            variable[1:] = VALUES[0, 1:100]
            if wrong:
                variable[0] = wrong
    with xarray.open_dataset(tmp_path / "in.nc") as opened:
        for layout, rows in (read(tmp_path / "in.nc"), prepare(opened, TableOptions())):
            assert len(layout.names) == 7
            np.testing.assert_allclose(
                rows.values[:, -99:], np.tile(VALUES[0, 1:100], (7, 1)), atol=0.01
            )
            assert np.isnan(rows.values[:, :-99]).all()


def test_stations_keep_their_names_and_flags_are_left_out(tmp_path):
    flags = {"flag_values": [0, 1], "flag_meanings": "good suspect"}
    data = xarray.Dataset(
        {
            "flow": (("site", "time"), VALUES, {"ancillary_variables": "error"}),
            "error": (("site", "time"), VALUES / 10),
            "quality": (("site", "time"), (VALUES > 11).astype("i1"), flags),
            "id": ("site", np.array([b"Ulm  ", "Köln".encode()]), {"cf_role": "timeseries_id"}),
        },
        {
            "time": np.arange(1440),
            "site": [0, 1],
            "lat": ("site", [48, 51]),
            "lon": ("site", [10, 7]),
        },
    )
    layout, _ = saved(data, tmp_path)
    assert layout.names == ("flow[Ulm]", "flow[Köln]")
    assert "error and quality" in next(note.text for note in layout.notes if note.topic == "flags")
    picked = ("flow[Ulm]", "quality[Ulm]")
    assert saved(data, tmp_path, columns=picked)[0].names == picked
