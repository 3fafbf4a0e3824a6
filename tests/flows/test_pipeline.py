"""The steps and their cache, run in this process."""

import os
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

from causal_core.data.fingerprint import InputChangedError
from causal_core.data.readers import source
from causal_core.data.store import Store
from causal_core.errors import InputError
from causal_core.flows.pipeline import Job, run_job
from causal_core.published.var import Var
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions
from tests.flows.runs import assert_same_tests, library_tests, read_run, write_table


@pytest.fixture
def job(tmp_path):
    file = write_table(tmp_path / "table.csv")
    cache = CacheOptions(str(tmp_path / "cache"))
    return Job(str(file), str(tmp_path / "out"), Settings(3, "var"), cache=cache)


def computed(job, **settings):
    outcome = run_job(replace(job, settings=replace(job.settings, **settings)))
    return outcome.run["test_lists"]["computed"]


def entries(job):
    return sorted(path for path in Path(job.cache.url).rglob("*") if path.is_file())


@pytest.mark.parametrize("method", ["boost", "linear", "var", "gbc-linear", "gbc-tree"])
@pytest.mark.parametrize("rows", [2000, 600_000])
def test_every_method_gives_the_librarys_answer(tmp_path, method, rows):
    file = write_table(tmp_path / "table.parquet", rows)
    run_job(Job(str(file), str(tmp_path / "out"), Settings(3, method)))
    assert_same_tests(tmp_path / "out", library_tests(file, method))


def test_a_rerun_computes_nothing_and_starts_no_engine(job, monkeypatch):
    assert computed(job) == 12
    before = {path: path.stat().st_mtime_ns for path in entries(job)}
    monkeypatch.setattr(source, "open_source", None)
    monkeypatch.setattr("causal_core.tasks.dask_engine.LocalCluster", None)
    monkeypatch.setattr("causal_core.tasks.spark_engine.SparkEngine._start", None)
    for engine in ("local", "dask", "spark"):
        run_job(replace(job, engine=EngineOptions(engine)))
        assert read_run(Path(job.out))["test_lists"] == {"total": 12, "computed": 0, "cached": 12}
    assert {path: path.stat().st_mtime_ns for path in entries(job)} == before


def test_a_new_alpha_only_merges_again(job):
    strict = run_job(job).graph
    loose = run_job(replace(job, settings=replace(job.settings, alpha=0.999)))
    assert loose.run["test_lists"]["computed"] == 0
    assert len(loose.graph.edges) > len(strict.edges)


def test_more_targets_compute_only_the_new_ones(job):
    assert [computed(job, targets=("x2",)), computed(job)] == [3, 9]


def test_a_changed_setting_is_never_stale(job):
    assert computed(job) == 12
    assert computed(job, max_lag=2) == 12
    assert computed(job, forbidden=(("x1", "x2"),)) > 0
    assert computed(replace(job, table=TableOptions(columns=("x1", "x2", "x3")))) == 6


@pytest.mark.parametrize("method", ["var", "gbc-linear"])
def test_an_effect_with_no_allowed_cause_has_no_test_lists(job, method):
    assert computed(job, method=method, exogenous=("x1",), targets=("x1",)) == 0


def test_a_new_version_of_the_method_is_never_stale(job, monkeypatch):
    computed(job)
    monkeypatch.setattr(Var, "version", Var.version + 1)
    assert computed(job) == 12


def test_one_changed_cell_under_the_same_name_and_date_is_never_stale(job):
    before, file = run_job(job), Path(job.file)
    stat, text = file.stat(), file.read_text()
    at = text.index(".", len(text) // 2) + 1
    file.write_text(f"{text[:at]}{(int(text[at]) + 5) % 10}{text[at + 1 :]}")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = run_job(job)
    assert after.run["fingerprint"] != before.run["fingerprint"]
    assert not after.graph.tests.equals(before.graph.tests)
    assert_same_tests(Path(job.out), library_tests(Path(job.file), "var"))


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 20)])
def test_a_deleted_or_truncated_entry_is_computed_again(job, damage):
    expected = run_job(job).graph.tests
    files = entries(job)
    finding = next(file for file in files if file.name.startswith("finding"))
    for lost in [*({file, finding} for file in files), files]:
        for file in lost:
            if file.exists():
                damage(file)
        pd.testing.assert_frame_equal(run_job(job).graph.tests, expected)


def test_a_cache_cleared_during_the_run_is_filled_again(job, monkeypatch):
    gather = Var.gather

    def clear_once(*args):
        monkeypatch.setattr(Var, "gather", gather)
        for file in entries(job):
            file.unlink()
        return gather(*args)

    monkeypatch.setattr(Var, "gather", clear_once)
    run_job(job)
    assert_same_tests(Path(job.out), library_tests(Path(job.file), "var"))


def test_a_stopped_run_stops_the_methods_threads(job, monkeypatch):
    examine, closed = Var.examine, []

    def watched(*args):
        try:
            yield from examine(*args)
        finally:
            closed.append(True)

    def put(store, key, value, put=Store.put):
        if key.startswith("finding"):
            raise KeyboardInterrupt
        put(store, key, value)

    monkeypatch.setattr(Var, "examine", watched)
    monkeypatch.setattr(Store, "put", put)
    with pytest.raises(KeyboardInterrupt) as still_held:
        run_job(job)
    assert closed
    assert still_held.traceback


def test_a_job_larger_than_the_cache_still_finishes(job):
    job = replace(job, cache=replace(job.cache, size_gb=0))
    assert computed(job) == 12
    assert entries(job) == []


def test_an_input_that_changes_while_it_is_read_stores_nothing(job, monkeypatch):
    open_source = source.open_source

    def rewrite_first(*args):
        write_table(Path(job.file), seed=1)
        return open_source(*args)

    with monkeypatch.context() as patch:
        patch.setattr(source, "open_source", rewrite_first)
        with pytest.raises(InputChangedError):
            run_job(job)
    assert entries(job) == []
    assert not Path(job.out).exists()


def test_an_input_that_changes_after_it_is_read_does_not_reach_the_run(job, monkeypatch):
    expected, profile = library_tests(Path(job.file), "var"), Var.profile

    def rewrite_first(*args):
        write_table(Path(job.file), seed=1)
        return profile(*args)

    monkeypatch.setattr(Var, "profile", rewrite_first)
    run_job(job)
    assert_same_tests(Path(job.out), expected)
    assert computed(job) == 12


def test_a_signed_link_is_read_but_its_key_is_not_written_down(job, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/table.csv"
        try:
            counts = [computed(replace(job, file=f"{url}?key=secret")) for _ in range(2)]
        finally:
            server.shutdown()
    assert counts == [12, 0]
    assert read_run(Path(job.out))["input"] == url
    assert_same_tests(Path(job.out), library_tests(Path(job.file), "var"))


def test_a_folder_that_holds_its_own_results_is_the_same_input(job, tmp_path):
    (tmp_path / "folder").mkdir()
    write_table(tmp_path / "folder" / "table.csv")
    job = replace(job, file=str(tmp_path / "folder"), out=str(tmp_path / "folder" / "out"))
    assert [computed(job), computed(job)] == [12, 0]
    with pytest.raises(InputError, match="inside the input"):
        run_job(replace(job, cache=CacheOptions(str(tmp_path / "folder" / "cache"))))
