"""What explaining an incident leaves behind: a table, and a page with its timeline."""

from dataclasses import dataclass

import numpy as np

from causal_core.data.out_folder import write_folder
from causal_core.data.report.rendering import render
from causal_core.data.spreadsheet import csv_bytes
from causal_core.incidents.explanation import Cause, Explanation

TABLE, PAGE = "causes.csv", "causes.html"
_MOST_CARDS = 5
_MOST_LANES = 16
_WIDTH, _HEIGHT = 800, 60


@dataclass(frozen=True)
class _Lane:
    """A series on the timeline: SVG paths, the place of its start, and the ends of its scale."""

    cause: Cause
    values: str
    expected: str
    start: float | None
    scale: tuple[str, str]


def write_explanation(result: Explanation, out: str, source: str) -> None:
    page = incident_page(result, source)
    write_folder(out, {TABLE: csv_bytes(result.causes), PAGE: page.encode()})


def incident_page(result: Explanation, source: str) -> str:
    shown = {one.series for one in result.involved[:_MOST_LANES]} | {result.target}
    causes = [one for one in result.ranked if one.series in shown]
    causes.sort(key=lambda one: len(result.times) if one.start is None else one.start)
    across = np.linspace(0, _WIDTH, len(result.times))
    return render(
        "incident.html",
        result=result,
        source=source,
        cards=[one for one in result.ranked if one.broke][:_MOST_CARDS],
        lanes=[_lane(one, across) for one in causes],
        left_out=sum(one.series not in shown for one in result.involved),
        begins=across[result.first - 1 : result.first + 1].mean() if result.ranked else 0,
        width=_WIDTH,
        height=_HEIGHT,
    )


def _lane(cause: Cause, across: np.ndarray) -> _Lane:
    """The scale is that of the readings, with room for what was expected within reason."""
    read, due = (x[np.isfinite(x)] for x in (cause.values, cause.expected))
    low, high = (read.min(), read.max()) if len(read) else (0.0, 0.0)
    room = (high - low) or np.inf
    low, high = max(due.min(initial=low), low - room), min(due.max(initial=high), high + room)
    values, expected = (
        _path(across, _HEIGHT * (1 - np.clip((x - low) / (high - low or 1), 0, 1)))
        for x in (cause.values, cause.expected)
    )
    scale = (f"{low:.4g}", f"{high:.4g}") if cause.level is None else ("other", cause.level)
    start = None if cause.start is None else float(across[cause.start])
    return _Lane(cause, values, expected, start, scale)


def _path(across: np.ndarray, down: np.ndarray) -> str:
    """A line through each pixel's highest and lowest point, broken where there is none."""
    pixels, starts = np.unique(across.round(), return_index=True)
    tops, bottoms = np.fmin.reduceat(down, starts), np.fmax.reduceat(down, starts)
    parts, pen = [], "M"
    for x, top, bottom in zip(pixels, tops, bottoms, strict=True):
        if not np.isnan(top):
            parts.append(f"{pen}{x:.0f} {top:.1f}v{bottom - top:.2g}")
        pen = "M" if np.isnan(top) else "L"
    return "".join(parts)
