"""`when`, `by` and `window`."""

import numpy as np
import pandas as pd
import pytest

from causal_core import InputError, discover
from causal_core.correction import false_discovery_rates
from causal_core.graph import TEST_COLUMNS
from tests.causal_core.boost.tables import LINK, edges, note, one_link, row

WINTER = {"month": [12, 1, 2]}


def in_winter(rows=2400, freq="D", size=0.5):
    """A table in which a drives b in December to February alone."""
    dates = pd.date_range("1990-01-01", periods=rows, freq=freq)
    gain = size * dates.month.isin(WINTER["month"])
    return one_link(rows=rows, shape=lambda x: x * np.r_[gain[1:], 0][: len(x)]).set_index(dates)


def found(parts):
    own = parts[parts["verdict"] == "edge"]
    return set(zip(own["part"], own["cause"], own["effect"], strict=True))


@pytest.fixture(scope="module", params=[(2400, "D"), (60_000, "h")], ids=["held", "summed"])
def frame(request):
    return in_winter(*request.param)


def test_when_keeps_the_rows_that_match(frame):
    graph = discover(frame, 3, when=WINTER, alpha=0.01)
    assert edges(graph) == LINK
    assert graph.n_rows == pytest.approx(frame.index.month.isin([12, 1, 2]).sum(), rel=0.01)
    assert row(graph)["strength"] == pytest.approx(0.25, abs=0.05)
    assert "month=12,1,2" in note(graph, "when").text
    assert graph.changes.empty
    assert not edges(discover(frame, 3, when="season=JJA", alpha=0.01))
    response = graph.effect("a", 1.0, 1)
    assert response.query("effect == 'b'")["estimate"].iloc[1] == pytest.approx(0.5, abs=0.08)
    assert "when" in [each.topic for each in response.attrs["notes"]]


def test_a_part_is_what_when_gives_but_for_the_correction(frame):
    graph = discover(frame, 3, by="season", alpha=0.01)
    parts = graph.parts
    assert tuple(parts) == ("part", *TEST_COLUMNS)
    assert found(parts) == {("DJF", "a", "b")}
    alone = discover(frame, 3, when="season=MAM").tests
    np.testing.assert_allclose(parts.query("part == 'MAM'")["p_value"], alone["p_value"])
    np.testing.assert_allclose(parts["q_value"], false_discovery_rates(parts["p_value"].to_numpy()))
    assert graph.changes["how"].tolist() == ["between parts: holds only in DJF"]


def test_causes_reach_back_past_the_rows_that_count():
    frame = one_link(rows=2000, lag=2)
    graph = discover(frame, 3, when=np.arange(2000) % 4 == 0, alpha=0.01)
    assert (edges(graph), row(graph)["lag"], graph.n_rows) == (LINK, 2, 499)


def test_seasons_are_learnt_from_all_rows():
    frame = one_link(rows=480, shape=lambda x: 0 * x)
    frame.index = pd.date_range("1970", periods=480, freq="MS")
    frame += 4 * np.sin(2 * np.pi * (np.arange(480)[:, None] - np.arange(5)) / 12)
    assert discover(frame, when={"month": [11, 12, 1, 2, 3]}).links.empty


def test_a_mask_follows_its_rows_through_sorting():
    frame = in_winter()
    expected = discover(frame, 3, when=WINTER).tests
    shuffled = frame.sample(frac=1, random_state=0).rename_axis("date").reset_index()
    mask = shuffled["date"].dt.month.isin([12, 1, 2])
    for given in (mask, mask.sample(frac=1, random_state=1), mask.tolist()):
        pd.testing.assert_frame_equal(discover(shuffled, 3, when=given).tests, expected)
    with pytest.raises(InputError, match="has 3 rows, and the table 2,400"):
        discover(frame, when=[True, False, True])


def test_a_column_tells_the_rows_apart():
    rng = np.random.default_rng(0)
    mode = np.repeat(rng.choice(["run, hot", "idle"], 100), 20)
    frame = one_link(rows=2000, shape=lambda x: 0.5 * x * (mode[1:] != "idle")).assign(mode=mode)
    assert edges(discover(frame, 3, when={"mode": "Run, hot"}, alpha=0.01)) == LINK
    parts = discover(frame, 3, by="mode", alpha=0.01).parts
    assert found(parts) == {("run, hot", "a", "b")}
    assert set(parts.query("effect == 'mode'")["verdict"]) == {"untestable"}
    assert discover(frame, 3, when="c=0..").n_rows == (frame["c"][3:] >= 0).sum()


def test_a_panels_runs_are_parts():
    sizes = {"north": 0.5, "east": 0.0, "south": 0.5}
    runs = [one_link(at, 700, shape=lambda x, k=k: k * x) for at, k in enumerate(sizes.values())]
    frame = pd.concat(runs, ignore_index=True).assign(site=np.repeat(list(sizes), 700))
    graph = discover(frame, 3, series="site", by="site", columns=["a", "b"], alpha=0.01)
    assert found(graph.parts) == {("north", "a", "b"), ("south", "a", "b")}
    assert graph.changes["how"].tolist() == ["between parts: is absent in east"]


@pytest.mark.parametrize("zone", ["America/New_York", "+05:00"])
def test_hours_are_those_of_the_clock_on_the_wall(zone):
    dates = pd.date_range("2020", periods=6000, freq="h", tz=zone)
    frame = one_link(rows=6000, shape=lambda x: x * (dates.hour[1:] == 9)).set_index(dates)
    assert row(discover(frame, 1, when="hour=9"))["strength"] > 0.45


def test_a_series_that_is_constant_in_a_part_is_untestable_there():
    frame = one_link(rows=2000)
    frame.loc[900:, "e"] = 0.0
    graph = discover(frame, 3, when=np.arange(2000) > 1000)
    assert row(graph, "e", "b")[["verdict", "reason"]].tolist() == [
        "untestable",
        "e is constant in these rows",
    ]


@pytest.mark.parametrize(("rows", "freq", "window"), [(2400, "D", 600), (60_000, "h", "625 days")])
def test_windows_slide_by_half_their_length(rows, freq, window):
    frame = one_link(rows=rows, shape=lambda x: 0.5 * x * (np.arange(len(x)) >= rows / 2))
    frame.index = pd.date_range("2000", periods=rows, freq=freq)
    parts = discover(frame, 3, window=window, alpha=0.01).parts
    labels = parts["part"].unique()
    assert len(labels) == 7
    assert labels[0].startswith("2000-01-01 to 2001-")
    assert found(parts) == {(label, "a", "b") for label in labels[3:]}


def test_a_part_with_too_few_rows_is_untestable():
    graph = discover(in_winter(740), 3, by="year")
    last = graph.parts.query("part == '1992'")
    assert set(last["verdict"]) == {"untestable"}
    assert "too few rows match: 10 with enough history" in last["reason"].iloc[0]
    assert "1992" in note(graph, "parts").text


def test_a_window_with_no_rows_is_untestable():
    frame = in_winter(1500)
    parts = discover(frame.drop(frame.index[500:1000]), 3, window=200).parts
    assert parts.groupby("part")["verdict"].agg(lambda own: set(own) == {"untestable"}).sum() == 4


def test_false_discoveries_are_controlled_over_all_parts():
    tables = (one_link(seed, 1200, shape=lambda x: 0 * x) for seed in range(20))
    assert sum(bool(found(discover(each, 2, window=300).parts)) for each in tables) <= 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"when": {"month": 13}}, "No row has month = 13; its values are 1, 2, 3, .* and 12"),
        ({"when": "season=wet"}, "its values are DJF, MAM, JJA and SON"),
        ({"when": ["year=1992", "month=6"]}, "earlier conditions has month = 6; its values are 1."),
        ({"when": "a=100"}, r"values are from -\d.* to \d.*LOW..HIGH"),
        ({"when": "year=1992"}, "Too few rows match: 10"),
        ({"when": "colour=red"}, "no column 'colour' for --when; the table has a, b, .*season"),
        ({"when": lambda frame: frame}, "Give when as values"),
        ({"when": [False] * 740}, "leaves no row"),
        ({"by": "a"}, "'a' has more than 200 values"),
        ({"by": "hour"}, "'hour' has one value at most"),
        ({"by": "year", "window": 9}, "not both"),
        ({"by": "year", "method": "var"}, "Only the methods boost and linear"),
        ({"window": "5years"}, "covers all 740 steps"),
        ({"window": "soon"}, "takes rows or a time"),
        ({"window": "1h"}, "under two rows"),
    ],
)
def test_what_cannot_be_done_is_said(settings, message):
    with pytest.raises(InputError, match=message):
        discover(in_winter(740), 3, **settings)


@pytest.mark.parametrize("settings", [{"by": "month"}, {"window": "1year"}])
def test_the_calendar_needs_dates(settings):
    with pytest.raises(InputError, match="needs dates"):
        discover(one_link(), **settings)
