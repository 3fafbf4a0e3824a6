"""Whether, when and how far an equation broke.

Residuals are summed over windows of 1, 2, 4… steps, and each sum is set against the same sums in
the normal rows. So spikes and slow drifts both show, unless the normal rows had their like.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from causal_core.incidents.equations import Equation
from causal_core.incidents.signals import LEAST_NORMAL_ROWS, Signals

Kind = Literal["level", "noise", "presence"]

# A break of this many standard deviations is as likely real as not.
CLEAR = 5.0
# The largest sum in the normal rows is worth at most this many.
_LARGEST_NORMAL = 3.5
# However steady a series was, a change by this share of its level is of ordinary size.
_ORDINARY_SHARE = 0.003
# The steps by which a switch may be early or late, even if it never was.
_JITTER = 2


@dataclass(frozen=True)
class Break:
    """``evidence`` and ``size`` are in standard deviations: how sure it is, and how large.

    It begins at step ``start``, and is at its clearest in the steps of ``peak``.
    """

    kind: Kind
    evidence: float
    size: float
    start: int
    peak: slice

    @property
    def clear(self) -> bool:
        return self.evidence >= CLEAR

    @property
    def belief(self) -> float:
        odds = min(self.evidence / CLEAR, 1e3) ** 6
        return odds / (1 + odds)


def find_break(signals: Signals, signal: int, equation: Equation) -> Break:
    """The clearest of a change in level, a change in noise, and readings that come or go."""
    x, first = signals.values[signal], signals.first
    presence = _scan("presence", signals.presence(signal), first, least=1.0)
    presence = replace(presence, size=min(presence.size, np.sqrt(first)))
    residual = x - equation.expected
    if signals.seen[signal] < LEAST_NORMAL_ROWS // 4 or np.isnan(residual[first:]).all():
        return presence
    found = [presence]
    if signals.binary[signal]:
        found.append(_switch_break(signals, signal, residual, equation))
    else:
        found += _number_breaks(signals, signal, residual, equation)
    return max(found, key=lambda one: one.belief * one.size)


def _switch_break(signals: Signals, signal: int, residual: np.ndarray, equation: Equation) -> Break:
    """A wrong state has no size of its own: it is as large as one that is seen once."""
    x = signals.values[signal]
    wrong = residual / (np.nanmax(x) - np.nanmin(x))
    least = _JITTER if signals.spread[signal] else 0.1
    found = _scan("level", wrong, signals.first, least=least)
    share = np.nan_to_num(np.abs(wrong[found.peak])).max()
    return replace(found, size=min(found.size, np.sqrt(signals.first)) * share)


def _number_breaks(
    signals: Signals, signal: int, residual: np.ndarray, equation: Equation
) -> list[Break]:
    first, largest = signals.first, float(np.nanmax(np.abs(residual)))
    ordinary = _ORDINARY_SHARE * abs(signals.centre[signal])
    least = 1e-3 * (max(ordinary, signals.spread[signal]) or largest)
    if not signals.spread[signal]:
        # With no noise to measure it by, any change beyond the ordinary is as large as one that is
        # seen once, and larger only if it is many times the level.
        share = largest / (largest + ordinary) if largest else 0.0
        times = _ORDINARY_SHARE * largest / ordinary if ordinary else 0.0
        level = _scan("level", residual, first, least)
        return [replace(level, size=np.sqrt(first) * max(share, times))]
    level = _scan("level", residual, first, least, equation.doubt, ordinary, equation.memory)
    loudness = np.abs(residual) - np.nanmean(np.abs(residual[:first]))
    noise = _scan("noise", loudness, first, least, equation.doubt, ordinary)
    # A change of level makes the residuals larger too.
    return [level, noise] if noise.evidence > 2 * level.evidence else [level]


def _scan(
    kind: Kind,
    residual: np.ndarray,
    first: int,
    least: float,
    doubt: np.ndarray | float = 0.0,
    ordinary: float = 0.0,
    memory: float = 0.0,
) -> Break:
    """A sum of ``least`` counts as seen in the normal rows. ``ordinary`` bounds only the size."""
    there = np.isfinite(residual)
    before, during = np.nan_to_num(residual[:first]), np.nan_to_num(residual[first:])
    doubts = (doubt * there)[first:]
    cover = max(there[:first].mean(), 1 / first)
    noise = np.sqrt(np.mean(before**2) / cover)
    evidence, widths, size = np.zeros(len(during)), np.ones(len(during), int), 0.0
    width = 1
    while width == 1 or width <= min(first // 4, 2 * len(during) - 1):
        usual = _sums(before, width)[width - 1 :]
        scale = max(noise * np.sqrt(width), np.sqrt(np.mean(usual**2) / cover), 1e-150)
        scale = max(scale, max(np.abs(usual).max(), least) / _LARGEST_NORMAL)
        # What the normal rows leave unknown of their own mean adds up over the window.
        scales = np.hypot(scale * np.sqrt(1 + width / first), _sums(doubts, width))
        sums = np.abs(_sums(during, width))
        widths[sums / scales > evidence] = width
        evidence = np.maximum(evidence, sums / scales)
        lasting = max(1.0, width * (1 - memory))
        size = max(size, float((sums / np.hypot(scales, ordinary * lasting)).max()))
        width *= 2
    end, most = int(evidence.argmax()), float(evidence.max())
    noticed = int(np.argmax(evidence >= min(most, np.sqrt(CLEAR * most))))
    start = noticed + 1 - shift_length(during[noticed::-1])
    peak = slice(first + max(end + 1 - int(widths[end]), 0), first + end + 1)
    return Break(kind, most, size, first + start, peak)


def shift_length(x: np.ndarray) -> int:
    """The likeliest length of a shift away from zero with which ``x`` opens."""
    return int(np.argmax(np.abs(np.nancumsum(x)) / np.sqrt(np.arange(1, len(x) + 1)))) + 1


def _sums(x: np.ndarray, width: int) -> np.ndarray:
    """At each step, the sum of the last ``width`` values, or of as many as there are."""
    total = x.cumsum()
    return np.concatenate([total[:width], total[width:] - total[:-width]])
