"""Maps of where an index acts: the kernel against least squares, and the answers against truths."""

import numpy as np
import pandas as pd
import pytest
import xarray
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import orth

from causal_core import InputError, effect_map
from causal_core.data.synthetic.fields import driven_field
from causal_core.fields import field
from causal_core.fields.cell_tests import score_cells
from causal_core.fields.finding import find_fields
from causal_core.fields.indices import Request, gather_indices
from causal_core.fields.options import FieldOptions
from causal_core.tables.options import TableOptions

MADE = driven_field(3, (12, 24), effect=0.5)
FIELD, INDEX, TRUE = MADE.field, MADE.index, MADE.lags > 0


def shown(result):
    return result["q_value"].to_numpy() <= 0.05


def slow_gains(series, rows, order, controls, columns):
    lags = np.array([series[rows - lag] for lag in range(order + 1)])
    whole = ~np.isnan(lags).any(axis=0)
    scaled = lags[1] / (3 * np.sqrt(np.sum(lags[1, whole] ** 2) / len(rows)))
    bent = scaled**2 / (1 + scaled**2)
    known = np.vstack([controls, lags[1:], bent, bent * scaled])[:, whole].T

    def left(values):
        return values - known @ np.linalg.lstsq(known, values)[0]

    errors, tested = left(lags[0, whole]), left(columns[:, whole].T)
    fit = tested @ np.linalg.lstsq(tested, errors)[0]
    scores = tested * errors[:, None]
    robust = scores.sum(axis=0) @ np.linalg.solve(scores.T @ scores, scores.sum(axis=0))
    free = whole.sum() - np.linalg.matrix_rank(known)
    return [fit @ fit / (errors @ errors), robust / whole.sum(), len(columns)], free


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from([0, 0.05]))
def test_the_kernel_matches_least_squares(seed, order, holes):
    rng = np.random.default_rng(seed)
    series = np.where(rng.random(150) < holes, np.nan, rng.standard_t(4, 150))
    rows = np.flatnonzero(rng.random(146) < 0.9) + 4
    controls, basis = (
        orth(rng.normal(size=(len(rows), 3))).T.copy(),
        rng.normal(size=(8, len(rows))),
    )
    shapes, joint, _, free = score_cells(series[None], rows, order, controls, basis)
    for found, columns in [
        (joint[0], basis[::4]),
        *((shapes[0, 1, n], basis[4 : 5 + n]) for n in range(4)),
    ]:
        expected, room = slow_gains(series, rows, order, controls, columns)
        np.testing.assert_allclose(found, expected, rtol=1e-6)
        assert free[0] == room


def test_it_finds_curved_effects_with_their_lags_and_signs():
    result = effect_map(FIELD, INDEX)
    assert shown(result)[TRUE].mean() > 0.9
    assert (~TRUE)[shown(result)].mean() <= 0.1
    assert (result["lag"].to_numpy() == MADE.lags)[TRUE].mean() > 0.9
    signs = [np.median(result["sign"].to_numpy()[MADE.lags == lag]) for lag in (1, 3)]
    assert signs == [0, 1]
    assert result["q_value"].isnull().equals(FIELD[0].isnull().drop_vars("time"))


@pytest.mark.parametrize("noise", ["plain", "skewed", "seasonal", "wandering", "shifting"])
def test_shared_seasons_and_trends_are_no_effect(noise):
    nulls = [driven_field(seed, (12, 24), effect=0, noise=noise) for seed in range(8)]
    results = [effect_map(made.field, made.index) for made in nulls]
    assert (
        np.mean(
            [(result["p_value"] < 0.01).sum() / result["p_value"].count() for result in results]
        )
        < 0.025
    )
    assert sum(shown(result).any() for result in results) <= 1


def test_a_season_is_found_where_times_are_only_numbers():
    made = driven_field(0, (12, 24), effect=0)
    result = effect_map(made.field.assign_coords(time=np.arange(500)), made.index.to_numpy())
    assert not shown(result).any()


def test_an_index_that_only_follows_the_true_one_is_cleared_by_it():
    anomaly = INDEX - INDEX.groupby(INDEX.index.month).transform("mean")
    echo = (anomaly + np.random.default_rng(0).normal(0, 0.5, 500)).rename("echo")
    assert shown(effect_map(FIELD, echo))[TRUE].mean() > 0.5
    assert not shown(effect_map(FIELD, echo, INDEX)).any()


def test_cells_that_drive_the_index_are_not_its_effects():
    null = driven_field(1, (12, 24), effect=0).field
    follower = null[:, 4:8, 4:8].mean(["lat", "lon"]).shift(time=1) + np.random.default_rng(
        0
    ).normal(size=500)
    assert not shown(effect_map(null, follower)).any()


def test_when_picks_the_effects_steps():
    rng = np.random.default_rng(0)
    index, winter = rng.normal(size=500), np.isin(INDEX.index.month, [12, 1, 2])
    field = FIELD.copy(data=rng.normal(size=FIELD.shape))
    field[:, :3] += 1.5 * (np.roll(index, 2) * winter)[:, None, None]
    result = effect_map(field, index, when={"month": [12, 1, 2]})
    assert shown(result)[:3].all() and (result["lag"][:3] == 2).all()
    assert not shown(effect_map(field, index, when="season=JJA")).any()
    xarray.testing.assert_allclose(effect_map(field, index, when=winter), result)
    phased = field.to_dataset().assign(phase=("time", np.where(winter, "cold", "warm")))
    xarray.testing.assert_allclose(effect_map(phased, index, when={"phase": "cold"}), result)


def test_lag_0_is_tested_only_when_asked():
    rng = np.random.default_rng(0)
    index = rng.normal(size=500)
    field = FIELD.copy(data=rng.normal(size=FIELD.shape) - index[:, None, None])
    assert not shown(effect_map(field, index)).any()
    result = effect_map(field, index, same_time=True)
    assert shown(result).all() and (result["lag"] == 0).all() and (result["sign"] == -1).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: effect_map(FIELD, INDEX.to_numpy()),
        lambda: effect_map(FIELD, INDEX.to_xarray()),
        lambda: effect_map(FIELD, INDEX.shift(14, "D").reset_index()),
        lambda: effect_map(FIELD, INDEX.to_period()),
        lambda: effect_map(FIELD.to_dataset().assign(nino=INDEX.to_xarray()), "nino"),
        lambda: effect_map(FIELD, "nino", {"nino": INDEX}),
        lambda: effect_map(FIELD[::-1], INDEX.to_numpy()[::-1]),
        lambda: effect_map(FIELD.transpose("lon", "time", "lat"), INDEX).transpose(),
        lambda: effect_map(FIELD.chunk(time=100, lat=5), INDEX),
        lambda: effect_map(FIELD.fillna(-999), INDEX),
        lambda: effect_map(FIELD.expand_dims(level=[500, 850]), INDEX).sel(level=850, drop=True),
        lambda: effect_map(xarray.Dataset({"sst": FIELD, "other": -FIELD}), INDEX, columns="sst"),
    ],
)
def test_every_form_gives_one_map(call, monkeypatch):
    expected = effect_map(FIELD, INDEX)
    monkeypatch.setattr(field, "BLOCK_VALUES", 40_000)
    xarray.testing.assert_allclose(call(), expected)


def test_a_daily_field_meets_a_monthly_index():
    days = pd.date_range("1960-01-01", INDEX.index[-1] + pd.offsets.MonthEnd())
    daily = FIELD[:, :6, :6].reindex(time=days, method="ffill")
    daily += (
        np.where(days.day == 1, 5, 0)[:, None, None]
        - (5 / days.days_in_month).to_numpy()[:, None, None]
    )
    xarray.testing.assert_allclose(
        effect_map(daily, INDEX), effect_map(FIELD[:, :6, :6], INDEX), atol=1e-6
    )


def test_a_short_index_and_gaps_keep_the_lags_right():
    holes = FIELD.where(np.random.default_rng(0).random(FIELD.shape) > 0.01)
    result = effect_map(holes.drop_isel(time=[200, 201, 202]), INDEX[37:])
    assert (result["lag"].to_numpy() == MADE.lags)[TRUE].mean() > 0.85


def test_a_field_of_winters_takes_the_lags_that_fit_in_one():
    winters = FIELD.sel(time=FIELD.time.dt.month.isin([10, 11, 12, 1, 2, 3, 4]))
    result = effect_map(winters, INDEX)
    assert result["lag"].max() == 3 and shown(result)[TRUE].mean() > 0.2


def test_a_region_is_an_index():
    mean = FIELD.sel(lat=slice(-20, 20), lon=slice(30, 90))
    mean = mean.weighted(np.cos(np.radians(mean.lat))).mean(["lat", "lon"])
    found = effect_map(FIELD, "box", regions={"box": (-20, 20, 30, 90)})
    xarray.testing.assert_allclose(found, effect_map(FIELD, mean), rtol=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: effect_map(FIELD.to_numpy(), INDEX), "must be an xarray object"),
        (lambda: effect_map(FIELD[0], INDEX), "no plain time axis|only 1 of"),
        (lambda: effect_map(INDEX.to_xarray(), INDEX), "A map needs a variable"),
        (lambda: effect_map(FIELD, INDEX.to_numpy()[1:]), "one value for each"),
        (lambda: effect_map(FIELD, "nino"), "'nino' is no file, region or series"),
        (lambda: effect_map(FIELD, INDEX.shift(900, "MS")), "share no time"),
        (lambda: effect_map(FIELD, INDEX.to_frame().assign(b=INDEX**2)), "pick the cause"),
        (lambda: effect_map(FIELD, np.arange(500.0) ** 2), "only a trend"),
        (lambda: effect_map(FIELD, INDEX, INDEX.rename("twin"), max_lag=200), "too few"),
        (lambda: effect_map(FIELD, INDEX, when={"month": 13}), "No row has month = 13"),
        (lambda: effect_map(FIELD * 0, INDEX), "No cell of sst can be tested"),
        (lambda: effect_map(xarray.Dataset({"a": FIELD, "b": FIELD}), INDEX), "several fields"),
    ],
)
def test_bad_input_gets_one_sentence(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_mask_follows_its_dates():
    early = pd.Series(np.arange(len(INDEX)) < len(INDEX) // 2, FIELD["time"].to_numpy())
    expected = effect_map(FIELD, INDEX, when=early.to_numpy())
    for mask in (early[::-1], early[::-1].to_xarray()):
        xarray.testing.assert_equal(effect_map(FIELD, INDEX, when=mask), expected)


@pytest.mark.parametrize("when", [5, np.arange(FIELD.sizes["time"])])
def test_numbers_are_no_mask(when):
    with pytest.raises(InputError, match=r"boolean|true or false"):
        effect_map(FIELD, INDEX, when=when)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_condition_on_an_empty_series_says_so():
    with pytest.raises(InputError, match="its values are all missing"):
        effect_map(FIELD.to_dataset().assign(z=FIELD["time"].dt.day * np.nan), INDEX, when={"z": 1})


def test_a_condition_on_a_logged_series_is_in_its_own_units():
    table, options = TableOptions(log=("z",)), FieldOptions()
    data = FIELD.to_dataset().assign(x=("time", np.asarray(INDEX)), z=FIELD["time"].dt.month * 1.0)
    contents = find_fields([("field", data)], table, options, always=True)
    request = Request("x", (), {}, ("z=1..3",), is_table=False)
    _, counted = gather_indices(
        contents.fields[0], contents, request, table, options, field.scan_here
    )
    assert (counted == (data["z"].to_numpy() <= 3)).all()
