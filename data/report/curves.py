"""Reading a response curve in the terms of the user's file.

A curve may be fitted to logarithms, to changes, or to what is left after trends and seasons.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.report.wording import amount, noted
from causal_core.graph import Graph

_ADJUSTMENTS = ("trends", "seasons", "level shifts", "levels")
# A curve turns if its lesser side spans this share of its range, and is a plain U or hump if it
# travels little further than its two sides require.
_LESSER_SIDE, _LONGEST_WAY = 0.25, 1.3


@dataclass(frozen=True)
class Treatments:
    """The series that were not analysed as they stand in the file."""

    categorical: set[str]
    logged: set[str]
    meters: set[str]
    adjusted: set[str]


class Contrast(NamedTuple):
    """With the cause ``at`` this and not at the base, the effect is ``size`` ``way``."""

    at: str
    size: str
    way: str


@dataclass(frozen=True)
class Reading:
    """``curve`` has its ``x`` as the ``axis`` says: a "value", a "change" or a "departure".

    ``contrasts`` has one side of the curve, both if it turns, and none if it is flat. ``turn`` is
    "higher" for a plain U, and "lower" for a hump.
    """

    curve: pd.DataFrame
    axis: str
    x_unit: str
    y_unit: str
    base: str = ""
    contrasts: tuple[Contrast, ...] = ()
    turn: str = ""


def treatments_of(graph: Graph) -> Treatments:
    adjustments = [n for n in graph.notes if n.topic in _ADJUSTMENTS and n.level == "info"]
    adjusted = {name for note in adjustments for name in note.series or graph.names}
    return Treatments(
        noted(graph, "categories"), noted(graph, "log"), noted(graph, "meters"), adjusted
    )


def read_curve(curve: pd.DataFrame, cause: str, effect: str, treated: Treatments) -> Reading:
    """``curve`` holds one pair's rows of `Graph.curves`."""
    curve = curve[np.isfinite(curve["response"].to_numpy(dtype=float))].sort_values("x")
    x, response = (curve[name].to_numpy(dtype=float) for name in ("x", "response"))
    levels = curve["level"].tolist()
    axis = "change" if any(curve.get("change", ())) else "value"
    raw = not len(x) or any(levels) or any(curve.get("raw", ()))
    if axis == "value" and cause in treated.adjusted and not raw:
        axis, x = "departure", x - np.median(x)
    x_unit = "%" * (cause in treated.logged and axis != "value")
    y_unit = "%" * (effect in treated.logged)
    if cause in treated.logged:
        x = _percent(x) if x_unit else np.exp(x)
    shown = curve.assign(x=x, response=_percent(response) if y_unit else response)
    if not len(response) or not np.ptp(response):
        return Reading(shown, axis, x_unit, y_unit)

    def place(at: int) -> str:
        return f"at {levels[at]}" if levels[at] else _place(x, at, axis, x_unit)

    def contrast(at: int) -> Contrast:
        gap = response[at] - response[base]
        size = amount(abs(float(_percent(gap) if y_unit else gap)), 2) + y_unit
        return Contrast(place(at), size, "higher" if gap > 0 else "lower")

    base, sides = _sides(response, ordered=not any(levels))
    contrasts = tuple(map(contrast, sides))
    needed = np.abs(response[sides] - response[base]).sum()
    plain = len(sides) == 2 and np.abs(np.diff(response)).sum() <= _LONGEST_WAY * needed
    turn = contrasts[0].way if plain else ""
    return Reading(shown, axis, x_unit, y_unit, place(base), contrasts, turn)


def _percent(logarithm: np.ndarray) -> np.ndarray:
    return 100 * np.expm1(logarithm)


def _sides(response: np.ndarray, ordered: bool) -> tuple[int, list[int]]:
    """The point to compare with, and the furthest from it: on each side, if the curve turns."""
    lowest, highest = int(response.argmin()), int(response.argmax())
    best, least = (lowest, [highest]), _LESSER_SIDE * np.ptp(response)
    for base in (lowest, highest) if ordered else ():
        gaps = np.abs(response - response[base])
        sides = [int(gaps[: base + 1].argmax()), base + int(gaps[base:].argmax())]
        if gaps[sides].min() > least:
            best, least = (base, sides), gaps[sides].min()
    return best


def _place(x: np.ndarray, at: int, axis: str, unit: str) -> str:
    # Enough digits to tell apart values that are close together and far from zero.
    digits = 2 + int(np.clip(np.log10(np.abs(x).max() / (np.ptp(x) or 1) + 1).round(), 0, 9))
    if axis == "value":
        return f"at {amount(x[at], digits)}"
    size, up = amount(abs(x[at]), digits) + unit, x[at] > 0
    if axis == "change":
        return f"{'rising' if up else 'falling'} by {size} in a step" if x[at] else "unchanged"
    return f"{size} {'above' if up else 'below'} usual" if x[at] else "at its usual level"
