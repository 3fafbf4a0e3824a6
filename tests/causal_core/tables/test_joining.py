import numpy as np
import pandas as pd
import pytest
import xarray
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.data.fingerprint import take_snapshot
from causal_core.data.readers import delimited
from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_unbroken, notes, prepared, series, timed
from tests.data.readers.reading import follow_advice, read

MONTHS = pd.date_range("1990-01-01", periods=120, freq="MS")
DAYS = pd.date_range("2021-01-04", periods=140)
TABLE = series(120).set_axis(MONTHS)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    rates=st.sampled_from([("h", "D"), ("D", "W"), ("B", "M"), ("W", "M"), ("M", "Q"), ("M", "M")]),
    late=st.integers(0, 5),
    within=st.sampled_from([0, 0.5, 0.99]),
)
def test_rates_meet_at_the_slowest_as_pandas_would_have_them(rates, late, within):
    slow = pd.period_range("2001-01-01", periods=30, freq=rates[1])
    fast = pd.date_range(
        slow[late].start_time,
        "2001-03-01" if rates[0] == "h" else "2010",
        freq=rates[0].replace("M", "MS"),
    )
    stamps = (slow.start_time + within * (slow.end_time - slow.start_time)).floor("h")
    a, b = series(len(fast))[["a"]].set_axis(fast), series(30)[["b"]].set_axis(stamps)
    layout, rows = prepared({"fast": a, "slow": b})
    expected = a.groupby(fast.to_period(rates[1])).mean().join(b.set_axis(slow), how="inner")
    np.testing.assert_allclose(rows.values, expected.T)
    assert ("Averaged" in notes(layout)["joined"]) == (rates[0] != rates[1])


def test_text_a_workbook_and_netcdf_with_their_own_spellings_and_stamps(tmp_path):
    values = series(120, names="abcdef")
    decimal = (1990 + np.arange(120) / 12).round(2)
    values[["a"]].assign(year=decimal).to_csv(tmp_path / "a.txt", sep=" ", index=False)
    values[["b"]].assign(on=MONTHS.strftime("15/%m/%Y"))[::-1].to_csv(
        tmp_path / "b.csv", index=False
    )
    values[["c"]].assign(Month=MONTHS + pd.offsets.MonthEnd()).to_excel(tmp_path / "c.xlsx")
    for name, size, unit, calendar in (("d", 1, "months", "360"), ("e", 30, "days", "360_day")):
        about = {"units": f"{unit} since 1990-01-01", "calendar": calendar}
        time = ("time", size * (np.arange(120) + 0.5), about)
        xarray.Dataset({name: ("time", values[name])}, {"time": time}).to_netcdf(
            tmp_path / f"{name}.nc"
        )
    pd.DataFrame({"Date": MONTHS.strftime("%Y%m"), "Value": values["f"]})[6:].to_csv(
        tmp_path / "f.csv", index=False
    )
    (tmp_path / "README.txt").write_text("Some series.")
    layout, rows = read(tmp_path)
    assert layout.names == tuple("abcdef")
    np.testing.assert_array_equal(rows.values, values[6:].T)
    assert "6 steps before f starts" in notes(layout)["joined"]


@pytest.mark.parametrize("shift", ["0D", "14D"])
@pytest.mark.parametrize("options", [{}, {"resample": "1month"}])
def test_the_same_columns_over_the_same_times_are_never_averaged(shift, options):
    other = (2 * TABLE).set_axis(MONTHS + pd.Timedelta(shift))
    layout, rows = prepared({"p": TABLE, "q": other}, **options)
    assert layout.names == ("a[p]", "b[p]", "a[q]", "b[q]")
    np.testing.assert_array_equal(rows.values, [*TABLE.T.to_numpy(), *other.T.to_numpy()])


def test_columns_pick_from_every_table_or_from_one():
    tables = {"p": TABLE, "q": 2 * TABLE, "short": TABLE[:9].add_prefix("other ")}
    assert prepared(tables, columns=("A",))[0].names == ("a[p]", "a[q]")
    layout, _ = prepared(tables, columns=("b[q]", "a[p]"))
    assert (layout.names, layout.n_rows) == (("b[q]", "a[p]"), 120)
    assert prepared({"p": TABLE, "q": 2 * TABLE}, series="file")[0].n_runs == 2


@pytest.mark.parametrize(
    "pieces",
    [
        [TABLE[60:], TABLE[:60]],
        [TABLE[:80], TABLE[40:]],
        [TABLE, TABLE],
        [TABLE[np.random.default_rng(0).integers(0, 3, 120) == n] for n in range(3)],
        [TABLE[["a"]][:50], TABLE[["b"]], TABLE[["a"]][50:]],
        [TABLE["a"].to_period(), TABLE["b"].tz_localize("Asia/Tokyo")],
    ],
    ids=["in turn", "overlapping", "twice", "dealt out", "stacked and joined", "series"],
)
def test_pieces_make_the_whole(pieces):
    layout, rows = prepared(pieces)
    assert layout.names == ("a", "b")
    assert_unbroken(rows, TABLE)


def test_each_table_keeps_its_own_codes_and_categories():
    daily = timed(pd.date_range(MONTHS[0], MONTHS[-1])).assign(a=1.0, sky="dry")
    daily.loc[daily["date"].dt.is_month_end, "sky"] = "wet"
    daily.loc[5::50, "b"] = -999
    layout, rows = prepared({"daily": daily, "monthly": TABLE.add_prefix("m")})
    assert rows.values[1].min() > -5
    assert layout.columns[2].levels[int(rows.values[2, 0])] == "wet"
    assert notes(layout)["sentinel"].startswith("daily: -999 was read as missing in b")


def test_days_meet_on_the_working_days():
    frame = series(140).set_axis(DAYS)
    working = frame[DAYS.day_of_week < 5]
    layout, rows = prepared([frame["a"], working["b"]])
    assert layout.step.unit == "working day"
    assert_unbroken(rows, working)


def test_loggers_that_jitter_across_a_step_keep_every_reading():
    minutes = pd.date_range("2021-01-01", periods=120, freq="min")
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-2, 3, 120), "s")
    tables = [
        TABLE["a"].set_axis(minutes + jitter),
        TABLE["b"].set_axis(minutes + pd.Timedelta("20s")),
    ]
    assert_unbroken(prepared(tables)[1], TABLE)


def test_hours_with_and_without_a_zone_need_one():
    hours = pd.date_range("2021-01-01", periods=120, freq="h")
    tables = [TABLE["a"].set_axis(hours), TABLE["b"].set_axis(hours.tz_localize("Asia/Tokyo"))]
    assert follow_advice(tables, prepared)[0].n_rows == 111
    assert_unbroken(prepared(tables, time_zone="Asia/Tokyo")[1], TABLE)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (series(120)[["b"]], "q: There is no time to join it on"),
        (timed(range(120), "step")[["step", "b"]], "p has dates and q has numbers"),
        (series(140)[["b"]].set_axis(DAYS), "p ends at 1999-12-01, and q starts at 2021-01-01"),
        (pd.concat([TABLE[["b"]], TABLE[["b"]][:1]]), "q: The time 1990-01-01 is repeated"),
    ],
)
def test_what_cannot_be_joined_is_named(other, message):
    with pytest.raises(InputError, match=message):
        prepared({"p": TABLE[["a"]], "q": other})


@pytest.mark.parametrize("columns", ["ab", "cd"])
def test_files_too_large_to_hold_unasked_are_joined_too(tmp_path, monkeypatch, columns):
    TABLE.to_csv(tmp_path / "p.csv")
    (2 * TABLE).set_axis(list(columns), axis=1).to_csv(tmp_path / "q.csv")
    held = read(tmp_path)[0]
    monkeypatch.setenv("GBCAUSAL_STREAM_ABOVE", "0")
    for size in (700, 70_000):
        monkeypatch.setattr(delimited, "PART_BYTES", size)
        assert read(tmp_path)[0] == held


def test_the_names_of_joined_files_are_in_their_fingerprint(tmp_path):
    for name in "pqr":
        TABLE.to_csv(tmp_path / f"{name}.csv")
    prints = [
        take_snapshot([f"{tmp_path}/{n}.csv" for n in two]).fingerprint() for two in ("pq", "pr")
    ]
    assert prints[0] != prints[1]
