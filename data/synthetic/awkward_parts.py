"""What every awkward table is made from: a linear system of five series, or runs of one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

N_SERIES = 5
WEIGHT = 0.4
WARM_UP_ROWS = 50
ONE_LINK = ((0, 1),)
CHAIN = ((0, 1), (1, 2))

Rng = np.random.Generator
Links = Sequence[tuple[int, int]]


class Case(NamedTuple):
    """``values`` is rows by series, or for a panel runs by rows by series."""

    values: np.ndarray
    links: Links = ONE_LINK
    times: pd.DatetimeIndex | None = None


def noise(rng: Rng, rows: int, *runs: int, correlation: float = 0.0) -> np.ndarray:
    own = rng.standard_normal((WARM_UP_ROWS + rows, *runs, N_SERIES))
    if not runs:
        return own
    shared = rng.standard_normal((*own.shape[:2], 1))
    return np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared


def respond(
    rng: Rng, errors: np.ndarray, links: Links = ONE_LINK, memory: tuple[float, float] = (0.3, 0.6)
) -> np.ndarray:
    """Run the system over noise whose first axis is time. Causes come before their effects."""
    values = errors.copy()
    for effect, own in enumerate(rng.uniform(*memory, N_SERIES)):
        for cause in (cause for cause, other in links if other == effect):
            values[1:, ..., effect] += WEIGHT * values[:-1, ..., cause]
        values[..., effect] = lfilter([1], [1, -own], values[..., effect], axis=0)
    return values[WARM_UP_ROWS:]


def plain(rng: Rng, rows: int, links: Links = ONE_LINK) -> np.ndarray:
    return respond(rng, noise(rng, rows), links)


def sizes(rng: Rng, low: float, high: float) -> np.ndarray:
    """A size for each series, with a random sign."""
    return rng.uniform(low, high, N_SERIES) * rng.choice((-1, 1), N_SERIES)


def panel(
    rng: Rng,
    rows: int,
    length: int,
    correlation: float = 0.0,
    memory: tuple[float, float] = (0.3, 0.6),
) -> np.ndarray:
    """Runs by rows by series, with each series at a level of its own in each run."""
    errors = noise(rng, length, max(rows // length, 1), correlation=correlation)
    values = respond(rng, errors, memory=memory)
    levels = rng.normal(0, 3, values.shape[1:]) + rng.normal(0, 3, (values.shape[1], 1))
    return (values + levels).swapaxes(0, 1)
