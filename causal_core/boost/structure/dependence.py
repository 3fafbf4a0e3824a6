"""How much each pair depends on each other, beside its neighbours: in several views and stretches.

A link of a real system shows on any scale and at any time, while the shadows of other links come
and go with them. So the fit is made in each view of the series and each stretch of rows, and the
results are pooled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from causal_core.boost.structure import selection
from causal_core.boost.structure.neighbourhoods import Columns, Pairs
from causal_core.boost.structure.ordering import Ordering
from causal_core.threads import thread_map

_MOST_STRETCHES = 4
_FEWEST_ROWS = 200
_THREADS_PAY = 2e5


class View(NamedTuple):
    """``step`` is the number of rows over which its values are means."""

    columns: Columns
    step: int


@dataclass(frozen=True)
class Dependence:
    """An entry per ordered pair. Sizes are falls in the log of a residual variance.

    Attributes:
        direct: What the two share, either way and at any near lag, that no other series explains.
        total: The same if no other series is allowed for.
        lead: The direct part that lies in the cause's past.
        present: The total part that lies within the step.
        within: Whether the sparse fits lean more on the present than on either past.
        order: A t-statistic, over the fits, of how much better the cause comes first.
    """

    direct: np.ndarray
    total: np.ndarray
    lead: np.ndarray
    present: np.ndarray
    within: np.ndarray
    order: np.ndarray


def measure_dependence(
    views: Sequence[View], pairs: Pairs, counts: np.ndarray, start: np.ndarray
) -> Dependence:
    """``counts`` says how often each row counts for each series."""
    fits = [
        np.array([_fit(view, pairs, counts, rows, start) for rows in _stretches(counts, view.step)])
        for view in views
    ]
    back = pairs.back

    def pooled(line: int, other: int | None = None) -> np.ndarray:
        """A mean of roots, which counts what is steady above what is large once."""
        sizes = [each[:, line] for each in fits]
        if other is not None:
            now = [np.maximum(each[:, other], each[:, other][:, back]) for each in fits]
            sizes = [past + past[:, back] + own for past, own in zip(sizes, now, strict=True)]
        return np.mean([np.sqrt(each).mean(axis=0) ** 2 for each in sizes], axis=0)

    every = np.vstack(fits)
    selected = [each[:, selection.SELECTED] + each[:, selection.SELECTED][:, back] for each in fits]
    sparse = np.mean([np.sqrt(each).mean(axis=0) ** 2 for each in selected], axis=0)
    given = pooled(selection.GIVEN_PAST, selection.GIVEN_NOW)
    total = pooled(selection.ALONE_PAST, selection.ALONE_NOW)
    whole, now = every[:, [selection.SELECTED, selection.SELECTED_NOW]].mean(axis=0)
    margins = every[:, -1]
    return Dependence(
        direct=np.sqrt(sparse * np.minimum(given, total)),
        total=total,
        lead=np.sqrt(pooled(selection.GIVEN_PAST) * pooled(selection.ALONE_PAST)),
        present=np.maximum(alone := pooled(selection.ALONE_NOW), alone[back]),
        within=2 * (now + now[back]) > whole + whole[back],
        order=margins.mean(axis=0) / _standard_error(margins, counts.sum(axis=1).max()),
    )


def _standard_error(margins: np.ndarray, n_rows: float) -> np.ndarray:
    """From their spread, and never less than one column's penalty could make it."""
    return np.sqrt(margins.var(axis=0, ddof=1) / len(margins) + (4 / n_rows) ** 2)


def _stretches(counts: np.ndarray, step: int) -> list[slice]:
    used = np.flatnonzero(counts.any(axis=0))
    count = int(np.clip(len(used) // (_FEWEST_ROWS * step), 1, _MOST_STRETCHES))
    cuts = np.r_[0, used[np.arange(1, count) * len(used) // count], counts.shape[1]]
    return [slice(*ends) for ends in pairwise(cuts.tolist())]


def _fit(
    view: View, pairs: Pairs, counts: np.ndarray, rows: slice, start: np.ndarray
) -> np.ndarray:
    """The lines of `selection.gains` for every pair, and then the margin of its order."""
    columns, effects = view.columns, range(len(counts))
    pays = counts[:, rows].size > _THREADS_PAY
    grams = list(thread_map(lambda at: columns.gram(at, counts[at], rows), effects, pays))
    n_rows = np.maximum(counts[:, rows].sum(axis=1) / view.step, 2)
    ordering = Ordering(pairs, columns.neighbourhoods, grams, n_rows, start)
    parts = []
    for effect, gram, own in zip(effects, grams, columns.neighbourhoods, strict=True):
        chosen, precision = ordering.chosen(effect), np.linalg.inv(gram)
        gains = selection.gains(gram, precision, *own[1:], chosen, n_rows[effect])
        parts.append(np.vstack([gains, ordering.margins(effect)]))
    out, place = np.hstack(parts), np.array(ordering.place)
    out[-1] = np.minimum(out[-1], out[-1, pairs.back]).clip(0)
    out[-1] *= np.sign(place[pairs.effect] - place[pairs.cause])
    return out
