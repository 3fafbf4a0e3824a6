"""The report's picture of a graph, drawn with matplotlib."""

from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from causal_core.data.report.drawing import (
    COLOURS,
    DASHED,
    FONT_SIZE,
    KEY,
    LABEL_FONT_SIZE,
    Arrow,
    Box,
    draw_graph,
)
from causal_core.graph import Graph

_PIXELS_PER_INCH = 96
_POINTS_PER_INCH = 72
_FOOT = 56
_KEY_COLUMNS = 3
_LEAST_WIDTH = 560


def plot_graph(graph: Graph, ax: Axes | None = None) -> Axes:
    drawing = draw_graph(graph)
    width, height = max(drawing.size.real, _LEAST_WIDTH), drawing.size.imag + _FOOT
    if ax is None:
        figure = pyplot.figure(figsize=(width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH))
        ax = figure.add_axes((0, 0, 1, 1))
    left, top = drawing.corner.real - (width - drawing.size.real) / 2, drawing.corner.imag
    ax.set(xlim=(left, left + width), ylim=(top + height, top), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()
    # Text and lines are measured in points, so they must shrink with the axes.
    points = ax.bbox.width / ax.figure.dpi * _POINTS_PER_INCH / width
    for arrow in reversed(drawing.arrows):
        _add_arrow(ax, arrow, points)
    for box in drawing.boxes:
        _add_box(ax, box, points)
    key = [
        pyplot.Line2D([], [], color=COLOURS[kind], ls="--" if kind == DASHED else "-", label=text)
        for kind, text in KEY.items()
        if kind in drawing.kinds
    ]
    size = LABEL_FONT_SIZE * points
    if key or drawing.caption:
        ax.legend(
            handles=key,
            title=drawing.caption,
            loc="lower center",
            ncols=_KEY_COLUMNS,
            frameon=False,
            fontsize=size,
            title_fontsize=size,
        )
    return ax


def _add_arrow(ax: Axes, arrow: Arrow, points: float) -> None:
    route = arrow.route
    curve = Path(list(map(_xy, route[:3])), [Path.MOVETO, Path.CURVE3, Path.CURVE3])
    dashes = "--" if arrow.dashed else "-"
    ax.add_patch(PathPatch(curve, fill=False, ec=arrow.colour, lw=arrow.width * points, ls=dashes))
    if route.head:
        ax.add_patch(Polygon(list(map(_xy, route.head)), fc=arrow.colour, lw=0))
    if arrow.label_at is not None:
        backing = {"fc": "white", "lw": 0, "pad": 1.5 * points}
        size = LABEL_FONT_SIZE * points
        _add_text(ax, arrow.label_at, arrow.link.label, size, color=arrow.colour, bbox=backing)


def _add_box(ax: Axes, box: Box, points: float) -> None:
    fill, outline, ink = box.colours
    shape = FancyBboxPatch(
        _xy(box.centre - box.size / 2), *_xy(box.size), "round,pad=0,rounding_size=7"
    )
    shape.set(facecolor=fill, edgecolor=outline, linewidth=points, zorder=2)
    shape.set_linestyle("--" if box.hidden else "-")
    ax.add_patch(shape)
    _add_text(ax, box.centre, box.text, FONT_SIZE * points, color=ink)


def _add_text(ax: Axes, at: complex, text: str, size: float, **style: Any) -> None:
    """Dollar signs in a name are not mathematics."""
    ax.text(*_xy(at), text, size=size, ha="center", va="center", parse_math=False, **style)


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
