import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

from causal_core.data.pair_files import read_pairs
from causal_core.data.pair_results import PAGE, write_directions
from causal_core.pairs.columns import complete_rows
from causal_core.pairs.model import load_model
from causal_core.pairs.scoring import score_columns

A, B = np.random.default_rng(0).uniform(size=(2, 600))


@pytest.fixture
def page(tmp_path):
    """The words on the page for a table of two columns."""

    def page(**columns):
        pd.DataFrame(columns).to_csv(tmp_path / "pair.csv", index=False)
        pairs = read_pairs(str(tmp_path / "pair.csv"))
        found = score_columns(*complete_rows(*pairs.sheets[0].columns), load_model("default"))
        found = replace(found, evidence=dict(sorted(found.evidence.items())))  # As it is stored.
        write_directions(pairs, [found], str(tmp_path / "out"), "pair.csv")
        body = (tmp_path / "out" / PAGE).read_text().partition("<body>")[2]
        return Markup(body.replace("<text", " <text")).striptags()

    return page


def test_the_headline_is_the_answer(page):
    text = page(growth=A**3 + 0.1 * B, dose=A)
    assert "dose probably causes growth" in text
    weights = [float(weight) for weight in re.findall(r"([\d.]+) for \w+ as cause", text)]
    assert weights == sorted(weights, reverse=True)
    assert len(weights) == 4


def test_independent_columns_have_no_reasons(page):
    text = page(a=A, b=B)
    assert "No direction found between a and b: the columns look independent" in text
    assert "as cause" not in text


def test_axes_show_dates_and_categories(page):
    kinds = np.array(["line_A_north_side", "line_B_north_side", "other"])[(3 * B).astype(int)]
    text = page(day=pd.date_range("2020-01-01", periods=600), kind=kinds)
    assert "2020-01-01 2021-08-22" in text
    assert all(part in text for part in ("_A_", "_B_", "other"))


def test_names_written_leftwards_do_not_turn_the_arrow_round(page):
    assert "\u2068גשם\u2069 → \u2068נהר\u2069" in page(**{"גשם": A, "נהר": A**3 + 0.1 * B})
