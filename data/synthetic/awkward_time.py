"""Awkward tables whose fault depends on time alone: trends, seasons, shifts, and runs' levels."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from causal_core.data.synthetic.awkward_parts import (
    N_SERIES,
    WEIGHT,
    Case,
    Rng,
    panel,
    plain,
    sizes,
)


def trends(rng: Rng, rows: int) -> Case:
    time = np.linspace(0, 1, rows)[:, None]
    return Case(plain(rng, rows) + time * sizes(rng, 4, 12) + time**2 * sizes(rng, 0, 4))


def seasons(rng: Rng, rows: int) -> Case:
    values = plain(rng, rows)
    for period in (24, 168):
        turns = np.arange(rows)[:, None] / period + rng.random(N_SERIES)
        values += sizes(rng, 1, 3) * np.sin(2 * np.pi * turns)
    return Case(values)


def random_walks(rng: Rng, rows: int) -> Case:
    steps = rng.standard_normal((rows, N_SERIES))
    steps[1:, 1] += WEIGHT * steps[:-1, 0]
    return Case(steps.cumsum(axis=0))


def level_shift(rng: Rng, rows: int) -> Case:
    values = plain(rng, rows)
    values[int(rows * rng.uniform(0.3, 0.7)) :] += sizes(rng, 3, 6)
    return Case(values)


def daylight_saving(rng: Rng, rows: int) -> Case:
    """Office hours by the local clock, which moves by an hour twice a year."""
    start = pd.Timestamp("2022-01-01", tz="Europe/Berlin") + pd.Timedelta(days=rng.integers(365))
    times = pd.date_range(start, periods=rows, freq="h")
    opens = rng.integers(7, 10, N_SERIES)
    hour, weekday = times.hour.to_numpy()[:, None], times.day_of_week.to_numpy()[:, None]
    at_work = (hour >= opens) & (hour < opens + 9) & (weekday < 5)
    return Case(plain(rng, rows) + at_work * sizes(rng, 3, 8), times=times)


def summers(rng: Rng, rows: int) -> Case:
    """June to September of monthly series that have a season."""
    times = pd.date_range("1700-01-01", periods=3 * rows, freq="MS")
    turns = np.arange(3 * rows)[:, None] / 12 + rng.random(N_SERIES)
    values = plain(rng, 3 * rows) + sizes(rng, 3, 8) * np.sin(2 * np.pi * turns)
    kept = times.month.isin([6, 7, 8, 9])
    return Case(values[kept], times=times[kept])


def sine_and_hinge(rng: Rng, rows: int) -> Case:
    """Daily temperature, and heating that starts below a threshold."""
    values = plain(rng, rows, links=())
    values[:, 0] = 2 * values[:, 0] + 10 * np.sin(
        2 * np.pi * (np.arange(rows) / 365.25 + rng.random())
    )
    values[1:, 1] += np.maximum(3 - values[:-1, 0], 0)
    return Case(values, times=pd.date_range("2020-01-01", periods=rows))


def panel_levels(rng: Rng, rows: int) -> Case:
    return Case(panel(rng, rows, 250))


def panel_short(rng: Rng, rows: int) -> Case:
    return Case(panel(rng, rows, 15, correlation=0.6))


def panel_memory(rng: Rng, rows: int) -> Case:
    return Case(panel(rng, rows, 15, correlation=0.6, memory=(0.85, 0.85)))


def panel_trends(rng: Rng, rows: int) -> Case:
    values = panel(rng, rows, 30)
    slopes = rng.normal(0, 0.2, (len(values), 1, 1)) * rng.uniform(0.7, 1.3, N_SERIES)
    return Case(values + slopes * np.arange(30)[:, None])


def panel_course(rng: Rng, rows: int) -> Case:
    """Ten long runs that all follow one rough course."""
    values = panel(rng, rows, rows // 10)
    course = lfilter([1], [1, -0.8], rng.standard_normal(values.shape[1]))
    return Case(values + course[:, None] * sizes(rng, 0.7, 1.3))
