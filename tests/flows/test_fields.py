"""Fields through the commands and the flows: files, caches, engines and pages."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray
from playwright.sync_api import sync_playwright

import causal_core
from causal_core.data.store import LostEntryError
from causal_core.data.synthetic.fields import driven_field, planted_field
from causal_core.errors import InputError
from causal_core.fields import field
from causal_core.fields.cell_tests import CellTests
from causal_core.fields.options import FieldOptions, MapSettings, Region
from causal_core.flows.commands.discover import parse_job
from causal_core.flows.map_steps import MapJob, check_map, run_map
from causal_core.flows.pipeline import Job, check_job, run_job
from causal_core.settings import Settings
from causal_core.tasks.options import CacheOptions, EngineOptions
from tests.flows.runs import assert_same_tests, search
from tests.flows.test_s3 import s3  # noqa: F401

MADE = driven_field(3, (12, 24), 240, effect=0.8)
PLANTED = planted_field(1, (12, 36), 240, 3).field
BY_MAPS = {"sst": {"zlib": True, "chunksizes": (1, 12, 24)}}


@pytest.fixture(scope="module")
def expected():
    return causal_core.effect_map(MADE.field, MADE.index)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(field, "BLOCK_VALUES", 12_000)
    MADE.field.to_netcdf("sst.nc")
    MADE.index.rename("nino").to_csv("nino.csv")


def mapped(file="sst.nc", cause="nino.csv", **options):
    return run_map(MapJob(file, cause, "out", **options)).to_xarray()


def test_the_command_gives_the_librarys_map(gbcausal, expected):
    done = gbcausal("map", "sst.nc", "--cause", "nino.csv", "--out", "out", "--direct")
    assert f"nino acts on {int((expected.q_value <= 0.05).sum())} of" in done.stdout
    xarray.testing.assert_allclose(xarray.load_dataset("out/map.nc"), expected)


def test_the_flow_shows_its_answer(prefect_server, expected):
    from causal_core.flows.effect_map import effect_map

    xarray.testing.assert_allclose(effect_map("sst.nc", "nino.csv", "out").to_xarray(), expected)
    (page,) = search(prefect_server, "artifacts", artifacts={"key": {"any_": ["map"]}})
    assert "nino acts on" in page["data"]


@pytest.mark.parametrize("engine", ["dask", "spark"])
def test_the_engines_agree(engine, expected):
    xarray.testing.assert_allclose(mapped(engine=EngineOptions(engine, workers=1)), expected)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_many_files_zarr_and_s3_give_the_same_map(s3, expected, tmp_path):  # noqa: F811
    (tmp_path / "years").mkdir()
    for name, part in (("b", MADE.field[:100]), ("a", MADE.field[100:])):
        part.to_netcdf(f"years/{name}.nc", encoding=BY_MAPS)
    MADE.field.to_zarr("sst.zarr", encoding={"sst": {"chunks": (240, 3, 12)}})
    s3[0].put("years", "lab/years", recursive=True)
    s3[0].put("sst.zarr", "lab/sst.zarr", recursive=True)
    for url in ("years", "sst.zarr/", "s3://lab/years", "s3://lab/sst.zarr"):
        xarray.testing.assert_allclose(mapped(url), expected)


def test_a_map_that_was_stopped_resumes(monkeypatch, expected):
    judge, calls = CellTests._judge, []

    def counted(*args):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return judge(*args)

    monkeypatch.setattr(CellTests, "_judge", counted)
    with pytest.raises(KeyboardInterrupt):
        mapped(engine=EngineOptions(workers=1))
    xarray.testing.assert_allclose(mapped(), expected)
    mapped(settings=MapSettings(alpha=0.01))
    assert len(calls) == 6 + 1


def test_a_damaged_copy_in_the_cache_is_never_used(tmp_path, expected):
    MADE.field.to_netcdf("sst.nc", encoding=BY_MAPS)
    cache = CacheOptions(str(tmp_path / "cache"))
    mapped(cache=cache, settings=MapSettings(2))
    (slab,) = tmp_path.glob("cache/**/slab-*")
    slab.write_bytes(slab.read_bytes()[::-1])
    with pytest.raises(LostEntryError):
        mapped(cache=cache)
    xarray.testing.assert_allclose(mapped(cache=cache), expected)


def test_discover_mixes_fields_and_indices_as_the_library_does(tmp_path):
    PLANTED.rename("z").to_netcdf("z.nc")
    asked = ["--modes", "2", "--region", "box=-20,20,-30,30", "--max-lag", "2", "--out", "out"]
    job = parse_job(["sst.nc", "z.nc", "nino.csv", *asked])
    check_job(job)
    run_job(job)
    data = {"sst": MADE.field, "z": PLANTED, "nino": MADE.index}
    graph = causal_core.discover(data, 2, modes=2, regions={"box": (-20, 20, -30, 30)})
    assert_same_tests(tmp_path / "out", graph.tests)
    xarray.testing.assert_allclose(xarray.load_dataset("out/modes.nc"), graph.modes)
    assert run_job(job).run["test_lists"]["computed"] == 0
    pd.DataFrame(np.random.default_rng(0).normal(size=(99, 2))).to_csv("plain.csv")
    run_job(Job("plain.csv", "out"))
    assert not (tmp_path / "out" / "modes.nc").exists()


def test_the_pages_draw_offline_and_names_stay_text(tmp_path):
    name = "<img src=x onerror=alert(1)>"
    regions = FieldOptions(3, (Region(name, -20, 20, 170, -150),))
    PLANTED.to_netcdf("z.nc")
    run_job(Job("z.nc", "out", Settings(2), fields=regions))
    mapped(cause=name, fields=regions, settings=MapSettings(same_time=True))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        for file, panels in (("report.html", 4), ("map.html", 3)):
            page.goto((tmp_path / "out" / file).as_uri())
            assert page.locator(".card .globe image").count() == panels
            assert page.locator(".coast").first.bounding_box()["width"] > 300
            assert name in page.inner_text("body") and not page.locator("img").count()
    assert all(url.endswith(".html") or url.startswith("data:") for url in requests)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (MapJob("nino.csv", "nino.csv", "out"), "holds no field"),
        (MapJob(["sst.nc", "nino.csv"], "nino", "out"), "give an index as --cause"),
        (MapJob("sst.nc", "absent.csv", "out"), "'absent.csv' is no file, region or series"),
        (MapJob("sst.nc", "nino.csv", "out", settings=MapSettings(200)), "too few"),
        (MapJob("broken.nc", "nino.csv", "out"), "broken.nc cannot be read"),
    ],
)
def test_bad_input_is_refused_before_any_server(job, message, tmp_path):
    (tmp_path / "broken.nc").write_bytes((tmp_path / "sst.nc").read_bytes()[:5000])
    with pytest.raises(InputError, match=message):
        check_map(job)
