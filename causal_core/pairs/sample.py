"""Put a pair into one form, whatever its units, labels, row order and column order.

Every feature is computed from that form, which is how the score comes to ignore all four.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["numeric", "categorical", "binary"]

SAMPLE_ROWS = 1500
# Standardised values snap to this grid, which absorbs the rounding error of a change of units.
_GRID = 2.0**-22
_FARTHEST = 1e9


@dataclass(frozen=True)
class Column:
    """Finite floats with no gaps; for a discrete kind, category numbers from 0.

    For plots, ``labels`` names the categories, and dates are seconds from the ISO time ``start``.
    """

    values: np.ndarray
    kind: Kind
    labels: tuple[str, ...] = ()
    start: str = ""

    @property
    def discrete(self) -> bool:
        return self.kind != "numeric"

    @property
    def constant(self) -> bool:
        return bool(self.values.min() == self.values.max())


@dataclass(frozen=True)
class Sample:
    """A pair in standard form, with its rows in a fixed pseudo-random order.

    ``sign`` is 1 if ``x`` is the caller's first column, -1 if it is the second, and 0 if swapping
    the columns gives the very same rows.
    """

    x: Column
    y: Column
    sign: int

    def parts(self, most: int) -> list[Sample]:
        """Up to ``most`` subsamples of the size that models train on, spread over all the rows."""
        rows = len(self.x.values)
        count = min(most, -(-rows // SAMPLE_ROWS))
        starts = np.linspace(0, max(rows - SAMPLE_ROWS, 0), count).astype(int)
        return [self._rows(slice(start, start + SAMPLE_ROWS)) for start in starts]

    def _rows(self, rows: slice) -> Sample:
        x, y = (Column(column.values[rows], column.kind) for column in (self.x, self.y))
        return Sample(x, y, self.sign)


def standard_form(a: Column, b: Column) -> Sample:
    """The standard form of two equally long columns, neither of them constant."""
    first, second = _without_units(a, b), _without_units(b, a)
    if not (a.discrete or b.discrete):
        first, second = _break_symmetry(first, second)
    first, second = _relabelled(first, second), _relabelled(second, first)
    straight = np.sort(first.values + 1j * second.values)
    swapped = np.sort(second.values + 1j * first.values)
    sign = _compare(straight, swapped) or (a.kind < b.kind) - (a.kind > b.kind)
    rows, kinds = (swapped, (b.kind, a.kind)) if sign < 0 else (straight, (a.kind, b.kind))
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    return Sample(Column(rows.real.copy(), kinds[0]), Column(rows.imag.copy(), kinds[1]), sign)


def _compare(left: np.ndarray, right: np.ndarray) -> int:
    at = int(np.argmax(left != right))
    one, other = (left[at].real, left[at].imag), (right[at].real, right[at].imag)
    return int(one < other) - int(one > other)


def _centred(values: np.ndarray) -> np.ndarray:
    """Distances from the median, in units of a typical distance."""
    values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])  # exact; nothing can overflow
    middle = len(values) // 2
    ordered = np.sort(values)
    values = values - (ordered[middle] + ordered[-middle - 1]) / 2
    distances = np.sort(np.abs(values[values != 0]))
    unit = distances[len(distances) * 3 // 4]
    return np.round(np.clip(values, -_FARTHEST * unit, _FARTHEST * unit) / unit / _GRID) * _GRID


def _without_units(column: Column, other: Column) -> Column:
    """Centre and scale a numeric column, and turn it so that its longer tail is on the right."""
    if column.discrete:
        return column
    values = _centred(column.values)
    lean = _lean(values)
    if not lean:  # a symmetric column, such as a grid of doses: let the other column decide
        lean = _lean(values * _prominence(other, values))
    return Column(values * (lean or 1) + 0.0, column.kind)


def _prominence(column: Column, other: np.ndarray) -> np.ndarray:
    """A weight for each row that ignores the column's units, sign and labels."""
    if not column.discrete:
        return np.log1p(np.abs(_centred(column.values)))
    codes = column.values.astype(np.intp)
    return np.log1p(np.bincount(codes, other**2))[codes]


def _lean(values: np.ndarray) -> int:
    total = values.sum()
    return int(np.sign(total)) if abs(total) > 1e-9 * np.abs(values).sum() else 0


def _break_symmetry(a: Column, b: Column) -> tuple[Column, Column]:
    """Turn a column that has no lean of its own, so that it rises with the other."""
    if _lean(a.values * b.values) < 0:
        for column, other in ((a, b), (b, a)):
            if not _lean(column.values) and not _lean(
                column.values * _prominence(other, column.values)
            ):
                turned = Column(0.0 - column.values, column.kind)
                return (turned, b) if column is a else (a, turned)
    return a, b


def _relabelled(column: Column, other: Column) -> Column:
    """Number categories by the other column's mean or, where it has none, by their frequency."""
    if not column.discrete:
        return column
    codes = np.unique(column.values, return_inverse=True)[1]
    counts = np.bincount(codes)
    if other.discrete:
        keys = [_fingerprints(codes, other.values.astype(np.intp)), counts]
    else:  # sums on the grid are exact, so their order does not matter
        keys = [np.bincount(codes, abs(other.values)), np.bincount(codes, other.values) / counts]
    numbers = np.argsort(np.lexsort(keys))
    return Column(numbers[codes].astype(float), column.kind)


def _fingerprints(codes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Tell equally frequent categories apart by the company that they keep."""
    width = other.max() + 1
    cells, counts = np.unique(codes * width + other, return_counts=True)
    rows, columns = np.divmod(cells, width)
    marks = np.bincount(other).astype(float)
    for side, across in ((rows, columns), (columns, rows), (rows, columns)):
        marks = np.bincount(side, np.round(1e6 * np.sin(marks[across] + np.sqrt(counts))))
    return marks
