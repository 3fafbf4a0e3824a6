"""The deterministic terms as fitted to some rows. They can be taken out and put back."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from causal_core.boost.preparation.deterministic import Deterministic, fitted_alone, long_spans
from causal_core.boost.preparation.segment_fit import SegmentFit, fit_segment
from causal_core.boost.preparation.short_runs import ShortRunsFit, fit_short_runs
from causal_core.tables.rows import Rows, Span
from causal_core.threads import thread_map

_THREADS_PAY = 1e5


@dataclass(frozen=True)
class DeterministicFit:
    """The fit of ``count`` variables: of each long segment, and of the short ones together."""

    count: int
    long: tuple[SegmentFit, ...] = ()
    short: ShortRunsFit | None = None

    @property
    def n_terms(self) -> np.ndarray:
        """The degrees of freedom that each variable has lost."""
        short = np.full(self.count, self.short.n_terms if self.short else 0)
        return sum((fit.n_terms for fit in self.long), short)

    def at(self, rows: Rows) -> np.ndarray:
        """The deterministic part in any rows. Later ones continue their run's last segment."""
        part = np.zeros((self.count, len(rows)))
        starts = [(fit.run, fit.first) for fit in self.long]
        if self.short:
            starts += zip(self.short.run.tolist(), self.short.first.tolist(), strict=True)
        if not starts:
            return part
        owner = _segment_of(np.array(starts), rows)
        for number, fit in enumerate(self.long):
            part[:, owner == number] = fit.at(rows.tick[owner == number])
        if self.short:
            own = owner >= len(self.long)
            part[:, own] = self.short.at(owner[own] - len(self.long), rows.tick[own])
        return part


def remove_deterministic(
    values: np.ndarray,
    rows: Rows,
    bounds: np.ndarray,
    terms: Deterministic,
    clocks: DeterministicFit | None = None,
    weighted: bool = True,
) -> tuple[np.ndarray, DeterministicFit]:
    """A copy of the variables less their terms, with NaN where it was, and the fit.

    ``clocks`` is a fit of other variables in the same segments, whose clock changes hold here too.
    If ``weighted``, loud stretches count for less.
    """
    values = values.copy()
    if not terms:
        return values, DeterministicFit(len(values))
    alone, short = fitted_alone(bounds), None
    known = zip_longest(long_spans(bounds), clocks.long if clocks else ())

    def fit_one(segment: tuple[Span, SegmentFit | None]) -> SegmentFit:
        at, clock = segment
        return fit_segment(values[:, slice(*at)], rows.cut(at), terms, clock, weighted)

    long = tuple(thread_map(fit_one, known, values.size > _THREADS_PAY))
    if not alone.all():
        lengths = np.diff(bounds)
        own = np.repeat(~alone, lengths)
        values[:, own], short = fit_short_runs(
            values[:, own], rows.run[own], rows.tick[own], lengths[~alone], terms
        )
    return values, DeterministicFit(len(values), long, short)


def _segment_of(starts: np.ndarray, rows: Rows) -> np.ndarray:
    """The last of the (run, tick) ``starts`` at or before each row."""
    size = max(starts[:, 1].max(), rows.tick.max(initial=0)) + 1
    keys = starts[:, 0] * size + starts[:, 1]
    order = np.argsort(keys)
    return order[
        np.maximum(np.searchsorted(keys[order], rows.run * size + rows.tick, "right") - 1, 0)
    ]
