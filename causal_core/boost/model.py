"""The fitted model that a result keeps: each effect's equation, and all that is needed to run it.

Its dataclasses, and those that they hold, are part of the stored format of results.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal_core.boost.basis.sources import Sources
from causal_core.boost.fit.equation import Equation
from causal_core.boost.inference.finding import LINEAR, VARIANCE, Finding
from causal_core.boost.inference.outcomes import EDGE, LINKED, NONE, Outcomes
from causal_core.boost.inference.verdicts import HIDDEN, SMALL
from causal_core.boost.preparation.autoregression import fill_from_past
from causal_core.boost.preparation.course import Course
from causal_core.boost.preparation.plan import read_variables
from causal_core.boost.preparation.variables import Variables
from causal_core.boost.profile import Ending, Profile
from causal_core.errors import InputError
from causal_core.tables.rows import Column, Layout, Rows, TimeAxis

_KEPT_RESIDUALS = 2048
ARROW, UNDECIDED, FAINT, CONFOUNDED = range(4)


class Link(NamedTuple):
    """What the graph says of two series: an arrow, undecided, too faint, or a driver's doing.

    It acts mainly at ``lag``, and also ``within`` a step or not.
    """

    cause: int
    effect: int
    kind: int
    lag: int
    within: bool
    curved: bool


@dataclass(frozen=True)
class FittedModel:
    """Each variable is its deterministic terms, plus its equation, plus noise.

    Attributes:
        columns: The table's series, and ``axis`` the times of its ticks.
        ending: The deterministic terms, and the table's last rows.
        memory: Each variable's slope on its previous value, by which a missing one is filled.
        equations: One for each variable that could be tested as an effect.
        residuals: Shaped (equations, rows): noise from the same rows, so that it is drawn together.
            NaN stands where a row was not used.
        links: Those of every effect, whatever the targets; strongest first.
        fitted: Shaped (equations, rows of the history): whether the fit used that row.
    """

    columns: tuple[Column, ...]
    axis: TimeAxis | None
    variables: Variables
    course: Course | None
    ending: Ending
    sources: Sources
    memory: np.ndarray
    equations: tuple[Equation, ...]
    residuals: np.ndarray
    links: tuple[Link, ...] = ()
    fitted: np.ndarray | None = None

    def transform(self, rows: Rows) -> np.ndarray:
        """The rows' adjusted variables, shaped (variables, rows).

        A long table keeps the terms of its sampled tiles alone, and carries them over the others.
        """
        return read_variables(self.variables, self.course, rows) - self.ending.fit.at(rows)

    def inverse(self, adjusted: np.ndarray, rows: Rows) -> np.ndarray:
        """Adjusted variables at the times of ``rows``, with their terms and units put back.

        A meter gives its increase in each step, and a category the indicator's share.
        """
        values = adjusted * self.variables.scale[:, None] + self.levels(rows)
        logged = [self.columns[series].logged for series in self.variables.series]
        values[..., logged, :] = np.exp(values[..., logged, :])
        return values

    def levels(self, rows: Rows) -> np.ndarray:
        """What an adjusted value of 0 stands for in these rows; still a logarithm, if logged."""
        terms = self.ending.fit.at(rows) + (self.course.at(rows) if self.course else 0)
        return terms * self.variables.scale[:, None] + self.variables.centre[:, None]

    def ahead(self, steps: int) -> Rows:
        """The times of the table's last rows, and of so many after them."""
        last = self.ending.rows
        tick = last.tick[-1] + np.arange(1 - len(last), steps + 1)
        return Rows(np.empty((0, len(tick))), tick, np.full(len(tick), last.run[-1]))

    def last_reading(self, series: int) -> float:
        readings = self.ending.rows.values[series]
        return float(np.r_[0.0, readings[~np.isnan(readings)]][-1])

    def predict(self, rows: Rows) -> np.ndarray:
        """Each adjusted variable from the rows before; NaN with no equation or too little past."""
        values, reach = self.transform(rows), len(self.ending.rows) - 1
        fill_from_past(values, rows.has_history(1), self.memory, np.empty_like(values))
        features, at = self._features(values[None], rows), np.flatnonzero(rows.has_history(reach))
        predicted = np.full(values.shape, np.nan)
        for equation in self.equations:
            predicted[equation.variable, at] = equation.predict(features, at)[:, 0]
        return predicted

    def simulate(self, steps: int, draws: int = 1, seed: int = 0) -> dict[str, np.ndarray]:
        """Paths that go on from the table's last row, with noise drawn from the residuals.

        Each series that was analysed gets an array of (draws, steps), in its own units. A
        categorical one holds its labels.
        """
        modelled = [equation.variable for equation in self.equations]
        if not modelled:
            raise InputError("The model has no equations, since no series could be tested.")
        rows, known = self.ahead(steps), len(self.ending.rows)
        tick = rows.tick
        values = np.empty((draws, len(self.variables), len(tick)))
        values[:, :, :known] = self.ending.values
        values[:, :, known:] = self.ending.values[:, -1:]
        rng = np.random.default_rng(seed)
        for now in range(known, len(tick)):
            recent = slice(now - known, now + 1)
            features = self._features(
                values[:, :, recent], Rows(rows.values[:, recent], tick[recent], rows.run[recent])
            )
            means = [
                equation.predict(features, np.array([known]))[0] for equation in self.equations
            ]
            values[:, modelled, now] = (draw_noise(self.residuals, rng, draws) + means).T
        return self._by_series(self.inverse(values, rows)[:, :, known:])

    def _features(self, values: np.ndarray, rows: Rows) -> np.ndarray:
        """Shaped (features, rows, draws), from adjusted values shaped (draws, variables, rows)."""
        sources, draws, deterministic = self.sources, len(values), self.ending.fit.at(rows)
        changes = np.diff(values, prepend=0.0) * rows.has_history(1)
        values, changes, raw = (
            np.ascontiguousarray(each.transpose(1, 2, 0)).reshape(len(self.variables), -1)
            for each in (values, changes, values + deterministic)
        )
        features = np.ones((1 + sources.width.sum(), values.shape[1]))
        sources.expand(values, changes.__getitem__, raw, features[1:])
        features = features.reshape(len(features), -1, draws)
        features[1:][sources.raw_columns] -= sources.expected(deterministic)[:, :, None]
        return features

    def _by_series(self, values: np.ndarray) -> dict[str, np.ndarray]:
        paths = {}
        for series in np.unique(self.variables.series).tolist():
            column, own = self.columns[series], np.flatnonzero(self.variables.series == series)
            path = values[:, own[0]]
            if column.levels:
                shares = np.zeros((len(column.levels), *path.shape))
                indicated = self.variables.level[own].astype(int)
                base = np.setdiff1d(np.arange(len(shares)), indicated)[0]
                shares[indicated] = values[:, own].swapaxes(0, 1)
                shares[base] = 1 - shares.sum(axis=0)
                path = np.array(column.levels, dtype=object)[shares.argmax(axis=0)]
            elif self.variables.meter[own[0]]:
                path = self.last_reading(series) + path.cumsum(axis=1)
            paths[column.name] = path
        return paths


def draw_noise(residuals: np.ndarray, rng: np.random.Generator, draws: int) -> np.ndarray:
    """Whole rows of residuals. A gap in one is filled from another of that equation's own."""
    noise = residuals[:, rng.integers(residuals.shape[1], size=draws)].astype(float)
    for at in np.flatnonzero(np.isnan(noise).any(axis=1)):
        gaps, own = np.isnan(noise[at]), residuals[at][~np.isnan(residuals[at])]
        noise[at, gaps] = rng.choice(own, gaps.sum()) if len(own) else 0.0
    return noise


def fitted_model(
    layout: Layout, profile: Profile, findings: Sequence[Finding], outcomes: Outcomes
) -> FittedModel:
    preparation, history, fitted = profile.basis.preparation, profile.ending.history, None
    residuals = np.array([each for finding in findings for each in finding.residuals], np.float32)
    if len(residuals):
        if history:
            used = ~np.isnan(residuals)
            if profile.places is not None:
                used = used[:, np.cumsum(profile.places) - 1] & profile.places
            used = used[:, -len(history.tick) :]
            fitted = np.pad(used, ((0, 0), (len(history.tick) - used.shape[1], 0)))
        residuals = residuals[:, ~np.isnan(residuals).all(axis=0)]
        residuals = residuals[:, :: max(-(-residuals.shape[1] // _KEPT_RESIDUALS), 1)]
    return FittedModel(
        layout.columns,
        layout.axis,
        preparation.variables,
        preparation.course,
        profile.ending,
        profile.basis.sources,
        preparation.memory,
        tuple(each.standing for finding in findings for each in finding.equations),
        residuals,
        _links(outcomes),
        fitted,
    )


def _links(outcomes: Outcomes) -> tuple[Link, ...]:
    found, evidence = outcomes.columns, outcomes.evidence
    within = found["lag"] == 0
    within[evidence.effect[outcomes.within], evidence.cause[outcomes.within]] = True
    at = np.nonzero((found["verdict"] < NONE) & (found["shape"] != VARIANCE))
    effect, cause = at = tuple(np.array(at)[:, np.argsort(-found["strength"][at], kind="stable")])
    verdict, reason = found["verdict"][at], found["reason"][at]
    cases = [verdict == EDGE, verdict == LINKED, reason == SMALL, reason == HIDDEN]
    kind = np.select(cases, [ARROW, UNDECIDED, FAINT, CONFOUNDED], -1)
    fields = cause, effect, kind, found["lag"][at], within[at], found["shape"][at] != LINEAR
    return tuple(map(Link, *(each[kind >= 0].tolist() for each in fields), strict=True))
