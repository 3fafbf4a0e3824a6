"""The time and memory of a call, and of a run of the command."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.tables import NoFigure

BUDGET = 2.0


class Timed[T](NamedTuple):
    found: T
    seconds: float
    peak_mb: float


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float
    f1: float | None = None


def best_seconds(call: Callable[[], object], budget: float = BUDGET) -> float:
    """The quickest of as many calls as fit in the budget; at least one."""
    return timed(call, budget).seconds


def timed[T](call: Callable[[], T], budget: float = 0) -> Timed[T]:
    """As `best_seconds`, with the result, and the most memory that this process has ever held."""
    times: list[float] = []
    while not times or sum(times) < budget:
        began = time.perf_counter()
        found = call()
        times.append(time.perf_counter() - began)
    # On Linux a child inherits its parent's ru_maxrss, but not its VmHWM.
    if sys.platform == "linux":
        return Timed(found, min(times), peak_memory(psutil.Process()) / 1e6)
    return Timed(found, min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)


def timed_alone[T](call: Callable[[], T], warm_up: Callable[[], object]) -> Timed[T]:
    """A warm call in a process of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(warm_up).result()
        return pool.submit(timed, call, BUDGET).result()


def run(*arguments: object) -> Cost:
    """The command's time, and the most memory that any one of its processes held."""
    command = [sys.executable, "-m", "causal_core.flows.run", *map(str, arguments)]
    began, used, peak = time.perf_counter(), _children_cpu_seconds(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, *map(peak_memory, family))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.25)
        if process.returncode:
            log.seek(0)
            raise NoFigure("failed", log.read().decode())
    return Cost(time.perf_counter() - began, _children_cpu_seconds() - used, peak / 1e9)


def peak_memory(process: psutil.Process) -> int:
    """Linux keeps the high-water mark; elsewhere, a peak between two looks is missed."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024
    return process.memory_info().rss


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
