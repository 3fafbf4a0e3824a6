"""A series' lowest and highest values, and the codes for "missing" that hide among them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

_KEPT = 8
_SAMPLED = 2_048
_CODE = re.compile(r"9{2,}(\.9+)?|9\.9{2,}|999\.25|8{3,}(\.8+)?|7{3,}(\.7+)?|3276[78]|65535")
_SMALL_CODES = ("-0.9", "-0.99", "-0.999")
# The values that surely stand for "missing", and those that might.
Suspects = tuple[list[float], list[float]]


class Tails(NamedTuple):
    """The few lowest and highest distinct values, ascending, and how often each occurs."""

    values: np.ndarray
    counts: np.ndarray
    missing: int

    @property
    def low(self) -> float:
        return float(self.values[0]) if len(self.values) else np.nan

    @property
    def high(self) -> float:
        return float(self.values[-1]) if len(self.values) else np.nan


def tails_of(line: np.ndarray) -> Tails:
    """Only what lies beyond the tails of a sample is sorted, so a long line takes one pass."""
    if len(line) > 4 * _SAMPLED:
        some = tails_of(line[:: len(line) // _SAMPLED]).values
        if len(some) == 2 * _KEPT:
            inside = line > some[_KEPT - 1]
            inside &= line < some[_KEPT]
            line = line[np.flatnonzero(~inside)]
    values, counts = np.unique(line[~np.isnan(line)], return_counts=True)
    return _ends(values, counts, len(line) - int(counts.sum()))


def _ends(values: np.ndarray, counts: np.ndarray, missing: int) -> Tails:
    middle = slice(_KEPT, max(len(values) - _KEPT, _KEPT))
    return Tails(np.delete(values, middle), np.delete(counts, middle), missing)


def merge_tails(parts: Sequence[Tails]) -> Tails:
    if len(parts) == 1:
        return parts[0]
    values, place = np.unique(np.concatenate([part.values for part in parts]), return_inverse=True)
    counts = np.bincount(place, np.concatenate([part.counts for part in parts]), len(values))
    return _ends(values, counts.astype(np.int64), sum(part.missing for part in parts))


def find_codes(columns: Sequence[Tails], known: Collection[float]) -> list[Suspects]:
    """Each column's suspects. A code that one column shows, or has shown, is judged in all."""
    found = [_suspects(tails) for tails in columns]
    doubts = Counter(value for _, doubtful in found for value in doubtful)
    shown = {*known, *(value for sure, _ in found for value in sure)}
    shown.update(value for value, count in doubts.items() if count > 1 and value < 0)
    for tails, (sure, _) in zip(columns, found, strict=True):
        ends = sorted(shown & {tails.low, tails.high} - set(sure))
        sure += [end for end in ends if _stands_apart(end, tails.values.tolist())]
    return [(sure, [] if sure else doubtful) for sure, doubtful in found]


def _stands_apart(end: float, values: list[float]) -> bool:
    """Whether the lowest or highest value is unlike the rest. Among -1, 0 and 1, none is."""
    rest = [value for value in values if value != end]
    if not rest:
        return True
    distance = max(rest[0] - end, end - rest[-1])
    return (end < 0 <= rest[0] and len(rest) >= _KEPT) or distance > rest[-1] - rest[0] > 0


def _suspects(tails: Tails) -> Suspects:
    values, counts = tails.values.tolist(), tails.counts.tolist()
    if len(values) < 2:
        return [v for v in values if abs(v) >= 99 and _looks_like_code(v, 1e19)], []
    # Codes at either end are set aside together, so that one does not hide another.
    start, stop = 0, len(values)
    huge = max(1e19, 1e10 * sorted(map(abs, values))[(len(values) - 1) // 2])
    while stop - start > 1 and _looks_like_code(values[start], huge):
        start += 1
    while stop - start > 1 and _looks_like_code(values[stop - 1], huge):
        stop -= 1
    low, high = values[start], values[stop - 1]
    codes = [*range(start), *range(stop, len(values))]
    sure = [values[at] for at in codes if _is_code_beyond(values[at], counts[at], low, high)]
    if sure or len(values) < 2 * _KEPT:
        return sure, []
    doubtful: list[float] = []
    for at, low, high in ((0, values[1], values[-1]), (-1, values[0], values[-2])):
        value = values[at]
        distance = max(low - value, value - high) / (high - low)
        impossible = value < 0 <= low and (value.is_integer() or f"{value:.7g}" in _SMALL_CODES)
        # Real values thin out towards their end, where a code stands out from its neighbours.
        spike = counts[0] > 3 * max(counts[1:4]) and impossible
        if spike or (counts[at] > 1 and distance > 2):
            (sure if impossible or (value and distance > 20) else doubtful).append(value)
    return sure, doubtful


def _looks_like_code(value: float, huge: float) -> bool:
    size = abs(value)
    return (
        value in (-9, -9.9) or size >= huge or (size > 9 and bool(_CODE.fullmatch(f"{size:.7g}")))
    )


def _is_code_beyond(value: float, count: int, low: float, high: float) -> bool:
    """Whether a code lies far from the other values, which run from ``low`` to ``high``."""
    distance, spread = max(low - value, value - high), high - low
    if value < 0 <= low:
        return True
    if count == 1 or abs(value) < 10:
        return spread > 0 and distance > (3 if count == 1 else 1) * spread
    return spread > 0 and distance > spread / 2
