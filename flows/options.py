"""Command-line options that several commands share."""

import csv
from functools import partial
from typing import Annotated, Literal

from typer import Argument, Option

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

Results = Annotated[str, Argument(help="The folder of a run of discover, or a saved result.")]
# These commands take about a second, so they never start a server; the flag is only accepted.
AlwaysDirect = Annotated[bool, Option("--direct", hidden=True)]

table_option = partial(Option, rich_help_panel="Reading the table")
Names = list[str] | None
Time = Annotated[str | None, table_option(metavar="NAME", help="The time column, or none.")]
Series = Annotated[
    str | None, table_option(metavar="NAME", help="The column of a panel's runs, or none.")
]
Log = Annotated[Names, table_option(metavar="A,B", help="Analyse these as logarithms.")]
Resample = Annotated[
    str | None, table_option(metavar="STEP", help="Average rows over a step such as 1h.")
]
Columns = Annotated[Names, table_option(metavar="A,B", help="Use only these columns.")]
Missing = Annotated[
    Names, table_option(metavar="VALUE", help="Stands for no value, as -99.99; may be repeated.")
]
DayFirst = Annotated[
    bool | None, table_option("--day-first/--month-first", help="How to read 01/02/2024.")
]
Decimal = Annotated[Literal[".", ","] | None, table_option(help="The decimal mark.")]
Sheet = Annotated[str | None, table_option(metavar="NAME", help="A workbook's sheet.")]
Encoding = Annotated[str | None, table_option(metavar="NAME", help="A text file's encoding.")]
Delimiter = Annotated[
    str | None, table_option(metavar="MARK", help="Between fields: a character, tab or space.")
]
Header = Annotated[
    str | None, table_option(metavar="LINE", help="The header's line from 1, or 1-2, or none.")
]
SkipRows = Annotated[
    str | None, table_option(metavar="N", help="Skip the first N lines, or lines such as 2-2,500-.")
]
TimeFormat = Annotated[
    str | None, table_option(metavar="FORMAT", help="How dates are written, as %d.%m.%Y.")
]
TimeZone = Annotated[
    str | None, table_option(metavar="ZONE", help="The zone of times that carry none.")
]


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


def missing_values(texts: Names) -> tuple[float | str, ...]:
    return tuple(map(_number_or_word, texts or ()))


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
