import pandas as pd
import pytest

from causal_core.tables.rows import TimeAxis


@pytest.mark.parametrize(
    ("start", "months", "later"),
    [
        ("2000-01-01", 1, "2000-02-01"),
        ("2000-01-31", 1, "2000-02-29"),
        ("2001-02-28", 1, "2001-03-31"),
        ("2000-03-31", 3, "2000-06-30"),
        ("2001-01-30T09:00", 1, "2001-02-28T09:00"),
    ],
)
def test_a_step_of_months_lands_in_the_right_month(start, months, later):
    assert pd.Timestamp(TimeAxis(start, 0.0, months).at(1)) == pd.Timestamp(later)
