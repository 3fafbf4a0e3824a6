"""Linear autoregressions: of each variable on its own past, and of all on the past of all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_core.boost.preparation.loudness import quiet_weights
from causal_core.compiled import kernel
from causal_core.tables.rows import Rows

OWN_LAGS = 3
# A variable that keeps this share of its last value wanders far by itself.
LONG_MEMORY = 0.75


def own_order(rows: Rows) -> int:
    """`OWN_LAGS`, or 1 where gaps leave fewer than half of the rows that much history."""
    return OWN_LAGS if 2 * np.count_nonzero(rows.has_history(OWN_LAGS)) >= len(rows) else 1


def lagged(values: np.ndarray, whole: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Lags 0 to ``order``, shaped (variables, lags, rows), and which rows are complete.

    ``whole`` marks the rows with that much history. Incomplete rows hold zeros.
    """
    stack = np.zeros((len(values), order + 1, values.shape[1]))
    for lag in range(order + 1):
        stack[:, lag, lag:] = values[:, : values.shape[1] - lag]
    complete = whole & ~np.isnan(stack.sum(axis=1))
    np.copyto(stack, 0.0, where=~complete[:, None, :])
    return stack, complete


def regress_first(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and residual sum of squares of the first column on the rest, per matrix."""
    past, cross = grams[..., 1:, 1:], grams[..., 1:, :1]
    ridge = 1e-14 * np.trace(past, axis1=-2, axis2=-1)[..., None, None] + 1e-30
    slopes = np.linalg.solve(past + ridge * np.eye(past.shape[-1]), cross)[..., 0]
    return slopes, np.maximum(grams[..., 0, 0] - (slopes * cross[..., 0]).sum(axis=-1), 0.0)


def autoregress(values: np.ndarray, rows: Rows, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's slopes on its own lags, and its residuals, NaN where a row is incomplete."""
    stack, complete = lagged(values, rows.has_history(order), order)
    means = stack.sum(axis=2) / np.maximum(complete.sum(axis=1), 1)[:, None]
    stack -= means[:, :, None] * complete[:, None, :]
    slopes, _ = regress_first(stack @ stack.transpose(0, 2, 1))
    residuals = stack[:, 0] - (slopes[:, None, :] @ stack[:, 1:])[:, 0]
    residuals[~complete] = np.nan
    return slopes, residuals


def own_memory(values: np.ndarray, rows: Rows) -> np.ndarray:
    """Each variable's slope on its previous value; across its usual gap, if it mostly has one."""
    slopes, residuals = autoregress(values, rows, 1)
    memory, seen = np.clip(slopes[:, 0], -1, 1), ~np.isnan(values)
    for i in np.flatnonzero(4 * (~np.isnan(residuals)).sum(axis=1) < seen.sum(axis=1)):
        at = np.flatnonzero(seen[i])
        gap = int(np.bincount(np.diff(at), minlength=2).argmax())
        at = at[rows.has_history(gap)[at] & seen[i, at - gap]]
        if gap > 1 and len(at) > 2:
            now, before = (each - each.mean() for each in (values[i, at], values[i, at - gap]))
            memory[i] = np.clip(now @ before / (before @ before + 1e-12), 0, 1) ** (1 / gap)
    return memory


def bounded(values: np.ndarray) -> np.ndarray:
    """Centred, of unit variance, with the tails pulled in, and 0 where missing."""
    values = np.where(np.isnan(values), 0.0, values)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.sqrt(np.einsum("it,it->i", values, values) / values.shape[1])[:, None] + 1e-9
    np.clip(values, -4, 4, out=values)
    values -= values.mean(axis=1, keepdims=True)
    return values


def noise_spectrum(values: np.ndarray, rows: Rows, frequencies: Sequence[float]) -> np.ndarray:
    """The sum of squares that a term of each frequency explains by chance, for each variable."""
    slopes, residuals = autoregress(values, rows, own_order(rows))
    for i, weight in quiet_weights(values).items():
        residuals[i] *= np.sqrt(weight)
    counts = np.maximum(np.count_nonzero(~np.isnan(residuals), axis=1), 1)
    turns = np.outer(frequencies, np.arange(1, slopes.shape[1] + 1))
    gain = np.abs(1 - np.exp(2j * np.pi * turns) @ slopes.T) ** 2
    return (np.nansum(residuals**2, axis=1) / counts + 1e-20) / (gain + 1e-12)


def stack_lags(values: np.ndarray, at: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    """All variables in the rows ``at``, then all at the first of ``lags``, and so on."""
    return np.vstack([np.take(values, at - lag, axis=1) for lag in (0, *lags)])


@dataclass(frozen=True)
class VectorAutoregression:
    """Least squares of ``count`` variables on all their lags, given as by `stack_lags`.

    ``inverse`` is that of the lags' cross-products, and ``slopes`` is shaped (lagged, variables).
    """

    count: int
    gram: np.ndarray
    inverse: np.ndarray
    slopes: np.ndarray

    @staticmethod
    def fit(columns: np.ndarray, count: int) -> VectorAutoregression:
        gram = columns @ columns.T + 1e-8 * columns.shape[1] * np.eye(len(columns))
        inverse = np.linalg.inv(gram[count:, count:])
        return VectorAutoregression(count, gram, inverse, inverse @ gram[count:, :count])

    def residuals(self, columns: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        return columns[: self.count] - slopes.T @ columns[self.count :]

    def residual_products(self, slopes: np.ndarray) -> np.ndarray:
        both = np.vstack([np.eye(self.count), -slopes])
        return both.T @ self.gram @ both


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
    """Replace each NaN by the previous value times the variable's ``memory``, in place.

    ``innovations`` gets each value less that forecast: 0 where it was missing or no row
    comes before it.
    """
    for i in range(len(values)):
        own, innovation = values[i], innovations[i]
        for t in range(len(own)):
            forecast = memory[i] * own[t - 1] if follows[t] else 0.0
            if np.isnan(own[t]):
                own[t] = forecast
            innovation[t] = own[t] - forecast if follows[t] else 0.0
