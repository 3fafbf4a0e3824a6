"""Series that only rise, and whose level is the cause."""

import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from tests.causal_core.boost.tables import LINK, edges, note


def rising(rows):
    rng = np.random.default_rng(0)
    return rng.gamma(2, 0.5, rows), rng.normal(size=rows)


@pytest.mark.parametrize("rows", [600, 40_000])
def test_a_stock_keeps_its_level(rows):
    increases, noise = rising(rows)
    stock = np.concatenate([part.cumsum() for part in np.split(increases, range(700, rows, 700))])
    graph = discover(pd.DataFrame({"a": stock, "b": np.r_[0, stock[:-1]] / 2 + noise}))
    assert "meters" not in {each.topic for each in graph.notes}
    assert edges(graph) == LINK


def test_a_late_effect_of_the_increases_is_no_stock():
    increases, noise = rising(2400)
    meter = increases.reshape(-1, 24).cumsum(axis=1).ravel()
    graph = discover(pd.DataFrame({"a": meter, "b": 2 * np.roll(increases, 8) + noise}))
    assert note(graph, "meters").series == ("a",)


def test_a_shift_at_a_restart_is_no_stock():
    increases, noise = rising(2400)
    meter, time = increases.reshape(2, -1).cumsum(axis=1).ravel(), np.arange(2400)
    graph = discover(pd.DataFrame({"a": meter, "b": 3 * (time >= 1200) + noise}))
    assert note(graph, "meters").series == ("a",)
