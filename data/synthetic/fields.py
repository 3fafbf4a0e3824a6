"""Gridded fields with a known truth: planted patterns and their links, or where an index acts."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

Noise = Literal["plain", "skewed", "seasonal", "wandering", "shifting"]
_CURVES = (lambda x: x**2 / 1.4, lambda x: np.abs(x) * 1.6, lambda x: np.maximum(x, 0) * 1.7)
_BURN_IN = 60


@dataclass(frozen=True)
class Planted:
    """``patterns`` is shaped (pattern, lat, lon), and ``links`` holds their numbers."""

    field: Any
    patterns: np.ndarray
    links: list[tuple[int, int]]


@dataclass(frozen=True)
class Driven:
    """``lags`` is the delay of the index at each cell, and 0 where it does not act."""

    field: Any
    index: pd.Series
    lags: np.ndarray


def planted_field(
    seed: int = 0,
    shape: tuple[int, int] = (24, 72),
    months: int = 720,
    count: int = 6,
    *,
    noise: float = 0.4,
    smoothness: float = 1.5,
    width: float = 14.0,
) -> Planted:
    """Linked blobs ``width`` degrees wide, under a season, a trend, smooth noise and some land."""
    rng = np.random.default_rng(seed)
    north, east = _degrees(shape)
    norths = rng.uniform(12, 35, count) * (-1) ** np.arange(count)
    easts = (np.arange(count) + rng.uniform(-0.2, 0.2, count)) * 360 / count
    across = (east - easts[:, None, None] + 180) % 360 - 180
    squares = (north[:, None] - norths[:, None, None]) ** 2 + (across / 1.5) ** 2
    patterns = np.exp(-squares / (2 * width**2)) * rng.uniform(0.7, 1.3, (count, 1, 1))
    pairs = [(a, b) for a in range(count) for b in range(a + 1, count)]
    links = [pairs[at] for at in rng.permutation(len(pairs))[: count - 1]]
    series = rng.normal(size=(count, _BURN_IN + months))
    for effect in range(count):
        for cause in (a for a, b in links if b == effect):
            source = np.roll(series[cause], rng.integers(1, 4))
            curved = _CURVES[rng.integers(3)](source) if rng.random() < 0.4 else source
            series[effect] += rng.choice([-1, 1]) * rng.uniform(0.35, 0.55) * curved
        series[effect] = _standard(lfilter([1], [1, -rng.uniform(0.4, 0.8)], series[effect]))
    values = np.tensordot(series[:, _BURN_IN:], patterns, (0, 0))
    values += noise * _smooth(rng, (months, *shape), smoothness)
    return Planted(_dressed(rng, values), patterns, links)


def driven_field(
    seed: int = 0,
    shape: tuple[int, int] = (24, 72),
    months: int = 500,
    *,
    effect: float = 0.35,
    memory: float = 0.8,
    noise: Noise = "plain",
) -> Driven:
    """An index with a curved effect on three patches. It shares the cells' season and trend.

    The ``noise`` of the index and of the cells alike may be skewed, seasonal in its variance, a
    random walk, or on a level that shifts once.
    """
    rng = np.random.default_rng(seed)
    steps = np.arange(months)
    index, shocks = rng.normal(size=months), _smooth(rng, (months, *shape), 1.5)
    if noise == "skewed":
        index, shocks = (_standard(np.exp(0.8 * each)) for each in (index, shocks))
    if noise == "seasonal":
        loudness = np.exp(0.7 * np.cos(np.pi * steps / 6))
        index, shocks = index * loudness, shocks * loudness[:, None, None]
    index = _standard(lfilter([1], [1, -1 if noise == "wandering" else -memory], index))
    lags = np.zeros(shape, np.int64)
    for lag, curve in enumerate(_CURVES if effect else (), 1):
        row, column = rng.integers(shape[0] * 3 // 4), (lag - 1) * shape[1] // 3
        patch = np.s_[row : row + shape[0] // 4, column : column + shape[1] // 6]
        lags[patch] = lag
        shocks[lag:, *patch] += effect * curve(index[:-lag])[:, None, None]
    memories = np.full(shape[0], 1.0) if noise == "wandering" else rng.uniform(0.2, 0.9, shape[0])
    for at, own in enumerate(memories):
        shocks[:, at] = lfilter([1], [1, -own], shocks[:, at], axis=0)
    if noise == "shifting":
        shift = 2.0 * (steps > rng.integers(months // 4, months * 3 // 4))
        index, shocks = index + shift, shocks + shift[:, None, None]
    field = _dressed(rng, shocks)
    index = index + 1.5 * np.sin(np.pi * steps / 6) + 2 * steps / months
    lags[np.isnan(field[0].to_numpy())] = 0
    return Driven(field, pd.Series(index, field.indexes["time"], name="index"), lags)


def _degrees(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    return np.linspace(-57.5, 57.5, shape[0]), np.arange(shape[1]) * 360 / shape[1]


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _smooth(rng: np.random.Generator, shape: tuple[int, ...], cells: float) -> np.ndarray:
    white = rng.standard_normal(shape, np.float32)
    return _standard(gaussian_filter(white, (0, cells, cells), mode="wrap"))


def _dressed(rng: np.random.Generator, values: np.ndarray) -> Any:
    import xarray

    north, east = _degrees((values.shape[1], values.shape[2]))
    steps = np.arange(len(values))[:, None, None]
    values += 15 + 3 * np.sin(np.pi * steps / 6) * north[:, None] / 50
    values += steps / len(values) * (1 + np.cos(np.radians(east)))
    land = _smooth(rng, (1, *values.shape[1:]), values.shape[1] / 8)[0]
    values[:, land > np.quantile(land, 0.85)] = np.nan
    coords = {
        "time": pd.date_range("1960-01-01", periods=len(values), freq="MS"),
        "lat": ("lat", north, {"units": "degrees_north"}),
        "lon": ("lon", east, {"units": "degrees_east"}),
    }
    return xarray.DataArray(values, coords, ("time", "lat", "lon"), "sst", {"units": "degC"})
