"""From a field to series: patterns, regions, and the grids that files come on."""

import numpy as np
import pandas as pd
import pytest
import xarray
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_core
from causal_core import InputError
from causal_core.data.synthetic.fields import planted_field
from causal_core.fields import field, reduction
from causal_core.fields.anomalies import anomalies, deterministic_terms
from causal_core.fields.api import field_options, without_fields
from causal_core.fields.finding import find_fields
from causal_core.fields.options import FieldOptions
from causal_core.fields.rotation import varimax
from causal_core.tables.options import TableOptions

MADE = planted_field(2)
SMALL = planted_field(1, (12, 36), 240, 3).field


def reduced(data, modes=None, regions=None, levels=(), **table):
    options = field_options(modes, regions, levels)
    return without_fields(data, TableOptions(**table), options, True)[3]


@pytest.fixture(scope="module")
def graph():
    return causal_core.discover(MADE.field)


def test_planted_patterns_and_their_links_are_found(graph):
    found = graph.modes["pattern"].to_numpy().reshape(len(graph.names), -1)
    sea = ~np.isnan(found[0])
    likeness = np.corrcoef(MADE.patterns.reshape(6, -1)[:, sea], found[:, sea])[:6, 6:]
    assert likeness.shape == (6, 6) and likeness.max(axis=1).min() > 0.97
    names = graph.modes["mode"].to_numpy()[likeness.argmax(axis=1)]
    assert {(names[a], names[b]) for a, b in MADE.links} == {
        *zip(graph.edges.cause, graph.edges.effect, strict=True)
    }


def test_a_saved_result_keeps_its_patterns(graph, tmp_path):
    graph.save(tmp_path / "result.gbc")
    xarray.testing.assert_identical(causal_core.load(tmp_path / "result.gbc").modes, graph.modes)


def test_a_name_is_the_place_of_one_lobe():
    rng = np.random.default_rng(0)

    def blob(north, east):
        return np.exp(
            -((SMALL.lat - north) ** 2 + ((SMALL.lon - east + 180) % 360 - 180) ** 2) / 400
        )

    shapes = [blob(-26, 0) + 0.9 * blob(26, 120), 0.7 * blob(16, 220)]
    data = sum(xarray.DataArray(rng.normal(size=240), [SMALL.time]) * shape for shape in shapes)
    assert reduced(data.rename("z"))[0].names == ["z_26S_0E", "z_16N_140W"]


def curvilinear(data):
    north, east = xarray.broadcast(data.lat, data.lon)
    places = {"nav_lat": (("y", "x"), north.data), "nav_lon": (("y", "x"), east.data)}
    return xarray.Dataset({"sst": (("time", "y", "x"), data.data), **places}, {"time": data.time})


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data[:, ::-1],
        lambda data: data.assign_coords(lon=(data.lon + 180) % 360 - 180).sortby("lon"),
        lambda data: data.transpose("lon", "lat", "time"),
        lambda data: data.rename(lat="latitude", lon="longitude").drop_attrs(),
        lambda data: data.expand_dims(level=[500.0]),
        lambda data: data.convert_calendar("360_day", align_on="date"),
        lambda data: [data[100:], data[:100]],
        lambda data: data.fillna(9.96921e36),
        curvilinear,
    ],
)
def test_the_layout_of_the_grid_does_not_matter(change, monkeypatch):
    asked = {"modes": 3, "regions": {"seam": (-30, 30, -25, 25), "pacific": (0, 20, 170, -150)}}
    (expected,) = reduced(SMALL, **asked)
    monkeypatch.setattr(field, "BLOCK_VALUES", 20_000)
    (found,) = reduced(change(SMALL), **asked)
    assert found.names == expected.names
    np.testing.assert_allclose(found.series, expected.series, atol=0.01)


def test_a_region_is_its_mean_by_area_across_the_seam():
    box = SMALL.where(((SMALL.lon >= 330) | (SMALL.lon <= 40)) & (SMALL.lat > 0))
    expected = box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"])
    np.testing.assert_allclose(
        reduced(SMALL, regions={"a": (0, 90, 330, 40)})[0].series[0], expected
    )


def test_cells_that_come_and_go_do_not_move_a_region():
    data = SMALL.fillna(0) * 0 + SMALL.lat
    data[::2, :3] = np.nan
    assert np.ptp(reduced(data, regions={"all": (-90, 90, 0, 360)})[0].series) < 1e-9


def test_boxes_give_the_patterns_of_the_cells(monkeypatch):
    (expected,) = reduced(MADE.field)
    monkeypatch.setattr(reduction, "_MOST_BOXES", 500)
    (found,) = reduced(MADE.field)
    assert np.corrcoef(found.series, expected.series)[:6, 6:].max(axis=1).min() > 0.99


def test_fields_levels_and_indices_mix():
    index = pd.Series(np.random.default_rng(0).normal(size=200), SMALL.indexes["time"][40:])
    upper = xarray.concat(
        [SMALL[:, :, ::2], -SMALL[::-1, :, ::2].assign_coords(time=SMALL.time)], "level"
    )
    upper = upper.assign_coords(level=[500, 850])
    graph = causal_core.discover({"sst": SMALL, "z": upper, "nao": index}, 2, modes=2)
    assert [name.split("_")[0] for name in graph.names] == [
        *["sst"] * 2,
        *["z500"] * 2,
        *["z850"] * 2,
        "nao",
    ]
    assert graph.modes["pattern"].shape == (2, 12, 36) and graph.modes["pattern_2"].shape == (
        4,
        12,
        18,
    )
    assert [own.field for own in reduced(upper, 2, levels=850)] == ["sst"]


def test_columns_pick_fields_or_their_patterns():
    both = xarray.Dataset({"sst": SMALL, "rain": SMALL[::-1].assign_coords(time=SMALL.time)})
    names = causal_core.discover(both, 1, modes=3, columns="rain").names
    assert len(names) == 3 and all(name.startswith("rain_") for name in names)
    assert causal_core.discover(both, 1, modes=3, columns=names[1:]).names == names[1:]
    beside = both.assign(a=SMALL.mean(["lat", "lon"]), b=SMALL.std(["lat", "lon"]))
    assert causal_core.discover(beside, 1, columns=["a", "b"]).modes is None


def test_a_few_points_stay_series():
    assert (
        causal_core.discover(SMALL[:, :2, :2].fillna(0) + SMALL[:, 5, :2].fillna(1), 1).modes
        is None
    )
    stations = SMALL.stack(site=["lat", "lon"]).reset_index("site")[:, :40]
    assert not reduced(stations) and reduced(stations, 2)[0].grid.dims == ("site",)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.tuples(*[st.integers(2, 20)] * 4), st.integers(12, 3000))
def test_blocks_cover_each_cell_once_within_their_size(sides, most):
    data = xarray.DataArray(np.zeros((12, *sides[:2])), dims=("time", "y", "x"))
    data.encoding["preferred_chunks"] = {"y": sides[2], "x": sides[3]}
    (own,) = find_fields([("a", data)], TableOptions(), FieldOptions(), True).fields
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(field, "BLOCK_VALUES", most)
        cells = [own.cells(block) for block in own.blocks()]
    assert sorted(np.concatenate(cells)) == list(range(own.grid.size))
    assert max(map(len, cells)) * 12 <= 2 * most


def test_anomalies_are_each_cells_own_residuals():
    rng = np.random.default_rng(0)
    terms = deterministic_terms(SMALL.time.to_numpy(), 2)
    values = np.where(rng.random((5, 240)) < 0.2, np.nan, rng.normal(300, 1, (5, 240)))
    for cell, left in zip(values, anomalies(values, terms), strict=True):
        seen = ~np.isnan(cell)
        fit = np.linalg.lstsq(terms[:, seen].T, cell[seen])[0]
        np.testing.assert_allclose(left, cell - fit @ terms, atol=1e-6)


def test_varimax_matches_a_search_over_angles():
    vectors = np.linalg.qr(np.random.default_rng(0).standard_t(3, (50, 2)))[0]
    turns = [
        [[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in np.linspace(0, np.pi / 2, 2000)
    ]
    best = max(np.sum((vectors @ turn) ** 4) for turn in turns)
    assert np.sum(varimax(vectors) ** 4) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SMALL[0].drop_vars("time"), {}, "no plain time axis"),
        (SMALL[:5], {}, "only 5 of the 12"),
        (SMALL * 0, {}, "No cell of sst has enough values"),
        (SMALL, {"modes": 0}, "whole number from 1"),
        (SMALL[:20], {"modes": 50}, "fewer --modes"),
        (SMALL, {"regions": {"a": (70, 80, 0, 10)}}, "No cell of sst with values lies in a"),
        (SMALL, {"regions": {"a": (5, -5, 0, 10)}}, "in that order"),
        (SMALL, {"regions": {"a": (5, 6)}}, "four numbers"),
        (SMALL.expand_dims(level=range(9)), {}, "pick up to 8 with --level"),
        (SMALL.expand_dims(level=[1, 2]), {"levels": 3}, "no level 3; it has 1 and 2"),
        ([SMALL[:100], SMALL[99:]], {}, "both hold sst at 1968-04-01"),
        (pd.DataFrame({"a": [1, 2]}), {"modes": 2}, "there is none"),
        (
            xarray.DataArray(np.broadcast_to(0.0, (20, 4000, 4000)), dims=("time", "y", "x")),
            {},
            "limits",
        ),
    ],
)
def test_bad_input_gets_one_sentence(data, options, message):
    with pytest.raises(InputError, match=message):
        causal_core.discover(data, **options)


def test_a_grid_with_no_place_on_the_globe_is_refused():
    with pytest.raises(InputError, match="latitudes and longitudes in degrees"):
        reduced(SMALL.assign_coords(lat=SMALL["lat"] + 5e6))
