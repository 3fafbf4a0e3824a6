"""Small tables with the faults of real data, each of which tempts a method into false links."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from causal_core.errors import InputError

_NAMES = [f"x{i}" for i in range(1, 6)]
_ONE_LINK = [(0, 1)]
_CHAIN = [(0, 1), (1, 2)]
_WEIGHT = 0.4
_WARM_UP_ROWS = 50

Rng = np.random.Generator
Keywords = dict[str, str]


def awkward_table(
    kind: str, seed: int, rows: int = 1500
) -> tuple[pd.DataFrame, list[tuple[str, str]], Keywords]:
    """Five series, their true links, and the keywords that `discover` needs for them.

    x1 drives x2 one step later. In "missing-chain" x2 also drives x3. A panel has a "run" column,
    and as many whole runs as fit in ``rows``.
    """
    if kind not in KINDS:
        raise InputError(f"There is no kind {kind!r}; choose one of {', '.join(KINDS)}.")
    values = KINDS[kind](np.random.default_rng(seed), rows)
    frame = pd.DataFrame(values.reshape(-1, len(_NAMES)), columns=_NAMES)
    links = _CHAIN if kind == "missing-chain" else _ONE_LINK
    truth = [(_NAMES[cause], _NAMES[effect]) for cause, effect in links]
    if values.ndim == 2:
        return frame, truth, {}
    frame.insert(0, "run", np.repeat(np.arange(len(values)), values.shape[1]))
    return frame, truth, {"series": "run"}


def _noise(rng: Rng, rows: int, *runs: int) -> np.ndarray:
    return rng.standard_normal((_WARM_UP_ROWS + rows, *runs, len(_NAMES)))


def _respond(rng: Rng, noise: np.ndarray, links: list[tuple[int, int]] = _ONE_LINK) -> np.ndarray:
    """Run the linear system over noise whose first axis is time, and drop the warm-up."""
    weights = np.diag(rng.uniform(0.3, 0.6, len(_NAMES)))
    for link in links:
        weights[link] = _WEIGHT
    values = noise.copy()
    for row in range(1, len(values)):
        values[row] += values[row - 1] @ weights
    return values[_WARM_UP_ROWS:]


def _plain(rng: Rng, rows: int) -> np.ndarray:
    return _respond(rng, _noise(rng, rows))


def _sizes(rng: Rng, low: float, high: float) -> np.ndarray:
    """A size for each series, with a random sign."""
    return rng.uniform(low, high, len(_NAMES)) * rng.choice((-1, 1), len(_NAMES))


def _trends(rng: Rng, rows: int) -> np.ndarray:
    clock = np.linspace(0, 1, rows)[:, None]
    return _plain(rng, rows) + clock * _sizes(rng, 4, 12) + clock**2 * _sizes(rng, 0, 4)


def _seasons(rng: Rng, rows: int) -> np.ndarray:
    values = _plain(rng, rows)
    for period in (24, 168):
        turns = np.arange(rows)[:, None] / period + rng.random(len(_NAMES))
        values += _sizes(rng, 1, 3) * np.sin(2 * np.pi * turns)
    return values


def _random_walks(rng: Rng, rows: int) -> np.ndarray:
    steps = rng.standard_normal((rows, len(_NAMES)))
    steps[1:, 1] += _WEIGHT * steps[:-1, 0]
    return steps.cumsum(axis=0)


def _level_shift(rng: Rng, rows: int) -> np.ndarray:
    values = _plain(rng, rows)
    values[int(rows * rng.uniform(0.3, 0.7)) :] += _sizes(rng, 3, 6)
    return values


def _outliers(rng: Rng, rows: int) -> np.ndarray:
    values = _plain(rng, rows)
    return values + (rng.random(values.shape) < 0.01) * rng.normal(0, 15, values.shape)


def _binary_cause(rng: Rng, rows: int) -> np.ndarray:
    noise = _noise(rng, rows)
    switch = (rng.random(len(noise)) < 0.3).astype(float)
    noise[1:, 1] += 2 * _WEIGHT * switch[:-1]
    values = _respond(rng, noise, links=[])
    values[:, 0] = switch[_WARM_UP_ROWS:]
    return values


def _common_shocks(rng: Rng, rows: int) -> np.ndarray:
    noise = _noise(rng, rows)
    shocks = (rng.random(len(noise)) < 0.02) * rng.normal(0, 6, len(noise))
    return _respond(rng, noise + shocks[:, None] * rng.uniform(0.7, 1.3, len(_NAMES)))


def _punch_holes(rng: Rng, values: np.ndarray) -> np.ndarray:
    return np.where(rng.random(values.shape) < 0.05, np.nan, values)


def _panel(rng: Rng, rows: int, length: int, correlation: float = 0.0) -> np.ndarray:
    """Runs by rows by series, with each series at a level of its own in each run."""
    noise = _noise(rng, length, max(rows // length, 1))
    shared = rng.standard_normal((*noise.shape[:2], 1))
    values = _respond(rng, np.sqrt(1 - correlation) * noise + np.sqrt(correlation) * shared)
    levels = rng.normal(0, 3, values.shape[1:]) + rng.normal(0, 3, (values.shape[1], 1))
    return (values + levels).swapaxes(0, 1)


def _panel_trends(rng: Rng, rows: int) -> np.ndarray:
    values = _panel(rng, rows, 30)
    slopes = rng.normal(0, 0.2, (len(values), 1, 1)) * rng.uniform(0.7, 1.3, len(_NAMES))
    return values + slopes * np.arange(30)[:, None]


KINDS: dict[str, Callable[[Rng, int], np.ndarray]] = {
    "trends": _trends,
    "seasons": _seasons,
    "random-walks": _random_walks,
    "level-shift": _level_shift,
    "outliers": _outliers,
    "binary-cause": _binary_cause,
    "panel-levels": lambda rng, rows: _panel(rng, rows, 250),
    "missing": lambda rng, rows: _punch_holes(rng, _plain(rng, rows)),
    "common-shocks": _common_shocks,
    "panel-short": lambda rng, rows: _panel(rng, rows, 15, correlation=0.6),
    "panel-trends": _panel_trends,
    "missing-chain": lambda rng, rows: _punch_holes(rng, _respond(rng, _noise(rng, rows), _CHAIN)),
}
