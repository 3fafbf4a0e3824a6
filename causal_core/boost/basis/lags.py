"""The choice of lags when ``max_lag`` is "auto"."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.autoregression import VectorAutoregression, stack_lags

NEAR_LAGS = 3
FARTHEST = 200
MOST_FAR_LAGS = 40
_HIGHEST_ORDER = 8
_ROWS_A_LAG = 12
_WORK = 3e9
# A far lag costs its length in rows at every gap, and must leave this share of them.
_LEFT_BY_GAPS = 0.8
# What a further lag must take off the noise of the average equation, past what chance would.
_WORTHWHILE = 0.02


def lags_to_search(adjusted: Adjusted, n_counted: int) -> int:
    """As far back as the rows allow, with half of them left, and as their number makes quick."""
    rows = adjusted.rows
    affordable = max(int(_WORK / (len(adjusted.values) ** 2 * len(rows))), 30)
    farthest = min(FARTHEST, n_counted // _ROWS_A_LAG, affordable)
    if adjusted.terms.slow:  # A short run that loses its level has few rows to spare.
        farthest = min(farthest, len(rows) // (len(adjusted.bounds) - 1) // 4)
    needed = rows.has_history(1).sum() / 2
    while farthest > 1 and rows.has_history(farthest).sum() < needed:
        farthest = farthest * 7 // 8
    unbroken = replace(rows, tick=np.arange(len(rows)))
    while farthest > _HIGHEST_ORDER and (
        rows.has_history(farthest).sum() < _LEFT_BY_GAPS * unbroken.has_history(farthest).sum()
    ):
        farthest = max(farthest * 7 // 8, _HIGHEST_ORDER)
    return max(farthest, 1)


def choose_order(adjusted: Adjusted, farthest: int) -> int:
    """The lag up to which all are tested: `NEAR_LAGS`, or more if the series together call for it.

    In a short table a lag may matter without passing the bar of a far search. So the order is the
    highest at which the last lag of a linear autoregression is significant (Ng and Perron 1995).
    """
    count = len(adjusted.values)
    at = np.flatnonzero(adjusted.rows.has_history(min(farthest, _HIGHEST_ORDER)))
    highest = min(farthest, _HIGHEST_ORDER, len(at) // (5 * count))
    # With many rows, a lag that is worthwhile is found by the far search.
    if highest <= NEAR_LAGS or _WORTHWHILE * len(at) > 20 * count:
        return min(NEAR_LAGS, farthest)
    columns = stack_lags(np.clip(adjusted.values, -4, 4), at, range(1, highest + 1))
    columns -= columns.mean(axis=1, keepdims=True)
    orders = np.arange(NEAR_LAGS, highest + 1)
    fits = (VectorAutoregression.fit(columns[: count * (order + 1)], count) for order in orders)
    noise = np.array([np.linalg.slogdet(fit.residual_products(fit.slopes))[1] for fit in fits])
    gains, added = (len(at) - count * orders[1:]) * -np.diff(noise), count**2
    needed = (chdtrc(added, gains) < 0.01) & (gains - added > _WORTHWHILE * count * len(at))
    return int(orders[np.r_[True, needed]][-1])


def far_places(leads: np.ndarray, near: int, series: np.ndarray) -> tuple[tuple[int, int], ...]:
    """The (series, lag) of the confirmed `find_leads`, at the clearest lags past ``near``."""
    confirmed = leads[(leads[:, 2] > near) & (leads[:, 4] > 0)]
    places = confirmed[np.argsort(-confirmed[:, 4], kind="stable"), 1:3].astype(np.int64).tolist()
    lags = list(dict.fromkeys(lag for _, lag in places))[:MOST_FAR_LAGS]
    return tuple(sorted({(int(series[cause]), lag) for cause, lag in places if lag in lags}))
