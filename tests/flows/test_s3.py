"""Input, cache and output on an S3 server that runs on loopback."""

import json
import sys

import pytest
import s3fs

from tests.flows.runs import (
    assert_same_tests,
    free_port,
    is_listening,
    library_tests,
    started,
    the_error,
    wait_for,
    write_table,
)

JOB = ["discover", "s3://lab/in", "--out=s3://lab/out", "--cache=s3://lab/cache", "--direct"]
JOB += ["--method=var", "--max-lag=3"]


@pytest.fixture
def s3(monkeypatch):
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("FSSPEC_S3_ENDPOINT_URL", endpoint)
    with started([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]) as server:
        wait_for(lambda: is_listening(port))
        fs = s3fs.S3FileSystem(endpoint_url=endpoint, use_listings_cache=False)
        fs.mkdir("lab")
        yield fs, server


@pytest.mark.parametrize(
    "command",
    [
        ["discover", "table.csv", "--out=s3://labb/out"],
        ["discover", "table.csv", "--cache=s3://labb/cache"],
        ["generate", "linear", "--out=s3://labb/table.csv"],
    ],
)
def test_a_mistyped_bucket_is_named_and_not_made(s3, gbcausal, tmp_path, command):
    write_table(tmp_path / "table.csv")
    assert "no bucket labb" in the_error(gbcausal(*command, check=False), status=2)
    assert s3[0].ls("") == ["lab"]


@pytest.mark.parametrize(
    ("option", "status", "cause"),
    [
        ("--out=s3://", 2, "Nothing can be written at s3://"),
        ("--cache=s3://", 2, "Nothing can be written at s3://"),
        ("--out=s3://la b/out", 1, "Invalid bucket name"),
    ],
)
def test_a_url_with_no_possible_bucket_is_refused(s3, gbcausal, tmp_path, option, status, cause):
    write_table(tmp_path / "table.csv")
    assert cause in the_error(gbcausal("discover", "table.csv", option, check=False), status)


@pytest.mark.slow
def test_a_job_lives_on_s3_and_names_it_when_it_is_gone(s3, gbcausal, tmp_path, monkeypatch):
    fs, server = s3

    def computed(*options):
        gbcausal(*JOB, *options)
        return json.loads(fs.cat("lab/out/run.json"))["test_lists"]["computed"]

    gbcausal("generate", "nonlinear", "--rows=2000", "--out=s3://lab/in/table.parquet")
    assert computed("--engine=dask", "--truth=s3://lab/in/table.truth.csv") == 12
    assert computed() == 0

    file = write_table(tmp_path / "table.parquet", seed=1)
    fs.put(str(file), "lab/in/table.parquet")
    assert computed("--cache-size=0") == 12
    assert fs.find("lab/cache") == []
    fs.get("lab/out/tests.csv", str(tmp_path / "tests.csv"))
    assert_same_tests(tmp_path, library_tests(file, "var"))

    server.kill()
    server.wait()
    monkeypatch.setenv("FSSPEC_S3", json.dumps({"config_kwargs": {"retries": {"max_attempts": 0}}}))
    error = the_error(gbcausal(*JOB, check=False), status=1)
    assert "Cannot read the input at s3://lab/in" in error
