"""Each feature through the library and through the command, small and large."""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.scale import run
from benchmarks.speed import best_seconds, sample_frame
from benchmarks.tables import by_row
from causal_core import direction, discover


def timings() -> pd.DataFrame:
    """Seconds at 6 × 3,000 / 6 × 2,000,000. The command's include its start and its report."""
    sizes = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (3000, 2_000_000):
            cases = _cases(sample_frame(6, rows))
            sizes.append({name: _time(Path(folder), *case) for name, case in cases.items()})
            sizes[-1]["direction"] = _time_direction(Path(folder), cases["plain"][0].iloc[:, :2])
        first = _first_run(Path(folder))
    small, large = sizes
    table: dict[str, dict[str, object]] = {
        name: {way: f"{small[name][way]:.2g} / {large[name][way]:.2g}" for way in small[name]}
        for name in small
    }
    return by_row(table | {"first run, which compiles": {"--direct": f"{first:.2g}"}})


def _cases(frame: pd.DataFrame) -> dict[str, tuple[pd.DataFrame, dict[str, Any]]]:
    rng, time = np.random.default_rng(0), np.arange(len(frame))
    seasonal = frame.add(2 * np.sin(2 * np.pi * time / 24) + 5 * time / len(frame), axis=0)
    panel = frame.add(rng.normal(0, 3, len(frame))[time // 50], axis=0).assign(run=time // 50)
    return {
        "plain": (frame, {"max_lag": 3}),
        "max_lag auto": (frame, {}),
        "5% missing": (frame.mask(rng.random(frame.shape) < 0.05), {"max_lag": 3}),
        "season and trend": (seasonal, {"max_lag": 3}),
        "panel of runs of 50": (panel, {"max_lag": 3, "series": "run"}),
        "shared noise": (frame.add(rng.normal(size=len(frame)), axis=0), {"max_lag": 3}),
        "four windows": (frame, {"max_lag": 3, "window": len(frame) * 2 // 5}),
        "linear": (frame, {"max_lag": 3, "method": "linear"}),
        "var": (frame, {"max_lag": 3, "method": "var"}),
    }


def _time(folder: Path, frame: pd.DataFrame, keywords: dict[str, Any]) -> dict[str, float]:
    options = [
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in keywords.items()
    ]
    discover(frame.head(1000), **keywords | {"window": None})
    library = best_seconds(partial(discover, frame, **keywords), 1)
    return {"library": library} | _time_command(folder, frame, "discover", *options)


def _time_direction(folder: Path, pair: pd.DataFrame) -> dict[str, float]:
    library = best_seconds(partial(direction, *pair.to_numpy().T), 1)
    return {"library": library} | _time_command(folder, pair, "direction")


def _time_command(folder: Path, frame: pd.DataFrame, *arguments: str) -> dict[str, float]:
    frame.to_parquet(folder / "in.parquet")
    shutil.rmtree(folder / "cache", ignore_errors=True)
    places = [folder / "in.parquet", f"--out={folder / 'out'}", f"--cache={folder / 'cache'}"]
    return {way: run(*arguments, *places, "--direct").seconds for way in ("--direct", "cached")}


def _first_run(folder: Path) -> float:
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    try:
        return _time_command(folder, sample_frame(6, 3000), "discover")["--direct"]
    finally:
        del os.environ["NUMBA_CACHE_DIR"]
