import decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.errors import InputError
from causal_core.tables.tails import merge_tails, tails_of
from tests.causal_core.tables.samples import notes, prepared, series


def read(cells, **options):
    _, rows = prepared(series(len(cells)).assign(a=cells), **options)
    return rows.values[0].tolist()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "-2,25", "1.234,5"], [1.5, -2.25, 1234.5]),
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567]),
        (["1\u00a0234,5", "1'234", "12,5 €"], [1234.5, 1234, 12.5]),
        (["$1,200.00", "($3.50)", "-$4"], [1200, -3.5, -4]),
        (["12.5%", "7-", "−3"], [12.5, -7, -3]),
        (["1.5E+03", "1.5D-01", "+.5"], [1500, 0.15, 0.5]),
        (["12 kg", "13.5 kg", "9 kg"], [12, 13.5, 9]),
        (["1,234", "987", "12,000"], [1234, 987, 12000]),
        (["1.234", "987", "12.000"], [1234, 987, 12000]),
        (["1.234", "2", "12.001"], [1.234, 2, 12.001]),
        (["1,23,456", "5", "6"], [123456, 5, 6]),
        ([decimal.Decimal("1.5"), "2,5", 3], [1.5, 2.5, 3]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers):
    assert read(cells) == numbers


def test_one_column_shows_the_decimal_mark_of_another():
    frame = pd.DataFrame({"a": ["1.234", "5.678"], "b": ["0,5", "1,25"]})
    assert prepared(frame)[1].values[0].tolist() == [1234, 5678]
    assert read(["1,234", "5,678"], decimal=",") == [1.234, 5.678]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=8), st.sampled_from(".,"))
def test_written_numbers_come_back_exactly(numbers, mark):
    cells = [repr(number).replace(".", mark) for number in numbers]
    assert read(cells, decimal=mark, missing=("none",)) == numbers


@pytest.mark.parametrize("word", ["", ".", "***", "NA", "n/a", "NULL", "-", "#DIV/0!", "?", "None"])
def test_words_for_missing(word):
    np.testing.assert_array_equal(read(["1.5", word, "2"]), [1.5, np.nan, 2])


@pytest.mark.parametrize("word", ["broken", "about 3", "<0.1", "1,5", "1.2.3"])
def test_a_stray_word_is_an_error_until_it_is_declared_or_left_out(word):
    frame = series(40, names="abc").astype({"a": "str"})
    frame.loc[[11, 30], "a"] = word
    with pytest.raises(InputError, match=f"Column 'a' holds '{word}' in data row 12"):
        prepared(frame)
    assert prepared(frame, missing=(word,))[0].columns[0].missing == 2
    assert prepared(frame, columns=("c", "B"))[0].names == ("c", "b")


@pytest.mark.parametrize("code", [-99.99, -999, 9999, -9999.0, 1e20, 9.96921e36, -32768, 5e4])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_an_undeclared_sentinel_is_missing_and_named(code, kind):
    frame = (series(200) * 10).astype(kind)
    frame.loc[[5, 50, 51], "a"] = kind(code)
    layout, rows = prepared(frame)
    assert np.flatnonzero(np.isnan(rows.values[0])).tolist() == [5, 50, 51]
    assert layout.columns[0].missing == 3
    assert abs(layout.columns[0].low) < 50
    assert [note.level for note in layout.notes if note.topic == "sentinel"] == ["warning"]
    assert prepared(frame, missing=("none",))[0].columns[0].missing == 0
    assert "sentinel" not in notes(prepared(frame, missing=(code,))[0])


def test_sentinels_at_both_ends_and_below_a_wide_range():
    flow = np.random.default_rng(0).exponential(5000, 200)
    flow[:4] = -999, -999, 999_999, 999_999
    assert np.isnan(read(flow)).sum() == 4


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).exponential(5, 300) * (np.arange(300) % 3 == 0),
        np.minimum(np.random.default_rng(0).normal(85, 10, 300), 99.9),
        np.resize([0, 99], 300),
        np.random.default_rng(0).normal(size=300) * 1e200,
        np.resize([0, 1, 2, 3, 9], 300),
        np.random.default_rng(0).integers(-99, 100, 300),
    ],
)
def test_real_extremes_are_kept(values):
    assert read(values) == values.tolist()


def test_a_doubtful_zero_is_kept_and_named():
    frame = series(200) + 1013
    frame.loc[[3, 9], "a"] = 0
    layout, _ = prepared(frame)
    assert layout.columns[0].low == 0
    assert "--missing 0" in notes(layout)["sentinel"]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 30_000), st.integers(0, 3), st.integers(1, 4))
def test_tails_of_pieces_merge_to_those_of_a_plain_count(n, digits, pieces):
    line = np.random.default_rng(n).normal(size=n).round(digits)
    line[::17] = np.nan
    counted = pd.Series(line).value_counts().sort_index()
    counted = counted if len(counted) <= 16 else pd.concat([counted.head(8), counted.tail(8)])
    tails = merge_tails([tails_of(part) for part in np.array_split(line, pieces)])
    assert tails.values.tolist() == counted.index.tolist()
    assert tails.counts.tolist() == counted.tolist()
    assert tails.missing == np.isnan(line).sum()


def test_categories_are_sorted_levels_whatever_their_type():
    sky = np.resize(["wet", "none", " Wet", "wet", "NA", "dry"], 30)
    frame = series(30).assign(sky=sky, on=np.arange(30) % 2 == 0)
    frame["dose"] = pd.Categorical(np.resize([10, 2, 2], 30), categories=[10, 2, 5])
    layout, rows = prepared(frame)
    levels = [column.levels for column in layout.columns]
    assert levels == [(), (), ("dry", "none", "wet"), ("False", "True"), ("2", "10")]
    np.testing.assert_array_equal(rows.values[2, :6], [2, 1, 2, 2, np.nan, 0])


def test_identifiers_are_left_out_but_constant_and_empty_columns_are_not():
    frame = series(30).assign(key=[f"k{at}" for at in range(30)], flat=1, void=None, blank="")
    layout, _ = prepared(frame)
    assert layout.names == ("a", "b", "flat", "void", "blank")
    assert [column.missing for column in layout.columns] == [0, 0, 0, 30, 30]
    assert "key" in notes(layout)["left-out"]
    with pytest.raises(InputError, match="'key' holds neither numbers nor"):
        prepared(frame, columns=("a", "key"))


def test_durations_are_seconds_and_other_objects_are_text():
    frame = series(30).assign(wait=pd.to_timedelta(series(30)["a"], "min"), tags=[["x"], []] * 15)
    layout, rows = prepared(frame)
    np.testing.assert_allclose(rows.values[2], 60 * frame["a"])
    assert len(layout.columns[3].levels) == 2


def test_one_column_that_shows_thousands_points_settles_the_others():
    frame = pd.DataFrame({"a": ["5.126", "4.001", "6.250"], "b": ["987", "1.204", "1.100"]})
    assert prepared(frame)[1].values.tolist() == [[5126, 4001, 6250], [987, 1204, 1100]]
