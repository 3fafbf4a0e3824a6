"""The compiled linear algebra of boosting.

A set of columns is a flat buffer and the place where each column starts, so that a lag is a shifted
view and nothing is copied. A start of -1 stands for a column of zeros, which pads a group.
"""

import math

import numpy as np

from causal_core.compiled import kernel

CACHED_ROWS = 2048
_SUMS_IN_ANY_ORDER = {"reassoc", "contract"}


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def dot_columns(flat: np.ndarray, starts: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """Add vector i times column j to ``out[i, j]``, four columns and two vectors at a time."""
    count, n = vectors.shape
    live = np.empty(len(starts), np.int64)
    size = 0
    for j in range(len(starts)):
        if starts[j] >= 0:
            live[size] = j
            size += 1
    for first in range(0, n, CACHED_ROWS):
        for at in range(0, size, 4):
            last = min(size - at, 4) - 1
            a, b = flat[starts[live[at]] + first :], flat[starts[live[at + min(1, last)]] + first :]
            c = flat[starts[live[at + min(2, last)]] + first :]
            d = flat[starts[live[at + last]] + first :]
            for i in range(0, count, 2):
                u, v = vectors[i, first:], vectors[min(i + 1, count - 1), first:]
                ua = ub = uc = ud = va = vb = vc = vd = 0.0
                for t in range(min(n - first, CACHED_ROWS)):
                    ua += u[t] * a[t]
                    ub += u[t] * b[t]
                    uc += u[t] * c[t]
                    ud += u[t] * d[t]
                    va += v[t] * a[t]
                    vb += v[t] * b[t]
                    vc += v[t] * c[t]
                    vd += v[t] * d[t]
                for k in range(last + 1):
                    out[i, live[at + k]] += (ua, ub, uc, ud)[k]
                    if i + 1 < count:
                        out[i + 1, live[at + k]] += (va, vb, vc, vd)[k]


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def binned_products(
    flat: np.ndarray, starts: np.ndarray, vector: np.ndarray, bins: np.ndarray, out: np.ndarray
) -> None:
    """Add the vector times column j to ``out[j]``, each row in its bin, four columns at a time."""
    for at in range(0, len(starts), 4):
        last = min(len(starts) - at, 4) - 1
        a, b = flat[starts[at] :], flat[starts[at + min(1, last)] :]
        c, d = flat[starts[at + min(2, last)] :], flat[starts[at + last] :]
        va = vb = vc = vd = 0.0
        for t in range(len(vector)):
            va += vector[t] * a[t]
            vb += vector[t] * b[t]
            vc += vector[t] * c[t]
            vd += vector[t] * d[t]
            if t + 1 == len(vector) or bins[t + 1] != bins[t]:
                place = np.uint64(bins[t])
                out[at + last, place] += vd
                if last > 0:
                    out[at, place] += va
                if last > 1:
                    out[at + 1, place] += vb
                if last > 2:
                    out[at + 2, place] += vc
                va = vb = vc = vd = 0.0


@kernel()
def copy_columns(flat: np.ndarray, starts: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    """Write each column, times ``scale``, to a row of ``out``."""
    for j in range(len(starts)):
        vector, column = out[j], flat[max(starts[j], 0) :]
        live = 1.0 if starts[j] >= 0 else 0.0
        for t in range(len(scale)):
            vector[t] = live * column[t] * scale[t]


@kernel()
def group_grams(flat: np.ndarray, starts: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Add each group's weighted cross-products with itself. ``starts`` has an entry per group."""
    for first in range(0, len(weights), CACHED_ROWS):
        part = weights[first : first + CACHED_ROWS]
        scaled = np.empty((starts.shape[1], len(part)))
        for group in range(len(starts)):
            width = starts.shape[1]
            while width and starts[group, width - 1] < 0:
                width -= 1
            copy_columns(flat[first:], starts[group, :width], part, scaled)
            dot_columns(flat[first:], starts[group], scaled[:width], out[group])


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def absorb(
    crosses: np.ndarray,
    columns: np.ndarray,
    projected: np.ndarray,
    pivots: np.ndarray,
    loads: np.ndarray,
    size: int,
    scores: np.ndarray,
    grams: np.ndarray,
    tolerance: float,
) -> int:
    """Add columns to a least-squares fit of ``size`` columns, and return its new size.

    ``projected`` holds the fit's orthonormal columns times every column, and ``loads`` the same
    times the target. ``scores`` and ``grams`` lose what the new columns explain. A column that the
    fit already spans is passed over.
    """
    width, before = grams.shape[1], size
    for i in range(len(columns)):
        column = columns[i]
        left = grams[column // width, column % width, column % width]
        for k in range(before, size):
            left -= projected[k, column] ** 2
        if left <= tolerance:
            continue
        norm = np.sqrt(left)
        vector = projected[size]
        for j in range(len(vector)):
            vector[j] = crosses[i, j] / norm
        for k in range(0, size - 3, 4):
            p, q, r, s = projected[k], projected[k + 1], projected[k + 2], projected[k + 3]
            wp, wq, wr, ws = p[column] / norm, q[column] / norm, r[column] / norm, s[column] / norm
            for j in range(len(vector)):
                vector[j] -= wp * p[j] + wq * q[j] + wr * r[j] + ws * s[j]
        for k in range(size - size % 4, size):
            shared, earlier = projected[k, column] / norm, projected[k]
            for j in range(len(vector)):
                vector[j] -= shared * earlier[j]
        load = scores[column] / norm
        for j in range(len(vector)):
            scores[j] -= load * vector[j]
        pivots[size], loads[size] = column, load
        size += 1
    # Group by group, with the new columns side by side, so that each product is one short loop.
    part = np.empty((width, size - before))
    for group in range(len(grams)):
        for k in range(size - before):
            for a in range(width):
                part[a, k] = projected[before + k, group * width + a]
        for a in range(width):
            for b in range(a + 1):
                explained = 0.0
                for k in range(size - before):
                    explained += part[a, k] * part[b, k]
                grams[group, a, b] = grams[group, b, a] = grams[group, a, b] - explained
    return size


@kernel()
def nested_gains(
    grams: np.ndarray, scores: np.ndarray, tolerance: float, gains: np.ndarray, ranks: np.ndarray
) -> None:
    """The fall in the sum of squares from each group's first 1, 2, ... columns, and their rank."""
    count, width = scores.shape
    factor = np.zeros((width, width))
    solved = np.zeros(width)
    for group in range(count):
        gain, rank = 0.0, 0
        for a in range(width):
            left, score = grams[group, a, a], scores[group, a]
            for k in range(rank):
                left -= factor[k, a] * factor[k, a]
                score -= factor[k, a] * solved[k]
            if left > tolerance:
                inverse = 1.0 / np.sqrt(left)
                for b in range(a + 1, width):
                    shared = grams[group, a, b]
                    for k in range(rank):
                        shared -= factor[k, a] * factor[k, b]
                    factor[rank, b] = shared * inverse
                solved[rank] = score * inverse
                gain += solved[rank] * solved[rank]
                rank += 1
            gains[group, a], ranks[group, a] = gain, rank


@kernel(fastmath=_SUMS_IN_ANY_ORDER)
def robust_evidence(
    errors: np.ndarray, column: np.ndarray, counts: np.ndarray, score: float
) -> float:
    """The chi-square statistic of ``score``, the errors times the column, whatever their variance.

    White's score statistic cannot exceed the number of rows that carry the column, however large
    their effect. So Wald's is taken too, as a t statistic with Satterthwaite's degrees of freedom.
    """
    size = fourth = pull = cubed = 0.0
    for t in range(len(errors)):
        product, square = errors[t] * column[t], column[t] * column[t]
        size += counts[t] * square
        fourth += counts[t] * square * square
        pull += counts[t] * product * product
        cubed += counts[t] * product * square
    if not (size > 0 and pull > 0):
        return 0.0
    slope, rows = score / size, size * size / fourth
    left = max(pull - 2 * slope * cubed + slope * slope * fourth, 1e-3 * pull)
    return max(score * score / pull, (rows - 1.5) * np.log1p(score * score / left / rows))


@kernel()
def add_cauchy_terms(
    statistics: np.ndarray, ranks: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Add to each group's sum its submodels' chi-square p-values, as weighted Cauchy variates.

    For a whole number of degrees of freedom the tail is a short sum, far quicker than SciPy's.
    """
    for group in range(len(statistics)):
        for a in range(statistics.shape[1]):
            rank, half = ranks[group, a], max(statistics[group, a], 0.0) / 2
            if rank and weights[group, a]:
                tail, term, order = 0.0, math.exp(-half), 1.0
                if rank % 2:
                    tail, order = math.erfc(math.sqrt(half)), 1.5
                    term *= 2 * math.sqrt(half / math.pi)
                for k in range(rank // 2):
                    tail += term
                    term *= half / (order + k)
                out[group] += weights[group, a] / math.tan(math.pi * min(max(tail, 1e-300), 0.9))
