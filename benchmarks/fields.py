"""Gridded fields: what is recovered, the speed beside statsmodels, and a million cells."""

import tempfile
import time
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
from statsmodels.tsa.stattools import grangercausalitytests

from benchmarks.costs import run
from benchmarks.tables import Rows, by_row
from causal_core import discover, effect_map
from causal_core.data.synthetic.fields import driven_field, planted_field

PLANTED: dict[str, dict[str, Any]] = {
    "usual": {},
    "twice the noise": {"noise": 0.8},
    "smoother noise": {"smoothness": 3.0},
    "wide, overlapping": {"width": 22.0},
    "small": {"width": 8.0},
    "20 years": {"months": 240},
}
DRIVEN: dict[str, dict[str, Any]] = {
    "usual": {},
    "index with memory .95": {"memory": 0.95},
    **{noise: {"noise": noise} for noise in ("skewed", "seasonal", "shifting", "wandering")},
}
MONTHS, LAG, RUNS = 500, 6, 20
_PEER_CELLS = 2_000


def patterns(seed: int) -> pd.DataFrame:
    """Each planted pattern is matched with the found one that it correlates with best."""
    rows: Rows = {}
    for name, options in PLANTED.items():
        runs = []
        for made in (planted_field(seed + i, **options) for i in range(RUNS)):
            graph, count = discover(made.field), len(made.patterns)
            (found,) = graph.patterns
            sea = ~np.isnan(found.patterns[0])
            both = np.corrcoef(made.patterns.reshape(count, -1)[:, sea], found.patterns[:, sea])
            likeness = both[:count, count:]
            names = np.array(found.names)[likeness.argmax(axis=1)]
            true = [(names[a], names[b]) for a, b in made.links]
            arrows = graph.edges[["cause", "effect"]].to_numpy()
            links = graph.links[["a", "b"]].to_numpy()
            scores = [_f1(true, links, frozenset), _f1(true, arrows, tuple)]
            runs.append([len(found.names) == count, likeness.max(axis=1).mean(), *scores])
        titles = ("right number", "correlation", "F1 of links", "F1 of arrows")
        rows[name] = dict(zip(titles, np.mean(runs, axis=0), strict=True))
    return by_row(rows)


def _f1(true: list, found: np.ndarray, kind: type) -> float:
    return 2 * len({*map(kind, true)} & {*map(kind, found)}) / (len(true) + len(found))


def maps(seed: int) -> pd.DataFrame:
    rows: Rows = {}
    for name, options in DRIVEN.items():
        runs = []
        for each in range(seed, seed + RUNS):
            made, null = driven_field(each, **options), driven_field(each, effect=0, **options)
            shown = effect_map(made.field, made.index)["q_value"].to_numpy() <= 0.05
            idle = effect_map(null.field, null.index)
            false = np.count_nonzero(made.lags[shown] == 0) / max(shown.sum(), 1)
            small = (idle["p_value"] < 0.01).sum() / idle["p_value"].count()
            runs.append([shown[made.lags > 0].mean(), false, small, idle["q_value"].min() <= 0.05])
        titles = ("found", "false among shown", "no effect: p under .01", "no effect: any shown")
        rows[name] = dict(zip(titles, np.mean(runs, axis=0), strict=True))
    return by_row(rows)


def speed(seed: int) -> pd.DataFrame:
    """Warm calls on 64,800 cells with no land. The peer's time is scaled up from some of them."""
    made = driven_field(seed, (180, 360), MONTHS)
    noise = np.random.default_rng(seed).standard_normal(made.field.shape, np.float32)
    field, index = made.field.fillna(noise), made.index.to_numpy()
    effect_map(field[:, :9, :9], index)
    cells, clocks = field.to_numpy().reshape(MONTHS, -1), (time.perf_counter, time.process_time)
    rows: Rows = {}
    for lag in (3, LAG):
        marks = [[clock() for clock in clocks]]
        effect_map(field, index, max_lag=lag)
        marks.append([clock() for clock in clocks])
        for cell in cells.T[:_PEER_CELLS]:
            grangercausalitytests(np.column_stack([cell, index]), [lag])
        marks.append([clock() for clock in clocks])
        ours, peer = np.diff(marks, axis=0) * [[1], [cells.shape[1] / _PEER_CELLS]]
        titles = [
            f"{who}, {clock}"
            for who in ("gbcausal", "statsmodels", "ratio")
            for clock in ("wall", "CPU")
        ]
        rows[f"lag {lag}"] = dict(zip(titles, [*ours, *peer, *peer / ours], strict=True))
    return by_row(rows)


def scale(seed: int) -> pd.DataFrame:
    """The commands with ``--direct``, each in a fresh process with an empty cache."""
    rows: Rows = {}
    for shape in ((180, 360), (360, 720), (721, 1440)):
        with tempfile.TemporaryDirectory() as folder:
            _write_field(Path(folder), shape, seed)
            for command in ("map", "discover"):
                label = f"{command}, {shape[0] * shape[1]:,} cells"
                rows[label] = _cost(command, folder)
    return by_row(rows)


def _write_field(folder: Path, shape: tuple[int, int], seed: int) -> None:
    """A small field, enlarged and with noise in every cell, stored a map to a chunk."""
    made, rng = driven_field(seed, months=MONTHS), np.random.default_rng(seed)
    made.index.to_csv(folder / "index.csv")
    axes = {"lat": np.linspace(90, -90, shape[0]), "lon": np.arange(shape[1]) * 360 / shape[1]}
    nearest = np.ix_(*(np.arange(n) * m // n for n, m in zip(shape, made.lags.shape, strict=True)))
    with netCDF4.Dataset(folder / "field.nc", "w") as file:
        for name, values in {"time": np.arange(MONTHS), **axes}.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", [name])[:] = values
        file["time"].units = "months since 1960-01-01"
        sst = file.createVariable("sst", "f4", ["time", *axes], chunksizes=(1, *shape))
        for step, values in enumerate(made.field.to_numpy()):
            sst[step] = values[nearest] + 0.3 * rng.standard_normal(shape, np.float32)


def _cost(command: str, folder: str) -> dict[str, object]:
    cause = [f"--cause={folder}/index.csv"] * (command == "map")
    places = [f"{folder}/field.nc", f"--out={folder}/out", f"--cache={folder}/{command}"]
    cost = run(command, *places, *cause, "--direct")
    return {"wall": cost.seconds, "CPU": cost.cpu_seconds, "GB": cost.peak_gb}
