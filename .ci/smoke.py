"""A short use of every direct dependency, which .ci/lowest runs on an installed wheel."""

import functools
import json
import os
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import networkx
import numpy as np
import pandas as pd
import pytest
import s3fs
from moto.server import ThreadedMotoServer

import causal_core

LINK = [["rain", "river", 2]]


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = pd.date_range("2001-01-01", periods=600, name="time")
    values = np.random.default_rng(0).normal(size=(len(days), 3))
    values[2:, 1] += 2 * values[:-2, 0]
    frame = pd.DataFrame(values, days, ["rain", "river", "café"])
    frame.to_csv("table.csv")
    return frame


def gbcausal(*arguments):
    env = os.environ | {"GBCAUSAL_CACHE": "cache"}
    done = subprocess.run(["gbcausal", *arguments], capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def links(graph):
    return graph.edges[["cause", "effect", "lag"]].to_numpy().tolist()


def discovered(file, *options):
    gbcausal("discover", file, "--out", "out", *options)
    return links(causal_core.load("out"))


def test_a_flow_on_dask(frame):
    assert discovered("table.csv", "--engine", "dask", "--workers", "2") == LINK


def test_help():
    assert "--max-lag" in gbcausal("discover", "--help")


def test_the_library(frame, tmp_path):
    graph = causal_core.discover(frame)
    assert links(graph) == LINK
    assert networkx.has_path(graph.to_networkx(), "rain", "river")
    graph.plot().figure.savefig("graph.png")
    graph.report("report.html")
    assert "river" in (tmp_path / "report.html").read_text()


def test_months_named_in_german(frame):
    names = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
    frame.index = [f"{name} {year}" for year in range(1951, 2001) for name in names.split()]
    assert links(causal_core.discover(frame.reset_index(names="Monat").iloc[::-1])) == LINK


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "nc"])
def test_each_format(frame, ending):
    write = {
        "csv": functools.partial(frame.to_csv, encoding="cp1252"),
        "parquet": frame.to_parquet,
        "xlsx": frame.to_excel,
        "nc": frame.to_xarray().to_netcdf,
    }
    write[ending](f"in.{ending}")
    assert discovered(f"in.{ending}", "--direct") == LINK


def test_a_field_in_zarr(frame, tmp_path):
    from causal_core.data.synthetic.fields import planted_field

    planted_field().field.to_dataset(name="sst").to_zarr("field.zarr")
    assert discovered("field.zarr", "--direct")
    assert (tmp_path / "out" / "modes.nc").exists()


def test_input_from_the_web(frame):
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert discovered(f"http://127.0.0.1:{server.server_port}/table.csv", "--direct") == LINK
        server.shutdown()


def test_input_and_cache_on_s3(frame, monkeypatch, request):
    server = ThreadedMotoServer("127.0.0.1", port=0)
    server.start()
    request.addfinalizer(server.stop)
    monkeypatch.setenv("FSSPEC_S3_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    s3 = s3fs.S3FileSystem(endpoint_url=os.environ["FSSPEC_S3_ENDPOINT_URL"])
    s3.mkdir("lab")
    s3.mkdir("empty")
    s3.put("table.csv", "lab/table.csv")
    assert discovered("s3://lab/table.csv", "--cache", "s3://empty/cache", "--direct") == LINK


@pytest.mark.parametrize("model", ["default", "paper"])
def test_direction(model):
    random = np.random.default_rng(0)
    cause = random.uniform(size=1000)
    effect = cause**3 + 0.1 * random.normal(size=1000)
    assert causal_core.direction(cause, effect, model=model).score > 0


def test_training(frame, tmp_path):
    plan = ["--pairs", "200", "--trees", "10", "--evaluations", "0"]
    gbcausal("train-direction", *plan, "--out", "out", "--direct")
    assert json.loads((tmp_path / "out" / "model.json").read_text())["importance"]


def test_spark(frame):
    assert discovered("table.csv", "--engine", "spark", "--workers", "1", "--direct") == LINK
