"""Awkward tables whose link is hard to see: rare, confined to some rows, or under control."""

import numpy as np

from causal_core.data.synthetic.awkward_parts import (
    WARM_UP_ROWS,
    WEIGHT,
    Case,
    Rng,
    noise,
    plain,
    respond,
)


def binary_cause(rng: Rng, rows: int) -> Case:
    errors = noise(rng, rows)
    switch = (rng.random(len(errors)) < 0.3).astype(float)
    errors[1:, 1] += 2 * WEIGHT * switch[:-1]
    values = respond(rng, errors, links=())
    values[:, 0] = switch[WARM_UP_ROWS:]
    return Case(values)


def local_link(rng: Rng, rows: int) -> Case:
    """A link at lag 12, in the middle fifth of the rows alone."""
    values = plain(rng, rows, links=())
    values[:, 1] += WEIGHT * np.roll(values[:, 0], 12) * _middle(rows)
    return Case(values)


def local_effect(rng: Rng, rows: int) -> Case:
    values = plain(rng, rows)
    values[~_middle(rows), 1] = 0
    return Case(values)


def local_cause(rng: Rng, rows: int) -> Case:
    values = plain(rng, rows)
    values[~_middle(rows), 0] = np.nan
    return Case(values)


def rare_events(rng: Rng, rows: int) -> Case:
    """Twelve events, each followed twelve rows later by a jump of 20 times the noise."""
    errors, events = noise(rng, rows), _events(rng, rows, 12)
    errors[WARM_UP_ROWS:, 1] += 20 * np.roll(events, 12)
    values = respond(rng, errors, links=())
    values[:, 0] = events
    return Case(values)


def spikes(rng: Rng, rows: int) -> Case:
    """Two series: forty spikes in one, each followed by a jump in the other."""
    values, events = plain(rng, rows, links=())[:, :2], _events(rng, rows, 40)
    return Case(values + 10 * np.c_[events, np.roll(events, 1)])


def feedback(rng: Rng, rows: int) -> Case:
    """A heater, x1, that a controller sets against the last temperature, x2."""
    values, errors = plain(rng, rows, links=()), rng.standard_normal((rows, 2))
    for row in range(1, rows):
        heater, temperature = values[row - 1, :2]
        values[row, :2] = errors[row] * (0.2, 1) + (
            -1.5 * temperature,
            0.9 * temperature + 0.3 * heater,
        )
    return Case(values, ((0, 1), (1, 0)))


def _events(rng: Rng, rows: int, count: int) -> np.ndarray:
    return np.bincount(rng.choice(rows - 20, count, replace=False), minlength=rows).astype(float)


def _middle(rows: int) -> np.ndarray:
    return np.abs(np.arange(rows) / rows - 0.5) < 0.1
