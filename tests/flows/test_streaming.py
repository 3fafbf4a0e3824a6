"""Tables that are read piece by piece."""

from pathlib import Path

import pytest

from causal_core.data.fingerprint import InputChangedError
from causal_core.data.lag_table import LagTable
from causal_core.data.readers.source import Source
from causal_core.flows.pipeline import Job, run_job
from causal_core.settings import Settings
from causal_core.tasks.options import CacheOptions, EngineOptions
from tests.flows.runs import assert_same_tests, library_tests, write_long_table


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setenv("GBCAUSAL_STREAM_ABOVE", "0")
    monkeypatch.setattr(Source, "_hold", None)
    file, cache = write_long_table(tmp_path / "long.parquet"), CacheOptions(str(tmp_path / "cache"))
    return Job(
        str(file), str(tmp_path / "out"), Settings(3), engine=EngineOptions(workers=1), cache=cache
    )


def test_streaming_gives_the_librarys_answer_and_mends_a_lost_part(job):
    expected = library_tests(Path(job.file))
    run_job(job)
    assert_same_tests(Path(job.out), expected)

    first, *others = sorted(Path(job.cache.url).rglob("lags-*"))
    written = [part.stat().st_mtime_ns for part in others]
    first.write_bytes(first.read_bytes()[:-9])
    for entry in [*Path(job.cache.url).rglob("*sums-*"), *Path(job.cache.url).rglob("finding-*")]:
        entry.unlink()
    run_job(job)
    assert_same_tests(Path(job.out), expected)
    assert len(others) == 2
    assert [part.stat().st_mtime_ns for part in others] == written


@pytest.mark.slow
def test_an_input_rewritten_half_way_never_mixes_two_tables(job, monkeypatch):
    original, write = Path(job.file).read_bytes(), LagTable.write

    def rewrite_after(*args):
        write(*args)
        write_long_table(Path(job.file), seed=1)

    with monkeypatch.context() as patch:
        patch.setattr(LagTable, "write", rewrite_after)
        with pytest.raises(InputChangedError, match=r"long\.parquet changed"):
            run_job(job)
    assert not Path(job.out).exists()

    Path(job.file).write_bytes(original)
    run_job(job)
    assert_same_tests(Path(job.out), library_tests(Path(job.file)))
