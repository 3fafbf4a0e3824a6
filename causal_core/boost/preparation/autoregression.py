"""What a variable's own past says of it: short autoregressions, and the filling of missing values."""

import numpy as np

from causal_core.compiled import kernel


def lagged(values: np.ndarray, whole: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Each variable at lags 0 to ``order``, shaped (variables, lags, rows), and which rows are complete.

    ``whole`` marks the rows with that much history. Incomplete rows hold zeros.
    """
    stack = np.zeros((len(values), order + 1, values.shape[1]))
    for lag in range(order + 1):
        stack[:, lag, lag:] = values[:, : values.shape[1] - lag]
    complete = whole & ~np.isnan(stack.sum(axis=1))
    np.copyto(stack, 0.0, where=~complete[:, None, :])
    return stack, complete


def regress_first(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and residual sum of squares of the first variable on the rest, per matrix."""
    past, cross = grams[..., 1:, 1:], grams[..., 1:, :1]
    ridge = 1e-14 * np.trace(past, axis1=-2, axis2=-1)[..., None, None] + 1e-30
    slopes = np.linalg.solve(past + ridge * np.eye(past.shape[-1]), cross)[..., 0]
    return slopes, np.maximum(grams[..., 0, 0] - (slopes * cross[..., 0]).sum(axis=-1), 0.0)


def autoregress(values: np.ndarray, whole: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's slopes on its own lags, and its residuals, NaN where a row is incomplete."""
    stack, complete = lagged(values, whole, order)
    means = stack.sum(axis=2) / np.maximum(complete.sum(axis=1), 1)[:, None]
    stack -= means[:, :, None] * complete[:, None, :]
    slopes, _ = regress_first(stack @ stack.transpose(0, 2, 1))
    residuals = stack[:, 0] - (slopes[:, None, :] @ stack[:, 1:])[:, 0]
    residuals[~complete] = np.nan
    return slopes, residuals


def carry_forward(values: np.ndarray) -> np.ndarray:
    """Each NaN replaced by the value before it: good enough to look for slow patterns in."""
    seen = ~np.isnan(values)
    if seen.all():
        return values
    last = np.maximum.accumulate(np.where(seen, np.arange(values.shape[1]), 0), axis=1)
    last = np.maximum(last, seen.argmax(axis=1)[:, None])
    return np.nan_to_num(np.take_along_axis(values, last, axis=1))


@kernel()
def fill_from_past(
    values: np.ndarray, follows: np.ndarray, memory: np.ndarray, innovations: np.ndarray
) -> None:
    """Replace each NaN by the variable's previous value times its ``memory``, in place.

    ``innovations`` gets each value less that forecast: 0 where it was missing or no row
    comes before it.
    """
    for i in range(len(values)):
        variable, innovation = values[i], innovations[i]
        for t in range(len(variable)):
            forecast = memory[i] * variable[t - 1] if follows[t] else 0.0
            if np.isnan(variable[t]):
                variable[t] = forecast
            innovation[t] = variable[t] - forecast if follows[t] else 0.0
