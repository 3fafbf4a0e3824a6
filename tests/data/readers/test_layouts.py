"""Files as their publishers lay them out. Those in saved/ hold invented values."""

import re

import numpy as np
import pandas as pd
import pytest

from causal_core.api import analyse
from causal_core.errors import InputError
from causal_core.settings import Settings
from tests.causal_core.tables.samples import assert_unbroken, notes, series, timed
from tests.data.readers.reading import SAVED, follow_advice, read

MONTHS = pd.date_range("2001-01-01", periods=12, freq="MS").strftime("%b").tolist()
VALUES = series(360)["a"].round(2).to_numpy()
YEARS = pd.DataFrame(VALUES.reshape(30, 12), pd.RangeIndex(1990, 2020, name="Year"), MONTHS)
TABLE = timed(pd.date_range("2021-01-01", periods=40))
HEADER, BODY = TABLE.to_csv(index=False).split("\n", 1)


def saved(tmp_path, text, name="in.txt"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def spaced(frame, **options):
    return frame.to_csv(sep=" ", **options)


@pytest.mark.parametrize(
    ("name", "names", "rows", "runs", "link"),
    [
        ("year_by_month", "a,b", 957, 1, "a,b"),
        ("year_by_month_footer", "a,b", 957, 1, "a,b"),
        ("wide_by_year.csv", "a,b,c,d", 59, 1, "a,b"),
        ("comment_as_header.txt", "x4,x5", 480, 1, "x4,x5"),
        ("minus200.csv", "a,b,c,d", 841, 1, "a,b"),
        ("small_negative_codes.csv", "a,b,days,spread,err", 600, 1, "a,b"),
        ("logger_row_counter.csv", "a,b", 1100, 1, "a,b"),
        ("start_end_stamps.csv", "a,b,c", 480, 1, "a,b"),
        ("two_row_header.csv", "Close a,Close b,Volume a,Volume b", 300, 1, "Close a,Close b"),
        ("code_row_under_header.csv", "a,b,c", 300, 1, "a,b"),
        ("time_restarts.tsv", "a,b,c", 210, 10, "a,b"),
        ("repeated_seconds.csv", "a,b", 120, 1, "a,b"),
        ("stacked_no_id.csv", "x,y,a,b", 600, 30, "a,b"),
        ("join_monthly", "a,b", 276, 1, "a,b"),
        ("join_daily_monthly", "a,b", 72, 1, "a,b"),
        ("join_same_columns", "Close[a],Volume[a],Close[b],Volume[b]", 400, 1, "Close[a],Close[b]"),
    ],
)
def test_a_saved_file_gives_its_one_link(name, names, rows, runs, link):
    layout, found = (follow_advice if name == "repeated_seconds.csv" else read)(SAVED / name)
    assert (",".join(layout.names), layout.n_rows, layout.n_runs) == (names, rows, runs)
    links = analyse(layout, found, Settings(method="linear")).links
    assert links[["a", "b"]].to_numpy().tolist() == [link.split(",")]
    assert links["direction"].tolist() == ["a->b"]


SEASONS = YEARS.assign(**{"J-D": 0.1, "DJF": "***"})
BY_MONTH = {
    "season means": "Global means\n" + SEASONS.to_csv(),
    "repeated headers and a legend": "A title\n\n"
    + spaced(SEASONS[:20])
    + "\n"
    + spaced(SEASONS[20:])
    + "\nDivide by 100 to get degrees.\nExample -- Table Value : 40\n",
    "first and last year, code and footnotes": " 1990 2020\n"
    + spaced(YEARS, header=False)
    + "2020"
    + " -7.7" * 12
    + '\n -7.7\n An "index\n 1981-2010 base\n',
    "no name over the years": spaced(YEARS).removeprefix("Year "),
    "no header": spaced(YEARS, header=False),
    "numbers that run together": spaced(YEARS) + "2020" + "-999.9" * 12,
    "seasons' initials": YEARS.set_axis(
        ["DJFMAMJJASONDJ"[n : n + 3] for n in range(12)], axis=1
    ).to_csv(),
    "months in the order of the alphabet": YEARS.sort_index(axis=1).to_csv(),
    "newest first": YEARS[::-1].to_csv(),
    "a row a month": YEARS.T.rename_axis("Month").to_csv(),
    "year, month and decimal year under comments": "% Year, Month, Date, Value\n% 1 2 3 4\n"
    + "".join(
        f"{1990 + n // 12} {n % 12 + 1} {1990 + (n + 0.5) / 12:.3f} {value}\n"
        for n, value in enumerate(VALUES)
    ),
}


@pytest.mark.parametrize("form", BY_MONTH)
def test_a_monthly_index_in_any_layout(tmp_path, form):
    layout, rows = read(saved(tmp_path, BY_MONTH[form]))
    np.testing.assert_array_equal(rows.values, [VALUES])
    assert "steps of 1 month, from 1990-01-01 to 2019-12-01" in notes(layout)["time"]


def test_a_season_runs_on_into_the_next_year(tmp_path):
    _, rows = read(saved(tmp_path, YEARS[["Nov", "Dec", "Jan", "Feb"]].to_csv()))
    assert rows.tick[:6].tolist() == [0, 1, 2, 3, 12, 13]


def test_months_that_are_asked_for_stay_yearly_series(tmp_path):
    assert read(saved(tmp_path, YEARS.to_csv()), columns=("Jan", "Jul"))[0].n_rows == 30
    path = saved(tmp_path, spaced(YEARS, header=False))
    assert "--time 'x1'" in notes(read(path)[0])["unfolded"]
    np.testing.assert_array_equal(read(path, time="x1")[1].values, YEARS.T)


def by_year(indicators):
    rows = pd.MultiIndex.from_product([["Peru", "Chad", "Mali"], indicators])
    cells = np.array(
        [series(20, seed=ord(name[0]) + len(land))["a"] + ord(land[0]) for land, name in rows]
    )
    frame = pd.DataFrame(cells, rows.rename(["Country Name", "Indicator Name"]), range(1990, 2010))
    return frame.to_csv(lineterminator="\n").replace("\n", ",\n")


def test_countries_with_several_indicators_are_a_panel_in_one_file_or_two(tmp_path):
    layout, rows = read(saved(tmp_path, by_year(["gdp", "prices"])))
    assert (layout.names, layout.n_runs, layout.step.unit) == (("gdp", "prices"), 3, "year")
    files = [saved(tmp_path, by_year([name]), f"{name}.csv") for name in layout.names]
    np.testing.assert_array_equal(read(files, series="Country Name")[1].values, rows.values)


def test_columns_named_like_years_beside_dates_are_series(tmp_path):
    frame = series(40, names=range(1900, 1910)).assign(site="Ulm").set_index(TABLE["date"])
    assert read(saved(tmp_path, frame.to_csv()))[0].n_rows == 40


@pytest.mark.parametrize("mark", "#%")
@pytest.mark.parametrize(
    ("comment", "names"),
    [
        ("made for tests", ("x2", "x3")),
        ("Invented hourly readings", ("x2", "x3")),
        ("Station: Ulm Danube", ("x2", "x3")),
        ("two words", ("x2", "x3")),
        ("date a b", ("a", "b")),
        ("date a b\n#day m/s hPa", ("a", "b")),
    ],
)
def test_a_comment_is_no_header_unless_it_is_just_the_names(tmp_path, mark, comment, names):
    rows = spaced(TABLE, index=False, header=False).splitlines(keepends=True)
    rows.insert(20, f"{mark} sensor replaced today\n")
    layout, found = read(saved(tmp_path, f"{mark} {comment}\n{''.join(rows)}"))
    assert layout.names == names
    assert_unbroken(found, TABLE)


def test_labels_may_begin_like_comments(tmp_path):
    long = TABLE.rename(columns={"a": "% up", "b": "# down"}).melt("date")
    layout, _ = read(saved(tmp_path, long[["variable", "date", "value"]].to_csv(index=False)))
    assert (layout.names, layout.n_rows) == (("# down", "% up"), 40)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("shape", [(["Close", "Open"], ["A"]), (["A", "B"], ["Close", "Open"])])
def test_two_header_rows(tmp_path, kind, shape):
    columns = pd.MultiIndex.from_product(shape, names=["Price", "Ticker"])
    frame = series(40, names=range(len(columns))).set_axis(columns, axis=1).set_index(TABLE["date"])
    getattr(frame, f"to_{kind.replace('xlsx', 'excel')}")(tmp_path / f"in.{kind}")
    layout, rows = read(tmp_path / f"in.{kind}")
    assert layout.names == tuple(map(" ".join, columns))
    np.testing.assert_array_equal(rows.values, frame.T)


def test_a_word_for_missing_in_many_rows_does_not_hide_the_header(tmp_path):
    frame = TABLE.mask((np.arange(40) % 3 == 1)[:, None] & (TABLE.columns == "b"))
    path = saved(tmp_path, spaced(frame, index=False, na_rep="MM"))
    assert_unbroken(read(path, missing=("MM",))[1], frame)


def test_either_of_two_tables_in_a_file_is_read_as_advised(tmp_path):
    path = saved(tmp_path, f"Anomaly\n{spaced(YEARS)}\nStandardised\n{spaced(2 * YEARS)}")
    with pytest.raises(InputError, match="second table from line 34") as refusal:
        read(path)
    for times, lines in enumerate(re.findall(r"--skip-rows ([\d-]+)", str(refusal.value)), 1):
        np.testing.assert_array_equal(read(path, skip_rows=lines)[1].values, [times * VALUES])


@pytest.mark.parametrize("mark", ";|\t")
def test_cells_may_hold_other_delimiters(tmp_path, mark):
    text = TABLE.assign(tags=[f"x{mark}{n % 2}" for n in range(40)]).to_csv(index=False)
    assert read(saved(tmp_path, text))[0].names == ("a", "b", "tags")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"{HEADER}\n{BODY}".replace(",", ":"), {"delimiter": ":"}),
        (
            f"{HEADER},x;y\n" + BODY.replace("\n", ",p;q\n"),
            {"delimiter": ",", "columns": ("a", "b")},
        ),
        (f"{HEADER}\nday,first,second\n{BODY}", {"header": 1}),
        (f"one\n\n{HEADER}\n1999-01-01,5,2\n{BODY}", {"skip_rows": "4-4"}),
        (f"{HEADER}\n1999-01-01,5,2\n{HEADER}\n{BODY}", {"skip_rows": 2}),
        ("a long title\n" * 500 + f"{HEADER}\n{BODY}", {"skip_rows": 500, "header": 501}),
        (f"{HEADER}\n{BODY}1,2,3,4,5\n6\n", {"skip_rows": "42-"}),
        (TABLE.to_csv(index=False, date_format="%y%j"), {"time_format": "%y%j"}),
    ],
    ids=range(8),
)
def test_options_for_a_wrong_guess(tmp_path, text, options):
    layout, rows = read(saved(tmp_path, text), **options)
    assert (layout.names, layout.step.unit) == (("a", "b"), "day")
    assert_unbroken(rows, TABLE)


def test_the_header_of_a_sheet_counts_its_empty_rows(tmp_path):
    frame = series(40, names=[10.5, 20.5])
    frame.to_excel(tmp_path / "in.xlsx", startrow=2, index=False)
    assert read(tmp_path / "in.xlsx", header=3)[0].names == ("10.5", "20.5")
    assert read(tmp_path / "in.xlsx", header="none")[0].n_rows == 41
    assert read(tmp_path / "in.xlsx", skip_rows=13)[0].n_rows == 30


@pytest.mark.parametrize(
    "options",
    [
        *({"delimiter": mark} for mark in ("ab", '"', "§")),
        *({"header": line} for line in (0, 99, "top", "1-")),
        *({"skip_rows": lines} for lines in (-1, "5-2", "some")),
        *({"time_format": form} for form in ("%Q", "%d/%m/%Y", "%Y%Y")),
        *({"time_zone": zone} for zone in ("Mars/Olympus", "../x", "Europe")),
    ],
    ids=str,
)
def test_a_bad_option_is_named(tmp_path, options):
    with pytest.raises(InputError, match=re.escape(str(*options.values()))):
        read(saved(tmp_path, f"{HEADER}\n{BODY}"), **options)
