"""The course that the runs of a panel share: their mean at each time, from all rows."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.preparation.readings import is_stepwise
from causal_core.boost.preparation.seasons import group_means
from causal_core.boost.preparation.variables import Variables
from causal_core.method import Sums, Table, with_lead
from causal_core.tables.rows import MANY_RUNS, Layout, Rows, Span

_MOST_CELLS = 1 << 22
_PAGE = 1 << 12
_IN_STEP = 0.5


@dataclass(frozen=True)
class Course:
    """``means`` is shaped (variables, times).

    Runs that overlap share dates. Otherwise time counts from each run's tick in ``starts``.
    ``share`` is the share of the rows' degrees of freedom that the means take.
    """

    starts: np.ndarray
    times: np.ndarray
    means: np.ndarray
    share: float

    def at(self, rows: Rows) -> np.ndarray:
        """Past the last time, the course stays where it ended."""
        places = np.searchsorted(self.times, _times(rows, self.starts))
        return self.means.take(places, axis=1, mode="clip")


def is_too_long(layout: Layout) -> bool:
    """Whether there are runs enough to share a course, and too many times to hold it."""
    cells = layout.n_rows / layout.n_runs * len(layout.columns)
    return layout.n_runs >= MANY_RUNS and cells > _MOST_CELLS


def find_course(layout: Layout, variables: Variables, sample: Rows, table: Table) -> Course | None:
    if layout.n_runs < MANY_RUNS or is_too_long(layout):
        return None
    starts = np.array(layout.run_starts, np.int64)
    sums = table.scan("Shared course", measure_course, (variables, starts))
    squares, pages = sums.pop("squares"), sorted(map(int, sums))
    times = (np.array(pages)[:, None] * _PAGE + np.arange(_PAGE)).ravel()
    totals = np.concatenate([sums[str(page)] for page in pages], axis=2)
    met = totals[0].any(axis=0)
    counts, raw, within = totals[:, :, met]
    if layout.n_rows < MANY_RUNS * met.sum():
        return None
    explained = (within**2 / np.maximum(counts, 1)).sum(axis=1)
    n_times = np.maximum(np.count_nonzero(counts, axis=1), 1)
    noise = (squares - explained + 1e-12) / np.maximum(counts.sum(axis=1) - n_times, 1)
    # Neighbouring times are alike, so chance moves the ratio more than in an F-test.
    shared = explained / n_times / noise > 1 + 12 * np.sqrt(2 / n_times)
    # A mean of runs would only blur a state's steps, unless it takes them at the same times.
    kept = is_stepwise(variables.read(sample), sample.has_history(1))
    kept &= explained < _IN_STEP * squares
    if not (shared & ~kept).any():
        return None
    means = raw / np.maximum(counts, 1) * ~kept[:, None]
    return Course(starts, times[met], means, met.sum() / layout.n_rows)


def measure_course(plan: tuple[Variables, np.ndarray], rows: Rows, chunk: Span) -> Sums:
    """By pages of times: counts, sums, and sums without each run's level."""
    variables, starts = plan
    lead = chunk.start - with_lead(chunk).start
    values, rows = variables.read(rows)[:, lead:], rows.cut(Span(lead, len(rows)))
    run = rows.run - rows.run[0]
    within = np.nan_to_num(values - group_means(values, run, run[-1] + 1)[:, run])
    page, place = np.divmod(_times(rows, starts), _PAGE)
    pages, number = np.unique(page, return_inverse=True)
    totals = np.array(
        [
            [np.bincount(number * _PAGE + place, each, len(pages) * _PAGE) for each in kind]
            for kind in (~np.isnan(values), np.nan_to_num(values), within)
        ]
    )
    by_page = zip(map(str, pages), np.split(totals, len(pages), axis=2), strict=True)
    return {"squares": (within**2).sum(axis=1), **dict(by_page)}


def _times(rows: Rows, starts: np.ndarray) -> np.ndarray:
    return rows.tick - starts[rows.run] if len(starts) else rows.tick
