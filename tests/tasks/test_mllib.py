"""The published Spark path, through the whole job, on one real local Spark."""

import numpy as np
import pandas as pd
import pytest

from causal_core.data.store import Store
from causal_core.flows.paper_timing import Stopwatch, Timed
from causal_core.flows.pipeline import Job, run_job
from causal_core.settings import PublishedOptions, Settings
from causal_core.tasks.engine import Engine
from causal_core.tasks.mllib import MllibLearner
from causal_core.tasks.options import EngineOptions
from causal_core.tasks.spark_engine import SparkEngine
from tests.causal_core.published.cases import chain, edge_set
from tests.flows.runs import search, wait_for


@pytest.fixture(scope="module", autouse=True)
def _spark():
    with SparkEngine(workers=2) as engine:
        yield engine.session


@pytest.fixture
def fits(monkeypatch):
    """The series of each fit that MLlib makes."""
    made = []
    fit = MllibLearner.fit
    monkeypatch.setattr(MllibLearner, "fit", lambda *given: made.append(given[2]) or fit(*given))
    return made


def run(folder, frame, settings, engine, **options):
    frame.to_parquet(folder / "rows.parquet")
    where = EngineOptions(engine)
    return run_job(
        Job(
            str(folder / "rows.parquet"),
            str(folder / "out"),
            settings=settings,
            engine=where,
            **options,
        )
    )


def test_lines_equal_the_librarys_and_each_prefix_is_fitted_once(tmp_path, fits):
    frame = chain(4_000, slope=1.5)
    frame.loc[1_999, "d"] = np.nan  # Its lags lie across the two partitions.
    settings = Settings(2, "gbc-linear", targets=("b",))
    local = run(tmp_path, frame, settings, "local")
    spark = run(tmp_path, frame, settings, "spark")
    pd.testing.assert_frame_equal(spark.graph.stages, local.graph.stages, rtol=1e-7)
    assert edge_set(spark.graph) == {("a", "b")}
    assert spark.run["test_lists"] == {"total": 6, "computed": 6, "cached": 0}
    assert run(tmp_path, frame, settings, "spark").run["test_lists"]["cached"] == 6
    assert len(fits) == 1 + 3 + 6 + 6


def test_trees_on_level_one_give_the_librarys_edges_and_stop_early(tmp_path, fits):
    frame = chain(6_000, slope=2)
    frame["b"] = frame["b"].abs()
    settings = Settings(
        2,
        "gbc-tree",
        targets=("b",),
        forbidden=(("c", "b"), ("d", "b")),
        published=PublishedOptions(early_stop=True),
    )
    local = run(tmp_path, frame, settings, "local").graph
    spark = run(tmp_path, frame, settings, "spark", level_one=True).graph
    assert edge_set(spark) == edge_set(local) == {("a", "b")}
    assert fits == [1, 2, 3, 0]
    np.testing.assert_allclose(spark.stages["error"], local.stages["error"], rtol=0.05)


@pytest.mark.slow
def test_reproduce_times_levels_on_mllib(tmp_path, fits):
    job = Timed("gbc-linear", 1_000, workers=2, levels=2, targets=("x4",))
    with Engine() as engine:
        timings = Stopwatch(Store(str(tmp_path)), engine, afresh=False).measure([job])
    assert timings[["method", "levels"]].to_numpy().tolist() == [["gbc-linear", 2]]
    assert len(fits) == 2 * 16  # The warm-up, and the job.


def test_in_a_flow_the_lists_are_one_task_that_takes_its_options(prefect_server, tmp_path, fits):
    from causal_core.flows.discover import discover

    chain(2_000, slope=1.5)[["a", "b"]].to_parquet(file := tmp_path / "rows.parquet")
    settings, spark = Settings(1, "gbc-linear", targets=("b",)), EngineOptions("spark")
    discover(str(file), str(tmp_path / "out"), settings=settings, engine=spark, level_one=True)
    assert fits == [1, 0]
    wait_for(lambda: search(prefect_server, "task_runs", task_runs={"name": {"like_": "on MLlib"}}))
