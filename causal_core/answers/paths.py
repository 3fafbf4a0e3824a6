"""Many paths of the variables at once, and the equations' terms along them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from causal_core.boost.basis.groups import Terms
from causal_core.boost.basis.sources import CHANGE, LEVELS, RAW
from causal_core.boost.fit.equation import source_of_features
from causal_core.boost.model import FittedModel
from causal_core.tables.rows import Rows

# A system that runs away stops here, in standard deviations, short of overflow.
_FARTHEST = 1e30
_LARGEST_LOG = 300.0
_TAILS = 2
_SPARSE = 0.4


@dataclass(frozen=True)
class Rule:
    """An equation to run. ``coefficients`` is shaped (terms, ...), to broadcast against paths."""

    variable: int
    terms: Terms
    coefficients: np.ndarray


class Gathered(NamedTuple):
    """A rule's terms, sorted by how their change is quickest to work out.

    Attributes:
        slopes: The variable, lag and slope of each straight line.
        curves: For a source and a lag, the coefficients of its block.
    """

    slopes: list[tuple[int, int, np.ndarray]]
    curves: dict[tuple[int, int], np.ndarray]
    others: list[tuple[list[int], np.ndarray]]


class Paths:
    """Adjusted variables, by step. Each path reads ``values`` from its own ``start``.

    Paths run on over gaps, and from the last row to the first: a break is only one more shock.
    ``values`` may hold several copies of ``rows`` end to end.
    """

    def __init__(self, model: FittedModel, values: np.ndarray, rows: Rows) -> None:
        self.model, self.values, self.start = model, values, np.zeros(1, np.int64)
        sources, self._levels = model.sources, model.levels(rows)
        source = source_of_features(sources)
        self._source = source.tolist()
        self._place = np.r_[0, np.arange(len(source) - 1) - sources.first[source[1:]]].tolist()
        self._kind, self._variable = sources.kind.tolist(), sources.variable.tolist()
        history = model.ending.history.values if model.ending.history else values
        self._seen = np.array([history.min(axis=1), history.max(axis=1)])
        kept = model.ending.history
        self._sparse = kept.missing.mean(axis=1) > _SPARSE if kept else np.zeros(len(values), bool)
        self._raw_place = np.r_[0, np.cumsum(sources.raw_columns) - 1]
        self._deterministic = model.ending.fit.at(rows)
        self._expected = sources.expected(self._deterministic)
        self.moved: dict[tuple[int, int], np.ndarray] = {}
        self._made: dict[int, dict[tuple[int, bool], np.ndarray]] = {}

    def starting(self, start: np.ndarray, values: np.ndarray | None = None) -> Paths:
        """New paths, in which nothing has been moved."""
        paths = copy(self)
        paths.start, paths.moved, paths._made = start, {}, {}
        paths.values = self.values if values is None else values
        return paths

    def value(self, variable: int, step: int) -> np.ndarray:
        moved = self.moved.get((variable, step))
        return self._read(self.values, variable, step).astype(float) if moved is None else moved

    def natural(self, variable: int, step: int) -> np.ndarray:
        """The value in the user's units: for a meter its increase, for a category its share."""
        value = self.value(variable, step) * self.model.variables.scale[variable]
        value = value + self._read(self._levels, variable, step)
        return np.exp(np.minimum(value, _LARGEST_LOG)) if self.is_logged(variable) else value

    def above(self, other: Paths, variable: int, step: int) -> np.ndarray:
        """The difference in `natural` values, without the rounding of a large level."""
        if self.is_logged(variable):
            return self.natural(variable, step) - other.natural(variable, step)
        difference = self.value(variable, step) - other.value(variable, step)
        return difference * self.model.variables.scale[variable]

    def adjusted(self, variable: int, step: int, natural: np.ndarray) -> np.ndarray:
        """The inverse of `natural`."""
        value = np.log(natural) if self.is_logged(variable) else natural
        level = self._read(self._levels, variable, step)
        return (value - level) / self.model.variables.scale[variable]

    def is_logged(self, variable: int) -> bool:
        return self.model.columns[self.model.variables.series[variable]].logged

    def term(self, term: Sequence[int], step: int) -> Any:
        first, lag, second, other_lag = term
        if second and (place := self._place_in_block(term)):
            return self.block(self._source[first], step - lag, True)[place]
        if second:
            return self._factor(first, step - lag) * self._factor(second, step - other_lag)
        return self._feature(first, step - lag)

    def are_straight(self, terms: Terms) -> np.ndarray:
        """Which terms are the constant, or a value, change or indicator by itself."""
        plain = [
            not self._place[at] or self._kind[self._source[at]] == LEVELS for at in terms[:, 0]
        ]
        return np.array(plain, bool) & (terms[:, 2] == 0)

    def limits(self, rule: Rule) -> tuple[float, float]:
        """The values that a rule may give: far from the data, a curve could run away.

        So could a series that was mostly missing, whose slopes were fitted to filled values.
        """
        if self.are_straight(rule.terms).all() and not self._sparse[rule.variable]:
            return -_FARTHEST, _FARTHEST
        low, high = self._seen[:, rule.variable].tolist()
        return low - (high - low), high + (high - low)

    def columns(self, terms: Terms) -> np.ndarray:
        """The terms at step 0, shaped (terms, paths)."""
        ones = np.ones(len(self.start))
        return np.array([self.term(term, 0) * ones for term in terms.tolist()])

    def forget(self, step: int) -> None:
        """Free the features of a step that no lag reaches any more."""
        self._made.pop(step, None)

    def _read(self, table: np.ndarray, line: int, step: int) -> np.ndarray:
        return table[line].take(self.start + step % table.shape[1], mode="wrap")

    def _factor(self, feature: int, step: int) -> np.ndarray:
        """In a product, a value counts only as far as the data went."""
        source, column = self._source[feature], self._feature(feature, step)
        if self._place[feature] or self._kind[source] in (LEVELS, RAW):
            return column
        return self._inside(source, column)

    def _inside(self, source: int, numbers: np.ndarray) -> np.ndarray:
        quantiles = self.model.sources.quantiles
        return np.minimum(np.maximum(numbers, quantiles[source, 0]), quantiles[source, -1])

    def _feature(self, feature: int, step: int) -> Any:
        if not feature:
            return 1.0
        source, place = self._source[feature], self._place[feature]
        if self._kind[source] == LEVELS:
            return self.value(self._variable[source] + place, step)
        column = self.block(source, step, place > 0)[place]
        if self._kind[source] == RAW:
            return column - self._read(self._expected, self._raw_place[feature], step)
        return column

    def block(self, source: int, step: int, curved: bool) -> np.ndarray:
        """A numeric source's value, and if ``curved`` all its columns and its two tails."""
        made, key = self._made.setdefault(step, {}), (source, curved)
        if key not in made:
            made[key] = self._expand(source, step, curved)
        return made[key]

    def gather(self, rule: Rule) -> Gathered:
        gathered, sources = Gathered([], {}, []), self.model.sources
        shape = sources.most_columns + _TAILS, *rule.coefficients.shape[1:]
        for term, coefficient in zip(rule.terms.tolist(), rule.coefficients, strict=True):
            source, lag = self._source[term[0]], term[1]
            if place := self._place_in_block(term):
                gathered.curves.setdefault((source, lag), np.zeros(shape))[place] = coefficient
            elif term[2] or not term[0] or self._kind[source] == CHANGE:
                gathered.others.append((term, coefficient))
            else:
                variable = self._variable[source] + self._place[term[0]]
                gathered.slopes.append((variable, lag, coefficient / sources.scale[source]))
        return gathered

    def _place_in_block(self, term: Sequence[int]) -> int:
        """Where a curved column or a tail is in its source's `block`; 0 for any other term."""
        first, lag, second, other_lag = term
        kind, place = self._kind[self._source[first]], self._place[first]
        if kind == LEVELS or not second:
            return place * (kind != LEVELS)
        if kind == RAW or place or lag != other_lag or self._source[first] != self._source[second]:
            return 0
        return {2: -2, 0: -1}.get(self._place[second], 0)

    def _expand(self, source: int, step: int, curved: bool) -> np.ndarray:
        sources, variable = self.model.sources, self._variable[source]
        numbers = self.value(variable, step)
        if self._kind[source] == CHANGE:
            numbers = numbers - self.value(variable, step - 1)
        elif self._kind[source] == RAW:
            numbers = numbers + self._read(self._deterministic, variable, step)
        numbers = numbers / sources.scale[source]
        if not curved:
            return numbers[None]
        columns = sources.at(source, flat := numbers.ravel(), _TAILS)
        # Past the data a square goes on as a straight line.
        inside = self._inside(source, flat)
        np.multiply(flat, columns[2], out=columns[-2])
        np.multiply(inside, 2 * flat - inside, out=columns[-1])
        return columns.reshape(-1, *numbers.shape)
