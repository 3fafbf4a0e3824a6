"""Direction from the shape of the noise: a cause's shocks show in its effect, but not back."""

import numpy as np

_PARTS = 8
_FEWEST_ROWS = 160


def shape_evidence(cause: np.ndarray, effect: np.ndarray) -> float:
    """A t-statistic, over stretches of the rows, of how much likelier this direction is.

    A stretch gives the likelihood ratio of the two straight lines, each with the entropies of its
    regressor and its residual (Hyvärinen and Smith 2013). For Gaussian noise it is 0.
    """
    pair = np.array([cause, effect])[:, ~np.isnan(cause + effect)]
    if pair.shape[1] < _FEWEST_ROWS:
        return 0.0
    x, y = _scaled(pair[:, : pair.shape[1] // _PARTS * _PARTS].reshape(2, _PARTS, -1))
    slope = (x * y).mean(axis=-1, keepdims=True)
    order = _negentropy(_scaled(np.array([x, y - slope * x, y, x - slope * y])))
    ratios = order[0] + order[1] - order[2] - order[3]
    return float(ratios.mean() / (ratios.std(ddof=1) + 1e-3) * np.sqrt(_PARTS))


def _scaled(values: np.ndarray) -> np.ndarray:
    values = values - values.mean(axis=-1, keepdims=True)
    return values / (values.std(axis=-1, keepdims=True) + 1e-12)


def _negentropy(values: np.ndarray) -> np.ndarray:
    """Hyvärinen's (1998) approximation, from a measure of the tails and one of skew."""
    sizes = np.abs(values)
    tails = (sizes + np.log1p(np.exp(-2 * sizes))).mean(axis=-1) - np.log(2) - 0.37457
    skew = (values * np.exp(-values * values / 2)).mean(axis=-1)
    return 79.047 * tails**2 + 7.4129 * skew**2
