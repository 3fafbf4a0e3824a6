"""Spark's frames, in a process of their own, so that no other test meets their session."""

import os
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest

from causal_core import InputError, direction
from causal_core.tables import limits
from tests.causal_core.tables.samples import assert_unbroken, notes, prepared, timed

ZONE = "spark.sql.session.timeZone"


def test_spark_frames():
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, "-m", "tests.causal_core.tables.test_lazy"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def on_spark(frame, **options):
    """The pandas-on-Spark frame, if any: pyspark.pandas 4.3 does not load on pandas 3.1."""
    with suppress(ImportError):
        return [frame.pandas_api(**options)]
    return []


def check_the_hour_that_repeats(session):
    table = timed(pd.date_range("2021-10-30", periods=60, freq="h", tz="Europe/Berlin"))
    session.conf.set(ZONE, "Europe/Berlin")
    frame = session.createDataFrame(table[::-1])
    frame = frame.withColumn("a", frame["a"].cast("decimal(10, 4)"))
    for data in (frame, *on_spark(frame), *on_spark(frame, index_col="date")):
        layout, rows = prepared(data)
        assert_unbroken(rows, table)
        assert layout.names == ("a", "b")
        assert notes(layout)["time"] == notes(prepared(table)[0])["time"]


def check_that_days_begin_in_the_sessions_zone(session):
    table = timed(pd.date_range("2021-01-01", periods=60, freq="MS", tz="Asia/Tokyo"))
    frame = session.createDataFrame(table)
    for zone in ("Asia/Tokyo", "GMT+9"):
        session.conf.set(ZONE, zone)
        assert "1 month, from 2021-01-01 to" in notes(prepared(frame)[0])["time"]


def check_columns_rows_and_the_limit(session):
    table = timed(pd.date_range("2021-01-01", periods=60)).assign(sky=["wet", "dry", "fog"] * 20)
    frame = session.createDataFrame(table)
    assert prepared(frame.collect())[0].names == ("a", "b", "sky")
    expected = direction(table["a"], table["sky"])
    for other in on_spark(frame):
        coded = other.astype({"sky": "category"})
        assert prepared(coded)[0].columns[2].levels == ("dry", "fog", "wet")
        assert direction(coded["a"], coded["sky"]) == expected
    assert direction(frame.select("a"), frame.select("sky")) == expected
    with pytest.raises(InputError, match="one-dimensional"):
        direction(frame["a"], frame["b"])
    limits.MOST_CELLS = 200
    with pytest.raises(InputError, match="more than 200 values"):
        prepared(frame)


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1"}
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        check_the_hour_that_repeats(spark)
        check_that_days_begin_in_the_sessions_zone(spark)
        check_columns_rows_and_the_limit(spark)
