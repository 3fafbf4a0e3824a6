"""The groups of series that need a closer look, and the pairs to look at in each.

Each group is surveyed by itself, so that unrelated columns change nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from causal_core.boost.basis.design import Design
from causal_core.boost.inference.finding import LINEAR, Finding
from causal_core.boost.structure.neighbourhoods import Pairs, nearest
from causal_core.boost.structure.same_step import bends, screen_same_step
from causal_core.boost.structure.time_scale import (
    choose_step,
    closeness,
    coarse_p_values,
    is_smooth,
)
from causal_core.correction import false_discovery_rates
from causal_core.tables.rows import Span

# False discovery rates: for a pair to be looked at, and for a series to count as entangled.
_WORTH_A_LOOK, _CLEAR = 0.2, 0.01
# The chance of any false tie between two groups.
_FALSE_TIES = 0.05
_FAINT, _SIZABLE = 0.002, 0.02
_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 32768, 4e6, 2000

Barred = Callable[[list[int]], np.ndarray]
"""For some effects, the causes that the user has ruled out."""


@dataclass(frozen=True)
class Screened:
    """A group of series that are tied by clear links. Arrays have a line for each.

    Attributes:
        entangled: Whether it moves with another within a step, or is smooth or filled in.
        suspect: Whether its lagged links may be those of a hidden driver.
        residuals: Of its equation, in the rows that are surveyed; and ``bends`` its `bends`.
        leads: How much more its past foretells than it is foretold.
        p_value: For each of the ``pairs``, of its dependence within a step.
        step: The rows over which means show the links best.
    """

    series: np.ndarray
    variable: np.ndarray
    source: np.ndarray
    entangled: np.ndarray
    suspect: np.ndarray
    residuals: np.ndarray
    bends: np.ndarray
    leads: np.ndarray
    pairs: Pairs
    p_value: np.ndarray
    step: int


def screen(design: Design, findings: Sequence[Finding], rule_out: Barred) -> Iterator[Screened]:
    """Series of more than two categories take no part."""
    found = [finding for finding in findings if len(finding.residuals) == 1]
    series = np.flatnonzero([len(finding.residuals) == 1 for finding in findings])
    if len(series) < 2:
        return

    def stacked(name: str) -> np.ndarray:
        return np.array([getattr(finding, name)[series] for finding in found])

    variables, barred = design.basis.variables, rule_out(series.tolist())[:, series]
    variable = np.searchsorted(variables.series, series)
    source = np.searchsorted(design.basis.sources.variable, variable)
    n_rows = min(design.n_rows, _MOST_ROWS, max(int(_MOST_CELLS / len(series)), _FEWEST_ROWS))
    residuals = np.array([finding.residuals[0][:n_rows] for finding in found])
    curves, free = bends(design, source, n_rows), ~(barred & barred.T)
    p_now, correlation = screen_same_step(residuals, curves)
    p_now[~free], p_past, bar = 1, stacked("p_value"), _FALSE_TIES / len(series) ** 2
    q_now = false_discovery_rates(np.where(np.eye(len(series), dtype=bool), np.nan, p_now))

    rows = design.adjusted.rows.cut(Span(0, design.reach + n_rows))
    raw, filled = design.adjusted.raw[variable, : len(rows)], variables.filled[variable] > 0
    smooth = is_smooth(raw, rows) & ~variables.discrete[variable] & ~filled
    together = q_now <= np.where(correlation**2 > _FAINT, _CLEAR, _CLEAR**3)
    entangled = together.any(axis=1) | smooth | filled
    suspect = _in_echo_of_three((p_past <= bar) & (stacked("shape") == LINEAR), stacked("lag"))
    if not (entangled | suspect).any():
        return
    strength = (stacked("strength") + 1e-9) * (false_discovery_rates(p_past) <= _WORTH_A_LOOK)
    shared = (correlation**2 + 1e-9) * (q_now <= _WORTH_A_LOOK)
    # Smooth series pass a test by chance more often than others.
    tied = (p_past <= bar) & ((strength > _SIZABLE) | ~(smooth | smooth[:, None]))
    tied |= (p_now <= bar) | (shared > _SIZABLE) & (q_now <= _FALSE_TIES)
    among = np.ix_(smooth, smooth)
    if (step := choose_step(raw[smooth], rows)) > 1:
        tied[among] |= (coarse_p_values(raw[smooth], rows, step) <= bar) & free[among]

    for own in _groups(tied, strength + strength.T + shared, entangled | suspect):
        at, tangle = np.ix_(own, own), entangled[own]
        close, p_value, past = shared[at], p_now[at].astype(float), strength[at]
        mostly_smooth = 2 * smooth[own].sum() > len(own)
        if (step := choose_step(raw[own[smooth[own]]], rows) if mostly_smooth else 1) > 1:
            close = np.maximum(close, closeness(raw[own], rows, step) * free[at])
            p_value = np.minimum(2 * np.minimum(p_value, coarse_p_values(raw[own], rows, step)), 1)
            tangle = np.ones(len(own), bool)
        effect, cause = near = np.nonzero(nearest(past + past.T, close))
        if len(effect):
            yield Screened(
                series[own],
                variable[own],
                source[own],
                tangle,
                suspect[own],
                residuals[own],
                curves[own],
                past.sum(axis=0) - past.sum(axis=1),
                Pairs(effect, cause, past[near] > 0, close[near] > 0, barred[at][near]),
                p_value[near],
                step,
            )


def _groups(tied: np.ndarray, sizes: np.ndarray, wanted: np.ndarray) -> list[np.ndarray]:
    """Those with a ``wanted`` series. One that has no tie joins that of its largest pair."""
    tied = tied | tied.T
    loose = np.flatnonzero(~tied.any(axis=1) & sizes.any(axis=1))
    tied[loose, sizes[loose].argmax(axis=1)] = True
    label = connected_components(sparse.csr_array(tied), directed=False)[1]
    groups = (np.flatnonzero(label == each) for each in np.unique(label[wanted]))
    return [group for group in groups if len(group) > 1]


def _in_echo_of_three(linked: np.ndarray, lag: np.ndarray) -> np.ndarray:
    """The series in three links whose lags add up, as when one driver reaches each in turn."""
    found = np.zeros(len(linked), bool)
    for middle in np.flatnonzero(linked.any(axis=0) & linked.any(axis=1)).tolist():
        firsts, lasts = np.flatnonzero(linked[middle]), np.flatnonzero(linked[:, middle])
        at = np.ix_(lasts, firsts)
        closed = linked[at] & (lag[at] == lag[lasts, middle, None] + lag[middle, firsts])
        found[firsts[closed.any(axis=0)]] = found[lasts[closed.any(axis=1)]] = True
        found[middle] |= closed.any()
    return found
