"""Awkward tables whose fault lies in the noise or the instrument: bursts, holes, meters."""

import numpy as np
from scipy.signal import lfilter

from causal_core.data.synthetic.awkward_parts import (
    CHAIN,
    N_SERIES,
    Case,
    Rng,
    noise,
    plain,
    respond,
    sizes,
)


def outliers(rng: Rng, rows: int) -> Case:
    values = plain(rng, rows)
    return Case(values + (rng.random(values.shape) < 0.01) * rng.normal(0, 15, values.shape))


def common_shocks(rng: Rng, rows: int) -> Case:
    errors = noise(rng, rows)
    shocks = (rng.random(len(errors)) < 0.02) * rng.normal(0, 6, len(errors))
    return Case(respond(rng, errors + shocks[:, None] * rng.uniform(0.7, 1.3, N_SERIES)))


def drifting_noise(rng: Rng, rows: int) -> Case:
    errors = noise(rng, rows)
    level = lfilter([1], [1, -0.9995], rng.standard_normal(len(errors)))
    return Case(respond(rng, errors * np.exp(1.5 * level / level.std())[:, None]))


def burst(rng: Rng, rows: int) -> Case:
    errors = noise(rng, rows)
    errors[_stretch(rng, rows, 0.01)] *= 30
    return Case(respond(rng, errors))


def outage(rng: Rng, rows: int) -> Case:
    """For a while every series is logged as zero."""
    values = plain(rng, rows) + rng.uniform(10, 50, N_SERIES)
    values[_stretch(rng, rows, rng.uniform(0.01, 0.1))] = 0
    return Case(values)


def missing(rng: Rng, rows: int) -> Case:
    return Case(_punch_holes(rng, plain(rng, rows)))


def missing_chain(rng: Rng, rows: int) -> Case:
    return Case(_punch_holes(rng, plain(rng, rows, CHAIN)), CHAIN)


def missing_mediator(rng: Rng, rows: int) -> Case:
    values = plain(rng, rows, CHAIN)
    values[_stretch(rng, rows, 0.55), 1] = np.nan
    return Case(values, CHAIN)


def stuck_sensor(rng: Rng, rows: int) -> Case:
    values, stuck = plain(rng, rows, CHAIN), _stretch(rng, rows, 0.9)
    values[stuck, 1] = values[stuck.start, 1]
    return Case(values, CHAIN)


def daily_meters(rng: Rng, rows: int) -> Case:
    return Case(_meters(rng, rows, np.arange(rows) // 24))


def meters_of_100_rows(rng: Rng, rows: int) -> Case:
    return Case(_meters(rng, rows, np.arange(rows) // 100))


def meters_reset_once(rng: Rng, rows: int) -> Case:
    return Case(_meters(rng, rows, np.arange(rows) > rows * rng.uniform(0.3, 0.7)))


def meters_zero_row(rng: Rng, rows: int) -> Case:
    values = _meters(rng, rows, np.zeros(rows))
    values[rng.integers(rows // 4, rows - 1)] = 0
    return Case(values)


def meters_shifted(rng: Rng, rows: int) -> Case:
    values = _meters(rng, rows, np.zeros(rows))
    values[int(rows * rng.uniform(0.3, 0.7)) :] += np.abs(sizes(rng, 1e4, 1e5))
    return Case(values)


def _meters(rng: Rng, rows: int, period: np.ndarray) -> np.ndarray:
    """Running totals of the system's positive values, from zero in each ``period``."""
    use = np.maximum(plain(rng, rows) + rng.uniform(3, 8, N_SERIES), 0)
    starts = np.flatnonzero(np.diff(period)) + 1
    return np.vstack([part.cumsum(axis=0) for part in np.split(use, starts)])


def _punch_holes(rng: Rng, values: np.ndarray) -> np.ndarray:
    return np.where(rng.random(values.shape) < 0.05, np.nan, values)


def _stretch(rng: Rng, rows: int, share: float) -> slice:
    start = int(rng.uniform(0, 1 - share) * rows)
    return slice(start, start + int(share * rows))
