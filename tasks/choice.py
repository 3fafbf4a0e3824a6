"""Choosing an engine. The crossovers are measured by benchmarks/scale.py; see docs/scale.md."""

import os
import shutil
from dataclasses import replace
from importlib.util import find_spec

from causal_core.data.store import Store
from causal_core.errors import InputError
from causal_core.tasks.engine import Engine
from causal_core.tasks.options import EngineOptions

# Below these, two cores finish the job in about twice the time that the engine takes to start.
_SPARK_BYTES, _SPARK_SERIES = 1.4e9, 460
_DASK_BYTES, _DASK_SERIES = 7e8, 320


def choose_engine(
    options: EngineOptions, n_bytes: int = 0, n_series: int = 0
) -> tuple[EngineOptions, str]:
    """The options with ``auto`` settled, and the reason."""
    chosen, reason = _settle(options, n_bytes, n_series)
    if chosen.engine == "spark":
        _require_spark()
    return chosen, reason


def open_engine(options: EngineOptions, store: Store | None = None) -> Engine:
    """An engine to use in a ``with`` block. It starts nothing until it is given work."""
    options, _ = choose_engine(options)
    if options.engine == "dask":
        from causal_core.tasks.dask_engine import DaskEngine

        return DaskEngine(options.workers, store, options.scheduler)
    if options.engine == "spark":
        from causal_core.tasks.spark_engine import SparkEngine

        return SparkEngine(options.workers, store, options.master)
    return Engine(options.workers, store)


def _settle(options: EngineOptions, n_bytes: int, n_series: int) -> tuple[EngineOptions, str]:
    scheduler = options.scheduler or os.environ.get("GBCAUSAL_SCHEDULER")
    master = options.master or os.environ.get("GBCAUSAL_MASTER")
    dask = replace(options, engine="dask", scheduler=scheduler, master=None)
    spark = replace(options, engine="spark", scheduler=None, master=master)
    if options.engine != "auto":
        return {"dask": dask, "spark": spark}.get(options.engine, options), "as asked"
    if options.scheduler:
        return dask, "a Dask scheduler was given"
    if options.master:
        return spark, "a Spark master was given"
    large, wide = f"the input is {n_bytes / 1e9:.1f} GB", f"there are {n_series:,} series"
    for chosen, name, worth, why in (
        (spark, "Spark", master and n_bytes >= _SPARK_BYTES, large),
        (dask, "Dask", scheduler and n_bytes >= _DASK_BYTES, large),
        (dask, "Dask", scheduler and n_series >= _DASK_SERIES, wide),
        (spark, "Spark", master and n_series >= _SPARK_SERIES, wide),
    ):
        if worth:
            return chosen, f"{why} and a {name} cluster is configured"
    local = replace(options, engine="local")
    if scheduler or master:
        return local, "the job is too small to gain from the configured cluster"
    return local, "no cluster is configured, and threads are quickest on one machine"


def _require_spark() -> None:
    if find_spec("pyspark") is None:
        raise InputError("Spark needs pyspark; install it with `pip install 'gbcausal[spark]'`.")
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise InputError(
            "Spark needs Java 17 or later, and none was found; install it "
            "(`apt install default-jre-headless` on Debian) or set JAVA_HOME."
        )
