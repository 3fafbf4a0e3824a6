"""Threads for the kernels, which release the GIL.

Work is split by the job, never by the thread count, and each piece has one BLAS thread, so the
answer is the same on any number of cores.
"""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache

from threadpoolctl import ThreadpoolController

_local = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


def thread_count() -> int:
    """The caller's `limit_threads`, else ``GBCAUSAL_THREADS``, else the usable cores."""
    chosen = getattr(_local, "limit", None) or os.environ.get("GBCAUSAL_THREADS")
    return max(int(chosen), 1) if chosen else usable_cores()


@cache
def usable_cores() -> int:
    """The cores that this process may run on, up to its container's CPU quota."""
    # joblib is slow to import, and warns of its own process pools where /dev/shm is read-only.
    warnings.filterwarnings("ignore", ".*joblib will operate in serial mode")
    from joblib import cpu_count

    return cpu_count()


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Let kernels called from this thread use at most ``count`` threads."""
    before = getattr(_local, "limit", None)
    _local.limit = count
    try:
        yield
    finally:
        _local.limit = before


@lru_cache(maxsize=1)
def _blas(n_modules: int) -> ThreadpoolController:
    """The libraries are looked for again after any import, which may have loaded another."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The BLAS limit is process-wide, so the last caller to leave restores it."""
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_blas(len(sys.modules)).limit(limits=1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


def thread_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], pays: bool = True
) -> Iterator[Result]:
    """``map`` on threads, in order. A call made from inside ``work`` starts no more threads.

    Small jobs spend their time in Python, where threads only queue: then it never ``pays``.
    """
    items = list(items)
    count = min(thread_count(), len(items)) if pays else 1

    def alone(item: Item) -> Result:
        with limit_threads(1):
            return work(item)

    with one_blas_thread():
        if count <= 1:
            yield from map(work, items)
            return
        pool = ThreadPoolExecutor(count)
        try:
            yield from pool.map(alone, items)
        finally:
            pool.shutdown(cancel_futures=True)
