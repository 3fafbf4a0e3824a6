"""Random distributions and random functions, from which synthetic pairs are assembled."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from causal_core.pairs.estimators import standardised


def pick[T](rng: Generator, weights: Mapping[T, float]) -> T:
    """One key, drawn in proportion to its weight."""
    bounds = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(bounds, rng.random() * bounds[-1]))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


def gaussian_process(rng: Generator, *inputs: np.ndarray) -> np.ndarray:
    """A draw from a Gaussian process of unit length scale, by random Fourier features."""
    count = 40
    angles = rng.normal(size=(count, len(inputs))) @ np.array(inputs)
    angles += rng.uniform(0, 2 * np.pi, (count, 1))
    # Single precision is ten times as quick, and its error is far below any noise added later.
    return rng.normal(size=count) @ np.cos(angles.astype(np.float32)) * np.sqrt(2 / count)


def rising_warp(rng: Generator, x: np.ndarray, strength: float) -> np.ndarray:
    """A smooth rising function of x, whose log slope is a Gaussian process."""
    grid = np.linspace(x.min(), x.max(), 160)
    log_slope = strength * gaussian_process(rng, grid / log_uniform(rng, 0.4, 3))
    return standardised(np.interp(x, grid, np.cumsum(np.exp(log_slope))))


def variable(rng: Generator, rows: int) -> np.ndarray:
    """A standardised draw from a random distribution, fit to be a cause."""
    family = pick(
        rng,
        {"normal": 3, "warped": 4, "mixture": 2.5, "uniform": 1.5, "beta": 1.5, "skewed": 2.5}
        | {"heavy": 0.8, "cycle": 0.4, "outcome": 2.5},
    )
    return _draw(rng, rows, family)


def noise(rng: Generator, rows: int) -> np.ndarray:
    """A standardised draw from a random distribution, most often a bell."""
    family = pick(
        rng,
        {"normal": 6, "warped": 2.5, "uniform": 1.5, "skewed": 1.5, "heavy": 1.5, "mixture": 0.6},
    )
    return _draw(rng, rows, family)


def _draw(rng: Generator, rows: int, family: str) -> np.ndarray:
    match family:
        case "normal":
            values = rng.normal(size=rows)
        case "warped":
            values = rising_warp(rng, rng.normal(size=rows), log_uniform(rng, 0.3, 1.8))
        case "mixture":
            count = rng.integers(2, 6)
            part = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 2.0)))
            centres = rng.normal(size=count) * rng.uniform(0.5, 3.5)
            values = rng.normal(centres[part], rng.lognormal(0, 0.45, count)[part])
        case "uniform":
            values = rng.random(rows)
        case "beta":
            values = rng.beta(log_uniform(rng, 0.7, 5), log_uniform(rng, 0.7, 5), rows)
        case "skewed" if rng.random() < 0.5:
            values = rng.gamma(log_uniform(rng, 0.7, 10), size=rows)
        case "skewed":
            values = rng.lognormal(0, log_uniform(rng, 0.2, 1.2), rows)
        case "heavy" if rng.random() < 0.5:
            values = rng.laplace(size=rows)
        case "heavy":
            values = rng.standard_t(rng.uniform(2.5, 8), rows)
        case "cycle":
            values = np.sin(rng.uniform(0, 2 * np.pi, rows))
            values += rng.normal(0, rng.uniform(0.1, 0.7), rows)
        case _:  # most causes are themselves the outcome of something
            values = curve(rng, variable(rng, rows))
            values = values + log_uniform(rng, 0.1, 1) * noise(rng, rows)
    return random_sign(rng) * standardised(values)


def curve(rng: Generator, x: np.ndarray, family: str | None = None) -> np.ndarray:
    """A random function of a standardised x, standardised in turn."""
    family = family or pick(
        rng,
        {"line": 2, "process": 4, "sigmoid": 2.5, "rising": 1.5, "law": 2}
        | {"polynomial": 1, "hinge": 0.7, "wave": 0.3},
    )
    match family:
        case "line":
            values = x
        case "process":
            values = gaussian_process(rng, x / log_uniform(rng, 0.35, 3))
        case "sigmoid":
            inner = log_uniform(rng, 0.5, 4) * (x + rng.uniform(-1.6, 1.6))
            values = inner / (1 + np.abs(inner)) if rng.random() < 0.6 else np.tanh(inner / 2)
        case "rising":
            values = rising_warp(rng, x, rng.uniform(0.3, 1.5))
        case "law":
            values = power_law(rng, random_sign(rng) * x)
        case "polynomial":
            values = np.polyval(rng.normal(size=4) * [0.3 * rng.integers(2), 0.6, 1, 0], x)
        case "hinge":
            values = (
                np.maximum(x - np.quantile(x, rng.uniform(0.15, 0.85)), 0) + rng.normal(0, 0.4) * x
            )
        case _:
            values = np.sin(rng.uniform(0.8, 3.5) * x + rng.uniform(0, 7)) + rng.normal(0, 0.5) * x
    return random_sign(rng) * standardised(values)


def positive(rng: Generator, x: np.ndarray) -> np.ndarray:
    """A standardised x moved so that it lies above zero, near or far."""
    return x - x.min() + log_uniform(rng, 0.05, 3)


def power_law(rng: Generator, x: np.ndarray) -> np.ndarray:
    """A rising power, logarithm or exponential: the commonest laws of nature."""
    power = pick(rng, {-1.0: 0.7, 0.0: 2, 0.5: 2, 1.5: 1, 2.0: 2, 3.0: 1, np.inf: 1})
    if power == np.inf:
        return np.exp(rng.uniform(0.2, 1) * np.minimum(x, 5))
    base = positive(rng, x)
    return np.log(base) if power == 0 else base**power / power
