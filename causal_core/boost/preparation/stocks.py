"""Stocks: series that look like running totals, but act through their level.

A meter's reading is an accident of when it was last reset. A population, a tool's wear or the water
in a tank rises in the same way, yet its increases alone would hide what it does.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import chdtri

from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.autoregression import lagged, own_order
from causal_core.boost.preparation.deterministic import Deterministic
from causal_core.boost.preparation.deterministic_fit import remove_deterministic
from causal_core.boost.preparation.variables import Variables

_CHANCE = 1e-4
# What each level or trend that is taken out may explain by chance, in units of the noise.
_GAIN_A_TERM = 3.0
_FARTHEST = 200


def find_stocks(variables: Variables, adjusted: Adjusted) -> list[int]:
    """The series among the meters whose reading foretells some variable that is no meter.

    Curved trends and level shifts may be only the stand-ins of such a reading. So it is tried
    without them too, and must then do clearly better than they did, for their number.
    """
    meter, rows, bounds = variables.meter, adjusted.rows, adjusted.bounds
    if meter.all() or not meter.any():
        return []
    readings = np.where(adjusted.missing[meter], np.nan, rows.values[variables.series[meter]])
    readings = (readings - np.nanmean(readings, axis=1)[:, None]) / variables.scale[meter, None]
    values, order = np.vstack([adjusted.raw, readings]), own_order(rows)
    straight = Deterministic.for_all(len(values), 2)
    full = adjusted.terms.joined(straight, len(rows), len(values))
    plain = replace(full.with_slow(2), shifts=straight.shifts)
    segments, whole = len(bounds) - 1, rows.has_history(order)
    saved = (full.slow - 2) * segments + 3 * len(full.shifts)
    bar = chdtri(1, _CHANCE / (meter.sum() * (~meter).sum()))
    stocks, to_beat = set(), dict[tuple[int, int], float]()
    for terms in (full, plain) if saved else (full,):
        left = remove_deterministic(values, rows, bounds, terms, adjusted.fit)[0]
        stack, complete = lagged(left, whole, order)
        needed = bar + _GAIN_A_TERM * terms.slow * segments
        meters = enumerate(np.flatnonzero(meter), len(meter))
        for (reading, at), effect in product(meters, np.flatnonzero(~meter)):
            if (used := complete[effect] & complete[at]).sum() <= needed:
                continue
            errors, level = _beyond_lags(stack[effect], stack[at], stack[reading, 1], used)
            score, rss = (errors @ level) ** 2, errors @ errors
            gain = score / (level @ level + 1e-300)
            allowance = (_GAIN_A_TERM * saved - bar) / used.sum()
            most = to_beat.setdefault((at, effect), rss * (1 + allowance))
            clear = score > needed * (errors**2 @ level**2) and rss - gain < most
            if clear and gain > _best_single_gain(errors, stack[at, 0]):
                stocks.add(int(variables.series[at]))
    return sorted(stocks)


def _beyond_lags(
    effect: np.ndarray, increases: np.ndarray, reading: np.ndarray, used: np.ndarray
) -> np.ndarray:
    """What the last few lags of the effect and of the increases leave of it, and of the reading."""
    known = np.vstack([used, effect[1:], increases[1:]]) * used
    both = np.array([effect[0], reading]) * used
    return both - both @ known.T @ np.linalg.pinv(known @ known.T, hermitian=True) @ known


def _best_single_gain(errors: np.ndarray, increases: np.ndarray) -> float:
    """What one earlier increase explains: a reading holds that increase, and so echoes its link."""
    products = np.correlate(np.r_[errors, np.zeros(_FARTHEST)], increases)[1:]
    return float((products**2).max() / (increases @ increases + 1e-300))
