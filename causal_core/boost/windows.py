"""Sliding windows over a table's time, each half a window after the last."""

from causal_core.errors import InputError
from causal_core.tables.cadence import DAY, SECONDS_IN
from causal_core.tables.resampling import split_step
from causal_core.tables.rows import Layout

MOST_WINDOWS = 1000
_WORKING_DAY = DAY * 365.25 / 261
_ROWS = ("", "row", "rows", "step", "steps")


def slide_windows(layout: Layout, window: str, first: int, last: int) -> dict[str, tuple[int, int]]:
    """The first and last tick of each, by its label. The last one ends where the rows do."""
    size, span = window_size(layout, window), last - first + 1
    if size >= span:
        raise InputError(
            f"A window of {window} covers all {span:,} steps of the table; give a shorter one."
        )
    starts = range(first, last + 1 - size - size // 8, size // 2)
    if len(starts) >= MOST_WINDOWS:
        raise InputError(
            f"A window of {window} makes more than {MOST_WINDOWS:,} parts; give one of at least "
            f"{2 * (span // MOST_WINDOWS + 1):,} rows."
        )
    ends = [(start, start + size - 1) for start in (*(starts or [first]), last + 1 - size)]
    return {
        f"{layout.name_tick(low)} to {layout.name_tick(high)}": (low, high) for low, high in ends
    }


def window_size(layout: Layout, window: str) -> int:
    """In steps."""
    count, word, unit = split_step(window.replace(",", ""))
    if unit:
        step = layout.step
        if step is None or step.unit not in (*SECONDS_IN, "working day"):
            raise InputError(f"A window of {window} needs dates; give a number of rows instead.")
        count *= SECONDS_IN[unit] / SECONDS_IN.get(step.unit, _WORKING_DAY) / step.count
    elif word.lower() not in _ROWS or not count:
        raise InputError(
            f"--window takes rows or a time, as 500, 90days or 5years, not {window!r}."
        )
    if count < 2:
        raise InputError(f"A window of {window} holds under two rows; give a longer one.")
    return round(count)
