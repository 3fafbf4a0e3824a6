"""Command-line options for reading a table."""

from functools import partial
from typing import Annotated, Literal

from typer import Option

from causal_core.flows.options import Names, names
from causal_core.tables.options import TableOptions

_table = partial(Option, rich_help_panel="Reading the table")
Time = Annotated[str | None, _table(metavar="NAME", help="The time column, or none.")]
Series = Annotated[
    str | None, _table(metavar="NAME", help="The column of a panel's runs, or none.")
]
Log = Annotated[Names, _table(metavar="A,B", help="Analyse these as logarithms.")]
Resample = Annotated[
    str | None, _table(metavar="STEP", help="Average rows over a step such as 1h.")
]
Columns = Annotated[Names, _table(metavar="A,B", help="Use only these columns.")]
Missing = Annotated[
    Names, _table(metavar="VALUE", help="Stands for no value, as -99.99; may be repeated.")
]
DayFirst = Annotated[
    bool | None, _table("--day-first/--month-first", help="How to read 01/02/2024.")
]
Decimal = Annotated[Literal[".", ","] | None, _table(help="The decimal mark.")]
Sheet = Annotated[str | None, _table(metavar="NAME", help="A workbook's sheet.")]
Encoding = Annotated[str | None, _table(metavar="NAME", help="A text file's encoding.")]
Delimiter = Annotated[
    str | None, _table(metavar="MARK", help="Between fields: a character, tab or space.")
]
Header = Annotated[
    str | None, _table(metavar="LINE", help="The header's line from 1, or 1-2, or none.")
]
SkipRows = Annotated[
    str | None, _table(metavar="N", help="Skip the first N lines, or lines such as 2-2,500-.")
]
TimeFormat = Annotated[
    str | None, _table(metavar="FORMAT", help="How dates are written, as %d.%m.%Y.")
]
TimeZone = Annotated[str | None, _table(metavar="ZONE", help="The zone of times that carry none.")]


def table_options(
    time: Time = None,
    series: Series = None,
    columns: Columns = None,
    log: Log = None,
    missing: Missing = None,
    resample: Resample = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    header: Header = None,
    skip_rows: SkipRows = None,
    time_format: TimeFormat = None,
    time_zone: TimeZone = None,
) -> TableOptions:
    return TableOptions(
        time=time,
        series=series,
        columns=names(columns),
        missing=tuple(map(_number_or_word, missing or ())),
        resample=resample,
        day_first=day_first,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
        log=names(log) or (),
        delimiter=delimiter,
        header=header,
        skip_rows=skip_rows,
        time_format=time_format,
        time_zone=time_zone,
    )


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
