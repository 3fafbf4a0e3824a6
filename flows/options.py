"""Command-line options that several commands share."""

from typing import Annotated

from typer import Option

from causal_core.tasks.options import EngineName

OUT = "gbcausal-out"
_PANEL = "Running"

Out = Annotated[str, Option("--out", "-o", metavar="DIR", help="Folder or URL for the results.")]
Engine = Annotated[EngineName, Option(help="Where the work runs.", rich_help_panel=_PANEL)]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Your Dask scheduler.", rich_help_panel=_PANEL)
]
Master = Annotated[
    str | None, Option(metavar="URL", help="Your Spark master.", rich_help_panel=_PANEL)
]
Workers = Annotated[
    int | None,
    Option(help="Workers on this machine; by default one a core.", rich_help_panel=_PANEL),
]
Cache = Annotated[
    str | None,
    Option(
        metavar="DIR",
        help="Folder or URL of the cache; by default ~/.cache/gbcausal.",
        rich_help_panel=_PANEL,
    ),
]
CacheSize = Annotated[
    float,
    Option(
        metavar="GB",
        envvar="GBCAUSAL_CACHE_SIZE",
        help="The most that the cache keeps.",
        rich_help_panel=_PANEL,
    ),
]
Direct = Annotated[
    bool,
    Option("--direct", help="Same stages and cache, no Prefect server.", rich_help_panel=_PANEL),
]
