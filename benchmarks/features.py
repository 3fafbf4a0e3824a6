"""The time of each feature through the library, the command and the Prefect flow."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from benchmarks.costs import best_seconds, run
from benchmarks.feature_cases import CASES, MONTHS, SERIES, Case, grid
from benchmarks.tables import Rows, by_row, cell

INTERFACES = ("library", "direct", "flow")
SMALL, LARGE = 3000, 2_000_000


def timings(cases: Sequence[str], interfaces: Sequence[str], sizes: Sequence[int]) -> pd.DataFrame:
    """Seconds. A command's are cold / cached, and include its start and its report."""
    rows: Rows = {}
    for name in cases:
        if "library" in interfaces:
            CASES[name](SMALL).call()
        for size in sizes:
            label = f"{name}, {_shape(name, size)}"
            rows[label] = _time(label, CASES[name](size), interfaces)
    return by_row(rows)


def first_run() -> pd.DataFrame:
    """Seconds of the first run after an install, which compiles."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        return timings(["auto-lag"], ["direct"], [SMALL])


def _shape(name: str, size: int) -> str:
    if name in ("patterns", "map"):
        return "{} × {} cells × {}".format(*grid(size), MONTHS)
    return f"{2 if name == 'direction' else SERIES} × {size:,}"


def _time(label: str, case: Case, interfaces: Sequence[str]) -> dict[str, object]:
    def measure(_label: str, interface: str) -> str:
        if interface == "library":
            return f"{best_seconds(case.call, 0.5):.3g}"
        if interface == "flow" and not case.is_flow:
            return "no flow"
        with tempfile.TemporaryDirectory() as folder:
            command = [*case.command(Path(folder)), f"--out={folder}/out"]
            if not case.is_flow:
                return f"{run(*command).seconds:.3g}"
            command += [f"--cache={folder}/cache", *["--direct"] * (interface == "direct")]
            return " / ".join(f"{run(*command).seconds:.3g}" for _ in ("cold", "cached"))

    return {interface: cell(measure, label, interface) for interface in interfaces}
