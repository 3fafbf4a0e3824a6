"""The search for the modulation that a column's link follows: a step, a wave, or a part.

Where a link's size follows one, so does the residual times the link's column. Those products are
summed in bins of time, in which a step shows as a cumulative sum and a season as a peak of the
spectrum.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import fft

from causal_core.boost.basis.design import Design, dots
from causal_core.boost.basis.kernels import binned_products
from causal_core.boost.basis.modulations import PART, STEP, WAVE, Modulation, Times
from causal_core.boost.preparation.seasons import waves_at

FEWEST_ROWS = 100
_FEWEST_A_SIDE, _LEAST_SHARE, _FEWEST_CYCLES = 25, 0.05, 1.9
_STRETCHES, _BINS_A_CYCLE = 48, 4
# How many separate tests a search is worth: over the time of a step, a phase, and each frequency.
_STEP_TESTS, _PHASE_TESTS, _FREQUENCY_TESTS = 64, 7, 28
_KINDS = 3
_UNDATED_PERIODS = 7, 12, 24

Offer = tuple[np.ndarray, float, Callable[[int], Modulation]]
"""Each column's evidence for a kind of modulation, its prior weight, and a column's best one."""


def seasons_of(design: Design) -> np.ndarray:
    """The frequencies that need no search: the calendar's, and the first that the series show."""
    preparation = design.basis.preparation
    periods = preparation.calendar.periods
    # Only rows with no dates have one period and one step an hour.
    periods += _UNDATED_PERIODS * (len(periods) == 1 == preparation.calendar.hour)
    return np.unique([*(1 / np.array(periods)), *preparation.terms.frequencies[:1]])


class ModulationSearch:
    """Of some ``columns``, as the kernels take them, times a weighted residual."""

    def __init__(
        self,
        design: Design,
        times: Times,
        columns: tuple[np.ndarray, np.ndarray],
        residual: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self._design, self._times, (self._flat, self._starts) = design, times, columns
        self._count = np.count_nonzero(weights)
        limit = 5 * np.sqrt(residual @ residual / self._count) + 1e-300
        self._residual, self._weights = residual.clip(-limit, limit) / limit, weights
        self._sums, self._shares = self._sum_by(times.bin)
        self._variance = np.einsum("ij,ij->i", self._sums, self._sums) + 1e-20
        seasons = seasons_of(design)
        self._seasons = seasons[seasons * times.span >= _FEWEST_CYCLES]

    def offers(self) -> Iterator[Offer]:
        """Short runs have had their own course taken out, so only their parts are compared."""
        if not np.isnan(self._times.parts[0][0]):
            yield self._parts()
        if not self._design.within:
            yield self._steps()
            yield from self._waves()

    def _sum_by(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums for each value of the index, less their share of the total; and that share."""
        shares = np.bincount(index, self._weights / self._weights.sum()).astype(np.float32)
        sums = np.zeros((len(self._starts), len(shares)), np.float32)
        binned_products(self._flat, self._starts, self._residual, index, sums)
        sums -= sums.sum(axis=1, keepdims=True) * shares
        return sums, shares

    def _parts(self) -> Offer:
        parts, index = self._times.parts
        sums, shares = self._sum_by(index)
        fewest = _FEWEST_A_SIDE / self._count
        spread = shares * (1 - shares)
        evidence = sums**2 / self._variance[:, None] / np.maximum(spread, 1e-9)
        evidence *= (np.minimum(shares, 1 - shares) >= fewest) & ~np.isnan(parts)
        best, chance = evidence.argmax(axis=1), 1 / _KINDS / len(parts)

        def settle(column: int) -> Modulation:
            return Modulation(PART, float(parts[best[column]]), float(shares[best[column]]), chance)

        return evidence.max(axis=1), chance, settle

    def _steps(self) -> Offer:
        chance, times = 1 / _KINDS / _STEP_TESTS, self._times

        def evidence(sums: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
            cuts = np.arange(0, len(self._shares), width)
            total, squares, before = (
                np.add.reduceat(each, cuts, axis=-1).cumsum(axis=-1)
                for each in (sums, sums * sums, self._shares)
            )
            variance = (1 - before) ** 2 * squares + before**2 * (squares[..., -1:] - squares)
            inside = np.minimum(before, 1 - before) >= max(
                _FEWEST_A_SIDE / self._count, _LEAST_SHARE
            )
            return total**2 / (variance + 1e-20) * inside, before

        def settle(column: int) -> Modulation:
            found, before = evidence(self._sums[column], 1)
            best = int(found.argmax())
            tick = times.first + (best + 1) * times.size
            return Modulation(STEP, float(tick), 1 - float(before[best]), chance, times.last)

        width = -(-len(self._shares) // _STRETCHES)
        return evidence(self._sums, width)[0].max(axis=1), chance, settle

    def _waves(self) -> Iterator[Offer]:
        times, count = self._times, len(self._shares)
        size = fft.next_fast_len(3 * count // 2 + 2, real=True)
        power = np.abs(fft.rfft(self._sums, size))
        power[:, 0] = 0
        blind = 1 / _KINDS / _FREQUENCY_TESTS / count
        known = 1 / _KINDS / _PHASE_TESTS / max(2 * len(self._seasons), 1)

        def settle(column: int) -> Modulation:
            near = (power[column].argmax() + np.linspace(-1, 1, 17)) / size
            angles = -2j * np.pi * np.outer(near, np.arange(count))
            frequency = near[np.abs(np.exp(angles) @ self._sums[column]).argmax()] / times.size
            for season in self._seasons[np.abs(self._seasons - frequency) * times.span < 0.3]:
                return self._wave(season, known, column)
            return self._wave(frequency, blind, column)

        yield 2 * power.max(axis=1) ** 2 / self._variance, blind, settle
        for season in self._seasons.tolist():
            if season * times.size * _BINS_A_CYCLE <= 1:
                sums = waves_at(np.arange(count), [season * times.size]) @ self._sums.T
            else:
                sums = dots(self._flat, self._starts, times.waves(season) * self._residual)
            evidence = 2 * (sums**2).sum(axis=0) / self._variance
            yield evidence, known, partial(self._wave, season, known)

    def _wave(self, frequency: float, chance: float, column: int) -> Modulation:
        products = self._flat[self._starts[column] :][: len(self._residual)] * self._residual
        sine, cosine = waves_at(self._times.tick, [frequency]) @ products
        last = self._times.last if frequency * self._times.span < _FEWEST_CYCLES else None
        return Modulation(WAVE, float(frequency), float(np.arctan2(sine, cosine)), chance, last)
