"""What the report says of links whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

import causal_core
from causal_core.data.report.page import render_report

ROWS = 1500


@pytest.fixture(scope="module")
def text():
    rng = np.random.default_rng(0)
    steps, wobble, heat, dose, price, *noise = rng.normal(size=(11, ROWS))
    flow = rng.gamma(9, size=ROWS)
    frame = pd.DataFrame(
        {
            "walk": steps.cumsum(),
            "jolt": np.roll(steps, 1) + 0.5 * noise[0],
            "rising": 0.1 * np.arange(ROWS) + wobble,
            "echo": np.roll(wobble, 1) + 0.5 * noise[1],
            "heat": 16 + heat,
            "power": np.roll(heat, 1) ** 2 + 0.5 * noise[2],
            "dose": dose,
            "growth": -np.abs(np.roll(dose, 1)) + 0.3 * noise[3],
            "price": 20 * np.exp(0.1 * price),
            "sales": np.exp(-0.1 * np.roll(price, 1) + 0.05 * noise[4]),
            "meter": flow.cumsum(),
            "steam": np.roll(flow, 1) + noise[5],
        }
    )
    graph = causal_core.discover(frame, 2, log=["price", "sales"])
    return Markup(render_report(graph)).striptags()


def figures(text, pattern):
    return [float(each) for each in re.search(pattern.replace("#", r"([\d.]+)"), text).groups()]


def test_a_link_on_a_change_is_not_said_of_the_level(text):
    assert "A rise in walk leads to higher jolt" in text
    up, down, size = figures(text, "walk rising by # in a step rather than falling by # .*? #")
    assert size == pytest.approx(up + down, rel=0.15)
    assert "A faster rise in meter leads to higher steam" in text


def test_a_curve_that_turns_has_both_its_sides_said(text):
    assert "Both high and low heat lead to higher power" in text
    assert "Both high and low dose lead to lower growth" in text
    said = "heat at # rather than at #, power is about # higher; at #, about # higher"
    cold, mild, left, hot, right = figures(text, said)
    assert cold < mild < hot
    assert [left, right] == pytest.approx([(cold - 16) ** 2, (hot - 16) ** 2], rel=0.3)


def test_an_adjusted_series_is_quoted_against_its_usual_level(text):
    up, down, size = figures(text, "rising # above usual rather than # below usual, echo .*? #")
    assert size == pytest.approx(up + down, rel=0.15)


def test_logarithms_are_quoted_in_the_files_units(text):
    low, high, size = figures(text, "price at # rather than at #, sales is about #% higher")
    assert 13 < low < 20 < high < 30
    assert size == pytest.approx(100 * (high / low - 1), rel=0.15)
