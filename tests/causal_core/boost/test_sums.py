import numpy as np
import pytest

from causal_core import discover
from causal_core.boost.fit.sums import SumPlan
from causal_core.data.synthetic.systems import make_system
from causal_core.method import add_sums, with_lead
from causal_core.tables.rows import Span
from tests.causal_core.boost.tables import LINK, edges, one_link, profiled, row


@pytest.mark.parametrize("shared", [True, False])
def test_sums_of_chunks_equal_the_products_of_the_whole_table(shared):
    frame = one_link(rows=41_000, shape=lambda x: 0 * x, memory=0)
    frame["b"] += (frame["a"].shift(1) * frame["c"].shift(2)).fillna(0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.02)
    method, rows, _, profile = profiled(frame)
    plan = SumPlan(profile.encoding, profile.shortlists)
    plan._shared = shared
    chunks = Span(0, 16384), Span(16384, len(rows))
    sums = add_sums(
        plan.gather(rows.cut(with_lead(c)), c.start - with_lead(c).start) for c in chunks
    )

    whole, listed = method._design(profile, rows), profile.shortlists[1]
    products = plan.products(sums, 1, whole)
    numbers = np.arange(len(products.scores))
    columns, weights = products.candidates.read(numbers), whole.weights_for(1, listed.needed)
    assert len(listed.pairs)
    assert products.n == pytest.approx(weights.sum(), abs=5)
    np.testing.assert_allclose(products.cross(numbers), columns * weights @ columns.T, atol=25)
    np.testing.assert_allclose(products.scores, columns * weights @ whole.targets([1])[0], atol=25)


def test_a_link_too_faint_for_the_sample_is_found_on_all_rows():
    graph = discover(one_link(rows=400_000, shape=lambda x: 0.015 * x), 3)
    assert row(graph)["q_value"] < 1e-10
    assert tuple(row(graph)[["verdict", "reason"]]) == ("weak", "too small to matter")
    assert graph.n_rows > 399_000


def test_a_long_table_of_many_series_tests_every_pair():
    system = make_system("random", seed=2, n_series=24, n_edges=30)
    graph = discover(system.frame(40_000), 3)
    assert edges(graph) == set(system.truth)
    assert not graph.tests["p_value"].isna().any()


def test_a_shift_that_the_sample_does_not_see():
    frame = one_link(rows=100_000)
    frame.iloc[45_000:48_000] += 20
    assert edges(discover(frame, 3)) == LINK


def test_a_rare_event_that_the_sample_does_not_see():
    frame = one_link(rows=100_000, shape=lambda x: 0 * x, memory=0).assign(a=0.0)
    frame.loc[np.random.default_rng(0).integers(20_000, 80_000, 300), "a"] = 1
    frame["b"] += 4 * frame["a"].shift(1).fillna(0)
    assert edges(discover(frame, 3)) == LINK


def test_a_long_panel_of_short_runs():
    run = np.arange(60_000) // 30
    levels = np.random.default_rng(1).normal(0, 3, 2000)[run]
    assert (
        edges(discover(one_link(rows=60_000).add(levels, axis=0).assign(run=run), 3, series="run"))
        == LINK
    )


@pytest.mark.parametrize(
    "pattern", [lambda t: 6 * np.exp(-((t / 1500) ** 2)), lambda t: 2 * np.sin(t / 4)]
)
def test_a_drift_or_season_that_the_sample_does_not_see(pattern):
    time = np.arange(60_000) - 30_000
    frame = one_link(rows=60_000).add(pattern(time) * (np.abs(time) < 6000), axis=0)
    assert edges(discover(frame, 3)) == LINK


@pytest.mark.parametrize("extra", [60, 600])
def test_the_last_few_rows_lose_their_season_too(extra):
    time = np.arange(40_960 + extra)
    hours = 5 * ((time % 24 > 8) & (time % 24 < 17)) + 4 * (time % 168 > 120)
    assert edges(discover(one_link(rows=len(time)).add(hours, axis=0), 3)) == LINK


def test_a_driver_that_is_loud_only_outside_the_sample():
    rng = np.random.default_rng(0)
    driver = rng.normal(size=60_000) * np.where(np.abs(np.arange(60_000) - 30_000) < 5000, 300, 1)
    children = [np.roll(driver, lag) + rng.normal(size=60_000) for lag in (1, 2)]
    assert edges(discover(np.c_[driver, *children], 3)) == {("x1", "x2"), ("x1", "x3")}


def test_a_long_table_with_many_lags():
    graph = discover(one_link(rows=40_000, lag=50), 60)
    assert edges(graph) == LINK
    assert row(graph)["lag"] == 50
    assert not graph.tests["p_value"].isna().any()
