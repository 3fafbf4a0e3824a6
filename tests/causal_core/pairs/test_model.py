import io
import json
import pickle
from dataclasses import replace
from pathlib import Path

import lightgbm
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from causal_core import InputError, direction
from causal_core.data.real_pairs import listed_pairs
from causal_core.pairs.evaluation import accuracy, chalearn_measure, reliability
from causal_core.pairs.features import mirrored
from causal_core.pairs.forest import bin_edges, binned, from_lightgbm
from causal_core.pairs.model import from_bytes, load_model, model_bytes
from causal_core.pairs.recipes import RECIPES
from causal_core.pairs.training import FeatureTable, feature_names, fit_model, hold_out, with_real

NAMES = ("curve.x:ab", "curve.x:ba", "shape.noise:diff", "dependence.rows")


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(6000, 4)).astype(np.float32)
    pull = rows[:, 0] - rows[:, 1] + rng.normal(size=6000)
    table = FeatureTable(
        NAMES, rows, (np.sign(pull) * (abs(pull) > 0.7)).astype(int), np.ones(6000)
    )
    fitting, held, test = hold_out(table, 0)
    boosting = replace(RECIPES["default"].boosting, trees=30, rate=0.03, feature_share=1.0)
    return fit_model(fitting, held, "default", boosting, 0), test


@pytest.mark.parametrize("leaf_rows", [5, 10_000])
def test_a_forest_gives_lightgbms_log_odds(leaf_rows):
    rng = np.random.default_rng(0)
    rows = np.round(rng.normal(size=(2000, 5)), 1)
    hits = rows[:, 0] * rows[:, 1] + rng.normal(size=2000) > 0.5
    bins = binned(rows, bin_edges(rows, 64))
    options = {"objective": "binary", "min_data_in_leaf": leaf_rows, "verbosity": -1}
    booster = lightgbm.train(options | {"num_threads": 1}, lightgbm.Dataset(bins, hits), 40)
    forest = from_lightgbm(booster.dump_model())
    assert forest.well_formed(5)
    np.testing.assert_allclose(
        forest.margins(bins), booster.predict(bins, raw_score=True), atol=2e-3
    )


def test_mirrored_rows_swap_the_log_odds_exactly(trained):
    model, test = trained
    swapped = model.log_odds(mirrored(test.rows, NAMES))
    np.testing.assert_array_equal(model.log_odds(test.rows), swapped[:, ::-1])


def test_contributions_add_up_and_name_the_useful_features(trained):
    model, _ = trained
    row = np.array([[1.5, -1, 0.3, 0]], np.float32)
    forward, backward = model.log_odds(row)[0] * model.calibration[0]
    pushes = model.contributions(row)
    assert pushes.sum() == pytest.approx(forward - backward)
    assert pushes[:2].min() > 5 * abs(pushes[2:]).max()


def test_calibration_mends_an_underfitted_model(trained):
    model, test = trained
    assert model.calibration[0] > 1.3
    bands = reliability(test.labels, model.probabilities(model.log_odds(test.rows)))
    assert sum(b["count"] * abs(b["forecast"] - b["observed"]) for b in bands) / 1000 < 0.06


def test_a_few_real_pairs_outweigh_many_others():
    rows = np.tile(np.float32([1, -1, 0, 0]), (2200, 1))
    many, few = (
        FeatureTable(NAMES, rows[:count], np.full(count, label), np.ones(count))
        for count, label in ((2000, 1), (200, -1))
    )
    table = with_real(many, few)
    boosting = replace(RECIPES["default"].boosting, trees=100, rate=0.1, feature_share=1.0)
    model = fit_model(table, table, "default", boosting, 0)
    chances = model.probabilities(model.log_odds(rows[:1]))[0]
    assert chances == pytest.approx([0.4, 0.6], abs=0.02)


def test_a_saved_model_reads_back(trained, tmp_path):
    model, test = trained
    (tmp_path / "mine.npz").write_bytes(model.to_bytes())
    again = load_model(tmp_path / "mine.npz")
    np.testing.assert_array_equal(again.log_odds(test.rows), model.log_odds(test.rows))
    assert (again.calibration, again.about) == (model.calibration, model.about)


def test_a_model_of_format_1_scores_as_it_did():
    x, error = np.random.default_rng(0).normal(size=(2, 500))
    stored = Path(__file__).with_name("format_1.npz")
    found = direction(x, np.tanh(2 * x) + 0.3 * error, model=stored)
    assert (found.p_ab, found.p_ba) == pytest.approx((0.710001, 0.193124), abs=1e-6)


def test_other_files_are_refused(trained):
    content = trained[0].to_bytes()
    parts = dict(np.load(io.BytesIO(content)))

    def saved(**changes):
        buffer = io.BytesIO()
        np.savez(buffer, **parts | changes)
        return buffer.getvalue()

    cut_short = saved(value0=parts["value0"][:-1])
    for bad in (b"", b"text", pickle.dumps([1]), content[:-40], cut_short):
        with pytest.raises(InputError, match="not a pair model"):
            from_bytes(bad, "file")
    with pytest.raises(InputError, match="newer gbcausal"):
        from_bytes(saved(header=np.array(json.dumps({"format_version": 99}).encode())), "file")


@pytest.mark.parametrize(("name", "megabytes"), [("default", 5), ("paper", 20)])
def test_the_shipped_models_follow_their_recipes(name, megabytes):
    model, recipe = load_model(name), RECIPES[name]
    assert len(model_bytes(name)) <= megabytes * 1e6
    assert model.names == feature_names(name)
    real = 7 * len(listed_pairs(held_out=False))  # each with six subsets of its rows
    assert model.about["pairs"] - real == recipe.pairs * 0.9 >= 32_000
    assert [forest.trees for forest in model.forests] == [recipe.boosting.trees] * 2


def test_the_measures():
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 2, 200)
    scores = np.round(labels + rng.normal(size=200))
    areas = roc_auc_score(labels == 1, scores), roc_auc_score(labels == -1, -scores)
    assert chalearn_measure(labels, scores) == pytest.approx(np.mean(areas))
    weighted = accuracy(np.array([1, -1, 1, 0]), np.array([2, 1, 0, 5]), np.array([2, 1, 1, 9]))
    assert weighted == 2.5 / 4
    assert accuracy(np.zeros(3), np.ones(3)) is chalearn_measure(np.zeros(3), np.ones(3)) is None
