"""Whether the past of an index foretells each cell, beyond the cell's own past and the controls.

For each lag, a line, a parabola and a quartic in the index are tested, and so are the lines of all
lags together. Each statistic is the lesser of the classical one and the one that is robust to a
changing variance: with skewed noise each is too bold in one tail, and never both in the same.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from causal_core.compiled import kernel
from causal_core.fields.anomalies import anomalies

POWERS = 4
FEWEST_FREE_ROWS = 12
# The powers in each shape, its weight in the p-value, and that of the lines together.
_SHAPES, _WEIGHTS, _JOINT_WEIGHT = np.array([0, 1, 3]), np.array([0.4, 0.2, 0.25]), 0.15
# What a power must add to the chi-square to decide the lag and the sign.
_PENALTY = 3.0
# A curve has the sign of its line if the line gives this share of its gain.
_MOSTLY_STRAIGHT = 0.5
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class CellTests:
    """A pass that gives each cell's p-value, strength, lag and sign.

    The field's steps from ``starts`` to ``stops`` are averaged to make each row of the table, from
    which ``terms`` are taken out. ``rows`` are those that count as effects, and each has ``order``
    rows of history. ``controls`` are orthonormal on them, and ``basis`` holds `POWERS` functions of
    the index for each of ``lags``.
    """

    starts: np.ndarray
    stops: np.ndarray
    terms: np.ndarray
    rows: np.ndarray
    order: int
    controls: np.ndarray
    basis: np.ndarray
    lags: np.ndarray

    def __call__(self, values: np.ndarray, cells: np.ndarray) -> list[np.ndarray]:
        left = anomalies(self._by_row(values), self.terms)
        sums = score_cells(left, self.rows, self.order, self.controls, self.basis)
        tested = sums[-1] >= FEWEST_FREE_ROWS
        found = np.full((4, len(values)), np.nan)
        found[:, tested] = self._judge(*(part[tested] for part in sums))
        return [found]

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        if (self.stops - self.starts == 1).all():
            return values if len(self.starts) == values.shape[1] else values[:, self.starts]
        sums, counts = (
            np.pad(each.cumsum(axis=1), ((0, 0), (1, 0)))
            for each in (np.nan_to_num(values), ~np.isnan(values))
        )
        seen = counts[:, self.stops] - counts[:, self.starts]
        return (sums[:, self.stops] - sums[:, self.starts]) / np.where(seen > 0, seen, np.nan)

    def _judge(
        self, shapes: np.ndarray, joint: np.ndarray, slopes: np.ndarray, free: np.ndarray
    ) -> list[np.ndarray]:
        """``shapes`` and ``joint`` end in the gain, the robust gain and the rank."""
        gain, robust, rank = np.moveaxis(shapes[:, :, _SHAPES], -1, 0)
        each = _cauchy(np.minimum(gain, robust), rank, free[:, None, None]) @ _WEIGHTS
        together = _cauchy(joint[:, :2].min(axis=1), joint[:, 2], free)
        p_value = np.arctan2(1, each.mean(axis=1) + _JOINT_WEIGHT * together) / np.pi
        merit = -free[:, None, None] * np.log1p(-np.minimum(gain, 1 - 1e-12)) - _PENALTY * rank
        merit = np.where(rank > 0, merit, -np.inf).reshape(len(free), len(self.lags) * len(_SHAPES))
        cell, (lag, shape) = np.arange(len(free)), np.divmod(merit.argmax(axis=1), len(_SHAPES))
        best, spent = gain[cell, lag, shape], rank[cell, lag, shape]
        strength = np.clip(1 - (1 - best) * free / (free - spent), 0, 1)
        sign = np.sign(slopes[cell, lag]) * (gain[cell, lag, 0] >= _MOSTLY_STRAIGHT * best)
        return [np.where(spent > 0, x, np.nan) for x in (p_value, strength, self.lags[lag], sign)]


def _cauchy(share: np.ndarray, rank: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The Cauchy score (Liu and Xie 2020) of explaining this share with so many columns."""
    room = np.maximum(free - rank, 1)
    p_value = betainc(room / 2, np.maximum(rank, 1) / 2, np.clip(1 - share, 0, 1))
    return 1 / np.tan(np.pi * np.clip(np.where(free > rank, p_value, 1), 1e-300, 0.9))


@kernel()
def score_cells(
    values: np.ndarray, rows: np.ndarray, order: int, controls: np.ndarray, basis: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each cell: `_nested_gains` at each lag, the last of them for all lags' lines, the
    slopes' signs, and the rows less the controls. A row with a value missing is left out."""
    n_lags = len(basis) // POWERS
    shapes = np.zeros((len(values), n_lags, POWERS, 3))
    joint, slopes = np.zeros((len(values), 3)), np.zeros((len(values), n_lags))
    free = np.zeros(len(values))
    shared, sizes = _without(basis, controls), _squares(basis)
    own, together = np.empty((order + 3, len(rows))), np.empty((n_lags, 3))
    lines = np.arange(n_lags)
    for lag in range(n_lags):
        lines[lag] *= POWERS
    for cell in range(len(values)):
        whole = _own_past(values[cell], rows, own)
        count = int(_dot(whole, whole))
        if count < len(own) + FEWEST_FREE_ROWS:
            continue
        fixed, left, rank = controls, shared, len(controls)
        if count < len(rows):
            fixed = _times(controls, whole)
            rank = _orthonormalise(fixed, np.ones(len(fixed)))
            left = _without(_times(basis, whole), fixed)
        rest = _without(own, fixed)
        rank += _orthonormalise(rest, _squares(own))
        past, errors = rest[:-1], rest[-1]
        if not _dot(errors, errors):
            continue
        free[cell] = count - rank + 1
        left = _without(left, past)
        scores = np.empty(len(left))
        for at in range(len(left)):
            scores[at] = _dot(left[at], errors)
        for lag in range(n_lags):
            part = np.arange(lag * POWERS, (lag + 1) * POWERS)
            _nested_gains(left, part, errors, scores, sizes, count, shapes[cell, lag])
            slopes[cell, lag] = scores[lag * POWERS]
        _nested_gains(left, lines, errors, scores, sizes, count, together)
        for at in range(3):
            joint[cell, at] = together[-1, at]
    return shapes, joint, slopes, free


@kernel(error_model="numpy")
def _own_past(series: np.ndarray, rows: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Fill ``out`` with the lags, two curves of the first, and the series; 0 in broken rows."""
    order, whole = len(out) - 3, np.ones(len(rows))
    for lag in range(order + 1):
        line = out[lag - 1] if lag else out[-1]
        for at in range(len(rows)):
            line[at] = series[np.uint64(rows[at] - lag)]
            whole[at] *= not np.isnan(line[at])
    for at in range(len(rows)):
        if not whole[at]:
            for lag in range(len(out)):
                out[lag, at] = 0
    reach = 3 * np.sqrt(_dot(out[0], out[0]) / len(rows)) + 1e-300
    for at in range(len(rows)):
        scaled = out[0, at] / reach
        out[order, at] = scaled * scaled / (1 + scaled * scaled)
        out[order + 1, at] = out[order, at] * scaled
    return whole


@kernel()
def _without(columns: np.ndarray, others: np.ndarray) -> np.ndarray:
    """What is left of the columns beside orthonormal ``others``."""
    left = (columns @ others.T) @ others
    for at in range(len(left)):
        for row in range(left.shape[1]):
            left[at, row] = columns[at, row] - left[at, row]
    return left


@kernel()
def _squares(columns: np.ndarray) -> np.ndarray:
    squares = np.empty(len(columns))
    for at in range(len(columns)):
        squares[at] = _dot(columns[at], columns[at])
    return squares


@kernel()
def _times(columns: np.ndarray, factors: np.ndarray) -> np.ndarray:
    scaled = np.empty(columns.shape)
    for at in range(len(columns)):
        for row in range(len(factors)):
            scaled[at, row] = columns[at, row] * factors[row]
    return scaled


@kernel(fastmath={"reassoc", "contract"})
def _orthonormalise(columns: np.ndarray, sizes: np.ndarray) -> int:
    """In place and in order. One of which next to nothing of its size is left becomes 0."""
    rank = 0
    for at in range(len(columns)):
        column = columns[at]
        for earlier in range(at):
            shared = _dot(column, columns[earlier])
            for row in range(len(column)):
                column[row] -= shared * columns[earlier, row]
        size = _dot(column, column)
        kept = size > _NEGLIGIBLE * sizes[at]
        scale = 1 / np.sqrt(size) if kept else 0.0
        for row in range(len(column)):
            column[row] *= scale
        rank += kept
    return rank


@kernel(fastmath={"reassoc", "contract"})
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for row in range(len(one)):
        total += one[row] * other[row]
    return total


@kernel(fastmath={"reassoc", "contract"})
def _nested_gains(
    columns: np.ndarray,
    some: np.ndarray,
    errors: np.ndarray,
    scores: np.ndarray,
    sizes: np.ndarray,
    count: int,
    found: np.ndarray,
) -> None:
    """For the first of ``some`` columns, the first two, and so on: the share of the errors (of
    length 1) that they explain, the robust score statistic over ``count``, and their rank."""
    size = len(some)
    grams, left = np.zeros((2, size, size)), np.empty((2, size))
    for one in range(size):
        left[0, one] = left[1, one] = scores[some[one]]
        for other in range(one + 1):
            plain, robust, u, v = 0.0, 0.0, columns[some[one]], columns[some[other]]
            for row in range(len(errors)):
                product = u[row] * v[row]
                plain += product
                robust += product * errors[row] * errors[row]
            grams[0, one, other], grams[1, one, other] = plain, robust * count
    for kind in range(2):
        gram = grams[kind]
        for at in range(size):
            if min(grams[0, at, at], gram[at, at]) <= _NEGLIGIBLE * sizes[some[at]]:
                left[kind, at] = 0
                continue
            for later in range(at + 1, size):
                ratio = gram[later, at] / gram[at, at]
                left[kind, later] -= ratio * left[kind, at]
                for other in range(at + 1, later + 1):
                    gram[later, other] -= ratio * gram[other, at]
            left[kind, at] *= left[kind, at] / gram[at, at]
    gain = robust = rank = 0.0
    for at in range(size):
        gain, robust = gain + left[0, at], robust + left[1, at]
        rank += grams[0, at, at] > _NEGLIGIBLE * sizes[some[at]]
        found[at, 0], found[at, 1], found[at, 2] = gain, robust, rank
