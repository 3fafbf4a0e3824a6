"""Pairs that look like field data rather than like a textbook's equations.

Measured effects are mostly amounts, shares and counts. They follow a mild trend in the cause or in
its logarithm, and sum many other influences: some bell-shaped, some shared by a site or a batch.
Causes are as often lumpy, bounded or set by design as they are smooth.
"""

import numpy as np
from numpy.random import Generator

from causal_core.data.synthetic.pairs_parts import (
    curve,
    gaussian_process,
    log_uniform,
    noise,
    pick,
    positive,
    random_sign,
    variable,
)
from causal_core.pairs.estimators import standardised


def field_cause(rng: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A cause as it is recorded, and on the scale on which it acts."""
    match pick(rng, {"amount": 4, "span": 2.5, "design": 1.2, "sites": 1.2, "any": 2.5}):
        case "amount":
            inner = standardised(rng.normal(size=rows) + rng.uniform(0, 2) * variable(rng, rows))
            x = np.exp(log_uniform(rng, 0.15, 1.6) * np.clip(inner, -4, 4))
            return standardised(x), standardised(x ** pick(rng, {0.01: 3, 0.5: 1, 1.0: 1.5}))
        case "span":  # ages, dates, heights above the sea
            x = rng.beta(log_uniform(rng, 0.8, 2.5), log_uniform(rng, 1, 4), rows)
            x = np.round(x * log_uniform(rng, 8, 300))
        case "design":
            count = round(log_uniform(rng, 3, 40))
            x = (rng.permutation(rows) % count / count) ** pick(rng, {1: 3, 2: 1})
        case "sites":
            count = round(log_uniform(rng, 5, 60))
            site = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 1.5)))
            x = variable(rng, count)[site] + pick(rng, {0.0: 1, 0.1: 1}) * rng.normal(size=rows)
        case _:
            x = variable(rng, rows)
    return standardised(x), standardised(x)


def field_effect(rng: Generator, x: np.ndarray, hidden: np.ndarray | None = None) -> np.ndarray:
    """A standardised effect of x. ``hidden`` is a further cause, which joins the noise."""
    trend = _trend(rng, x)
    error = _influences(rng, x)
    if hidden is not None:
        error = standardised(error + rng.normal(0, 0.7) * hidden)
    if rng.random() < 0.45:
        error = error * np.exp(rng.normal(0.1, 0.22) * np.clip(trend, -2.5, 2.5))
    index = standardised(trend + log_uniform(rng, *pick(rng, {(0.3, 3): 4, (0.08, 5): 1})) * error)
    index = np.clip(index, -7, 7)
    match pick(rng, {"plain": 3.2, "amount": 4.3, "share": 1, "count": 0.7, "floor": 0.8}):
        case "amount":
            index = np.exp(log_uniform(rng, 0.15, 1.5) * index)
        case "share":
            index = np.tanh(rng.uniform(0.2, 0.8) * index + rng.normal(0, 0.6))
        case "count":
            index = rng.poisson(log_uniform(rng, 1, 60) * np.exp(rng.uniform(0.3, 1) * index))
        case "floor":
            index = np.logaddexp(0, log_uniform(rng, 1, 20) * (index + rng.uniform(0, 2)))
    return standardised(index)


def _trend(rng: Generator, x: np.ndarray) -> np.ndarray:
    match pick(rng, {"line": 4, "bent": 2, "saturating": 2.5, "any": 1}):
        case "line":
            trend = x
        case "bent":
            trend = x + rng.uniform(0.1, 0.6) * gaussian_process(rng, x / log_uniform(rng, 0.6, 2))
        case "saturating":
            above = positive(rng, x)
            trend = (
                np.log(above) if rng.random() < 0.5 else -np.exp(-above / log_uniform(rng, 0.5, 3))
            )
        case _:
            trend = curve(rng, x)
    return pick(rng, {1: 0.7, -1: 0.3}) * standardised(trend)


def _influences(rng: Generator, x: np.ndarray) -> np.ndarray:
    """Noise, part of which may be shared by rows with like values of the cause."""
    rows = len(x)
    error = rng.normal(size=rows) + pick(rng, {0.0: 1, 1.0: 1, 3.0: 1}) * noise(rng, rows)
    if rng.random() < 0.3:  # now and then something else goes wrong
        rare = rng.random(rows) < log_uniform(rng, 0.01, 0.2)
        error = standardised(error) + rare * random_sign(rng) * rng.exponential(2, rows)
    error = standardised(error)
    if rng.random() < 0.4:
        count = round(log_uniform(rng, 2, 50))
        nearness = x + log_uniform(rng, 0.1, 3) * rng.normal(size=rows)
        batch = np.argsort(np.argsort(nearness)) * count // rows
        error = error + log_uniform(rng, 0.2, 1.5) * rng.normal(size=count)[batch]
    return standardised(error)
