"""Forward selection on one effect's cross-products, and what each neighbour adds to it.

Column 0 is the effect. Each column has an ``owner``: 0 for those that every fit keeps, else the
number of a neighbour, from 1. A product of two neighbours has the other as its ``partner``.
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
    basis, left, scores = np.empty((size, size)), np.diag(gram).copy(), gram[0].copy()
    chosen, entered = np.zeros(size, np.bool_), np.zeros(owner.max() + 1, np.bool_)
    entered[0], rss = True, gram[0, 0]
    discount = np.exp(np.array([penalty + entry, penalty]))
    for count in range(size):
        best, least = -1, rss
        for j in range(1, size):
            if allowed[j] and not chosen[j] and left[j] > _SPANNED:
                if not owner[j]:
                    best = j
                    break
                after = max(rss - scores[j] ** 2 / left[j], 1e-9) * discount[1 * entered[owner[j]]]
                if after < least * (1 - 1e-9):
                    best, least = j, after
        if best < 0:
            break
        chosen[best] = entered[owner[best]] = True
        column = basis[count]
        column[:] = gram[best]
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
            left[j] -= column[j] ** 2
    return _prune(gram, owner, chosen, penalty, entry), chosen


@kernel()
def _prune(
    gram: np.ndarray, owner: np.ndarray, chosen: np.ndarray, penalty: float, entry: float
) -> float:
    """Drop the columns that later ones have made idle, and give the cost of what is left."""
    at = np.append(0, np.flatnonzero(chosen))
    size = len(at)
    swept = np.empty((size, size))
    for i in range(size):
        for j in range(size):
            swept[i, j] = gram[at[i], at[j]]
    for i in range(1, size):
        _sweep(swept, i, 1.0)
    counts = np.bincount(owner[at], minlength=owner.max() + 1)
    while True:
        idlest, most, rss = 0, 1e-9, max(swept[0, 0], 1e-9)
        for i in range(1, size):
            if owner[at[i]] and chosen[at[i]]:
                saved = penalty + entry * (counts[owner[at[i]]] == 1)
                saved -= np.log1p(swept[0, i] ** 2 / (abs(swept[i, i]) * rss))
                if saved > most:
                    idlest, most = i, saved
        if not idlest:
            return np.log(rss) + penalty * counts[1:].sum() + entry * np.count_nonzero(counts[1:])
        _sweep(swept, idlest, -1.0)
        chosen[at[idlest]] = False
        counts[owner[at[idlest]]] -= 1


@kernel()
def _sweep(matrix: np.ndarray, pivot: int, way: float) -> None:
    """Take a column into a regression, or with a ``way`` of -1 out of it (Goodnight 1979)."""
    line, size = matrix[pivot].copy(), matrix[pivot, pivot]
    for i in range(len(matrix)):
        factor = line[i] / size
        for j in range(len(matrix)):
            matrix[i, j] -= factor * line[j]
    for i in range(len(matrix)):
        matrix[i, pivot] = matrix[pivot, i] = way * line[i] / size
    matrix[pivot, pivot] = -1 / size


@kernel()
def _log_rss(matrix: np.ndarray, columns: np.ndarray) -> float:
    """The log of what some columns, never the first, leave of the first."""
    at = np.append(np.flatnonzero(columns), 0)
    part = np.empty((len(at), len(at)))
    for i in range(len(at)):
        for j in range(i + 1):
            value = matrix[at[i], at[j]]
            for k in range(j):
                value -= part[i, k] * part[j, k]
            part[i, j] = value / part[j, j] if j < i else np.sqrt(max(value, 1e-12))
    return 2 * np.log(part[-1, -1])


@kernel()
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
    out, own = np.zeros((6, owner.max())), owner == 0
    own[0] = False
    fitted, plain, full = _log_rss(gram, chosen), _log_rss(gram, own), np.log(precision[0, 0])
    freedom = max(n_rows - len(gram), 5.0)
    for at in range(owner.max()):
        holds = (owner == at + 1) | (partner == at + 1)
        now, past = holds & present, holds & ~present
        out[SELECTED, at] = _log_rss(gram, chosen & ~holds) - fitted
        out[SELECTED_NOW, at] = _log_rss(gram, chosen & ~now) - fitted
        # Regressing within the precision matrix is leaving out of the covariance matrix.
        without_now, without = _log_rss(precision, now), _log_rss(precision, holds)
        out[GIVEN_PAST, at] = without_now - without - past.sum() / freedom
        out[GIVEN_NOW, at] = full - without_now - now.sum() / freedom
        with_past, with_all = _log_rss(gram, own | past), _log_rss(gram, own | holds)
        out[ALONE_PAST, at] = plain - with_past - past.sum() / n_rows
        out[ALONE_NOW, at] = with_past - with_all - now.sum() / n_rows
    return np.maximum(out, 0)
