"""Command-line options that several commands share."""

import csv
import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from causal_core.tasks.options import CACHE_GB, CacheOptions, EngineName, EngineOptions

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

Results = Annotated[str, Argument(help="The folder of a run of discover, or a saved result.")]
# These commands take about a second, so they never start a server; the flag is only accepted.
AlwaysDirect = Annotated[bool, Option("--direct", hidden=True)]

Names = list[str] | None


def engine(
    engine: Engine = "auto",
    scheduler: Scheduler = None,
    master: Master = None,
    workers: Workers = None,
) -> EngineOptions:
    return EngineOptions(engine, scheduler, master, workers)


def cache(cache: Cache = None, cache_size: CacheSize = CACHE_GB) -> CacheOptions:
    return CacheOptions(cache, cache_size)


def grouped[Result](
    omit: Collection[str] = (), **groups: Callable[..., object]
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """In place of each parameter named here, a command takes the options of its function.

    It gets what that function makes of them. The options in ``omit`` are not offered.
    """
    offered = {
        name: [one for one in inspect.signature(read).parameters.values() if one.name not in omit]
        for name, read in groups.items()
    }

    def decorate(body: Callable[..., Result]) -> Callable[..., Result]:
        @wraps(body)
        def command(**given: Any) -> Result:
            made = {
                name: read(**{one.name: given.pop(one.name) for one in offered[name]})
                for name, read in groups.items()
            }
            return body(**given, **made)

        parameters = [
            one.replace(kind=one.KEYWORD_ONLY)
            for own in inspect.signature(body).parameters.values()
            for one in offered.get(own.name, [own])
        ]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in parameters}
        return command

    return decorate


def files(given: list[str]) -> str | list[str]:
    return given if len(given) > 1 else given[0]


def names(lists: Names) -> tuple[str, ...] | None:
    """Names separated by commas; as in a CSV file, quotes keep a comma within a name."""
    if not lists:
        return None
    return tuple(name for row in csv.reader(lists, skipinitialspace=True) for name in row if name)


def values(text: str) -> str | tuple[str, ...]:
    """One value, or several with commas. They stay text, as a category may look like a number."""
    given = names([text]) or ("",)
    return given if len(given) > 1 else given[0]
