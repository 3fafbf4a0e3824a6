"""Weights for fitting deterministic terms to a variable whose noise is loud in some stretches.

The equations count the quiet rows most, so the loud ones must not bend the terms there.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d

_LOCAL_ROWS = 64
_LOUD = 4.0


def quiet_weights(values: np.ndarray) -> dict[int, np.ndarray]:
    """The rows' weights, of mean 1, for each variable that has loud stretches."""
    count = values.shape[1] // _LOCAL_ROWS
    if count < 4:
        return {}
    moves = np.abs(np.diff(values[:, : count * _LOCAL_ROWS].reshape(len(values), count, -1)))
    # A median, so that one jump or spike does not make its stretch loud. It is NaN among holes.
    local = np.sort(moves, axis=2)[:, :, _LOCAL_ROWS // 2]
    quiet = np.sort(local, axis=1)[:, count // 4]
    weights = {}
    for i in np.flatnonzero((quiet > 0) & (local > _LOUD * quiet[:, None]).any(axis=1)).tolist():
        own = maximum_filter1d(np.fmax(local[i] / (2 * quiet[i]), 1), 3) ** -2.0
        weights[i] = own.take(np.arange(values.shape[1]) // _LOCAL_ROWS, mode="clip") / own.mean()
    return weights
