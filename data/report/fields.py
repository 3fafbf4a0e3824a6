"""What the reports show of fields: each pattern, the graph on the globe, and an index's maps."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from causal_core.data.report.drawing import COLOURS
from causal_core.data.report.findings import findings_of
from causal_core.data.report.globe import WIDTH, View, at_pixels, picture
from causal_core.data.report.rendering import render
from causal_core.data.report.wording import amount, delay, percent
from causal_core.fields.mapping import EffectMap
from causal_core.fields.modes import Mode, Modes
from causal_core.graph import Graph

MOST_PANELS, MOST_ARROWS, MOST_LAYERS = 48, 80, 6
_SHADES, _LETTERS = 15, 24
_LETTER, _LABEL_HEIGHT, _ROW = 8.0, 22, 44
_NO_EFFECT = np.ones(4)


class Panel(NamedTuple):
    """A picture on one of the page's views, with its key: colours, and labels spread under them."""

    title: str
    caption: str
    view: int
    image: str
    colours: Sequence[str] = ()
    labels: Sequence[str] = ()
    boxes: Sequence[tuple[complex, complex]] = ()


class Label(NamedTuple):
    name: str
    centre: complex
    place: complex | None

    @property
    def size(self) -> complex:
        return complex(_LETTER * min(len(self.name), _LETTERS) + 14, _LABEL_HEIGHT)


class Arrow(NamedTuple):
    line: list[complex]
    head: list[complex]
    colour: str
    width: float
    about: str


def patterns_section(graph: Graph) -> Markup:
    """The part of a report on the fields behind its series."""
    views = [View.of(field.grid) for field in graph.patterns]
    panels: list[Panel] = []
    for at, field in enumerate(graph.patterns):
        cells = views[at].nearest_cells(field.grid)
        for mode, pattern in list(zip(field.modes, field.patterns, strict=True))[
            : MOST_PANELS - len(panels)
        ]:
            panels.append(_pattern_panel(field, mode, at_pixels(pattern, cells), at, views[at]))
    placed = [field for field in graph.patterns if field.grid.latitude] or [graph.patterns[0]]
    views.append(View.of(*(field.grid for field in placed)))
    found = findings_of(graph)
    links = [*found.arrows.itertuples(), *found.undecided.itertuples()]
    links = sorted(links, key=lambda link: -link.strength)[:MOST_ARROWS]
    linked = {name for link in links for name in (link.cause, link.effect)}
    labels = _labels(views[-1], placed, graph.names, linked)
    page = render(
        "patterns.html",
        views=views,
        panels=panels,
        left_out=sum(len(field.modes) for field in graph.patterns) - len(panels),
        footprints=_footprints(views[-1], placed),
        boxes=[box for field in placed for mode in field.modes for box in _boxes(views[-1], mode)],
        labels=labels.values(),
        letters=_LETTERS,
        arrows=[_arrow(link, labels, links[0].strength) for link in reversed(links)],
        height=max(views[-1].height, *(label.centre.imag + _ROW / 2 for label in labels.values())),
    )
    return Markup(page)


def _pattern_panel(field: Modes, mode: Mode, pixels: np.ndarray, at: int, view: View) -> Panel:
    top = float(np.nanmax(np.abs(pixels), initial=0)) or 1.0
    what = "Area mean" if mode.share is None else f"{percent(mode.share)} of the variance"
    labels = [amount(-top, 2), "0", f"{amount(top, 2)} {field.units}"]
    colours, key = _paint((pixels / top + 1) / 2, "RdBu_r", _SHADES)
    return Panel(
        mode.name, f"{what} of {field.field}", at, picture(colours), key, labels, _boxes(view, mode)
    )


def _paint(shares: np.ndarray, scheme: str, count: int) -> tuple[np.ndarray, list[str]]:
    """The colours of values from 0 to 1, clear where they are NaN, and those of the key."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    shades = colormaps[scheme].resampled(count)
    return shades(shares), [to_hex(shades(at)) for at in range(count)]


def _boxes(view: View, mode: Mode) -> list[tuple[complex, complex]]:
    """A region's corner and size, and the same again on either side of a seam."""
    if (region := mode.region) is None:
        return []
    size = complex(view.x(view.west + region.width), view.y(region.south) - view.y(region.north))
    corner, turn = view.point(mode.north, mode.east) - size / 2, float(view.x(view.west + 360))
    return [(corner + shift, size) for shift in (-turn, 0, turn)]


def _footprints(view: View, fields: list[Modes]) -> str:
    """A tint where some pattern is strong."""
    tint = np.zeros(1)
    for field in fields:
        cells = view.nearest_cells(field.grid)
        tint = tint + np.zeros(cells.shape)
        for mode, pattern in zip(field.modes, field.patterns, strict=True):
            if mode.region is None:
                tint = np.fmax(tint, at_pixels(pattern / np.nanmax(pattern), cells))
    depth = np.round(8 * np.clip(1.4 * tint - 0.4, 0, 1)) / 8
    return picture(np.stack(np.broadcast_arrays(0.95, 0.68, 0.2, 0.7 * depth), axis=-1))


def _labels(
    view: View, fields: list[Modes], names: Sequence[str], linked: set[str]
) -> dict[str, Label]:
    """Each mode at the nearest free spot to its place, and linked plain series under the map."""
    places = {m.name: view.point(m.north, m.east) for field in fields for m in field.modes}
    plain = [name for name in names if name in linked and name not in places]
    below = {
        name: complex(WIDTH * (at + 1) / (len(plain) + 1), view.height + _ROW)
        for at, name in enumerate(plain)
    }
    shifts = [complex(60 * x, _ROW * y) for x, y in product(range(-8, 9), range(-6, 13))]
    shifts.sort(key=abs)
    labels: dict[str, Label] = {}
    for name, spot in (places | below).items():
        label = Label(name, spot, places.get(name))
        half, top = label.size / 2, 0 if name in places else view.height + _ROW / 2
        spots = (
            complex(np.clip(at.real, half.real, WIDTH - half.real), max(at.imag, top + half.imag))
            for at in (spot + shift for shift in shifts)
        )
        free = (
            at for at in spots if not any(_covers(o, at, half + 12 + 18j) for o in labels.values())
        )
        labels[name] = label._replace(centre=next(free, spot))
    return labels


def _covers(label: Label, points: np.ndarray | complex, margin: complex) -> np.ndarray:
    apart, reach = np.asarray(points) - label.centre, label.size / 2 + margin
    return (abs(apart.real) < reach.real) & (abs(apart.imag) < reach.imag)


def _arrow(link: NamedTuple, labels: dict[str, Label], strongest: float) -> Arrow:
    """An arc that bends to its left, so that two between one pair stay apart."""
    row = link._asdict()
    start, end = labels[row["cause"]], labels[row["effect"]]
    along, way = np.linspace(0, 1, 61), end.centre - start.centre
    line = (
        start.centre + way * along - 1j * way * along * (1 - along) * min(0.6, 200 / abs(way or 1))
    )
    clear = ~(_covers(start, line, 2 + 2j) | _covers(end, line, 2 + 2j))
    line = line[clear] if clear.sum() > 1 else line
    width, directed = (
        1.5 + 3 * np.sqrt(row["strength"] / (strongest or 1)),
        row["verdict"] == "edge",
    )
    head = []
    if directed:
        length, tip = 7 + 2 * width, line[-1]
        body = line[np.abs(line - tip) > length]
        back = np.exp(1j * np.angle((body[-1] if len(body) else line[0]) - tip)) * length
        head, line = (
            [tip, tip + back * (1 + 0.4j), tip + back * (1 - 0.4j)],
            np.r_[body, tip + back],
        )
    pair = f"{start.name} {'→' if directed else '–'} {end.name}"
    colour = COLOURS[row["sign"] if directed else "undecided"]
    return Arrow(line.tolist(), head, colour, width, f"{pair}: {delay(link)}")


def map_page(result: EffectMap, source: str) -> str:
    view = View.of(result.grid)
    layers = list(_layers(result))
    panels = [
        panel
        for title, among in layers[:MOST_LAYERS]
        for panel in _map_panels(result, title, view.nearest_cells(result.grid, among))
    ]
    left_out = max(len(layers) - MOST_LAYERS, 0)
    return render(
        "map.html", result=result, source=source, views=[view], panels=panels, left_out=left_out
    )


def _layers(result: EffectMap) -> Iterator[tuple[str, np.ndarray]]:
    """Each level's title, and its cells."""
    grid = result.grid
    numbers = np.arange(grid.size).reshape(grid.shape)
    for layer in product(*(enumerate(grid.labels(dim)) for dim in result.layered)):
        at = dict(zip(result.layered, layer, strict=True))
        where = tuple(at[dim][0] if dim in at else slice(None) for dim in grid.dims)
        yield "".join(f", {dim} {label}" for dim, (_, label) in at.items()), numbers[where].ravel()


def _map_panels(result: EffectMap, layer: str, cells: np.ndarray) -> Iterator[Panel]:
    shown, tested = (at_pixels(own, cells) == 1 for own in (result.shown, result.tested))
    strength, lag, sign = (at_pixels(result.values[n], cells) for n in ("strength", "lag", "sign"))
    top = float(np.max(result.values["strength"][result.shown], initial=0)) or 1.0
    first, last = result.lags[0], result.lags[-1]
    step = f"steps of {result.step.describe(1)}" if result.step else "steps"
    lags = [str(lag) for lag in result.lags] if last - first < 12 else [str(first), str(last)]
    signs = [COLOURS[kind] for kind in ("-", "mixed", "+")]
    by_sign = np.array([[*bytes.fromhex(colour[1:]), 255] for colour in signs]) / 255
    for title, caption, (colours, key), labels in (
        (
            "Strength",
            f"The share of a cell's unexplained variance that {result.cause} explains",
            _paint(strength / top, "plasma_r", _SHADES),
            ["0", percent(top)],
        ),
        (
            "Lag",
            f"The delay of its strongest effect, in {step}",
            _paint((lag - first + 0.5) / len(result.lags), "viridis", len(result.lags)),
            lags,
        ),
        (
            "Sign",
            f"What a higher {result.cause} does to the cell",
            (by_sign[np.nan_to_num(sign).astype(int) + 1], signs),
            ["lowers", "raises or lowers", "raises"],
        ),
    ):
        colours = np.where(shown[..., None], colours, tested[..., None] * _NO_EFFECT)
        yield Panel(title + layer, caption, 0, picture(colours), key, labels)
