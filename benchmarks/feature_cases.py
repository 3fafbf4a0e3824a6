"""Every feature as a library call and as a command, on an input of a given size."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from benchmarks.speed import sample_frame
from causal_core import direction, discover, effect_map, explain
from causal_core.data.synthetic.fields import driven_field, planted_field

SERIES, MONTHS, _LAG = 6, 500, 3
_ROWS_A_CELL, _INCIDENT_ROWS = 30, 60


class Case(NamedTuple):
    """``command`` writes the input to a folder, and returns the arguments that read it."""

    call: Callable[[], object]
    command: Callable[[Path], list[object]]
    is_flow: bool = True


@cache
def _plain(rows: int) -> pd.DataFrame:
    return sample_frame(SERIES, rows)


def _noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=shape)


def _gappy(rows: int) -> pd.DataFrame:
    return _plain(rows).mask(np.random.default_rng(0).random((rows, SERIES)) < 0.05)


def _smooth(rows: int) -> pd.DataFrame:
    """Read ten times a step through a slow instrument, with a little noise."""
    steps = _plain(rows).head(rows // 10)
    values = gaussian_filter1d(steps.to_numpy().repeat(10, axis=0), 5, axis=0)
    return pd.DataFrame(values + 0.01 * _noise(*values.shape), columns=steps.columns)


def _binary(rows: int) -> pd.DataFrame:
    """Switches, which stay as they are for some rows."""
    smooth = _smooth(rows)
    return (smooth > smooth.median()).astype(float)


def _seasonal(rows: int) -> pd.DataFrame:
    time = np.arange(rows)
    return _plain(rows).add(2 * np.sin(2 * np.pi * time / 24) + 5 * time / rows, axis=0)


def _panel(rows: int) -> pd.DataFrame:
    run = np.arange(rows) // 50
    return _plain(rows).add(3 * _noise(rows)[run], axis=0).assign(run=run)


def _shared_noise(rows: int) -> pd.DataFrame:
    return _plain(rows).add(_noise(rows), axis=0)


def _dated(rows: int) -> pd.DataFrame:
    return _plain(rows).assign(date=pd.date_range("1900", periods=rows, freq="h"))


def _discover(table: Callable[[int], pd.DataFrame], rows: int, **keywords: Any) -> Case:
    frame, keywords = table(rows), {"max_lag": _LAG} | keywords
    options = [f"--{key.replace('_', '-')}={value}" for key, value in keywords.items()]
    return Case(partial(discover, frame, **keywords), _on_table(frame, "discover", *options))


def _on_table(frame: pd.DataFrame, *arguments: str) -> Callable[[Path], list[object]]:
    def command(folder: Path) -> list[object]:
        frame.to_parquet(folder / "in.parquet")
        return [*arguments, folder / "in.parquet"]

    return command


def _direction(rows: int) -> Case:
    pair = _plain(rows).iloc[:, :2]
    return Case(partial(direction, *pair.to_numpy().T), _on_table(pair, "direction"))


def _answer(name: str, rows: int, **keywords: object) -> Case:
    """From a result that is at hand."""
    graph = discover(_plain(rows), _LAG)

    def command(folder: Path) -> list[object]:
        graph.save(folder / "result")
        return [name, folder / "result", *(f"--{key}={value}" for key, value in keywords.items())]

    return Case(partial(getattr(graph, name), **keywords), command, is_flow=False)


def _explain(rows: int) -> Case:
    frame, start = _plain(rows).copy(), rows - _INCIDENT_ROWS
    frame.iloc[start:, 0] += 6 * frame.iloc[:, 0].std()
    call = partial(explain, frame[:start], frame[start:])
    return Case(call, _on_table(frame, "explain", f"--from={start}"))


def grid(rows: int) -> tuple[int, int]:
    """The field that stands for a table of so many rows: 180 × 360 for about two million."""
    height = max(round((rows / _ROWS_A_CELL / 2) ** 0.5), 24)
    return height, 2 * height


def _patterns(rows: int) -> Case:
    field = planted_field(0, grid(rows), MONTHS).field

    def command(folder: Path) -> list[object]:
        field.to_netcdf(folder / "field.nc")
        return ["discover", folder / "field.nc"]

    return Case(partial(discover, field), command)


def _map(rows: int) -> Case:
    made = driven_field(0, grid(rows), MONTHS)

    def command(folder: Path) -> list[object]:
        made.field.to_netcdf(folder / "field.nc")
        made.index.to_csv(folder / "index.csv")
        return ["map", folder / "field.nc", f"--cause={folder / 'index.csv'}"]

    return Case(partial(effect_map, made.field, made.index), command)


CASES: dict[str, Callable[[int], Case]] = {
    "plain": partial(_discover, _plain),
    "auto-lag": partial(_discover, _plain, max_lag="auto"),
    "gappy": partial(_discover, _gappy),
    "smooth": partial(_discover, _smooth, max_lag="auto"),
    "binary": partial(_discover, _binary, max_lag="auto"),
    "seasonal": partial(_discover, _seasonal),
    "panel": partial(_discover, _panel, series="run"),
    "shared-noise": partial(_discover, _shared_noise),
    "windows": lambda rows: _discover(_plain, rows, window=rows * 2 // 5),
    "by": partial(_discover, _dated, by="weekday"),
    "when": partial(_discover, _dated, when="hour=8..17"),
    "linear": partial(_discover, _plain, method="linear"),
    "var": partial(_discover, _plain, method="var"),
    "direction": _direction,
    "effect": lambda rows: _answer("effect", rows, cause=_plain(rows).columns[0]),
    "forecast": partial(_answer, "forecast", steps=24),
    "explain": _explain,
    "patterns": _patterns,
    "map": _map,
}
