"""Pairs that look like two columns of a survey or a register, where no simple model is exact.

The cause is one of several that act together, and it is correlated with the others. The effect is
an amount, a score or a count whose spread follows its level. Both are written down to few digits.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import expit, ndtr

from causal_core.data.synthetic.pairs_mechanisms import cut
from causal_core.data.synthetic.pairs_parts import (
    gaussian_process,
    log_uniform,
    noise,
    pick,
    random_sign,
    rising_warp,
    variable,
)
from causal_core.pairs.estimators import standardised
from causal_core.pairs.sample import Column

_CAUSES = {"amount": 3.5, "span": 2.2, "measure": 1.6, "share": 0.8, "design": 0.9, "groups": 2}


def survey_columns(rng: Generator, rows: int, relation: str) -> tuple[Column, Column]:
    """A cause and its effect; or two effects of one hidden cause; or two unrelated columns."""
    cause, acting = _cause(rng, rows)
    if cause.constant:
        return cause, cause
    if relation == "common cause":
        return _effect(rng, acting), _effect(rng, acting)
    return cause, _effect(rng, acting if relation == "causal" else rng.permutation(acting))


def _cause(rng: Generator, rows: int) -> tuple[Column, np.ndarray]:
    """A cause as it is written down, and on the scale on which it acts."""
    family = pick(rng, _CAUSES)
    if family == "groups":
        count = 2 if rng.random() < 0.5 else round(log_uniform(rng, 2.6, 20))
        shares = rng.dirichlet(np.full(count, log_uniform(rng, 1.5, 40)))
        codes = rng.choice(count, rows, p=shares)
        column = Column(codes.astype(float), "binary" if count == 2 else "categorical")
        return column, standardised(rng.normal(size=count)[codes])
    inner = _lumpy(rng, rows)
    match family:
        case "amount":
            x = np.exp(log_uniform(rng, 0.2, 1.5) * np.clip(inner, -4, 4))
            acting = x ** pick(rng, {0.01: 4, 0.5: 1, 1.0: 0.7})
        case "span":  # ages, dates, years of schooling
            x = rng.beta(log_uniform(rng, 0.9, 2.5), log_uniform(rng, 1, 4), rows)
            x = acting = np.round(x * log_uniform(rng, 5, 150))
        case "measure":
            x = acting = inner
        case "share":
            x = acting = expit(rng.uniform(0.5, 2) * inner + rng.normal(0, 1))
        case _:
            count = round(log_uniform(rng, 4, 200))
            x = acting = (rng.permutation(rows) % count) ** pick(rng, {1.0: 4, 2.0: 1})
    if family in ("amount", "measure", "share"):
        x = _written(rng, x, 0.6)
    return Column(x, "numeric"), standardised(acting)


def _lumpy(rng: Generator, rows: int) -> np.ndarray:
    """A bell that is bent a little, or drawn from several populations, or from few units."""
    x = standardised(rng.normal(size=rows) + rng.uniform(0, 2.5) * variable(rng, rows))
    if rng.random() < 0.2:
        x = x[rng.integers(round(log_uniform(rng, 10, 50)), size=rows)]
        x = x + pick(rng, {0.0: 1, 0.1: 2}) * rng.normal(size=rows)
    return rising_warp(rng, x, rng.uniform(0, 0.5)) if np.ptp(x) else x


def _effect(rng: Generator, x: np.ndarray) -> Column:
    index = np.clip(_index(rng, x), -6, 6)
    match pick(rng, {"amount": 5, "plain": 2, "score": 1.5, "count": 0.8, "event": 0.4}):
        case "amount":
            y = np.exp(log_uniform(rng, 0.12, 1.4) * index)
        case "plain":
            y = index
        case "score":
            y = ndtr(rng.uniform(0.3, 0.9) * index + rng.normal(0, 0.5))
        case "count":
            level = log_uniform(rng, 2, 100) * np.exp(rng.uniform(0.3, 1) * index)
            return Column(rng.poisson(level).astype(float), "numeric")
        case _:
            return Column(cut(rng, index, 2).astype(float), "binary")
    if rng.random() < 0.08:  # the scale ends here
        y = np.minimum(y, np.quantile(y, rng.uniform(0.9, 0.995)))
    return Column(_written(rng, y, 0.3), "numeric")


def _index(rng: Generator, x: np.ndarray) -> np.ndarray:
    """The joint pull of x and of the other causes, which depend on x and change its slope."""
    rows = len(x)
    trend = _trend(rng, x)
    rest = standardised(rng.normal(size=rows) + rng.uniform(0, 1.2) * noise(rng, rows))
    for _ in range(rng.integers(3)):
        other = standardised(rng.normal(0, 0.7) * x + variable(rng, rows))
        if rng.random() < 0.5:
            count = round(log_uniform(rng, 2, 20))
            other = standardised(rng.normal(size=count)[cut(rng, other, count)])
        rest = rest + other * (rng.normal(0, 0.8) + rng.normal(0, 0.2) * trend)
    if rng.random() < 0.3:
        rare = rng.random(rows) < log_uniform(rng, 0.005, 0.1)
        rest = standardised(rest) + rare * random_sign(rng) * rng.exponential(2, rows)
    rest = standardised(rest) * np.exp(rng.normal(0, 0.15) * np.clip(trend, -2.5, 2.5))
    return standardised(trend + log_uniform(rng, *pick(rng, {(0.4, 3.5): 3, (0.1, 4): 1})) * rest)


def _trend(rng: Generator, x: np.ndarray) -> np.ndarray:
    match pick(rng, {"line": 4, "bent": 2, "saturating": 3, "peak": 0.7}):
        case "line":
            trend = x
        case "bent":
            trend = x + rng.uniform(0.1, 0.5) * gaussian_process(rng, x / log_uniform(rng, 0.7, 2))
        case "saturating":
            trend = -np.exp(-(x - x.min()) / log_uniform(rng, 0.7, 6))
        case _:
            trend = -np.sqrt(1 + (x - rng.normal(0.5, 0.6)) ** 2)
    return pick(rng, {1: 0.75, -1: 0.25}) * standardised(trend)


def _written(rng: Generator, x: np.ndarray, coarsest: float) -> np.ndarray:
    """Rounded to a step of at most ``coarsest`` times the spread, or not at all."""
    step = log_uniform(rng, 0.005, coarsest) * np.subtract(*np.quantile(x, [0.84, 0.16])) / 2
    return np.round(x / step) if step > 0 and rng.random() < 0.8 else x
