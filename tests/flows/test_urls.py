"""Input and output at URLs that hold a secret, which must show nowhere."""

import gzip
import html
import json
import os
import traceback
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import causal_core
from causal_core.data.errors import RunError
from causal_core.errors import InputError
from causal_core.flows.discover import discover
from causal_core.flows.pipeline import Job, run_job
from causal_core.flows.withheld import restore, withhold
from causal_core.settings import Settings
from causal_core.tasks.options import CacheOptions
from causal_core.tasks.prefect_api import flush_reports
from tests.flows.runs import assert_same_tests, library_tests, search, the_error, write_table
from tests.flows.stores import SECRET, ftp_server, web_server

VAR = Settings(3, "var")
QUICK = ["--method=var", "--max-lag=3", "--direct"]


@pytest.fixture
def site(tmp_path):
    """A folder with one table in several forms."""
    (folder := tmp_path / "site").mkdir()
    table = write_table(folder / "table.csv")
    (folder / "titled.csv.gz").write_bytes(gzip.compress(b"A title\n" + table.read_bytes()))
    pd.read_csv(table).to_parquet(folder / "my table.parquet")
    (folder / "get?id=1.csv.gz").write_bytes(gzip.compress(table.read_bytes()))
    with ZipFile(folder / "in.zip", "w") as archive:
        archive.write(table, "in/table.csv")
    return folder


def leaks(*folders):
    files = [file for folder in folders for file in Path(folder).rglob("*") if file.is_file()]
    assert files
    return [file for file in files if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize("style", ["ranges", "whole", "unsized"])
@pytest.mark.parametrize("name", ["table.csv", "titled.csv.gz", "my%20table.parquet"])
def test_a_signed_link_is_read_and_its_query_kept_nowhere(site, tmp_path, style, name):
    out = tmp_path / "out"
    with web_server(site, style) as url:
        file, truth = (f"{url}/{each}?sig={SECRET}" for each in (name, "table.truth.csv"))
        outcome = run_job(Job(file, str(out), VAR, truth=truth))
    assert outcome.run["input"] == f"{url}/{name}"
    assert outcome.metrics["recall"] > 0
    assert_same_tests(out, library_tests(site / "table.csv", "var"))
    assert not leaks(out, os.environ["GBCAUSAL_CACHE"])


@pytest.mark.parametrize(
    "form",
    [
        "{site}/get?id=1.csv.gz",
        "zip://in/table.csv::{site}/in.zip",
        "zip://in::{site}/in.zip",
        "zip://::{site}/in.zip",
        "zip://in/*.csv::{web}/in.zip?sig={secret}",
    ],
)
def test_a_files_kind_is_told_by_its_own_name(site, tmp_path, form):
    with web_server(site) as web:
        run_job(Job(form.format(site=site, web=web, secret=SECRET), str(tmp_path / "out"), VAR))
    assert_same_tests(tmp_path / "out", library_tests(site / "table.csv", "var"))
    assert not leaks(tmp_path / "out", os.environ["GBCAUSAL_CACHE"])


def test_the_librarys_errors_name_their_cause_and_no_secret(site):
    graph = causal_core.discover(pd.read_csv(site / "table.csv"), 3, method="var")
    with web_server(site) as web, ftp_server(site) as ftp:
        for url in (f"{web}/table.csv?sig={SECRET}x", f"{ftp.replace('me:', 'me:x')}/graph"):
            for call in (causal_core.load, graph.save, graph.report):
                with pytest.raises((InputError, RunError), match=r"password|Nothing") as caught:
                    call(url)
                assert SECRET not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(IsADirectoryError):
        graph.save(site)


def test_a_change_at_the_end_of_an_unsized_download_is_seen(tmp_path):
    table = write_table(tmp_path / "long.csv", rows=100_000)
    with web_server(tmp_path, "unsized") as url:
        job = Job(f"{url}/long.csv?sig={SECRET}", str(tmp_path / "out"), VAR)
        before = run_job(job).graph.n_rows
        table.write_text(f"{table.read_text()}1,2,3,4\n")
        assert run_job(job).graph.n_rows == before + 1


def test_pairs_are_read_from_a_signed_link(site, gbcausal, tmp_path):
    with web_server(site, "whole") as url:
        done = gbcausal("direction", f"{url}/titled.csv.gz?sig={SECRET}", "--out=out", "--direct")
    assert "Decided: " in done.stdout
    assert not leaks(tmp_path)


def test_a_flow_stores_no_secret_whether_it_ends_well_or_not(prefect_server, site, tmp_path):
    with web_server(site) as url, ftp_server(tmp_path) as ftp:
        discover(f"{url}/titled.csv.gz?sig={SECRET}", f"{ftp}/out", settings=VAR)
        with pytest.raises(RunError, match="403"):
            discover.with_options(name="other")(f"{url}/table.csv?sig={SECRET}x", f"{ftp}/out")
        with pytest.raises(RunError, match="password"):
            discover(str(site / "table.csv"), cache={"url": ftp.replace("me:", "me:x")})
    flush_reports()
    kinds = ("flow_runs", "task_runs", "logs", "artifacts")
    newest = dict.fromkeys(kinds[:2], "EXPECTED_START_TIME_DESC")
    newest |= {"logs": "TIMESTAMP_DESC", "artifacts": "CREATED_DESC"}
    records = json.dumps([search(prefect_server, kind, sort=newest[kind]) for kind in kinds])
    assert "403 Forbidden" in records
    assert SECRET not in html.unescape(records)


@pytest.mark.parametrize("pattern", ["part*.csv", "part?.csv"])
@pytest.mark.slow
def test_a_job_lives_on_an_ftp_server(site, gbcausal, tmp_path, pattern):
    frame = pd.read_csv(site / "table.csv")
    frame[:900].to_csv(site / "part1.csv", index=False)
    frame[900:].to_csv(site / "part2.csv", index=False)
    with ftp_server(tmp_path) as url:
        places = [f"{url}/site/{pattern}", f"--out={url}/a/out", f"--cache={url}/cache"]
        runs = [gbcausal("discover", *places, *QUICK, f"--cache-size={gb}") for gb in (1, 0)]
        assert causal_core.load(f"{url}/a/out").names == tuple(frame)
        runs.append(gbcausal("generate", "linear", f"--out={url}/made.csv"))
    assert "12 cached" in runs[1].stdout
    assert not list((tmp_path / "cache").rglob("*.parquet"))
    assert_same_tests(tmp_path / "a" / "out", library_tests(site / "table.csv", "var"))
    assert not any(SECRET in run.stdout + run.stderr for run in runs)
    assert not leaks(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("{web}/table.csv?sig={secret}x", 1, "403 Forbidden); check the password or key"),
        ("{web}/absent.csv?sig={secret}", 2, "no file or folder"),
        ("site/table.csv --truth={web}/table.truth.csv?sig={secret}x", 1, "403"),
        ("site/table.csv --out={web}/out?sig={secret}", 2, "Nothing can be written"),
        ("{wrong}/table.csv", 1, "check the password"),
        ("site/table.csv --out={wrong}/out", 1, "check the password"),
        ("zip://in::{web}/in.zip?sig={secret}x", 1, "403 Forbidden); check the password"),
        ("zip://in::site/table.csv", 2, "not a zip file"),
        ("{ftp}/absent/*.csv", 2, "no file or folder"),
        ("ftp://me:{secret}/x@127.0.0.1/table.csv", 2, "in its password"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(site, gbcausal, arguments, status, cause):
    with web_server(site) as web, ftp_server(site) as ftp:
        given = arguments.format(web=web, ftp=ftp, wrong=ftp.replace("me:", "me:x"), secret=SECRET)
        done = gbcausal("discover", *given.split(), *QUICK, check=False)
    assert cause in the_error(done, status)
    assert SECRET not in done.stderr


def test_a_withheld_secret_comes_back_or_is_asked_for(monkeypatch):
    given = {
        "file": "https://host/get?id=1",
        "truth": "https://host/get?id=2",
        "cache": CacheOptions("ftp://me:pw@host/cache"),
    }
    stored, environment = withhold(given)
    assert not {"?", "@"} & set(repr(stored))
    with pytest.raises(InputError, match="set GBCAUSAL_SECRET_FILE"):
        restore(stored)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert restore(stored) == given
