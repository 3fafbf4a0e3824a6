"""The time scale at which the series act on each other, where the rows are far closer than that."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import chdtrc

from causal_core.boost.preparation.autoregression import carry_forward
from causal_core.boost.structure.innovations import delayed, innovations, softened
from causal_core.tables.rows import Rows

_SMOOTH = 0.01
_FEWEST_MEANS = 150
_CLOSER, _CLOSE_ENOUGH = 3.0, 0.15


def is_smooth(raw: np.ndarray, rows: Rows) -> np.ndarray:
    """The series whose last value foretells nearly all of the next."""
    moves = np.nan_to_num(np.diff(raw, axis=1)) * rows.has_history(1)[1:]
    return np.einsum("it,it->i", moves, moves) < _SMOOTH * np.nansum(raw * raw, axis=1)


def choose_step(smooth: np.ndarray, rows: Rows) -> int:
    """The rows to take means over: 1, unless some smooth series share far more in means."""
    steps = [1]
    while len(rows) // (step := 2 * steps[-1]) >= _FEWEST_MEANS:
        if 2 * rows.has_history(3 * step).sum() < len(rows):
            break
        steps.append(step)
    if len(smooth) < 2 or len(steps) == 1:
        return 1
    closest = np.array([np.median(closeness(smooth, rows, step).max(axis=1)) for step in steps])
    if closest.max() < max(_CLOSER * closest[0], _CLOSE_ENOUGH):
        return 1
    return steps[np.argmax(closest > 0.8 * closest.max())]


def closeness(raw: np.ndarray, rows: Rows, step: int) -> np.ndarray:
    """What each two series' means share within two steps, beyond chance."""
    shocks = softened(coarse_shocks(raw, rows, step)[:, ::step])
    count = shocks.shape[1]
    now, *past = ((shocks @ delayed(shocks, lag).T / count) ** 2 for lag in range(3))
    shared = now + (sum(past) + np.transpose(sum(past))) - (10 + 2 * np.log(len(raw))) / count
    return np.maximum(shared, 0) * (1 - np.eye(len(raw)))


def coarse_p_values(raw: np.ndarray, rows: Rows, step: int) -> np.ndarray:
    """A robust test of the same."""
    shocks = softened(coarse_shocks(raw, rows, step)[:, ::step])
    now, *past = (
        (shocks @ moved.T) ** 2 / (shocks**2 @ moved.T**2 + 1e-9)
        for moved in (delayed(shocks, lag) for lag in range(3))
    )
    evidence = now + (sum(past) + np.transpose(sum(past)))
    return chdtrc(5, evidence * (1 - np.eye(len(raw))))


def coarse_shocks(raw: np.ndarray, rows: Rows, step: int) -> np.ndarray:
    """The innovations of the means over the ``step`` rows up to each."""
    means = uniform_filter1d(carry_forward(raw), step, axis=1, origin=(step - 1) // 2)
    return np.where(rows.has_history(3 * step - 1), innovations(means, rows, 2, step), np.nan)
