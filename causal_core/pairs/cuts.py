"""Tests of whether a column of few values may be a coarse record of the other's effect.

Ratings, grades, deciles and diagnoses are cut from a hidden amount. They look like the groups of an
experiment, which the models have learnt to take for causes.
"""

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri

from causal_core.pairs.dependence import dependence_p_value
from causal_core.pairs.estimators import TINY
from causal_core.pairs.sample import Column, Sample
from causal_core.pairs.views import View

_MOST_LEVELS = 40


def may_be_cut(coarse: Column, fine: Column, alpha: float) -> bool:
    """Whether neither test can rule it out. Categories must be numbered by the other's mean."""
    levels = len(np.unique(coarse.values))
    if fine.discrete or levels > _MOST_LEVELS or len(np.unique(fine.values)) <= levels:
        return False
    views = View(fine, 0), View(coarse, 0)
    return one_peak_p_value(*views) > alpha and cut_p_value(*views) > alpha


def cut_p_value(fine: View, coarse: View) -> float:
    """Test that ``coarse`` is cut from ``fine``, or its normal scores, plus independent noise."""
    low, high = _ordered_probit(np.array([fine.values, fine.normal_scores]), coarse)
    noise = low + (high - low) * np.random.default_rng(0).random(fine.rows)
    return dependence_p_value(Sample(Column(fine.values, "numeric"), Column(noise, "numeric"), 1))


def _ordered_probit(inputs: np.ndarray, coarse: View) -> np.ndarray:
    """The quantiles between which each row's noise lies, in the likeliest fit."""
    from scipy.optimize import minimize  # slow to load, and few pairs need it

    codes, count = coarse.codes, len(inputs)

    def bounds(guess: np.ndarray) -> np.ndarray:
        cuts = np.r_[-np.inf, np.cumsum(guess[count:]), np.inf]
        return cuts[[codes, codes + 1]] - guess[:count] @ inputs

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        limits = bounds(guess)
        chance = np.diff(ndtr(limits), axis=0)[0] + TINY
        low, high = np.exp(-(limits**2) / 2) / np.sqrt(2 * np.pi) / chance
        by_cut = np.bincount(codes, low)[1:] - np.bincount(codes, high)[:-1]
        return -np.log(chance).sum(), np.r_[inputs @ (high - low), np.cumsum(by_cut[::-1])[::-1]]

    steps = np.diff(ndtri(np.cumsum(coarse.counts)[:-1] / coarse.rows), prepend=0)
    ranges = [(None, None)] * (count + 1) + [(1e-4, None)] * (len(steps) - 1)
    start = np.r_[np.zeros(count), steps]
    return ndtr(bounds(minimize(loss, start, jac=True, bounds=ranges).x))


def one_peak_p_value(fine: View, coarse: View) -> float:
    """Test that ``fine`` does not thin out between the groups, as it would if they had made it."""
    groups = (fine.target[coarse.codes == code] for code in range(len(coarse.counts)))
    centres = np.sort([np.median(group) for group in groups])
    left, right = centres[:-1], centres[1:]
    places, reach = np.array([left, (left + right) / 2, right]), (right - left) / 4
    below, above = np.searchsorted(fine.target[fine.order], [places - reach, places + reach])
    at_left, between, at_right = above - below
    peaks = np.minimum(at_left, at_right).sum()
    return float(bdtrc(peaks - 1, peaks + between.sum(), 0.5))
