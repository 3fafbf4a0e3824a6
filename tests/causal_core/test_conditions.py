import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core import InputError, discover
from causal_core.conditions import as_conditions, matching_dates, split_condition

DATES = pd.date_range("2000-01-01", "2001-12-31 23:00", freq="h")
WINTER = DATES.month.isin([12, 1, 2])


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ({"month": [12, 1, 2]}, WINTER),
        ("Month = dec..February", WINTER),
        ({"season": "winter"}, WINTER),
        ("season=djf", WINTER),
        ({"weekday": ["Sat", 6]}, DATES.day_of_week >= 5),
        ({"hour": range(9, 18), "year": 2001}, DATES.hour.isin(range(9, 18)) & (DATES.year > 2000)),
        (["hour=22..5", "quarter=Q2"], ((DATES.hour + 2) % 24 < 8) & (DATES.quarter == 2)),
        ({"day": np.array([1, 15]), "decade": "..2000"}, DATES.day.isin([1, 15])),
    ],
)
def test_calendar_parts_match_as_people_spell_them(when, expected):
    np.testing.assert_array_equal(matching_dates(as_conditions(when), DATES), expected)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text('ab ,="', min_size=1).filter(lambda text: text == text.strip()), min_size=1)
)
def test_any_values_survive_being_written_as_a_condition(values):
    (text,) = as_conditions({"a=b": values})
    assert split_condition(text) == ("a=b", tuple(values))


@pytest.mark.parametrize("text", ["month", "month=", "level>=3", "month==1", "=3", "x > 1"])
def test_an_expression_is_refused(text):
    with pytest.raises(InputError, match="takes a name and its values"):
        as_conditions(text)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Asia/Kolkata", "America/Bogota", "UTC"])
def test_hours_written_with_an_offset_are_those_on_the_wall(zone):
    times = pd.date_range("2024", periods=1200, freq="h", tz=zone)
    a, b = np.random.default_rng(0).normal(size=(2, len(times)))
    b[1:] += a[:-1] * (times.hour[1:] < 4)
    stamped, written = (
        discover(pd.DataFrame({"time": each, "a": a, "b": b}), 1, when="hour=0..3")
        for each in (times, [time.isoformat() for time in times])
    )
    assert written.edges[["cause", "effect"]].to_numpy().tolist() == [["a", "b"]]
    pd.testing.assert_frame_equal(written.tests, stamped.tests)
