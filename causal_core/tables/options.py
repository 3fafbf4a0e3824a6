"""What a user may say about a table, beyond what can be seen in it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. Every choice is found from the data when left out.

    ``time`` names the time column ("none": take the rows as they stand), and ``series`` the column
    that tells a panel's runs apart ("none": one run). ``columns`` are the series to keep,
    ``missing`` the numbers or words that stand for no value, and ``resample`` a step such as "1h"
    over which rows are averaged. ``day_first`` settles dates like 01/02/2024, and ``decimal``
    numbers like 1,234. ``sheet`` names a workbook's sheet, and ``encoding`` a text file's encoding.
    """

    time: str | None = None
    series: str | None = None
    columns: tuple[str, ...] | None = None
    missing: tuple[float | str, ...] = ()
    resample: str | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None
