import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

import causal_core
from causal_core.data.report import graph_svg
from causal_core.data.report.charts import BOTTOM, LEFT, RIGHT, TOP, lag_chart, response_chart
from causal_core.data.report.matrix import strength_matrix
from causal_core.data.report.page import render_report
from causal_core.data.synthetic.systems import make_system
from tests.data.graphs import HOSTILE_NAMES, full_graph, graph_of, random_graph

NAMES = ["rain", "river", "pumps", "power"]


def words(graph, truth=None):
    return Markup(render_report(graph, truth).partition("<body>")[2]).striptags()


def test_links_are_put_in_words_with_time_units():
    text = words(full_graph(NAMES))
    assert "3 links found among 4 series" in text
    assert "Higher rain leads to higher river, 10 minutes later." in text
    assert "Higher river leads to lower pumps, 5 minutes later, though not in a straight" in text
    assert "pumps drives power, 15 minutes later, together with another series." in text


def test_a_curve_is_put_in_the_series_own_units():
    graph = full_graph(NAMES)
    assert "With rain at rain 20 rather than rain 0, river is about 1.9 higher." in words(graph)
    assert "With river at 2 rather than -2, pumps is about 1.9 higher." in words(graph)
    graph.curves["change"] = graph.curves["cause"] == "river"
    assert "With river changing by 2 rather than -2," in words(graph)
    graph.curves["x"] += 101_325
    assert "101,327 rather than 101,323," in words(graph)


def test_warnings_come_before_the_findings_and_other_notes_after():
    text = words(full_graph(NAMES))
    assert text.index("Too few rows") < text.index("Higher rain") < text.index("2 gaps")


def test_weak_untestable_and_same_time_pairs_are_explained():
    text = words(full_graph(NAMES))
    assert "1 weak pair passed" in text
    assert "probably an echo (rain → " in text
    assert "1 pair could not be tested" in text
    assert "power is constant (rain → power)" in text
    assert "pumps → rainlikely as shown" in text
    assert "river – powerundecided" in text


def test_no_links_does_not_read_as_no_effect():
    text = words(graph_of(NAMES, []), truth=[])
    assert "does not show that there is no effect" in text
    assert "undefined" in text


def test_the_score_names_missed_and_false_links():
    text = words(graph_of(NAMES, [(0, 1), (1, 2)]), truth=[("rain", "river"), ("pumps", "power")])
    assert "Missed: pumps → power." in text
    assert "False: river → pumps." in text
    assert "Jaccard0.33" in text


@pytest.mark.parametrize("method", ["boost", "var", "gbc-tree"])
def test_every_method_gets_a_page_with_no_broken_number(method):
    frame = make_system("nonlinear").frame(600).assign(x4=1.0)
    graph = causal_core.discover(frame, 2, method=method)
    page = render_report(graph)
    assert page.count('<article class="card">') == len(graph.edges)
    assert not re.search(r"\b(nan|inf|None)\b", page.replace('data-value="nan"', ""))


def test_the_page_stops_growing():
    page = render_report(random_graph(300, 3000))
    assert len(page) < 2_000_000
    assert "first 2,000 of 89,700 pairs" in page
    assert "of 3,000 links are drawn" in page


def test_the_picture_is_an_image_by_itself():
    names = (*HOSTILE_NAMES, "bell\x07")
    image = ElementTree.fromstring(graph_svg(full_graph(names)))
    titles = [box[0].text for box in image if box.get("class") == "box"]
    assert titles == [*HOSTILE_NAMES, "bell"]


def test_the_matrix_has_a_row_per_cause_and_a_column_per_target():
    graph = graph_of(NAMES, [(0, 3)])
    graph = replace(graph, tests=graph.tests[graph.tests["effect"].isin(["river", "power"])])
    matrix = strength_matrix(graph)
    (cell,) = [cell for cell in matrix.cells if cell.verdict == "edge"]
    assert matrix.effects == ["river", "power"]
    assert (matrix.causes[cell.row], matrix.effects[cell.column]) == ("rain", "power")


@pytest.mark.parametrize(("centre", "unit"), [(0, 1), (101_325, 0.01), (0, 1e-12), (5e9, 1e9)])
def test_a_curve_fits_its_chart_in_any_units(centre, unit):
    x = np.linspace(-1, 1, 200)
    chart = response_chart(
        pd.DataFrame({"x": centre + unit * x, "level": "", "response": unit * x})
    )
    assert all(LEFT <= at.real <= RIGHT and TOP <= at.imag <= BOTTOM for at in chart.line)
    assert chart.line[0].imag > chart.zero > chart.line[-1].imag
    for ticks in (chart.x_ticks, chart.y_ticks):
        assert len({tick.text for tick in ticks}) == len(ticks) >= 2


def test_a_flat_curve_of_one_point_is_drawn():
    chart = response_chart(pd.DataFrame({"x": [2.0], "level": "", "response": 0.0}))
    assert chart.line == [complex(LEFT + RIGHT, TOP + BOTTOM) / 2]


def test_the_main_lag_stands_out_among_hundreds():
    lags = np.arange(1, 401)
    profile = pd.DataFrame({"lag": lags, "strength": np.where(lags == 168, 0.3, 0.001)})
    bars = lag_chart(profile, 168, 400).bars
    assert [bar.title for bar in bars if bar.main] == ["lag 168: 30%"]
    assert len(bars) < 100


@pytest.mark.parametrize("labelled", ["rain", "river"])
def test_a_category_is_never_called_higher(labelled):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["rain", "river"])
    frame["river"] += np.roll(frame["rain"], 1)
    frame[labelled] = np.where(frame[labelled] > 0, "high", "low")
    text = words(causal_core.discover(frame, max_lag=1))
    assert "rain drives river, 1 step later." in text
    assert f"up means towards {labelled} = low" in text
    assert ("With rain at" in text) == (labelled == "rain")
