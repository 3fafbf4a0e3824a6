"""Forward selection on one effect's cross-products, and what each neighbour adds to it.

Column 0 is the effect. Each column has an ``owner``: 0 for those that every fit keeps, else the
number of a neighbour, from 1. A product of two neighbours has the other as its ``partner``.

The kernels are plain loops, since numba takes many seconds to compile array expressions.
"""

import numpy as np

from causal_core.compiled import kernel

_SPANNED = 1e-6
SELECTED, SELECTED_NOW, GIVEN_PAST, GIVEN_NOW, ALONE_PAST, ALONE_NOW = range(6)


@kernel()
def select(
    gram: np.ndarray, owner: np.ndarray, allowed: np.ndarray, penalty: float, entry: float
) -> tuple[float, np.ndarray]:
    """The log of the residual variance plus the penalties, and the chosen columns.

    A column costs ``penalty``, and a neighbour's first costs ``entry`` more.
    """
    size = len(gram)
    basis, left, scores = np.empty((size, size)), np.empty(size), np.empty(size)
    for j in range(size):
        left[j], scores[j] = gram[j, j], gram[0, j]
    chosen, entered = np.zeros(size, np.bool_), np.zeros(_last(owner) + 1, np.bool_)
    entered[0], rss = True, gram[0, 0]
    first, further = np.exp(penalty + entry), np.exp(penalty)
    for count in range(size):
        best, least = -1, rss
        for j in range(1, size):
            if allowed[j] and not chosen[j] and left[j] > _SPANNED:
                if not owner[j]:
                    best = j
                    break
                after = max(rss - scores[j] * scores[j] / left[j], 1e-9)
                after *= further if entered[owner[j]] else first
                if after < least * (1 - 1e-9):
                    best, least = j, after
        if best < 0:
            break
        chosen[best] = entered[owner[best]] = True
        column = basis[count]
        for j in range(size):
            column[j] = gram[best, j]
        for earlier in range(count):
            weight = basis[earlier, best]
            for j in range(size):
                column[j] -= weight * basis[earlier, j]
        length = np.sqrt(left[best])
        load = scores[best] / length
        rss = max(rss - load * load, 1e-9)
        for j in range(size):
            column[j] /= length
            scores[j] -= load * column[j]
            left[j] -= column[j] * column[j]
    return _prune(gram, owner, chosen, penalty, entry), chosen


@kernel()
def _prune(
    gram: np.ndarray, owner: np.ndarray, chosen: np.ndarray, penalty: float, entry: float
) -> float:
    """Drop the columns that later ones have made idle, and give the cost of what is left."""
    at, size = np.zeros(len(gram), np.int64), 1
    counts = np.zeros(_last(owner) + 1, np.int64)
    for j in range(1, len(gram)):
        if chosen[j]:
            at[size], size = j, size + 1
            counts[owner[j]] += 1
    swept = np.empty((size, size))
    for i in range(size):
        for j in range(size):
            swept[i, j] = gram[at[i], at[j]]
    for i in range(1, size):
        _sweep(swept, i, 1.0)
    while True:
        idlest, most, rss = 0, 1e-9, max(swept[0, 0], 1e-9)
        for i in range(1, size):
            if owner[at[i]] and chosen[at[i]]:
                saved = penalty + entry * (counts[owner[at[i]]] == 1)
                saved -= np.log1p(swept[0, i] * swept[0, i] / (abs(swept[i, i]) * rss))
                if saved > most:
                    idlest, most = i, saved
        if not idlest:
            cost = np.log(rss)
            for neighbour in range(1, len(counts)):
                cost += penalty * counts[neighbour] + entry * (counts[neighbour] > 0)
            return cost
        _sweep(swept, idlest, -1.0)
        chosen[at[idlest]] = False
        counts[owner[at[idlest]]] -= 1


@kernel()
def _sweep(matrix: np.ndarray, pivot: int, way: float) -> None:
    """Take a column into a regression, or with a ``way`` of -1 out of it (Goodnight 1979)."""
    line, size = np.empty(len(matrix)), matrix[pivot, pivot]
    for j in range(len(matrix)):
        line[j] = matrix[pivot, j]
    for i in range(len(matrix)):
        factor = line[i] / size
        for j in range(len(matrix)):
            matrix[i, j] -= factor * line[j]
    for i in range(len(matrix)):
        matrix[i, pivot] = matrix[pivot, i] = way * line[i] / size
    matrix[pivot, pivot] = -1 / size


@kernel()
def _log_rss(matrix: np.ndarray, columns: np.ndarray) -> float:
    """The log of what some columns, other than the first, leave of the first."""
    at, size = np.zeros(len(matrix), np.int64), 1
    for j in range(1, len(matrix)):
        if columns[j]:
            at[size - 1], size = j, size + 1
    part = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            value = matrix[at[i], at[j]]
            for k in range(j):
                value -= part[i, k] * part[j, k]
            part[i, j] = value / part[j, j] if j < i else np.sqrt(max(value, 1e-12))
    return 2 * np.log(part[-1, -1])


@kernel()
def _last(owner: np.ndarray) -> int:
    last = 0
    for j in range(len(owner)):
        last = max(last, owner[j])
    return last


@kernel()
def _each_log_rss(matrix: np.ndarray, sets: np.ndarray) -> np.ndarray:
    found = np.empty(len(sets))
    for i in range(len(sets)):
        found[i] = _log_rss(matrix, sets[i])
    return found


def gains(
    gram: np.ndarray,
    precision: np.ndarray,
    owner: np.ndarray,
    partner: np.ndarray,
    present: np.ndarray,
    chosen: np.ndarray,
    n_rows: float,
) -> np.ndarray:
    """How far each neighbour lowers the log of the residual variance, beyond chance.

    The six lines are: within the ``chosen`` fit, all of it and its present value; given all other
    columns, its past and then its present; and the same given only the effect's own columns.
    """
    neighbours, own = np.arange(1, owner.max() + 1)[:, None], owner == 0
    holds = (owner == neighbours) | (partner == neighbours)
    now, past = holds & present, holds & ~present
    sets = np.vstack([chosen, own, chosen & ~holds, chosen & ~now, own | past, own | holds])
    found = _each_log_rss(gram, sets)
    (fitted, plain), (fit_without, fit_past, with_past, with_all) = (
        found[:2],
        found[2:].reshape(4, -1),
    )
    # Regressing within the precision matrix is leaving out of the covariance matrix.
    without_now, without = _each_log_rss(precision, np.vstack([now, holds])).reshape(2, -1)
    freedom, n_past, n_now = max(n_rows - len(gram), 5.0), past.sum(axis=1), now.sum(axis=1)
    lines = (
        fit_without - fitted,
        fit_past - fitted,
        without_now - without - n_past / freedom,
        np.log(precision[0, 0]) - without_now - n_now / freedom,
        plain - with_past - n_past / n_rows,
        with_past - with_all - n_now / n_rows,
    )
    return np.maximum(lines, 0)
