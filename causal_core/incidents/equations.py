"""A signal's equation in the normal rows, and what it expects during the incident.

These are fitted here, and not by `discover`, because they must keep the level shifts that it takes
out, hold far outside the normal range, and be refitted with other same-step causes in milliseconds.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from causal_core.incidents.signals import LEAST_NORMAL_ROWS, Signals, delayed

_SHORTLIST = 10
_MOST_TERMS = 16
_ROWS_A_TERM = 10
_SHAPES = (lambda x: x, np.square, np.abs, np.tanh, lambda x: x * np.abs(x))
# Beyond its normal range, even a straight link is known only to within this share of what it adds.
_LINE_DOUBT = 0.25


class Term(NamedTuple):
    signal: int
    lag: int
    shape: int = 0


@dataclass(frozen=True)
class Equation:
    """``expected`` is in the signal's own units, at every step.

    ``doubt`` is the standard deviation that missing or unheard-of causes add to it, and ``memory``
    the sum of the coefficients of the signal's own past. Of the ``causes``, those in ``same_step``
    may as well be effects, and those in ``dissenting`` voted against a switch during the incident.
    """

    expected: np.ndarray
    doubt: np.ndarray
    causes: tuple[int, ...] = ()
    memory: float = 0.0
    same_step: tuple[int, ...] = ()
    dissenting: tuple[int, ...] = ()


def steady_equation(signals: Signals, effect: int) -> Equation:
    steps = len(signals.row)
    return Equation(np.full(steps, signals.centre[effect]), np.zeros(steps))


def shortlists(signals: Signals) -> list[list[int]]:
    """For each signal, the others whose innovations, or their size, best foretell its own."""
    usable = np.flatnonzero(signals.usable)
    if len(usable) <= _SHORTLIST:
        return [[j for j in usable.tolist() if j != i] for i in range(len(signals))]
    now = _unit(signals.latest[:, : signals.first])
    before = np.nan_to_num(delayed(now, 1))
    news = _unit(now - (now * before).sum(axis=1, keepdims=True) * before)
    best = np.zeros((len(signals), len(usable)), np.float32)
    for causes in (news[usable], _unit(np.abs(now[usable]))):
        for lag in range(signals.max_lag + 1):
            best = np.maximum(best, np.abs(news[:, lag:] @ causes[:, : signals.first - lag].T))
    ranked = usable[np.argsort(-best, axis=1)[:, : _SHORTLIST + 1]]
    return [[j for j in line if j != i] for i, line in enumerate(ranked.tolist())]


def fit_equation(
    signals: Signals,
    effect: int,
    lagged: Sequence[int],
    same_step: Sequence[int] = (),
    known: Collection[int] = (),
) -> Equation:
    """Forward selection among the own past and the causes given. ``known`` ones come cheaper.

    A binary signal gets no own past, which would excuse it for being stuck.
    """
    if signals.seen[effect] < LEAST_NORMAL_ROWS // 2 or not signals.spread[effect]:
        return steady_equation(signals, effect)
    lags = range(1, signals.max_lag + 1)
    places = [(j, lag) for j in lagged for lag in lags] + [(j, 0) for j in same_step]
    terms = [] if signals.binary[effect] else [Term(effect, lag) for lag in lags]
    for j, lag in places:
        terms += [Term(j, lag, s) for s in range(1 if signals.binary[j] else len(_SHAPES))]
    rows = _fitting_rows(signals, effect)
    y = signals.scores[effect, rows]
    dear = np.log(len(rows)) + 2 * np.log(len(terms) + 1)
    curved = np.array([term.shape > 0 for term in terms])
    penalty = np.where([term.signal in known for term in terms], dear / 2, dear) + 4 * curved
    chosen = _select(_unit(_design(signals, terms, rows)), y, penalty) if terms else []
    return _equation(signals, effect, [terms[at] for at in chosen], rows)


def _fitting_rows(signals: Signals, effect: int) -> np.ndarray:
    """The normal steps that have a reading: those with a past, if most have one."""
    read = np.isfinite(signals.normal[effect])
    whole = read & np.isfinite(delayed(signals.latest[effect, : signals.first], 1))
    return np.flatnonzero(whole if 2 * whole.sum() > read.sum() else read)


def _design(signals: Signals, terms: Sequence[Term], steps: np.ndarray) -> np.ndarray:
    @cache
    def past(signal: int, lag: int) -> np.ndarray:
        return np.where(steps >= lag, signals.latest[signal].take(steps - lag, mode="clip"), np.nan)

    design = np.empty((len(terms), len(steps)))
    for line, (signal, lag, shape) in zip(design, terms, strict=True):
        line[:] = _SHAPES[shape](past(signal, lag))
    return design


def _unit(lines: np.ndarray) -> np.ndarray:
    """Each line centred and of length one, with zero where it is missing."""
    there = np.isfinite(lines)
    lines = np.where(there, lines, 0).astype(np.float32)
    lines -= lines.sum(axis=1, keepdims=True) / np.maximum(there.sum(axis=1, keepdims=True), 1)
    lines *= there
    return lines / np.maximum(np.sqrt(np.einsum("ij,ij->i", lines, lines)), 1e-3)[:, None]


def _select(design: np.ndarray, y: np.ndarray, penalty: np.ndarray) -> list[int]:
    """Orthogonal least squares, while a term's gain in twice the log likelihood pays for it."""
    residual, free = (y - y.mean()).astype(np.float32), np.ones(len(design))
    chosen, basis = list[int](), np.empty((0, len(y)), np.float32)
    while len(chosen) < min(_MOST_TERMS, len(y) // _ROWS_A_TERM):
        if (left := float(residual @ residual)) < 1e-8 * len(y):
            break
        share = np.where(free > 1e-4, (design @ residual) ** 2 / np.maximum(free, 1e-4) / left, 0)
        gain = -len(y) * np.log1p(-np.minimum(share, 1 - 1e-6)) - penalty
        if gain[best := int(gain.argmax())] <= 0:
            break
        new = design[best] - (basis @ design[best]) @ basis
        new /= np.linalg.norm(new)
        residual -= (residual @ new) * new
        free -= (design @ new) ** 2
        chosen, basis = [*chosen, best], np.vstack([basis, new])
    return chosen


def _equation(signals: Signals, effect: int, terms: list[Term], rows: np.ndarray) -> Equation:
    steps = np.arange(len(signals.row))
    design = _design(signals, terms, steps)
    missing = np.isnan(design)
    counts = np.maximum((~missing[:, rows]).sum(axis=1), 1)
    design = np.nan_to_num(design - (np.nansum(design[:, rows], axis=1) / counts)[:, None])
    y = signals.scores[effect, rows]
    inverse = np.linalg.pinv(design[:, rows] @ design[:, rows].T, hermitian=True)
    weights = inverse @ design[:, rows] @ (y - y.mean())
    fitted = y.mean() + weights @ design
    # Errors of the coefficients count only beyond the leverage that the normal rows have.
    leverage = ((inverse @ design) * design).sum(axis=0)
    variance = np.mean((y - fitted[rows]) ** 2) * np.maximum(leverage - leverage[rows].max(), 0)
    variance += (weights**2 * design[:, rows].var(axis=1)) @ missing
    for cause in {term.signal for term in terms} - {effect}:
        own = [at for at, term in enumerate(terms) if term.signal == cause]
        adds = weights[own] @ design[own]
        variance += _extrapolation(signals, [terms[at] for at in own], np.ptp(adds[rows])) ** 2
    spread = signals.spread[effect]
    return Equation(
        signals.centre[effect] + spread * fitted,
        spread * np.sqrt(variance),
        tuple(dict.fromkeys(term.signal for term in terms if term.signal != effect)),
        float(weights @ [term.signal == effect for term in terms]),
        tuple(term.signal for term in terms if not term.lag),
    )


def _extrapolation(signals: Signals, terms: list[Term], reach: float) -> np.ndarray:
    """The doubt where one cause, whose terms spanned ``reach``, lies beyond its normal range."""
    cause, steps = terms[0].signal, np.arange(len(signals.row))
    x = _design(signals, [Term(cause, term.lag) for term in terms], steps)
    low, high = np.nanquantile(signals.latest[cause, : signals.first], [0.005, 0.995])
    beyond = np.nan_to_num(np.maximum(x - high, low - x)).max(axis=0).clip(0) / (
        high - low or np.inf
    )
    if any(term.shape for term in terms):
        return reach * beyond * (1 + 2 * beyond)
    return _LINE_DOUBT * reach * beyond


def curved_lead(signals: Signals, a: int, b: int) -> float:
    """Twice the log likelihood by which a same-step curve from ``a`` to ``b`` beats its reverse.

    Straight lines fit alike both ways, so this is near zero unless the link is curved.
    """

    def gain(cause: int, effect: int) -> float:
        rows = _fitting_rows(signals, effect)
        past = [Term(j, lag) for j in (cause, effect) for lag in (1, 2)]
        curve = [Term(cause, 0, shape) for shape in range(len(_SHAPES))]
        design = _unit(_design(signals, past + curve, rows)).astype(float)
        y = signals.scores[effect, rows] - signals.scores[effect, rows].mean()
        fits = (design[: len(past) + 1].T, design.T)
        line, bent = (np.mean((y - x @ np.linalg.lstsq(x, y)[0]) ** 2) + 1e-9 for x in fits)
        return float(len(rows) * np.log(line / bent))

    return gain(a, b) - gain(b, a)
