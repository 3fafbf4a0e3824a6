"""Known functions of time or of a row's part, by which a link's columns may be multiplied."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_core.boost.preparation.seasons import waves_at

STEP, WAVE, PART = range(3)
# In `Terms` and in pairs of groups, the first modulation has this number, and the others go down.
MODULATED = -2
_BINS, _ROWS_A_BIN = (680, 5400), 4


class Times:
    """Each row's tick and part. Its bin is its place among stretches of ``size`` ticks."""

    def __init__(self, tick: np.ndarray, part: np.ndarray) -> None:
        self.tick, self.part = tick, part
        self.first, self.span = int(tick.min()), int(np.ptp(tick)) + 1
        self.last = self.first + self.span - 1
        self.size = -(-self.span // int(np.clip(len(tick) // _ROWS_A_BIN, *_BINS)))
        self._waves: dict[float, np.ndarray] = {}

    def waves(self, frequency: float) -> np.ndarray:
        """`waves_at` these rows, kept for the other effects."""
        if frequency not in self._waves:
            self._waves[frequency] = waves_at(self.tick, [frequency])
        return self._waves[frequency]

    @cached_property
    def bin(self) -> np.ndarray:
        return (self.tick - self.first) // self.size

    @cached_property
    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct parts, and each row's place among them."""
        return np.unique(self.part, return_inverse=True)


@dataclass(frozen=True)
class Modulation:
    """Its mean is near 0, so that a column times it tests a difference and not the link.

    Attributes:
        at: The first tick after a step, a wave's cycles a tick, or a part.
        offset: A wave's phase; else the share of the rows after the step or in the part.
        chance: Its prior weight among all that the search might have chosen.
        last: The last tick, if it is a course over time rather than a season or a part.
    """

    kind: int
    at: float
    offset: float
    chance: float
    last: int | None = None

    def values(self, tick: np.ndarray, part: np.ndarray) -> np.ndarray:
        if self.kind == WAVE:
            return np.cos(2 * np.pi * self.at * tick - self.offset)
        return (tick >= self.at if self.kind == STEP else part == self.at) - self.offset

    @property
    def now(self) -> float:
        """Its value in the last row; or its mean, if it goes on changing in a known way."""
        return 0.0 if self.last is None else float(self.values(*np.full((2, 1), self.last))[0])


def modulate(
    columns: np.ndarray, seconds: np.ndarray, modulations: tuple[Modulation, ...], times: Times
) -> None:
    """Multiply the columns whose second factor is a modulation by it, in place."""
    for number in np.unique(seconds[seconds <= MODULATED]).tolist():
        columns[seconds == number] *= modulations[MODULATED - number].values(times.tick, times.part)
