"""The fitted model that a result keeps."""

import numpy as np
import pandas as pd
import pytest

import causal_core
from causal_core import discover
from causal_core.data.synthetic.awkward import KINDS, awkward_table
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from tests.causal_core.boost.tables import one_link


def rows_of(frame, **options):
    return prepare(frame, TableOptions(**options))[1]


def rich_frame(rows=1400):
    """A season with a curved effect, a product, a trend, a shift, a category and a meter."""
    rng, time = np.random.default_rng(0), np.arange(rows)
    noise = rng.normal(size=(6, rows))
    air = 12 + 8 * np.sin(2 * np.pi * time / 365.25) + 2 * noise[0]
    return pd.DataFrame(
        {
            "air": air,
            "heat": 2 * np.maximum(15 - np.roll(air, 1), 0) + noise[1],
            "price": np.exp(1 + time / 500 + 0.5 * (time > 600) + 0.05 * noise[2]),
            "mode": np.array(["off", "low", "high"])[rng.integers(0, 3, rows)],
            "meter": np.cumsum(6 + noise[3]),
            "wear": np.roll(noise[3] * noise[2], 1) + noise[4] / 2,
        },
        index=pd.date_range("2020-01-01", periods=rows),
    )


@pytest.mark.parametrize(
    "kind",
    [
        "trends",
        "seasons",
        "level-shift",
        "daylight-saving",
        "summers",
        "panel-trends",
        "panel-course",
    ],
)
def test_the_terms_come_out_and_go_back_in(kind):
    frame, _, keywords = awkward_table(kind, 0, min(KINDS[kind].rows, 20_000))
    model, rows = discover(frame, **keywords).model, rows_of(frame, **keywords)
    adjusted = model.transform(rows)
    np.testing.assert_allclose(model.inverse(adjusted, rows), rows.values, atol=1e-8)
    np.testing.assert_allclose(
        adjusted[:, -len(model.ending.rows) :], model.ending.values, atol=1e-8
    )
    assert (adjusted.std(axis=1) * model.variables.scale < 1.6).all()


@pytest.mark.parametrize(
    ("columns", "error"), [(["mode", "meter", "wear"], 1e-5), (["air", "heat"], 0.3)]
)
def test_the_equations_give_the_residuals_of_the_fit(columns, error):
    """A curved function of a seasonal series loses its mean at each time, as estimated."""
    frame = rich_frame()[columns]
    model, rows = discover(frame, 2).model, rows_of(frame)
    left = (model.transform(rows) - model.predict(rows))[:, 2:]
    assert len(model.equations) == len(model.variables)
    assert (np.nanstd(left - model.residuals, axis=1) < error * np.nanstd(left, axis=1)).all()


def test_a_stored_model_goes_on_as_the_system_does(tmp_path):
    whole = rich_frame(1500)
    discover(whole[:1400], 2, log="price").save(tmp_path / "result.gbc")
    paths, later = causal_core.load(tmp_path / "result.gbc").model.simulate(100, 200), whole[1400:]
    for name in ("air", "heat", "price", "meter", "wear"):
        low, high = np.quantile(paths[name], [0.025, 0.975], axis=0)
        assert later[name].between(low, high).mean() > 0.85, name
    assert np.median(paths["price"].std(axis=0) / later["price"]) == pytest.approx(0.05, rel=0.2)
    assert np.mean(paths["mode"] == "low") == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize("rows", [3000, 50_000])
def test_a_simulation_has_the_tables_links_and_shared_noise(rows):
    noise = np.random.default_rng(0).normal(size=(5, rows))
    noise[3] += noise[2]
    frame = one_link(noise=noise, lag=2, shape=np.abs)
    made = pd.DataFrame(
        {name: path[0] for name, path in discover(frame, 3).model.simulate(3000).items()}
    )
    assert discover(made, 3).edges[["cause", "effect", "lag"]].to_numpy().tolist() == [
        ["a", "b", 2]
    ]
    np.testing.assert_allclose(made.cov(), frame.cov(), atol=0.25)


def test_a_model_of_some_targets_has_every_equation():
    assert list(discover(one_link(), 3, targets=["b"]).model.simulate(1)) == list("abcde")
    assert discover(one_link(), 3, method="var").model is None
