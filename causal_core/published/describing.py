"""The lag, sign and shape of each link, which the published tests do not give themselves."""

from dataclasses import dataclass

import numpy as np

from causal_core.published.autoregression import Equation
from causal_core.published.lagged import Design

# A curve has a sign if this share of its variance rises or falls in step with the cause's rank,
# and is linear if a straight line leaves less than the other share.
_SIGNED = 0.5
_BENT = 0.1


@dataclass(frozen=True)
class Description:
    """How each cause acts on one effect, with a line per cause.

    ``slope`` is that of the main lag, in the series' own units. ``bends`` is what the curve adds
    to that straight line at the design's grid; it has no columns for a linear method.
    """

    lag_strengths: np.ndarray
    slope: np.ndarray
    bends: np.ndarray
    sign: tuple[str, ...]
    shape: tuple[str, ...]


def describe_lines(design: Design, effect: int, equation: Equation) -> Description:
    """Read each link from the autoregression."""
    slope = _main_slopes(design, effect, equation, equation.lag_gains)
    return Description(
        lag_strengths=np.minimum(equation.lag_gains / equation.own_error, 1),
        slope=slope,
        bends=np.empty((len(slope), 0)),
        sign=tuple("-" if value < 0 else "+" for value in slope),
        shape=("linear",) * len(slope),
    )


def describe_curves(
    design: Design, effect: int, equation: Equation, table: np.ndarray
) -> Description:
    """Add to the autoregression the mean of its residual along each column of a lag table."""
    residual = table[design.present_of(effect)] - equation.slopes.ravel() @ table[: design.n_lagged]
    residual -= residual.mean()
    counts = np.zeros((*equation.slopes.shape, design.grid.shape[1]))
    sums = np.zeros(counts.shape)
    for cause, back in np.ndindex(equation.slopes.shape):
        points, places = np.unique(design.grid[cause], return_index=True)
        edges = ((points[1:] + points[:-1]) / 2 - design.centre[cause]) / design.scale[cause]
        nearest = places[np.searchsorted(edges, table[design.lags_of(cause)][back])]
        counts[cause, back] = np.bincount(nearest, minlength=counts.shape[2])
        sums[cause, back] = np.bincount(nearest, residual, minlength=counts.shape[2])
    means = sums / np.maximum(counts, 1)
    by_chance = ((counts > 0).sum(axis=2) - 1) * residual.var()
    bend_gains = np.maximum((means * sums).sum(axis=2) - by_chance, 0) / len(residual)
    gains = equation.lag_gains + bend_gains

    main = (np.arange(len(gains)), gains.argmax(axis=1))
    slope = _main_slopes(design, effect, equation, gains)
    bends = means[main] * design.scale[effect]
    curves = slope[:, None] * (design.grid - design.centre[:, None]) + bends
    line_gains = equation.slopes[main] ** 2 * table[design.n_lagged : -1].var(axis=1)
    bent = bend_gains[main] > _BENT * (line_gains + bend_gains[main])
    return Description(
        lag_strengths=np.minimum(gains / equation.own_error, 1),
        slope=slope,
        bends=bends,
        sign=tuple(map(_sign, curves, counts[main], strict=True)),
        shape=tuple("nonlinear" if each else "linear" for each in bent),
    )


def _main_slopes(design: Design, effect: int, equation: Equation, gains: np.ndarray) -> np.ndarray:
    slopes = equation.slopes[np.arange(len(gains)), gains.argmax(axis=1)]
    return slopes * design.scale[effect] / design.scale


def _sign(curve: np.ndarray, counts: np.ndarray) -> str:
    ranks = np.cumsum(counts) - counts / 2
    (spread, shared), (_, variance) = np.cov(ranks, curve, aweights=counts, ddof=0)
    if shared**2 <= _SIGNED * spread * variance:
        return "mixed"
    return "+" if shared > 0 else "-"
