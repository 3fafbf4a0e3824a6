import os
import sys

import pytest
from threadpoolctl import threadpool_info

from causal_core.threads import limit_threads, thread_count, thread_map
from tests.container import contained


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_results_come_in_order_and_work_does_not_nest():
    with limit_threads(3):
        assert list(thread_map(lambda i: (i, thread_count()), range(9))) == [
            (i, 1) for i in range(9)
        ]
        assert thread_count() == 3


def test_a_failure_reaches_the_caller_and_blas_gets_its_threads_back():
    before = blas_threads()
    with pytest.raises(ZeroDivisionError), limit_threads(2):
        list(thread_map(lambda i: 1 / i, [2, 1, 0, 3]))
    assert blas_threads() == before


@pytest.mark.parametrize(
    ("files", "most"),
    [
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, sys.maxsize),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, sys.maxsize),
    ],
    ids=["v2 half", "v2 one and a half", "v2 no quota", "v1 one", "v1 no quota"],
)
def test_a_containers_cpu_quota_limits_the_threads(files, most):
    mounts = ["mount -t tmpfs none /sys/fs/cgroup", "mkdir /sys/fs/cgroup/cpu"]
    mounts += [f"echo {text} > /sys/fs/cgroup/{name}" for name, text in files.items()]
    script = (
        "import causal_core.data.readers.files, causal_core.threads, pyarrow\n"
        "print(causal_core.threads.thread_count(), pyarrow.cpu_count())"
    )
    done = contained(
        "\n".join(mounts), [sys.executable, "-c", script], env={"PATH": os.environ["PATH"]}
    )
    assert list(map(int, done.stdout.split())) == [min(most, len(os.sched_getaffinity(0)))] * 2
