"""Long tables: the same estimator as for short ones, from sums."""

import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.boost import tiles
from causal_core.boost.fit.candidates import Candidates
from causal_core.boost.fit.gathered import Gathered
from causal_core.boost.inference.verdicts import SMALL
from causal_core.data.synthetic.awkward import awkward_table
from causal_core.data.synthetic.systems import make_system
from causal_core.method import add_sums, with_lead
from causal_core.tables.rows import Span
from tests.causal_core.boost.tables import LINK, design_of, edges, note, one_link, profiled, row


@pytest.mark.parametrize("shared", [True, False])
def test_sums_of_chunks_equal_the_products_of_the_whole_table(shared):
    frame = one_link(rows=41_000, shape=lambda x: 0 * x, memory=0)
    frame["b"] += (frame["a"].shift(1) * frame["c"].shift(2)).fillna(0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.02)
    method, rows, _, profile = profiled(frame)
    plan = method.sum_plan(profile)
    plan.shares[:] = shared
    chunks = Span(0, 16384), Span(16384, len(rows))
    sums = add_sums(plan.gather(rows.cut(with_lead(chunk)), chunk) for chunk in chunks)

    whole = design_of(profile, rows)
    listed, products, kept = Gathered(plan, sums).products(1, whole)
    numbers, counts = np.arange(len(products.scores)), whole.counts_for(1, listed.needed)
    columns = Candidates(whole, listed.kept, listed.pairs).read(numbers)
    assert len(listed.pairs)
    assert products.n == counts.sum() == pytest.approx(kept.counts.sum(), rel=0.01)
    np.testing.assert_allclose(products.cross(numbers), columns * counts @ columns.T, atol=1e-6)
    np.testing.assert_allclose(products.scores, columns * counts @ whole.target(1), atol=1e-6)


def evidence(graph):
    return -np.log10(graph.tests["p_value"].to_numpy())


def assert_alike(one, other):
    """The model of the noise and the nominees come from some of the rows, and may differ."""
    assert edges(one) == edges(other)
    assert row(one)["strength"] == pytest.approx(row(other)["strength"], rel=0.12)
    np.testing.assert_allclose(one.tests["strength"], other.tests["strength"], atol=1e-3)
    assert np.isclose(evidence(one), evidence(other), rtol=0.12, atol=0.4).mean() >= 0.9


def noisy(kind, rows):
    """A faint link, whose evidence shows the weights and the loss."""
    rng = np.random.default_rng(0)
    noise = rng.standard_t(3, (5, rows)) if kind == "heavy tails" else rng.normal(size=(5, rows))
    time = np.arange(rows)
    noise *= {
        "drifting": np.exp(1.5 * np.sin(time / 900)),
        "burst": 1 + 20 * (time // 300 == 30),
    }.get(kind, 1)
    return one_link(rows=rows, noise=noise, shape=lambda x: 0.07 * x)


@pytest.mark.parametrize("kind", ["steady", "drifting", "burst", "heavy tails"])
@pytest.mark.parametrize("rows", [12_288, 20_480, 28_672, 32_768, 36_864])
def test_one_more_row_never_changes_the_estimator(kind, rows):
    """At these lengths the table gains a tile, and at 28,673 it is first summed."""
    frame = noisy(kind, rows + 1)
    assert profiled(frame)[3].shortlists if rows >= 28_672 else not profiled(frame)[3].shortlists
    assert_alike(discover(frame[:-1], 3), discover(frame, 3))


@pytest.mark.parametrize("kind", ["steady", "drifting", "burst", "heavy tails"])
def test_sums_give_the_answer_of_holding_every_row(kind, monkeypatch):
    frame = noisy(kind, 65_000)
    summed = discover(frame, 3)
    monkeypatch.setattr(tiles, "_WHOLE_TILES", 8)
    assert not profiled(frame)[3].shortlists
    assert_alike(summed, discover(frame, 3))


def test_a_link_in_rows_outside_the_sample_gets_onto_the_shortlist():
    values = np.random.default_rng(0).normal(size=(60_000, 24))
    values[25_000:33_000, 1] += values[24_998:32_998, 0]
    assert edges(discover(values, 3)) == {("x1", "x2")}


def test_a_mediator_that_is_missing_only_outside_the_sample():
    frame, truth, _ = awkward_table("missing-chain", 0, 100_000)
    frame.loc[30_000:60_000, "x2"] = np.nan
    assert edges(discover(frame, 3)) == set(truth)


def test_a_shift_outside_the_sample_is_given_its_series_and_date():
    frame = one_link(rows=100_000).set_index(pd.date_range("2020", periods=100_000, freq="min"))
    frame.loc["2020-02-01 12:00":"2020-02-02 11:59", "d"] += 6
    shifts = note(discover(frame, 3), "level shifts")
    assert shifts.series == ("d",)
    assert "d at 2020-02-01 12:00:00; d at 2020-02-02 12:00:00" in shifts.text


def test_a_link_too_faint_for_the_sample_is_found_on_all_rows():
    graph = discover(one_link(rows=400_000, shape=lambda x: 0.015 * x), 3)
    assert row(graph)["q_value"] < 1e-10
    assert tuple(row(graph)[["verdict", "reason"]]) == ("weak", SMALL)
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
