"""A sentence on what a series did that its causes do not account for."""

from collections.abc import Sequence

import numpy as np

from causal_core.incidents.diagnosis import Diagnosis
from causal_core.incidents.signals import Signals
from causal_core.notes import list_names
from causal_core.tables.rows import Column

_MOST_NAMES = 3


def give_reason(
    signals: Signals, columns: Sequence[Column], found: Sequence[Diagnosis], signal: int
) -> str:
    one, column = found[signal], columns[signals.owner[signal]]

    def names(causes: Sequence[int]) -> list[str]:
        return list(dict.fromkeys(columns[signals.owner[cause]].name for cause in causes))

    if not one.broke.clear:
        if not one.moved.clear:
            read = np.isfinite(signals.values[signal, signals.first :]).any()
            return "Behaved as usual." if read else "Has no readings during the incident."
        amiss = [cause for cause in one.equation.causes if found[cause].amiss]
        if moved := names(amiss or one.equation.causes):
            return f"Moved, but {list_names(moved, _MOST_NAMES)} can account for that."
        return "Moved, but by steps of its usual size."
    if one.broke.kind == "presence":
        return _came_or_went(signals, signal, one)
    causes = names(one.equation.dissenting or one.equation.causes)
    if signals.binary[signal] or column.levels:
        return _wrong_state(signals, signal, one, column, list_names(causes, _MOST_NAMES))
    x, peak = signals.values[signal], one.broke.peak
    residual = x - one.equation.expected
    if one.broke.kind == "noise":
        now, before = (np.nanmean(np.abs(residual[part])) for part in (peak, slice(signals.first)))
        change = "erratic" if now > before else "still"
        return f"Became {change}: its surprises averaged {now:.3g}, against {before:.3g} before."
    expected = one.equation.expected[peak][np.isfinite(x[peak])].mean()
    was, due = _figures(column, np.nanmean(x[peak]), expected)
    if not signals.spread[signal]:
        return f"Was {was}, having always been {due}."
    if one.equation.memory:
        causes = ["its own past", *causes]
    basis = f"{list_names(causes, _MOST_NAMES)} pointed to" if causes else "it is usually"
    steps = peak.stop - peak.start
    did = f"Averaged {was} over {steps:,} steps" if steps > 1 else f"Was {was}"
    return f"{did}, where {basis} {due}."


def _came_or_went(signals: Signals, signal: int, one: Diagnosis) -> str:
    if np.nansum(signals.presence(signal)[one.broke.peak]) < 0:
        return "Its readings stopped."
    return f"Appeared, having had {'few' if signals.seen[signal] else 'no'} readings before."


def _wrong_state(signals: Signals, signal: int, one: Diagnosis, column: Column, causes: str) -> str:
    x, start, level = signals.values[signal], one.broke.start, signals.level[signal]
    wrong = np.abs(x - one.equation.expected)[one.broke.peak]
    value = x[one.broke.peak][np.nanargmax(wrong)]
    if level is None:
        state = _figures(column, value, np.nanmin(x) + np.nanmax(x) - value)[0]
    else:
        state = level if value else f"other than {level}"
    if not signals.spread[signal]:
        return f"Became {state}, which it had never been."
    if not causes:
        return f"Was {state} for longer than usual."
    stuck = (x[max(start - 2, 0) : start + 1] == value).all()
    return f"{'Stayed' if stuck else 'Became'} {state}, where {causes} pointed to the opposite."


def _figures(column: Column, a: float, b: float) -> tuple[str, str]:
    """In the user's units, with enough digits to show their difference."""
    a, b = np.exp([a, b]) if column.logged else (a, b)
    ratio = max(abs(a), abs(b)) / abs(a - b) if a != b else 1.0
    digits = int(np.clip(np.ceil(np.log10(ratio)) + 2, 3, 12))
    return f"{a:.{digits}g}", f"{b:.{digits}g}"
