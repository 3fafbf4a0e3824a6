"""How likely each signal is to be the root cause, and its path to the alarm.

A signal's weight is the size of its break, times the belief that there is one. It is less if a
known cause or another break came first, and, given an alarm, if its course is unlike the alarm's.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csgraph

from causal_core.incidents.diagnosis import Diagnosis, departure
from causal_core.incidents.signals import Signals, delayed

# What is left of the weight of a likely symptom: the alarm, or the effect of a known cause.
_SYMPTOM = 0.1
_NO_PATH = 0.3
# Nothing can account for a signal that never varied, so its break says a little less.
_NO_EQUATION = 0.8
# No series' course is expected to account for more of the alarm's than all but this share.
_MISFIT = 0.02
# The weight falls as this power of the share that it does not account for.
_MISFIT_POWER = 1.5
_LONGEST_DELAY = 32


def weigh(
    signals: Signals, found: Sequence[Diagnosis], known: np.ndarray, alarm: int | None
) -> np.ndarray:
    size, belief, start = (
        np.array([getattr(one.broke, name) for one in found])
        for name in ("size", "belief", "start")
    )
    weight = size * belief * np.where(signals.spread, 1, _NO_EQUATION)
    if alarm is not None:
        weight *= _relevance(signals, found, known, alarm)
    moved = np.array([one.amiss for one in found])
    began = np.array([one.began for one in found])
    upstream = np.isfinite(csgraph.shortest_path(known, unweighted=True))
    handed_down = upstream & ~upstream.T & moved[:, None] & (began[:, None] <= start)
    weight[handed_down.any(axis=0)] *= _SYMPTOM
    rivals = np.minimum(weight[:, None], weight) / np.maximum(weight, 1e-300) * belief[:, None]
    lead = np.maximum(start - start[:, None], 0)
    earlier = (lead > 0) + np.log1p(lead / signals.max_lag)
    return weight / (1 + (rivals * earlier).sum(axis=0)) ** 2


def paths_to(alarm: int, found: Sequence[Diagnosis], known: np.ndarray) -> list[list[int]]:
    """From each signal, by way of those that moved if it can. Empty where there is no path."""
    linked = np.zeros_like(known)
    for effect, one in enumerate(found):
        linked[list(one.equation.causes), effect] = True
        linked[effect, list(one.equation.same_step)] = True
    cost = (known | linked & ~known.T) * np.array([4 - 3 * one.moved.belief for one in found])
    following = csgraph.dijkstra(cost.T, indices=alarm, return_predecessors=True)[1]
    paths = []
    for signal in range(len(found)):
        path = [signal]
        while following[path[-1]] >= 0:
            path.append(int(following[path[-1]]))
        paths.append(path if path[-1] == alarm else [])
    return paths


def _relevance(
    signals: Signals, found: Sequence[Diagnosis], known: np.ndarray, alarm: int
) -> np.ndarray:
    course = np.array([departure(signals, at, one) for at, one in enumerate(found)])
    goal = course[alarm]
    total = float(np.nansum(goal**2))
    relevance = np.ones(len(found))
    delay = min(len(goal) // 6, _LONGEST_DELAY)
    if total > 0:
        fit = np.zeros(len(found))
        for lag in range(delay + 1):
            x = np.nan_to_num(delayed(course, lag))
            energy = np.maximum((x**2).sum(axis=1), 1e-300)
            fit = np.maximum(fit, (x @ np.nan_to_num(goal)) ** 2 / energy / total)
        fit[alarm] = np.delete(fit, alarm).max(initial=0)
        noise = signals.spread[alarm] ** 2 * np.isfinite(goal).sum() / total
        relevance = (1 - fit + noise + _MISFIT) ** -_MISFIT_POWER
    # The normal rows can show a path only between signals that varied in them.
    cut_off = np.array([not path for path in paths_to(alarm, found, known)])
    relevance[cut_off & signals.usable & signals.usable[alarm]] *= _NO_PATH
    # What was amiss from the outset, while the alarm stayed quiet, is likely an older matter.
    if found[alarm].began > signals.first + delay:
        outset = np.array([one.broke.start == signals.first for one in found])
        relevance[cut_off & outset] *= _SYMPTOM
    relevance[signals.owner == signals.owner[alarm]] *= _SYMPTOM
    return relevance
