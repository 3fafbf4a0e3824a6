import pytest
from threadpoolctl import threadpool_info

from causal_core.threads import limit_threads, thread_count, thread_map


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
