"""The published algorithm on Spark, as the paper runs it.

Level one: each regression is an MLlib fit over the cluster. Level two: a pool of threads in the
driver submits test lists at once. MLlib bins in its own way, so its trees differ a little from
the library's.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.ml.functions import array_to_vector
from pyspark.ml.regression import DecisionTreeRegressor, LinearRegression
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import avg, col

from causal_core.method import Sums, chunk_spans, with_lead
from causal_core.published.base import rows_of_chunk
from causal_core.published.boosting import Booster, Stage
from causal_core.published.lagged import Design, Moments, lag_table
from causal_core.published.orders import TestList
from causal_core.published.stages import Gbc, GbcFinding, GbcTree
from causal_core.tables.rows import Rows, Span
from causal_core.tasks.spark_jobs import count_slots, watched_jobs

POOL_SIZE = 24
_BATCH_CELLS = 1 << 20


def examine_on_mllib(
    spark: SparkSession,
    method: Gbc,
    profile: Design,
    read: Callable[[Span], Rows],
    sample: Rows,
    sums: Sums,
    effects: Sequence[int],
    pool_size: int = POOL_SIZE,
) -> Iterator[GbcFinding]:
    """`Method.examine` with MLlib's learners. A pool of one leaves level one alone.

    The executors call ``read`` for their own rows, so it must be picklable.
    """
    model = method.regress(profile, sums)
    table = _lag_frame(spark, profile, read, _partitions(spark, method)).cache()
    booster = method.booster(model, MllibLearner(method, profile, model.moments, table))
    stages = SharedStages(booster)
    run = partial(booster.run, errors_of=stages.errors_of)
    with watched_jobs(spark.sparkContext) as watch_thread:
        pool = ThreadPoolExecutor(pool_size, initializer=watch_thread)
        try:
            table.count()
            jobs = [[pool.submit(run, lists) for lists in _jobs(method, each)] for each in effects]
            for effect, futures in zip(effects, jobs, strict=True):
                outcomes = sorted(outcome for future in futures for outcome in future.result())
                yield method.conclude(model, sample, effect, outcomes)
        finally:
            stages.abandoned = True
            pool.shutdown(wait=False, cancel_futures=True)
            table.unpersist()


def _jobs(method: Gbc, effect: int) -> list[list[TestList]]:
    """A job for each list; for an early stop, a pair's lists wait for each other in one."""
    lists = method.lists(effect)
    if not method.options.early_stop:
        return [[order] for order in lists]
    return [[order for order in lists if order[-1] == cause] for cause in method.causes(effect)]


class MllibLearner:
    """A residual is the lag table with a column of that name; a fit adds ``prediction``."""

    def __init__(self, method: Gbc, design: Design, moments: Moments, table: DataFrame) -> None:
        self._table = table
        self._means = moments.mean[design.n_lagged :].tolist()
        options = method.options
        self._regressor: Callable[..., Any] = LinearRegression
        if isinstance(method, GbcTree):
            self._regressor = partial(
                DecisionTreeRegressor,
                maxDepth=options.depth,
                minInstancesPerNode=options.leaf_size,
                maxBins=options.bins,
                seed=0,
            )

    def start(self, effect: int) -> DataFrame:
        return self._table.withColumn("residual", col(f"now{effect}") - self._means[effect])

    def fit(self, residual: DataFrame, series: int) -> tuple[DataFrame, float]:
        regressor = self._regressor(featuresCol=f"lags{series}", labelCol="residual")
        fit = regressor.fit(residual).transform(residual)
        gain = avg(col("residual") ** 2 - (col("residual") - col("prediction")) ** 2)
        return fit, fit.select(gain).collect()[0][0]

    def subtract(self, residual: DataFrame, fit: DataFrame, rate: float) -> DataFrame:
        left = col("residual") - rate * col("prediction")
        return fit.withColumn("residual", left).drop("prediction")


class SharedStages:
    """Stages by prefix, for many threads: the first to need one fits it while the others wait."""

    def __init__(self, booster: Booster) -> None:
        self.abandoned = False
        self._booster = booster
        self._stages: dict[TestList, Stage] = {}
        self._locks: dict[TestList, threading.Lock] = {}

    def errors_of(self, order: TestList) -> list[float]:
        return [self._stage(order[: length + 1]).error for length in range(len(order))]

    def _stage(self, prefix: TestList) -> Stage:
        with self._locks.setdefault(prefix, threading.Lock()):
            if self.abandoned:
                raise CancelledError
            if prefix not in self._stages:
                before = self._stages.get(prefix[:-1])
                self._stages[prefix] = self._booster.next_stage(before, prefix)
            return self._stages[prefix]


def _partitions(spark: SparkSession, method: Gbc) -> list[Span]:
    """Equal stretches of rows: enough to fill the cluster, and none longer than a chunk."""
    n_rows = method.layout.n_rows
    count = max(len(chunk_spans(method.layout)), min(count_slots(spark.sparkContext), n_rows))
    return [Span(*ends) for ends in pairwise(n_rows * part // count for part in range(count + 1))]


def _lag_frame(
    spark: SparkSession, design: Design, read: Callable[[Span], Rows], spans: list[Span]
) -> DataFrame:
    """Each executor lags its own stretch; a window function would move all rows to one task."""
    numbers = range(len(design.series))
    schema = ", ".join(f"lags{series} array<double>, now{series} double" for series in numbers)
    parts = spark.range(len(spans), numPartitions=len(spans))
    frame = parts.mapInArrow(partial(_lag_batches, design, read, spans), schema)
    return frame.withColumns({f"lags{at}": array_to_vector(col(f"lags{at}")) for at in numbers})


def _lag_batches(
    design: Design,
    read: Callable[[Span], Rows],
    spans: list[Span],
    parts: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    size = _BATCH_CELLS // design.n_lagged
    for span in (spans[part] for batch in parts for part in batch["id"].to_pylist()):
        rows = read(with_lead(span))
        at = rows_of_chunk(design, rows, span)
        for start in range(0, len(at), size):
            yield _arrow_batch(design, lag_table(design, rows, at[start : start + size]))


def _arrow_batch(design: Design, table: np.ndarray) -> pa.RecordBatch:
    offsets = np.arange(table.shape[1] + 1, dtype=np.int32) * design.lag
    columns = {}
    for series in range(len(design.series)):
        lags = table[design.lags_of(series)].T.ravel()
        columns[f"lags{series}"] = pa.ListArray.from_arrays(offsets, lags)
        columns[f"now{series}"] = table[design.present_of(series)]
    return pa.record_batch(columns)
