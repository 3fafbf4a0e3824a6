"""A result's model, ready to answer: its history, and its equations given same-step causes."""

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from causal_core.answers.estimates import Estimate, measure, solve
from causal_core.answers.paths import Paths
from causal_core.boost.basis.groups import Terms
from causal_core.boost.fit.equation import (
    Moments,
    distinct,
    series_of_terms,
    straight_terms,
    widen,
)
from causal_core.boost.model import UNDECIDED, FittedModel, Link
from causal_core.errors import InputError
from causal_core.tables.names import match_name

if TYPE_CHECKING:
    from causal_core.graph import Graph

_CURVE_COLUMNS = 4
_SPARE_ROWS = 10


class System:
    """What the answers need of a graph and its model.

    Attributes:
        drivers: The series that each hidden driver moves.
        changing: The (cause, effect) whose link differs over time, by season or between parts.
        selective: Whether only some rows counted as effects.
        paths: The history, from which responses start.
        variables: Those of each series; none, if it could not be analysed.
        into: The links of each effect, by cause.
        parents: The series in each series' equations or with a link to it.
        unsure: The series whose equations had too few rows in the history to be solved again.
    """

    def __init__(self, model: FittedModel, graph: "Graph") -> None:
        history = model.ending.history
        if not model.equations:
            raise InputError("No series could be tested, so nothing follows; give more rows.")
        if history is None or model.fitted is None:
            raise InputError(_STORED_WITHOUT)
        self.model, self.history, self.n_rows = model, history, graph.n_rows
        self.names = [column.name for column in model.columns]
        moved = graph.drivers.groupby("driver", sort=False)["series"]
        self.drivers = [set(map(self.names.index, names)) for _, names in moved]
        timed = graph.changes[graph.changes["kind"] != "state"].itertuples()
        self.changing = {
            (self.names.index(row.cause), self.names.index(row.effect)) for row in timed
        }
        self.notes = graph.notes
        self.selective = any(note.topic == "when" for note in graph.notes)
        self.paths = Paths(model, history.values, history.rows)
        self.equations = {each.variable: each for each in model.equations}
        self.fitted = dict(zip(self.equations, model.fitted, strict=True))
        self.series: list[int] = model.variables.series.tolist()
        self.variables: list[list[int]] = [[] for _ in self.names]
        for variable, series in enumerate(self.series):
            self.variables[series].append(variable)
        self.into: dict[int, dict[int, Link]] = defaultdict(dict)
        for link in model.links:
            self.into[link.effect][link.cause] = link
        self.parents = [set(self.into[series]) for series in range(len(self.names))]
        for variable, equation in self.equations.items():
            self.parents[self.series[variable]] |= set(self.series_of(equation.terms).flat) - {-1}
        self.unsure: set[int] = set()
        self._solved: dict[tuple[int, tuple[Link, ...]], Estimate] = {}

    def find(self, name: Hashable, option: str) -> int:
        """The series that the user means, which must have been analysed."""
        series = self.names.index(match_name(str(name), self.names, option))
        if not self.variables[series]:
            raise InputError(
                f"{self.names[series]} could not be analysed, so nothing is known of what it "
                "does; name another series."
            )
        return series

    def has_equation(self, series: int) -> bool:
        return any(variable in self.equations for variable in self.variables[series])

    def series_of(self, terms: Terms) -> np.ndarray:
        return series_of_terms(self.model.sources, terms)

    def estimate(self, variable: int, within: tuple[Link, ...] = ()) -> Estimate:
        """The variable's equation, with the present values of the causes of these links."""
        if (variable, within) not in self._solved:
            self._solved[variable, within] = self._solve(variable, within, None, True)
        return self._solved[variable, within]

    def for_forecasts(self, variable: int, stop: int | None = None) -> Estimate:
        """Its equation of lags alone, from all that is kept, or the history's rows before ``stop``.

        Curves stay as they were chosen: wider ones bias a response less, but forecast worse.
        """
        return self._solve(variable, (), stop, False)

    def _solve(
        self, variable: int, within: tuple[Link, ...], stop: int | None, whole_curves: bool
    ) -> Estimate:
        equation, sources = self.equations[variable], self.model.sources
        held = set(self.series_of(equation.terms).flat)
        lacking = [
            straight_terms(sources, link.cause, [link.lag], _columns(link))
            for link in self.into[self.series[variable]].values()
            if link.kind <= UNDECIDED and link.lag and link.cause not in held
        ]
        lacking += [straight_terms(sources, link.cause, [0], _columns(link)) for link in within]
        chosen = distinct(np.vstack([equation.terms, *lacking]))
        moments = None if lacking or stop else equation.moments
        if moments is None:
            terms = widen(sources, self.series[variable], chosen, self.history.near)
            moments = self.measure(variable, terms, stop)
        if moments is None:
            if stop is None:
                self.unsure.add(self.series[variable])
            fitted = equation.coefficients
            return Estimate(equation.terms, fitted, fitted, np.zeros((len(fitted), 1)))
        known = set(map(tuple, chosen.tolist()))
        picked = np.array([term in known for term in map(tuple, moments.terms.tolist())])
        offered = picked | self.paths.are_straight(moments.terms) | whole_curves
        return solve(moments, offered, *self._roles(variable, moments.terms, picked))

    def measure(self, variable: int, terms: Terms, stop: int | None) -> Moments | None:
        """None if the history has too few rows for these terms."""
        used = self.fitted[variable].copy()
        for series in set(self.series_of(terms)[terms[:, 1] == 0, 0].tolist()) - {-1}:
            used &= ~self.history.missing[self.variables[series][0]]
        used[: terms[:, 1::2].max()] = False
        if len(at := np.flatnonzero(used[:stop])) < len(terms) + _SPARE_ROWS:
            return None
        rows = self.paths.starting(at)
        return measure(terms, rows.columns(terms), rows.value(variable, 0))

    def _roles(
        self, variable: int, terms: Terms, picked: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which terms stay whatever their size, and the series of each straight one."""
        own, straight = self.series[variable], self.paths.are_straight(terms)
        series = self.series_of(terms)[:, 0]
        main = {cause: link.lag for cause, link in self.into[own].items()} | {own: 1, -1: 0}
        central = terms[:, 1] == [main.get(each, -1) for each in series.tolist()]
        return picked & np.where(straight, central, terms[:, 2] > 0), np.where(straight, series, -1)


def _columns(link: Link) -> int:
    return _CURVE_COLUMNS if link.curved else 1


_STORED_WITHOUT = "This result was stored without a model that can answer; run discover again."
_WITH_TARGETS = "This result holds no whole model; run discover again with no targets."


def system_of(graph: "Graph") -> System:
    if graph.model is None:
        if (method := graph.settings.method) in ("boost", "linear"):
            raise InputError(_WITH_TARGETS if graph.settings.targets else _STORED_WITHOUT)
        raise InputError(
            f"The method {method} keeps no model to answer from; run discover again with the "
            "method boost or linear."
        )
    return System(graph.model, graph)
