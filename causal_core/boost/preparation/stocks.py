"""Stocks: series that look like running totals, but act through their level.

A meter's reading is an accident of when it was last reset. A population, a tool's wear or the water
in a tank rises in the same way, yet its increases alone would hide what it does.
"""

from dataclasses import replace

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
_MOST_TRIED = 4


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
    meters, others = np.flatnonzero(meter), np.flatnonzero(~meter)
    tried = (full, plain) if saved else (full,)
    stacks = [
        lagged(remove_deterministic(values, rows, bounds, terms, adjusted.fit)[0], whole, order)
        for terms in tried
    ]
    stocks, in_full = set(), stacks[0][0]
    for terms, (stack, complete) in zip(tried, stacks, strict=True):
        needed, levels = bar + _GAIN_A_TERM * terms.slow * segments, stack[len(meter) :, 1]
        for i, j in _likeliest_pairs(levels, stack[others]):
            at, effect = meters[i], others[j]
            if (used := complete[effect] & complete[at]).sum() <= needed:
                continue
            errors, level = _beyond_lags(stack[effect], stack[at], levels[i], used)
            rival = errors
            if terms is plain:
                rival = _beyond_lags(in_full[effect], in_full[at], levels[i], used)[0]
            score = (errors @ level) ** 2
            gain = score / (level @ level + 1e-300)
            most = rival @ rival * (1 + (_GAIN_A_TERM * saved - bar) / used.sum())
            clear = score > needed * (errors**2 @ level**2) and errors @ errors - gain < most
            if clear and gain > _best_single_gain(errors, stack[at, 0]):
                stocks.add(int(variables.series[at]))
    return sorted(stocks)


def _likeliest_pairs(levels: np.ndarray, effects: np.ndarray) -> list[tuple[int, int]]:
    """For each level, the few effects to whose own lags it adds most, as `lagged` stacks them."""
    inverse = np.linalg.pinv(effects @ effects.transpose(0, 2, 1), hermitian=True)
    cross = effects @ levels.T
    solved = inverse @ cross
    left = (levels**2).sum(axis=1) - (cross * solved).sum(axis=1)
    gains = solved[:, 0] ** 2 / (np.abs(inverse[:, 0, :1] * left) + 1e-30)
    best = np.argsort(-gains, axis=0, kind="stable")[:_MOST_TRIED]
    return [(level, int(effect)) for (_, level), effect in np.ndenumerate(best)]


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
