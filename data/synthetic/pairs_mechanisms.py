"""The ways in which a synthetic cause makes its effect, and in which both are then recorded."""

import numpy as np
from numpy.random import Generator

from causal_core.data.synthetic.pairs_parts import (
    curve,
    gaussian_process,
    log_uniform,
    noise,
    pick,
    positive,
    power_law,
    random_sign,
    rising_warp,
    variable,
)
from causal_core.pairs.estimators import mid_ranks, standardised

MECHANISMS = {
    "linear": 2.4,
    "additive": 3.0,
    "location-scale": 2.2,
    "multiplicative": 1.2,
    "post-nonlinear": 1.2,
    "input noise": 0.8,
    "non-additive": 5.0,
    "many causes": 1.2,
}


def effect_of(
    rng: Generator, x: np.ndarray, mechanism: str, hidden: np.ndarray | None = None
) -> np.ndarray:
    """A standardised effect of x. ``hidden`` is a further cause, which joins the noise."""
    rows = len(x)
    error = noise(rng, rows)
    if hidden is not None and mechanism != "non-additive":
        error = standardised(error + log_uniform(rng, 0.3, 2) * curve(rng, hidden))
    level = log_uniform(rng, 0.08, 1.2) if rng.random() < 0.75 else log_uniform(rng, 0.02, 4)
    match mechanism:
        case "linear":
            y = random_sign(rng) * x + log_uniform(rng, 0.25, 4) * error
        case "additive":
            y = curve(rng, x) + level * error
        case "location-scale":
            mean = curve(rng, x)
            y = mean + level * _noise_scale(rng, x, mean) * error
        case "multiplicative":
            mean = curve(rng, x, pick(rng, {"sigmoid": 2, None: 3}))
            mean = mean + rng.normal(0, 1.5) if rng.random() < 0.5 else positive(rng, mean)
            y = mean * (rng.random(rows) if rng.random() < 0.4 else positive(rng, error))
        case "post-nonlinear":
            inner = standardised(curve(rng, x) + level * error)
            y = curve(rng, inner, pick(rng, {"sigmoid": 1, "rising": 1, "law": 1.5}))
        case "input noise":
            y = curve(rng, standardised(x + min(level, 1.5) * error))
            y = y + log_uniform(rng, 0.02, 0.5) * noise(rng, rows)
        case "non-additive":
            reach = log_uniform(rng, 0.6, 6)
            others = [error] if hidden is None else [error, hidden]
            scaled = [other / reach / log_uniform(rng, 1.2, 50) for other in others]
            y = gaussian_process(rng, x / reach, *scaled)
        case _:
            mean, other = curve(rng, x), variable(rng, rows)
            y = mean + level * (error + rng.normal() * curve(rng, other))
            y = y + rng.normal(0, 0.35) * mean * other
    return standardised(y)


def _noise_scale(rng: Generator, x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """A noise level that follows the mean, the input, or some other function of the input."""
    driver = pick(rng, {"mean": 2, "input": 1, "other": 1.5})
    along = mean if driver == "mean" else x if driver == "input" else curve(rng, x)
    if rng.random() < 0.55:
        scale = positive(rng, random_sign(rng) * along)
    else:
        scale = np.exp(rng.normal(0, 0.5) * np.clip(along, -3, 3))
    return scale / scale.mean()


def recorded(rng: Generator, x: np.ndarray, care: float) -> np.ndarray:
    """A column as an instrument gives it: on another scale, with outliers, clipped, rounded.

    ``care`` is the chance that the column is spared all of these.
    """
    if rng.random() < care:
        return x
    if rng.random() < 0.15:
        x = standardised(power_law(rng, x)) if rng.random() < 0.6 else rising_warp(rng, x, 0.6)
    if rng.random() < 0.15:
        wrong = rng.random(len(x)) < log_uniform(rng, 0.002, 0.04)
        x = x + wrong * rng.standard_t(3, len(x)) * log_uniform(rng, 1, 5)
    if rng.random() < 0.06:
        x = np.minimum(x, np.quantile(x, rng.uniform(0.8, 0.99)))
    if rng.random() < 0.75:
        step = log_uniform(rng, 0.003, 0.9)
        x = np.round(x / step + rng.random())
    return x


def graded(rng: Generator, x: np.ndarray) -> np.ndarray:
    """A column as people sum it up: in ranks, in equally full groups, or as a rating."""
    count = round(log_uniform(rng, 2, 12))
    match pick(rng, {"ranks": 1.5, "percentiles": 1, "groups": 4, "rating": 3}):
        case "ranks":
            return mid_ranks(x)
        case "percentiles":
            return np.floor(100 * mid_ranks(x))
        case "groups":
            return np.floor(count * mid_ranks(x))
        case _:
            steps = count / rng.uniform(2.5, 5) * (standardised(x) + rng.normal(0, 0.4))
            return np.clip(np.floor(steps + count / 2), 0, count - 1)


def category_count(rng: Generator, kind: str) -> int:
    return 2 if kind == "binary" else round(log_uniform(rng, 2.6, 30))


def cut(rng: Generator, x: np.ndarray, count: int) -> np.ndarray:
    """Codes from cutting x at uneven quantiles, or into even widths."""
    if count > 2 and rng.random() < 0.4:
        low, high = np.quantile(x, [0.005, 0.995])
        edges = np.linspace(low, high, count + 1)[1:-1]
    else:
        shares = rng.dirichlet(np.full(count, log_uniform(rng, 1.5, 20)))
        edges = np.quantile(x, np.cumsum(shares)[:-1])
    return np.searchsorted(edges, x)


def choice_given(rng: Generator, x: np.ndarray, count: int) -> np.ndarray:
    """Categories whose log odds are each some function of x."""
    strength = log_uniform(rng, 0.4, 4)
    pulls = np.array([curve(rng, x) for _ in range(min(count, 4))])
    odds = strength * rng.normal(size=(count, len(pulls))) @ pulls / np.sqrt(len(pulls))
    return np.argmax(odds + rng.normal(0, 0.8, (count, 1)) + rng.gumbel(size=odds.shape), axis=0)
