"""The report's section on when links hold."""

import numpy as np
import pytest
from bs4 import BeautifulSoup

from causal_core import discover
from causal_core.data.report.page import render_report
from tests.causal_core.boost.test_parts import in_winter


@pytest.fixture(scope="module")
def graph():
    frame = in_winter(2200).rename(columns={"a": "<b>wind"})
    frame["d"] = np.exp(0.5 * frame["c"].shift()) * np.random.default_rng(0).normal(size=2200)
    return discover(frame, 3, by="season", alpha=0.01)


def page_of(graph):
    return BeautifulSoup(render_report(graph), "html.parser")


def test_the_parts_stand_side_by_side_on_one_layout(graph):
    panels = page_of(graph).select("#when .panels figure")
    assert [each.figcaption.get_text() for each in panels] == ["DJF", "MAM", "JJA", "SON"]
    places = [[(box["x"], box["y"]) for box in each.select(".box text")] for each in panels]
    assert places[1:] == places[:-1]
    assert len({each.svg["viewbox"] for each in panels}) == 1
    assert ["<b>wind → b" in each.get_text() for each in panels] == [True, False, False, False]


def test_each_link_has_a_strip_and_those_that_change_come_first(graph):
    first, second, *_ = page_of(graph).select("#when .strips li")
    assert "<b>wind → b" in first.get_text()
    assert "Changes between parts: holds only in DJF." in first.get_text()
    assert "No change shown." in second.get_text()
    assert len(second.select("rect")) == 16


def test_a_cause_of_the_spread_is_not_said_to_raise_its_effect(graph):
    text = " ".join(page_of(graph).select_one("#findings").get_text().split())
    assert "Higher c makes d vary more widely, 1 day later" in text
    assert "leads to higher d" not in text


def test_a_part_that_could_not_be_tested_says_why():
    graph = discover(in_winter(740), 3, by="year")
    assert "too few rows match" in page_of(graph).select("#when .panels figure")[-1].get_text()
    assert "In 1992: untestable." in graph.summary()
