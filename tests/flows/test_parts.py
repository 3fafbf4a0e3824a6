"""`--when`, `--by` and `--window`, through the cache and on the engines."""

from dataclasses import replace

import pandas as pd

import causal_core
from causal_core.flows.pipeline import Job, run_job
from causal_core.settings import Settings
from causal_core.tasks.options import CacheOptions
from tests.causal_core.boost.test_parts import found, in_winter
from tests.flows.runs import the_error


def write(tmp_path, frame):
    frame.rename_axis("date").to_parquet(tmp_path / "table.parquet")
    cache = CacheOptions(str(tmp_path / "cache"))
    return Job(str(tmp_path / "table.parquet"), str(tmp_path / "out"), cache=cache)


def test_parts_are_cached_one_by_one(tmp_path):
    job = write(tmp_path, frame := in_winter(1000))

    def run(**settings):
        outcome = run_job(replace(job, settings=Settings(3, **settings)))
        stored = causal_core.load(job.out)
        for name in ("parts", "changes", "timeline"):
            expected = getattr(causal_core.discover(frame, 3, **settings), name)
            pd.testing.assert_frame_equal(getattr(stored, name), expected)
        return outcome.run["test_lists"]["parts_computed"]

    assert run(window="500") == 3
    assert run(window="500", alpha=0.01) == 0
    min((tmp_path / "cache").rglob("part-*")).unlink()
    assert run(window="500") == 1
    assert len(pd.read_csv(tmp_path / "out" / "parts.csv")) == 3 * 20
    run_job(job)
    assert not (tmp_path / "out" / "parts.csv").exists()


def test_series_that_cannot_be_tested_are_stored_too(tmp_path):
    frame = in_winter(740)
    job = write(tmp_path, frame.assign(copy=frame["a"], flat=1.0))
    graph = run_job(replace(job, settings=Settings(3, by="year"))).graph
    assert "copy duplicates a" in set(graph.tests["reason"]) & set(graph.parts["reason"])


def test_dask_gives_the_librarys_parts(gbcausal, tmp_path):
    write(tmp_path, frame := in_winter(40_000, "h")[["a", "b", "c"]])
    options = "--max-lag=2", "--by=season", "--when=weekday=mon..fri", "--out=out", "--direct"
    gbcausal("discover", "table.parquet", *options, "--engine=dask", "--workers=2")
    parts = causal_core.load(tmp_path / "out").parts
    expected = causal_core.discover(frame, 2, by="season", when="weekday=0..4").parts
    pd.testing.assert_frame_equal(parts, expected)
    assert ("DJF", "a", "b") in found(parts)


def test_a_when_that_matches_nothing_names_the_values(gbcausal, tmp_path):
    write(tmp_path, in_winter(740))
    done = gbcausal("discover", "table.parquet", "--when", "year=1889", "--direct", check=False)
    assert "its values are 1990, 1991 and 1992" in the_error(done, 2)
