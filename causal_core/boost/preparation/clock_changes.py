"""Daylight saving: a daily pattern that comes an hour earlier for part of the year.

The changes are learnt from the pattern itself, since times in UTC, or none, name no zone.
"""

import numpy as np

from causal_core.boost.preparation.autoregression import autoregress, bounded
from causal_core.boost.preparation.seasons import group_means
from causal_core.compiled import kernel
from causal_core.tables.rows import Rows

_FIRST_DAYS = 14
_DAYS_A_CHANGE = 100
_LEAST_EVIDENCE = 40.0


def clock_offsets(values: np.ndarray, rows: Rows, hour: int) -> np.ndarray:
    """For each row, the ticks by which the local clock is ahead. An hour has ``hour`` ticks."""
    day, offsets = 24 * hour, np.zeros(len(rows), np.int64)
    if not len(values) or len(rows) < _FIRST_DAYS * day:
        return offsets
    errors = bounded(autoregress(values, rows, 1)[1])
    choices, known = np.array([0, -hour, hour]), slice(_FIRST_DAYS * day)
    for _ in range(3):
        pattern = group_means(errors[:, known], (rows.tick + offsets)[known] % day, day)
        misfits = (errors - pattern[:, (rows.tick + choice) % day] for choice in choices)
        costs = np.array([(misfit**2).sum(axis=0) for misfit in misfits])
        offsets = choices[_cheapest_path(costs, _LEAST_EVIDENCE + len(rows) / 1000)]
        if not np.diff(offsets).any():
            break
        known = slice(None)
    days = (rows.tick[-1] - rows.tick[0]) / day
    plausible = np.count_nonzero(np.diff(offsets)) <= 1 + days / _DAYS_A_CHANGE
    return (offsets - offsets[0]) * plausible


@kernel()
def _cheapest_path(costs: np.ndarray, switch: float) -> np.ndarray:
    """Viterbi's path through (states, rows) ``costs``, where each change costs ``switch``."""
    count, n = costs.shape
    totals, came_from = np.zeros(count), np.empty((n, count), np.int64)
    for t in range(n):
        best = totals.argmin()
        limit = totals[best] + switch
        for state in range(count):
            came_from[t, state] = state if totals[state] <= limit else best
            totals[state] = min(totals[state], limit) + costs[state, t]
    path, state = np.empty(n, np.int64), int(totals.argmin())
    for t in range(n - 1, -1, -1):
        path[t] = state
        state = int(came_from[t, state])
    return path
