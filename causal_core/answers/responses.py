"""The response to a change under one reading of the graph: the history, run again with it.

Curves and logarithms make a response depend on where the system stands, so it is the mean over
starting rows from all over the history. Figures are shaped (steps, ...) and in the user's units.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from causal_core.answers.change import Change
from causal_core.answers.paths import Paths, Rule
from causal_core.answers.readings import Reading
from causal_core.answers.running import run_changed
from causal_core.answers.system import System

Figures = dict[int, np.ndarray]

_DRAWS, _STRAIGHT_DRAWS = 200, 1000
_STARTS, _STARTS_A_DRAW = (64, 2048), (8, 64)
_BLOCKS = 8
# The values that one run may hold, over all its variables, steps and paths.
_CELLS = 2e6


class Responses:
    """``work`` scales the number of starting rows of a large system."""

    def __init__(
        self, system: System, change: Change, reading: Reading, steps: int, work: float = 1.0
    ) -> None:
        self._system, self._change, self._reading, self._steps = system, change, reading, steps
        self._variables = list(
            dict.fromkeys([*system.variables[change.series], *reading.equations])
        )
        self._straight = not any(map(system.paths.is_logged, self._variables)) and all(
            system.paths.are_straight(each.terms).all() for each in reading.equations.values()
        )
        self._room = work * _CELLS / (len(self._variables) * steps)
        self._base = self._starts(self._room / 2, _STARTS)
        self._lean = reading.rules(lambda _, estimate: estimate.lean)
        self._runs = self._run(self._base, self._lean) if reading.firm else []

    def estimate(self) -> Figures:
        return self._mean(self._base, self._runs, self._variables)

    def draws(self) -> Figures:
        """Shaped (steps, draws). Each has few starting rows, so they are centred on a full run."""
        count = _STRAIGHT_DRAWS if self._straight and self._room > _STRAIGHT_DRAWS else _DRAWS
        rules = self._reading.rules(
            lambda variable, each: (
                each.wide[:, None]
                + np.c_[0 * each.wide, each.errors(np.random.default_rng(variable), count)]
            )[:, :, None]
        )
        few = self._starts(self._room / count, _STARTS_A_DRAW)
        drawn = self._mean(few, self._run(few, rules), self._variables, (count + 1,))
        if self._straight:
            return {variable: each[:, 1:] for variable, each in drawn.items()}
        wide = self._run(self._base, self._reading.rules(lambda _, estimate: estimate.wide))
        centre = self._mean(self._base, wide, self._variables, (count,), self._reweighed(count))
        return {at: each[:, 1:] - each[:, :1] + centre[at] for at, each in drawn.items()}

    def through(self, parent: int) -> Figures:
        """What reaches each series straight from this one, with the effect's own memory of it."""
        system = self._system
        figures: Figures = {}
        for child in [effect for cause, effect in self._reading.pairs if cause == parent]:
            rules = [
                replace(rule, terms=rule.terms[kept], coefficients=rule.coefficients[kept])
                for rule in self._lean
                if system.series[rule.variable] == child != self._change.series
                for kept in [np.isin(system.series_of(rule.terms), [parent, child]).any(axis=1)]
            ]
            runs = [
                run_changed(
                    self._base,
                    rules,
                    self._steps,
                    {at: partial(whole.value, at) for at in system.variables[parent]},
                )
                for whole in self._runs
            ]
            figures |= self._mean(self._base, runs, [rule.variable for rule in rules])
        return figures

    def _starts(self, wanted: float, limits: tuple[int, int]) -> Paths:
        """Rows spread evenly over the cause's values, which matter most."""
        system = self._system
        cause = system.variables[self._change.series][0]
        used = np.flatnonzero(np.any(list(system.fitted.values()), axis=0))
        used = used if len(used) else np.arange(len(system.history.tick))
        order = used[np.argsort(system.history.values[cause, used], kind="stable")]
        count = 1 if self._straight else min(int(np.clip(wanted, *limits)), len(order))
        return system.paths.starting(order[(2 * np.arange(count) + 1) * len(order) // (2 * count)])

    def _run(self, base: Paths, rules: Sequence[Rule]) -> list[Paths]:
        holds = self._change.holds(self._system, base)
        return [run_changed(base, rules, self._steps, each) for each in holds]

    def _reweighed(self, count: int) -> np.ndarray:
        """Weights of the starting rows, by blocks of time: the history is itself only a sample."""
        start = self._base.start
        block = np.argsort(np.argsort(start)) * _BLOCKS // len(start)
        shifts = np.random.default_rng(0).standard_normal((_BLOCKS, count // 2))[block]
        shifts -= shifts.mean(axis=0)
        return (1 + np.hstack([shifts, -shifts])) / len(start)

    def _mean(
        self,
        base: Paths,
        runs: list[Paths],
        variables: list[int],
        shape: tuple[int, ...] = (),
        weights: np.ndarray | None = None,
    ) -> Figures:
        before, after = [base, *runs][-2:]
        weights = np.full(len(base.start), 1 / len(base.start)) if weights is None else weights
        figures = {variable: np.empty((self._steps, *shape)) for variable in variables}
        for variable, own in figures.items():
            for step in range(self._steps):
                own[step] = after.above(before, variable, step) @ weights
        return figures
