"""The terms that a system's equations are made of, and the compiled loop that runs them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from causal_core.compiled import kernel

DEPTH = 3
"""The longest lag in any system."""


class Shape(IntEnum):
    LINEAR = 0
    BUMP = 1
    SATURATION = 2
    FOLD = 3
    WAVE = 4
    HINGE = 5
    PRODUCT = 6
    GATE = 7
    XOR = 8
    DISTANCE = 9


class Term(NamedTuple):
    """``weight * (shape(u, v) - offset)``, added to the effect at each step.

    ``u`` is the cause at its lag and ``v``, in a joint shape, the partner at its own. Each is
    divided by its scale and held within ``limit`` of zero.
    """

    effect: int
    cause: int
    weight: float
    shape: int = Shape.LINEAR
    lag: int = 1
    partner: int = -1
    partner_lag: int = 1
    scale: float = 1.0
    partner_scale: float = 1.0
    offset: float = 0.0
    limit: float = np.inf


def term_table(terms: list[Term]) -> np.ndarray:
    """Terms as the record array that `advance` reads."""
    return np.array(list(map(tuple, terms)), dtype=list(Term.__annotations__.items()))


@kernel(inline="always")
def _bend(shape: int, u: float, v: float) -> float:
    if shape == Shape.LINEAR:
        return u
    if shape == Shape.BUMP:
        return np.exp(-0.5 * u * u)
    if shape == Shape.SATURATION:
        return np.tanh(2.0 * u)
    if shape == Shape.FOLD:
        return abs(u)
    if shape == Shape.WAVE:
        return np.sin(1.4 * u)
    if shape == Shape.HINGE:
        return max(u, 0.0)
    if shape == Shape.PRODUCT:
        return u * v
    if shape == Shape.GATE:
        return u if v > 0 else 0.0
    if shape == Shape.XOR:
        return np.sign(u) * np.sign(v)
    return abs(u - v)


@kernel()
def advance(values: np.ndarray, terms: np.ndarray) -> None:
    """Add the terms, in place, to the noise that follows the first `DEPTH` rows."""
    for row in range(DEPTH, len(values)):
        for term in terms:
            u = values[row - term.lag, term.cause] / term.scale
            u, v = min(max(u, -term.limit), term.limit), 0.0
            if term.partner >= 0:
                v = values[row - term.partner_lag, term.partner] / term.partner_scale
                v = min(max(v, -term.limit), term.limit)
            values[row, term.effect] += term.weight * (_bend(term.shape, u, v) - term.offset)
