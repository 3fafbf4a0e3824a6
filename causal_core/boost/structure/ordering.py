"""The order in which the series act within a step, and the sparse fit of each that goes with it.

Each series may take the present values of those before it. One series at a time moves to the place
where the penalised likelihood of all is best (Andrews and others 2023). Two causes of one effect,
and a past that is passed on within the step, make one order sparser than the others.
"""

from collections.abc import Sequence

import numpy as np

from causal_core.boost.structure.neighbourhoods import Neighbourhood, Pairs
from causal_core.boost.structure.selection import select

_MOST_SWEEPS = 8
_CHEAPEST_ENTRY = 0.002
_GAIN = 1e-7


def penalties(n_rows: float, n_choices: int) -> tuple[float, float]:
    """Of a column, by BIC, and of a neighbour, by the number that might have been chosen."""
    n_rows = max(n_rows, 2)
    return np.log(n_rows) / n_rows, max(2 * np.log(n_choices + 1) / n_rows, _CHEAPEST_ENTRY)


def _gates(
    own: Neighbourhood, causes: np.ndarray, barred: np.ndarray
) -> tuple[np.ndarray, dict[int, list[int]]]:
    """The columns that an effect may always take, and those that a cause adds by coming first."""
    free, series = ~np.append(False, barred)[own.owner], causes.tolist()
    by_cause: dict[int, list[int]] = {cause: [] for cause in series}
    for column in np.flatnonzero(free & own.present & (own.owner > 0)).tolist():
        by_cause[series[own.owner[column] - 1]].append(column)
    return free & ~own.present, by_cause


class Ordering:
    """``place`` is each series' place in the best order found, starting from that of ``start``."""

    def __init__(
        self,
        pairs: Pairs,
        neighbourhoods: Sequence[Neighbourhood],
        grams: Sequence[np.ndarray],
        n_rows: np.ndarray,
        start: np.ndarray,
    ) -> None:
        self._neighbourhoods, self._grams = neighbourhoods, grams
        self._weights = n_rows / max(n_rows.max(), 1)
        owns = [pairs.of(effect) for effect in range(len(grams))]
        self._penalties = [
            penalties(n, own.stop - own.start) for n, own in zip(n_rows, owns, strict=True)
        ]
        self._causes = [pairs.cause[own] for own in owns]
        self._gates = [
            _gates(each, causes, pairs.barred[own])
            for each, causes, own in zip(neighbourhoods, self._causes, owns, strict=True)
        ]
        self._close = [pairs.cause[own][pairs.close[own]].tolist() for own in owns]
        self._known: dict[tuple[int, frozenset[int]], tuple[float, np.ndarray]] = {}
        self.place: list[float] = np.argsort(np.argsort(start, kind="stable")).tolist()
        for _ in range(_MOST_SWEEPS):
            if not sum(map(self._move, np.argsort(self.place).tolist())):
                break

    def allowed(self, effect: int) -> np.ndarray:
        return self._allowed(effect, self._before(effect))

    def chosen(self, effect: int) -> np.ndarray:
        return self._fit(effect, self._before(effect))[1]

    def margins(self, effect: int) -> np.ndarray:
        """For each neighbour, the least cost of moving the effect to its other side."""
        others, costs, now = self._costs(effect)
        margin = {
            other: (costs[: at + 1] if at < now else costs[at + 1 :]).min() - costs[now]
            for at, other in enumerate(others)
        }
        return np.array([margin.get(cause, 0.0) for cause in self._causes[effect].tolist()])

    def _before(self, effect: int) -> frozenset[int]:
        place, own = self.place, self.place[effect]
        return frozenset([other for other in self._close[effect] if place[other] < own])

    def _allowed(self, effect: int, before: frozenset[int]) -> np.ndarray:
        always, by_cause = self._gates[effect]
        allowed = always.copy()
        allowed.put([column for cause in before for column in by_cause[cause]], True)
        return allowed

    def _fit(self, effect: int, before: frozenset[int]) -> tuple[float, np.ndarray]:
        if (effect, before) not in self._known:
            owner, allowed = self._neighbourhoods[effect].owner, self._allowed(effect, before)
            cost, chosen = select(self._grams[effect], owner, allowed, *self._penalties[effect])
            self._known[effect, before] = cost * self._weights[effect], chosen
        return self._known[effect, before]

    def _costs(self, series: int) -> tuple[list[int], np.ndarray, int]:
        """Its close neighbours in order, the cost of each place among them, and its place now."""
        others = sorted(self._close[series], key=self.place.__getitem__)
        costs, passed = [self._fit(series, frozenset())[0]], 0.0
        for count, other in enumerate(others, 1):
            before = self._before(other)
            passed += self._fit(other, before - {series})[0]
            passed -= self._fit(other, before | {series})[0]
            costs.append(self._fit(series, frozenset(others[:count]))[0] + passed)
        return others, np.array(costs), len(self._before(series))

    def _move(self, series: int) -> bool:
        others, costs, now = self._costs(series)
        best = int((costs <= costs.min() + _GAIN).argmax())
        if costs[now] <= costs[best] + _GAIN:
            return False
        self.place[series] = self.place[others[best - 1]] + 0.5 if best else -1
        self.place = np.argsort(np.argsort(self.place)).tolist()
        return True
