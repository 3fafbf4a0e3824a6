"""The deterministic terms: what depends on time alone, and which variables have each.

Left in, levels, trends, seasons and level shifts make one series look like the cause of another.
They are fitted to each *segment* by itself: a run of a panel, or its part in one tile of rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.preparation.seasons import merge_frequencies
from causal_core.boost.preparation.trends import typical_length
from causal_core.tables.rows import MANY_RUNS, Rows, Span

LONG_SEGMENT = 100


@dataclass(frozen=True)
class Shifts:
    """Where each level shift begins, and the variables that it ``moves``: (shifts, variables)."""

    run: np.ndarray
    tick: np.ndarray
    moves: np.ndarray

    def __len__(self) -> int:
        return len(self.tick)

    @staticmethod
    def at(rows: Rows, places: list[int], count: int) -> Shifts:
        return Shifts(rows.run[places], rows.tick[places], np.ones((len(places), count), bool))

    def take(self, kept: np.ndarray) -> Shifts:
        return Shifts(self.run[kept], self.tick[kept], self.moves[kept])

    def inside(self, run: int, first: int, last: int) -> np.ndarray:
        return (self.run == run) & (self.tick > first) & (self.tick <= last)

    def starts(self, rows: Rows) -> np.ndarray:
        """The rows in which one begins."""
        places = zip(self.run, self.tick, strict=True)
        found = [np.flatnonzero((rows.tick == tick) & (rows.run == run)) for run, tick in places]
        return np.concatenate([np.empty(0, np.int64), *found])


@dataclass(frozen=True)
class Deterministic:
    """The terms to take out. Masks have an entry per variable.

    Attributes:
        slow: How many polynomial terms a segment gets: 1 is its level, 2 a straight trend too.
        polynomials: How many of those each variable gets.
        frequencies: Of the seasons, in cycles a step. ``waves`` has a mask for each.
        period: Of a season too angular for a few waves, such as office hours; else 0.
        patterned: Which variables get a mean for each phase of that period.
        hour: The steps in an hour, if a daily season may follow the changes of the clock; else 0.
    """

    slow: int
    polynomials: np.ndarray
    frequencies: tuple[float, ...]
    waves: np.ndarray
    period: int
    patterned: np.ndarray
    hour: int
    shifts: Shifts

    @staticmethod
    def for_all(
        count: int,
        slow: int = 0,
        frequencies: tuple[float, ...] = (),
        period: int = 0,
        hour: int = 0,
        shifts: Shifts | None = None,
    ) -> Deterministic:
        """Terms that each of ``count`` variables has."""
        every, nowhere = np.ones(count, bool), np.empty(0, np.int64)
        run, tick = (nowhere, nowhere) if shifts is None else (shifts.run, shifts.tick)
        moved = Shifts(run, tick, np.ones((len(tick), count), bool))
        waves = np.ones((len(frequencies), count), bool)
        return Deterministic(
            slow, np.full(count, slow), frequencies, waves, period, every, hour, moved
        )

    def __bool__(self) -> bool:
        return bool(self.slow or self.frequencies or self.period or len(self.shifts))

    @property
    def seasonal(self) -> np.ndarray:
        return self.waves.any(axis=0) | (self.patterned & bool(self.period))

    def with_slow(self, slow: int) -> Deterministic:
        return replace(self, slow=slow, polynomials=np.full(len(self.polynomials), slow))

    def count_slow(self) -> np.ndarray:
        """Each variable's polynomial terms and level shifts."""
        return self.polynomials + self.shifts.moves.sum(axis=0)

    def joined(self, other: Deterministic, rows: int, count: int) -> Deterministic:
        """The terms of both, for a segment of ``rows``, in each of ``count`` variables."""
        own, more = self.shifts, other.shifts
        both = replace(own, run=np.r_[own.run, more.run], tick=np.r_[own.tick, more.tick])
        return Deterministic.for_all(
            count,
            max(self.slow, other.slow),
            merge_frequencies([*self.frequencies, *other.frequencies], rows),
            self.period or other.period,
            self.hour or other.hour,
            both,
        )

    def of_curves(self, rows: int, count: int) -> Deterministic:
        """The terms that ``count`` curved functions of seasonal or trending series have."""
        overtones = [k * base for k in (2, 3, 4) for base in self.frequencies[:3] if k * base < 0.5]
        slow = self.slow + 6 * (self.slow > 1 and rows >= LONG_SEGMENT)
        return self.joined(Deterministic.for_all(0, slow, tuple(overtones)), rows, count)


def find_segments(rows: Rows, tile: int) -> np.ndarray:
    """Their bounds. A gap longer than a tile ends one too, and a remainder joins the last."""
    ends = (np.diff(rows.run) != 0) | (np.diff(rows.tick) > tile)
    ends[tile - 1 : max(len(rows) - tile // 2, 0) : tile] = True
    return np.r_[0, np.flatnonzero(ends) + 1, len(rows)]


def fitted_alone(bounds: np.ndarray) -> np.ndarray:
    """Which segments get a fit of their own. The others are many and short, and share one plan."""
    return (np.diff(bounds) >= LONG_SEGMENT) | (len(bounds) <= MANY_RUNS)


def mostly_short(bounds: np.ndarray) -> bool:
    return typical_length(bounds) < LONG_SEGMENT and not fitted_alone(bounds).all()


def long_spans(bounds: np.ndarray) -> list[Span]:
    alone = fitted_alone(bounds)
    return list(map(Span, bounds[:-1][alone].tolist(), bounds[1:][alone].tolist(), strict=True))
