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
from causal_core.pair_table import REQUIRED
from causal_core.settings import Settings
from tests.data.graphs import (
    HOSTILE_NAMES,
    full_graph,
    graph_of,
    random_graph,
    same_step_graph,
    set_pair,
)

NAMES = ["rain", "river", "pumps", "power"]


def words(graph, truth=None):
    return Markup(
        render_report(graph, truth).partition("<body>")[2].partition("<script>")[0]
    ).striptags()


def test_links_are_put_in_words_with_time_units():
    text = words(full_graph(NAMES))
    assert "4 arrows and 1 undecided link found among 4 series" in text
    assert "Higher rain leads to higher river, 10 minutes later." in text
    assert "Higher river leads to lower pumps, 5 minutes later, though not in a straight" in text
    assert "pumps drives power, 15 minutes later, together with another series." in text


def test_a_curve_is_put_in_the_series_own_units():
    graph = full_graph(NAMES)
    assert "With rain at rain 20 rather than at rain 0, river is about 1.9 higher." in words(graph)
    assert "With river at 2 rather than at -2, pumps is about 1.9 higher." in words(graph)
    graph.curves["x"] += 101_325
    assert "101,327 rather than at 101,323," in words(graph)


def test_warnings_come_before_the_findings_and_other_notes_after():
    text = words(full_graph(NAMES))
    assert text.index("Too few rows") < text.index("Higher rain") < text.index("2 gaps")


def test_weak_untestable_and_same_time_pairs_are_explained():
    text = words(full_graph(NAMES))
    assert "1 weak pair showed more than chance" in text
    assert "rain → pumps: probably an echo." in text
    assert "1 pair could not be tested" in text
    assert "rain → power: power is constant." in text
    assert "pumps drives rain, in the same step." in text
    assert "river and power are linked, in the same step; the data do not show which" in text


def test_undecided_links_and_same_step_arrows_are_said_once():
    text = words(same_step_graph(), truth=[("power", "pumps"), ("price", "rain")])
    assert text.count("Higher river leads to lower pumps, in the same step") == 1
    assert "Direction: from the shape of the noise." in text
    assert text.count("are linked, in the same step") == 1
    assert "which drives which. Reason: the noise of pumps is Gaussian." in text
    assert "Of 2 true links, 0 found" in text
    assert "Linked, but left undecided: power → pumps." in text
    assert "Missed: price → rain." in text


def test_a_lagged_arrow_says_if_its_pair_is_linked_within_a_step_too():
    graph = same_step_graph()
    assert "also linked within one step" not in words(graph)
    set_pair(graph, "river", "pumps", lag=1)
    assert words(graph).count("also linked within one step") == 1


def test_an_untested_pair_is_not_in_the_same_step():
    graph = graph_of(["a", "b"], [])
    set_pair(graph, "a", "b", lag=0, p_value=np.nan, q_value=np.nan)
    assert "same step" not in words(graph)


def test_only_undecided_links_do_not_read_as_no_link():
    graph = graph_of(["a", "b"], [])
    set_pair(graph, "b", "a", verdict="linked", strength=0.3)
    text = words(graph)
    assert "1 undecided link found" in text
    assert "a and b are linked, 10 minutes apart" in text
    assert "No series was shown" not in text
    assert [cell.text for cell in strength_matrix(graph).cells] == ["30%", ""]


def test_hidden_drivers_have_a_section():
    graph = same_step_graph()
    assert "Something not in the table moves 3 series, price first" in words(graph)
    assert "rain, 5 minutes later" in words(graph)
    graph.drivers["lag"] = 0
    assert "3 series, all in the same step" in words(graph)
    assert "Hidden drivers" not in words(graph_of(NAMES, []))


def test_prior_knowledge_is_stated():
    graph = full_graph(NAMES)
    set_pair(graph, "rain", "river", reason=REQUIRED, q_value=0.7)
    text = words(graph)
    assert "You stated that rain drives river; the data alone do not show it." in text
    assert "You required rain → river" in text
    assert "earlier tier: rain; then river and pumps." in text
    assert "nothing in the table drives rain." in text


@pytest.mark.parametrize("sought", [True, False])
def test_the_page_says_whether_fast_effects_were_sought(sought):
    text = words(graph_of(NAMES, [], settings=Settings(3, same_time=sought)))
    assert ("not sought" not in text) == ("another within one step or" in text) == sought


def test_no_links_does_not_read_as_no_effect():
    text = words(graph_of(NAMES, []), truth=[])
    assert "does not show that there is no effect" in text
    assert "undefined" in text


@pytest.mark.parametrize(
    ("target", "headline"),
    [("power", "No cause of power found among 4"), ("river", "1 arrow found for river, among 4")],
)
def test_a_run_with_targets_says_what_was_tested(target, headline):
    graph = graph_of(NAMES, [(0, 1)], settings=Settings(3, targets=(target.upper(),)))
    graph = replace(graph, tests=graph.tests[graph.tests["effect"] == target])
    for text in (words(graph), graph.summary(), graph._repr_html_()):
        assert headline in text
        assert "What drives the other series was not tested." in text


def test_nothing_tested_does_not_read_as_nothing_found():
    graph = graph_of(NAMES, [])
    graph.tests[["verdict", "reason"]] = ["untestable", "too few rows"]
    assert "No pair could be tested" in words(graph)
    assert "No series was shown" not in words(graph)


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
    assert page.count("</bdi></h3>") == len(graph.edges)
    assert not re.search(r"\b(nan|inf|None)\b", page.replace('data-value="nan"', ""))


def test_the_page_stops_growing():
    page = render_report(random_graph(300, 3000))
    assert len(page) < 2_000_000
    assert "first 2,000 of 89,700 pairs" in page
    assert "of 3,000 links are drawn" in page


def test_the_picture_is_an_image_by_itself():
    names = (*HOSTILE_NAMES, "bell\x07")
    image = ElementTree.fromstring(graph_svg(full_graph(names)))
    titles = [box[0].text for box in image.iter() if box.get("class") == "box"]
    assert titles == [*HOSTILE_NAMES, "bell", "hidden 1"]
    assert {"raises", "hidden driver"} <= set(image.itertext())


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


def test_the_bar_of_the_same_step_fits_its_chart():
    first, _ = lag_chart(pd.DataFrame({"lag": [0, 1], "strength": [0.3, 0.1]}), 0, 1).bars
    assert (first.title, first.main) == ("same step: 30%", True)
    assert first.x > LEFT


@pytest.mark.parametrize("labelled", ["rain", "river"])
def test_a_category_is_never_called_higher(labelled):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["rain", "river"])
    frame["river"] += np.roll(frame["rain"], 1)
    frame[labelled] = np.where(frame[labelled] > 0, "high", "low")
    text = words(causal_core.discover(frame, max_lag=1))
    assert "rain drives river, 1 step later." in text
    assert f"up means towards {labelled} = low" in text
    assert ("With rain at" in text) == (labelled == "rain")
