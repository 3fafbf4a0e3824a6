import sys

import pytest

from causal_core.errors import InputError
from causal_core.tasks.choice import choose_engine
from causal_core.tasks.options import CacheOptions, EngineOptions

DASK, SPARK = "tcp://127.0.0.1:8786", "spark://127.0.0.1:7077"
LARGE = 10**10


@pytest.mark.parametrize(
    ("configured", "n_bytes", "n_series", "engine", "why"),
    [
        ({}, LARGE, 1000, "local", "no cluster"),
        ({"SCHEDULER": DASK, "MASTER": SPARK}, 10**6, 4, "local", "too small"),
        ({"SCHEDULER": DASK, "MASTER": SPARK}, LARGE, 4, "spark", "10.0 GB"),
        ({"SCHEDULER": DASK, "MASTER": SPARK}, 10**7, 1000, "dask", "1,000 series"),
        ({"SCHEDULER": DASK}, LARGE, 4, "dask", "10.0 GB"),
        ({"MASTER": SPARK}, 10**7, 1000, "spark", "1,000 series"),
    ],
)
def test_auto_goes_by_size_and_what_is_configured(
    monkeypatch, configured, n_bytes, n_series, engine, why
):
    for name, value in configured.items():
        monkeypatch.setenv(f"GBCAUSAL_{name}", value)
    chosen, reason = choose_engine(EngineOptions(), n_bytes, n_series)
    assert chosen.engine == engine
    assert (chosen.scheduler or chosen.master) == {"dask": DASK, "spark": SPARK}.get(engine)
    assert why in reason


def test_a_cluster_given_for_this_run_is_used_however_small_the_job():
    assert choose_engine(EngineOptions(scheduler=DASK))[0].engine == "dask"
    assert choose_engine(EngineOptions(master=SPARK))[0].engine == "spark"


def test_spark_without_java_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Java 17 or later"):
        choose_engine(EngineOptions("spark"))


def test_spark_without_pyspark_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(InputError, match=r"gbcausal\[spark\]"):
        choose_engine(EngineOptions("spark"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"master": "127.0.0.1:7077"}, "spark://HOST:PORT"),
        ({"workers": 0}, "1 or more"),
        ({"scheduler": DASK, "master": SPARK}, "not both"),
        ({"engine": "spark", "scheduler": DASK}, "--scheduler is for --engine dask"),
    ],
)
def test_options_that_cannot_hold_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        EngineOptions(**options)


def test_only_its_owner_can_read_the_default_cache(monkeypatch, tmp_path):
    monkeypatch.delenv("GBCAUSAL_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert CacheOptions().location() == str(tmp_path / "gbcausal")
    assert (tmp_path / "gbcausal").stat().st_mode & 0o077 == 0
