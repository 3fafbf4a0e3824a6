"""The equations run step by step: on from some rows, or again with a change."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from causal_core.answers.paths import Paths, Rule

Hold = Callable[[int], np.ndarray | None]
"""A variable's value at a step, or None where it follows its equation."""


def run_on(
    paths: Paths, rules: Sequence[Rule], steps: int, noise: Callable[[], np.ndarray]
) -> Paths:
    """Run equations of lags alone, with a line of ``noise()`` for each at every step."""
    listed, reach = [rule.terms.tolist() for rule in rules], _reach(rules)
    limits = list(map(paths.limits, rules))
    for step in range(steps):
        for rule, terms, ends, value in zip(rules, listed, limits, noise(), strict=True):
            for term, coefficient in zip(terms, rule.coefficients, strict=True):
                value = value + coefficient * paths.term(term, step)
            paths.moved[rule.variable, step] = value.clip(*ends)
        paths.forget(step - reach)
    return paths


def run_changed(base: Paths, rules: Sequence[Rule], steps: int, holds: Mapping[int, Hold]) -> Paths:
    """What would have been in place of ``base``, with the same noise, had some values been held.

    ``rules`` come in the order in which they act within a step.
    """
    base, changed = base.starting(base.start), base.starting(base.start)
    gathered, reach = list(map(base.gather, rules)), _reach(rules)
    limits = {rule.variable: base.limits(rule) for rule in rules}
    moves: dict[tuple[int, int], np.ndarray] = {}
    for step in range(steps):
        for variable, hold in holds.items():
            if (held := hold(step)) is not None:
                changed.moved[variable, step] = held
                moves[variable, step] = held - base.value(variable, step)
        for rule, (slopes, curves, others) in zip(rules, gathered, strict=True):
            if (at := (rule.variable, step)) in moves:
                continue
            move: Any = np.zeros(1)
            for variable, lag, slope in slopes:
                if (variable, step - lag) in moves:
                    move = move + slope * moves[variable, step - lag]
            for (source, lag), coefficients in curves.items():
                if lag <= step:
                    after, before = (
                        each.block(source, step - lag, True) for each in (changed, base)
                    )
                    move = move + _weigh(coefficients, after) - _weigh(coefficients, before)
            for term, coefficient in others:
                if term[1] <= step or (term[2] and term[3] <= step):
                    move = move + coefficient * (changed.term(term, step) - base.term(term, step))
            was, (low, high) = base.value(*at), limits[rule.variable]
            moves[at] = move.clip(np.minimum(low - was, 0), np.maximum(high - was, 0))
            changed.moved[at] = was + moves[at]
        base.forget(step - reach)
        changed.forget(step - reach)
    return changed


def _weigh(coefficients: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if coefficients.ndim > columns.ndim == 2:  # Every draw has the same paths.
        return coefficients[:, :, 0].T @ columns
    return np.einsum("k...,k...->...", coefficients, columns)


def _reach(rules: Sequence[Rule]) -> int:
    return max((int(rule.terms[:, 1::2].max(initial=0)) for rule in rules), default=0)
