import datetime

import numpy as np
import pandas as pd
import pytest

from causal_core.errors import InputError
from tests.causal_core.tables.samples import assert_unbroken, notes, prepared, series, timed

DAYS = pd.date_range("2019-12-20", periods=90)
HOURS = pd.date_range("2021-01-12 20:00", periods=90, freq="h")
MONTHS = pd.date_range("2001-03-01", periods=90, freq="MS")
WEEKS = pd.date_range("2019-12-02", periods=90, freq="7D")
SECONDS = DAYS.as_unit("s").astype("int64")
GERMAN = np.array(
    [
        *("Januar", "Feb.", "März", "April", "Mai", "Juni"),
        *("Juli", "Aug", "Sept.", "Okt", "Nov", "Dez"),
    ]
)


def spelled(times, form):
    return {"date": times.strftime(form)}


DAY_FORMS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y"),
    *("%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y", "%Y%m%d", "%Y年%m月%d日"),
]
HOUR_FORMS = [
    *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S.000+01:00", "%d.%m.%Y %H:%M"),
    *("%m/%d/%Y %I:%M %p", "%a %b %d %H:%M:%S UTC %Y", "%Y%m%d%H", "%Y%m%d %H:%M:%S"),
    *("%H:%M %d/%m/%Y", "%Y-%m-%d %H:%M:%S,000", "%d/%b/%Y:%H:%M:%S +0000", "%Y%m%dT%H%M%S"),
]
MONTH_FORMS = ["%Y-%m", "%b %Y", "%b-%y", "%m/%Y", "%YM%m", "%Y%m", "%Y.%m", "%d/%m/%Y", "%m.%Y"]
CASES = [
    *((spelled(DAYS, form), "1 day") for form in DAY_FORMS),
    *((spelled(HOURS, form), "1 hour") for form in HOUR_FORMS),
    *((spelled(MONTHS, form), "1 month") for form in MONTH_FORMS),
    (spelled(WEEKS, "%G-W%V"), "1 week"),
    (spelled(WEEKS, "%G%V"), "1 week"),
    ({"when": DAYS}, "1 day"),
    ({"when": DAYS.date}, "1 day"),
    ({"when": DAYS.astype("timestamp[ms][pyarrow]")}, "1 day"),
    ({"when": pd.array(DAYS.date, dtype="date32[pyarrow]")}, "1 day"),
    ({"when": pd.Categorical(DAYS.strftime("%Y-%m-%d"))}, "1 day"),
    ({"when": MONTHS.to_period()}, "1 month"),
    ({"Monat": GERMAN[MONTHS.month - 1] + " " + MONTHS.year.astype(str)}, "1 month"),
    ({"period": pd.period_range("1990Q2", periods=90, freq="Q").astype(str)}, "1 quarter"),
    ({"period": pd.period_range("1990Q2", periods=90, freq="Q").strftime("Q%q %Y")}, "1 quarter"),
    ({"timestamp": SECONDS}, "1 day"),
    ({"ts": SECONDS * 1000}, "1 day"),
    ({"time": SECONDS * 10**9}, "1 day"),
    ({"logged": SECONDS}, "1 day"),
    ({"created_at": SECONDS}, "1 day"),
    ({"Date": 43_000.0 + np.arange(90) / 24}, "1 hour"),
    ({"Year": np.arange(1900, 1990)}, "1 year"),
    ({"year": (1990 + np.arange(90) / 12).round(2)}, "1 month"),
    ({"decimal date": 1990 + np.arange(90) / 4}, "1 quarter"),
    ({"Time (s)": np.arange(90) * 0.02}, "20 milliseconds"),
    ({"t": np.arange(90) * 0.5}, "0.5 time units"),
    ({"day": np.arange(90) * 7}, "1 week"),
    ({"elapsed": pd.to_timedelta(np.arange(90) * 5, "min")}, "5 minutes"),
    ({"Time": HOURS.strftime("%H:%M:%S")}, "1 hour"),
    ({"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H:%M")}, "1 hour"),
    ({"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S")}, "1 hour"),
    ({"Date": HOURS.normalize(), "Time": HOURS.time}, "1 hour"),
    ({"Date": HOURS.normalize(), "hour": HOURS.hour + 1}, "1 hour"),
    ({"Date": HOURS.normalize(), "time": HOURS.hour * 100}, "1 hour"),
    ({"date": HOURS.normalize(), "datetime": HOURS}, "1 hour"),
    ({"year": MONTHS.year, "month": MONTHS.month}, "1 month"),
    ({"Month": MONTHS.strftime("%B"), "Year": MONTHS.year}, "1 month"),
    ({"day": HOURS.day, "hour": HOURS.hour}, "1 hour"),
    ({"week": [f"Week {at}" for at in range(90)]}, "1 week"),
    ({"year": [f"{year}/{(year + 1) % 100:02}" for year in range(1913, 2003)]}, "1 year"),
    ({"time": pd.to_timedelta(np.arange(90), "h").astype(str)}, "1 hour"),
    ({"time": [f"00:{at / 2:04.1f}" for at in range(90)]}, "500 milliseconds"),
    ({"exported": DAYS[[0] * 90], "time_s": np.arange(90)}, "1 second"),
    (spelled(HOURS - pd.Timedelta(days=9), "%m/%d/%Y %H:%M"), "1 hour"),
    ({"YR": DAYS.year, "DOY": DAYS.day_of_year}, "1 day"),
    ({"year": WEEKS.isocalendar().year.array, "week": WEEKS.isocalendar().week.array}, "1 week"),
    ({"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour}, "1 hour"),
    ({"Unnamed: 0": np.arange(90), "date": DAYS, "month": DAYS.month}, "1 day"),
]


@pytest.mark.parametrize(("columns", "step"), CASES, ids=lambda case: str(case)[:45])
def test_time_is_found_and_newest_first_rows_are_turned_round(columns, step):
    frame = pd.concat([pd.DataFrame(columns), series(90)], axis=1)
    layout, rows = prepared(frame.iloc[::-1].reset_index(drop=True))
    assert layout.names == ("a", "b")
    assert layout.step.describe(1) == step
    assert_unbroken(rows, frame)
    assert "newest first" in notes(layout)["order"]


@pytest.mark.parametrize("index", [DAYS, MONTHS.to_period(), DAYS.strftime("%d.%m.%Y")])
def test_an_index_of_dates_is_time(index):
    frame = series(90).set_axis(index)
    assert_unbroken(prepared(frame.sample(frac=1, random_state=0))[1], frame)


@pytest.mark.parametrize("name", ["t", "step", "time", "Frame"])
def test_a_shuffled_counter_is_time(name):
    frame = timed(range(90), name)
    assert_unbroken(prepared(frame.sample(frac=1, random_state=0, ignore_index=True))[1], frame)


RANDOM = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("t", RANDOM.normal(15, 5, 400)),
        ("T", RANDOM.normal(15, 3, 400).round()),
        ("t", RANDOM.normal(size=400).cumsum().round(1)),
        ("time", RANDOM.exponential(size=400)),
        ("travel time", RANDOM.integers(20, 40, 400)),
        ("run time", RANDOM.exponential(size=400).cumsum()),
        ("step", np.arange(400) // 200),
        ("index", 1000 + RANDOM.normal(size=400).cumsum()),
        ("index", 100 + RANDOM.uniform(0.5, 1.5, 400).cumsum()),
        ("hour", np.arange(400) % 24),
        ("NO", RANDOM.exponential(size=400)),
        ("mm", RANDOM.poisson(2, 400)),
        ("population", (3e8 + RANDOM.normal(2e5, 5e4, 400).cumsum()).round()),
        ("population", 3e8 + 2e5 * np.arange(400)),
        ("ramp", np.arange(400)),
        ("sales to date", RANDOM.exponential(size=400).cumsum()),
        ("d", RANDOM.normal(size=400)),
        ("run", RANDOM.integers(0, 2, 400)),
        ("frame", np.resize([1, 2, 3, 4], 400)[RANDOM.permutation(400)]),
    ],
)
def test_a_series_is_not_taken_for_time(name, values):
    layout, rows = prepared(timed(values, name))
    assert layout.names == (name, "a", "b")
    np.testing.assert_array_equal(rows.values[0], values)


def test_rainfall_and_heart_rate_are_not_parts_of_a_date():
    frame = timed(range(1900, 1990), "year").assign(mm=np.arange(90) % 12 + 1, hr=70)
    layout, _ = prepared(frame)
    assert (layout.names, layout.step.unit) == (("a", "b", "mm", "hr"), "year")


def test_rows_dropped_from_a_frame_leave_gaps():
    _, rows = prepared(series(20).drop([3, 4, 11]))
    assert rows.tick.tolist() == [at for at in range(20) if at not in (3, 4, 11)]


@pytest.mark.parametrize("order", [np.arange(30)[::-1], RANDOM.permutation(30)])
def test_a_stale_index_never_reorders_a_frame(order):
    frame = series(30).iloc[order]
    layout, rows = prepared(frame)
    assert_unbroken(rows, frame)
    assert "sort_index" in notes(layout)["order"]


def test_saved_row_numbers_that_count_down_are_ambiguous():
    frame = timed(np.arange(30)[::-1], "Unnamed: 0")
    with pytest.raises(InputError, match=r"--time 'Unnamed: 0'.*--time none"):
        prepared(frame)
    assert_unbroken(prepared(frame, time="unnamed: 0")[1], frame[::-1])
    assert_unbroken(prepared(frame, time="none")[1], frame)


def test_day_and_month_that_cannot_be_told_apart():
    days = pd.date_range("2021-03-01", periods=12)
    frame = timed(days.strftime("%d/%m/%Y"))
    with pytest.raises(InputError, match=r"01 March 2021 or 03 January 2021.*--day-first"):
        prepared(frame)
    assert prepared(frame, day_first=True)[0].step.unit == "day"
    assert prepared(frame, day_first=False)[0].step.unit == "month"


def test_two_digit_years_cross_1969_and_2000():
    months = pd.date_range("1950-01-01", "2020-12-01", freq="MS")
    frame = timed(months.strftime("%b-%y"))
    assert_unbroken(prepared(frame)[1], frame)


@pytest.mark.parametrize("bad", ["soon", "2021-02-30", "31/01/2020"])
def test_an_unreadable_date_is_named(bad):
    frame = timed(DAYS.strftime("%Y-%m-%d"))
    frame.loc[6, "date"] = bad
    with pytest.raises(InputError, match=f"'date' holds '{bad}' in data row 7"):
        prepared(frame)


def test_unreadable_dates_are_never_passed_over():
    with pytest.raises(InputError, match="'Date' holds neither dates nor numbers"):
        prepared(timed([f"sol {day} of mission" for day in range(40)], "Date"))


def test_a_row_without_a_time_leaves_a_gap():
    frame = timed(DAYS.date)
    frame.loc[5, "date"] = None
    layout, rows = prepared(frame)
    assert rows.tick[4:6].tolist() == [4, 6]
    assert "1 row" in notes(layout)["timeless-rows"]


def test_time_is_named_forgivingly():
    frame = timed(np.arange(30)[::-1] * 2.5, "Depth  Below")
    assert_unbroken(prepared(frame, time="depth_below")[1], frame[::-1])
    with pytest.raises(InputError, match="no column 'height' for --time; the table has Depth"):
        prepared(frame, time="height")


def test_dates_before_1678_are_read():
    frame = timed([datetime.date(1500 + year, 1, 1).isoformat() for year in range(50)])
    assert prepared(frame)[0].step.describe(2) == "2 years"


def test_naming_the_time_of_day_brings_its_date():
    hours = HOURS.delete(range(30, 54))
    frame = timed(hours.strftime("%H:%M"), "Time").assign(Date=hours.date)
    assert prepared(frame, time="Time")[1].tick[29:31].tolist() == [29, 54]


def test_a_word_in_a_counter_is_named():
    with pytest.raises(InputError, match="'t' holds 'end' in data row 30"):
        prepared(timed([*map(str, range(29)), "end"], "t"))


def test_a_scattered_sample_of_rows_is_not_joined_up():
    with pytest.raises(InputError, match="irregular"):
        prepared(series(4000).sample(200, random_state=0).sort_index())


@pytest.mark.parametrize(
    ("name", "times"), [("time_idx", range(90)), ("Day No.", range(90)), ("when", SECONDS)]
)
@pytest.mark.parametrize("order", [slice(None, None, -1), np.random.default_rng(0).permutation(90)])
def test_a_last_column_that_ticks_puts_the_rows_in_order(name, times, order):
    frame = series(90).assign(**{name: times})
    assert_unbroken(prepared(frame.iloc[order].reset_index(drop=True))[1], frame)


def test_a_countdown_may_mean_newest_first_and_is_refused():
    frame = series(90).assign(k=np.arange(90, 0, -1))
    with pytest.raises(InputError, match=r"--time 'k'.*--time none"):
        prepared(frame)
    assert_unbroken(prepared(frame, time="k")[1], frame[::-1])
    assert prepared(frame, time="none")[0].names == ("a", "b", "k")


def test_large_counts_are_not_epoch_times():
    people = 300_000_000 + np.random.default_rng(0).poisson(3600, 90).cumsum()
    assert prepared(series(90).assign(people=people))[0].names == ("a", "b", "people")
