"""Filling the templates. Whatever goes into one is escaped, so users' text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from causal_core.data.report import charts, drawing, wording
from causal_core.graph import Graph


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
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
        "shorten": wording.shorten,
    }
    environment.globals |= {"charts": charts, "style": drawing, "wording": wording}
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def graph_svg(graph: Graph) -> str:
    """The picture of a graph, as an SVG image that stands alone."""
    return render("graph.svg", drawing=drawing.draw_graph(graph))
