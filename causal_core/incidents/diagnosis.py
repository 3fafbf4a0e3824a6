"""Each signal's equation and break, once it is settled which signals may account for which.

Within one step the rows seldom show direction, and a cause and its symptom would excuse each other.
So signals are first judged on the past alone. Those that neither broke nor moved may then account
for any other. The rest are put in order, and each may account only for the later ones: along
straight links a disturbance can only fade against the noise, so the largest break comes first
unless a curve or a known link says otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from causal_core.incidents.breaks import Break, find_break
from causal_core.incidents.equations import (
    Equation,
    curved_lead,
    fit_equation,
    shortlists,
    steady_equation,
)
from causal_core.incidents.signals import Signals
from causal_core.incidents.switches import fit_switch
from causal_core.progress import counted

# Chance alone seldom gives more evidence of a break than this.
_QUIET = 3.5
_CLEAR_CURVE = 25.0


@dataclass(frozen=True)
class Diagnosis:
    """``broke`` is a signal's break given its causes, and ``moved`` its break given nothing."""

    equation: Equation
    broke: Break
    moved: Break

    @property
    def amiss(self) -> bool:
        return self.broke.clear or self.moved.clear

    @property
    def began(self) -> int:
        """The step of the first clear sign of either."""
        starts = [one.start for one in (self.broke, self.moved) if one.clear]
        return min(starts, default=self.broke.start)


def diagnose(signals: Signals, known: np.ndarray) -> list[Diagnosis]:
    """``known[a, b]`` says that signal ``a`` is known to drive ``b``."""
    everyone = range(len(signals))
    parents = [np.flatnonzero(known[:, i] & signals.usable).tolist() for i in everyone]
    candidates = [
        [j for j in dict.fromkeys(parents[i] + near) if _may_drive(signals, known, j, i)]
        for i, near in enumerate(shortlists(signals))
    ]

    @cache
    def switch(i: int) -> Equation | None:
        varies = signals.binary[i] and signals.spread[i]
        return fit_switch(signals, i, candidates[i], parents[i]) if varies else None

    @cache
    def judge(i: int, same_step: tuple[int, ...]) -> tuple[Equation, Break]:
        equation = switch(i) or fit_equation(signals, i, candidates[i], same_step, parents[i])
        return equation, find_break(signals, i, equation)

    each = counted("Signals", everyone, len(everyone))
    held = [judge(i, ())[1].evidence < _QUIET for i in each]
    moved = [find_break(signals, i, steady_equation(signals, i)) for i in everyone]
    quiet = [held[i] and not moved[i].clear for i in everyone]
    sound = [tuple(j for j in candidates[i] if quiet[j] or known[j, i]) for i in everyone]
    sizes = [judge(i, sound[i])[1].size for i in everyone]
    found = []
    for i in everyone:
        earlier = [j for j in candidates[i] if j not in sound[i] and not held[i]]
        earlier = [j for j in earlier if _precedes(signals, sizes, j, i)]
        equation, broke = judge(i, (*sound[i], *earlier))
        if not parents[i]:
            broke = _within_innovation(signals, i, (equation, broke), judge(i, ()))
        found.append(Diagnosis(equation, broke, moved[i]))
    return found


def departure(signals: Signals, signal: int, one: Diagnosis) -> np.ndarray:
    """How far the signal is from normal at each step of the incident."""
    x, first = signals.values[signal], signals.first
    if one.broke.kind == "presence" and one.broke.clear:
        return signals.presence(signal)[first:]
    usual = one.equation.expected if signals.binary[signal] else signals.centre[signal]
    return (x - usual)[first:]


def _within_innovation(
    signals: Signals,
    signal: int,
    given_all: tuple[Equation, Break],
    given_past: tuple[Equation, Break],
) -> Break:
    """A signal that did what its past foretold has not broken because its neighbours moved.

    They may be its effects. So they can make its innovation stand out more, but not add to it.
    """
    (equation, broke), (lagged, _) = given_all, given_past
    if equation is lagged or broke.kind != "level":
        return broke
    x = signals.values[signal, broke.peak]
    left, innovation = (np.nansum(x - one.expected[broke.peak]) for one in (equation, lagged))
    share = float(np.clip(innovation / left, 0, 1)) if left else 1.0
    return replace(broke, evidence=broke.evidence * share, size=broke.size * share)


def _may_drive(signals: Signals, known: np.ndarray, a: int, b: int) -> bool:
    return signals.owner[a] != signals.owner[b] and (known[a, b] or not known[b, a])


def _precedes(signals: Signals, sizes: Sequence[float], a: int, b: int) -> bool:
    lead = curved_lead(signals, a, b) if signals.usable[b] else 0.0
    return lead > 0 if abs(lead) > _CLEAR_CURVE else (sizes[a], b) > (sizes[b], a)
