"""The scatter plot of a pair, with its axes in the terms of the user's file."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.report.charts import Tick
from causal_core.data.report.names import short_names
from causal_core.data.report.wording import amount
from causal_core.pairs.sample import Column

_WIDTH, _HEIGHT = 200, 160
_MOST_POINTS = 800
_MOST_LEVELS = 12
_MOST_UPRIGHT = 3
_LABEL_LETTERS = 10


class Scatter(NamedTuple):
    """``dots`` is an SVG path. Many categories along the bottom are written ``slanted``."""

    dots: str
    x: list[Tick]
    y: list[Tick]
    slanted: bool


def scatter(a: Column, b: Column) -> Scatter | None:
    """Of the rows where both have a value; None if there are none."""
    rows = np.flatnonzero(np.isfinite(a.values) & np.isfinite(b.values))
    if not len(rows):
        return None
    rng = np.random.default_rng(0)
    shown = rng.choice(rows, min(len(rows), _MOST_POINTS), replace=False)
    (across, x), (up, y) = (_axis(column, column.values[shown], rng) for column in (a, b))
    points = zip(_WIDTH * across, _HEIGHT * (1 - up), strict=True)
    return Scatter(
        "".join(f"M{right:.0f} {down:.0f}h0" for right, down in points),
        [Tick(_WIDTH * at, text) for at, text in x],
        [Tick(_HEIGHT * (1 - at), text) for at, text in y],
        len(x) > _MOST_UPRIGHT,
    )


def _axis(
    column: Column, values: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, list[Tick]]:
    """Positions from 0 to 1. Categories are jittered, so that their sizes show."""
    levels, codes = np.unique(values, return_inverse=True)
    if not column.discrete and len(levels) > 2:
        low, high = levels[[0, -1]]
        ticks = list(map(Tick, (0.0, 1.0), _spell(column, levels[[0, -1]]), strict=True))
        return (values / 2 - low / 2) / (high / 2 - low / 2), ticks
    texts = _spell(column, levels)
    short = short_names(texts, _LABEL_LETTERS) if column.discrete else {}
    ticks = [Tick((at + 0.5) / len(texts), short.get(text, text)) for at, text in enumerate(texts)]
    places = (codes + rng.uniform(0.25, 0.75, len(codes))) / len(levels)
    return places, ticks[:: -(-len(ticks) // _MOST_LEVELS)]


def _spell(column: Column, values: np.ndarray) -> list[str]:
    """Each value as its category or its date, or with the digits that tell it from the others."""
    if column.labels:
        return [column.labels[int(code)] for code in values]
    if column.start:
        times = pd.Timestamp(column.start) + pd.to_timedelta(values, unit="s")
        one_day = len(values) > 1 and times[0].date() == times[-1].date()
        return list(times.strftime("%H:%M:%S" if one_day else "%Y-%m-%d"))
    for digits in range(4, 13):
        if len(set(texts := [amount(value, digits) for value in values])) == len(values):
            break
    return texts
