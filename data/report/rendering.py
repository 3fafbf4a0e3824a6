"""Filling the templates. Whatever goes into one is escaped, so users' text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from causal_core.data.report import charts, drawing, names, wording
from causal_core.graph import Graph


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=_in_own_direction,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "px": lambda number: f"{number:.1f}".removesuffix(".0"),
        "xy": lambda point: f"{point.real:.1f},{point.imag:.1f}",
        "grouped": "{:,}".format,
        "counted": wording.count,
        "delay": wording.delay,
        "percent": wording.percent,
        "probability": wording.probability,
        "short_names": names.short_names,
        "shorten": names.shorten,
    }
    environment.globals |= {"charts": charts, "style": drawing, "wording": wording}
    return environment


def _in_own_direction(value: object) -> object:
    """Names also come inside notes and reasons, where no markup can be put round them."""
    return (
        names.isolate(value) if isinstance(value, str) and not isinstance(value, Markup) else value
    )


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def graph_svg(graph: Graph) -> str:
    """The picture of a graph, with its key, as an SVG image that stands alone."""
    return render("picture.svg", drawing=drawing.draw_graph(graph))
