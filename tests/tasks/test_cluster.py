from types import SimpleNamespace

import pytest

from causal_core.errors import InputError
from causal_core.tasks.cluster import ELASTIC_SLOTS, wait_seconds
from causal_core.tasks.spark_jobs import count_slots

DYNAMIC = {"spark.dynamicAllocation.enabled": "true"}
TEN = {**DYNAMIC, "spark.dynamicAllocation.maxExecutors": "10"}


@pytest.mark.parametrize(
    ("master", "settings", "slots"),
    [
        ("yarn", {"spark.cores.max": "50"}, 2),
        ("local[2]", DYNAMIC, 2),
        ("yarn", {**DYNAMIC, "spark.default.parallelism": "2"}, 2),
        ("yarn", DYNAMIC, ELASTIC_SLOTS),
        ("yarn", TEN, ELASTIC_SLOTS),
        ("yarn", {**TEN, "spark.executor.cores": "8"}, 80),
        ("yarn", {**TEN, "spark.executor.cores": "8", "spark.cores.max": "50"}, 50),
    ],
)
def test_work_is_split_for_the_cores_that_spark_may_get(master, settings, slots):
    context = SimpleNamespace(master=master, getConf=lambda: settings, defaultParallelism=2)
    assert count_slots(context) == slots


@pytest.mark.parametrize("given", ["soon", "0", "nan", "inf"])
def test_a_wait_that_is_no_length_of_time_is_refused(monkeypatch, given):
    monkeypatch.setenv("GBCAUSAL_CLUSTER_WAIT", given)
    with pytest.raises(InputError, match=f"seconds above 0, not '{given}'"):
        wait_seconds()
