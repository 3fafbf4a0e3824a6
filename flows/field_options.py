"""Command-line options for gridded fields."""

from functools import partial
from typing import Annotated

from typer import Option

from causal_core.fields.options import FieldOptions, Region
from causal_core.flows.options import Names, names

_field = partial(Option, rich_help_panel="Gridded fields")
Modes = Annotated[
    int | None, _field(metavar="N", help="Patterns to keep of each field; chosen if left out.")
]
Regions = Annotated[
    Names,
    _field("--region", metavar="NAME=S,N,W,E", help="An area mean to take; may be repeated."),
]
Levels = Annotated[
    Names, _field("--level", metavar="A,B", help="Keep only these heights, depths or members.")
]


def field_options(
    modes: Modes = None, regions: Regions = None, levels: Levels = None
) -> FieldOptions:
    boxes = tuple(Region.of(*text.partition("=")[::2]) for text in regions or ())
    return FieldOptions(modes, boxes, names(levels) or ())
