"""What a user may say about a table, beyond what can be seen in it."""

import codecs
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from causal_core.errors import InputError


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. Every choice is found from the data when left out.

    ``time`` names the time column ("none": take the rows as they stand), and ``series`` the column
    that tells a panel's runs apart ("none": one run). ``columns`` are the series to keep,
    ``missing`` the numbers or words that stand for no value ("none": guess no such number), and
    ``resample`` a step such as "1h" over which rows are averaged. ``day_first`` settles dates like
    01/02/2024, and ``decimal`` numbers like 1,234. ``sheet`` names a workbook's sheet, and
    ``encoding`` a text file's encoding. The series in ``log`` are analysed as logarithms.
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
    log: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in ("time", "series", "resample", "sheet"):
            if getattr(self, field) is not None:
                object.__setattr__(self, field, str(getattr(self, field)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}; try utf-8 or cp1252."
            ) from None
        if self.columns is not None and not self.columns:
            raise InputError("The list of columns is empty; leave it out to use every column.")

    @property
    def missing_words(self) -> tuple[str, ...]:
        return tuple(str(value).strip().lower() for value in self.missing)

    @property
    def missing_numbers(self) -> tuple[float, ...]:
        numbers = []
        for word in self.missing_words:
            with suppress(ValueError):
                numbers.append(float(word.replace(",", ".").replace("−", "-")))
        return tuple(numbers)
