"""What a user may say about a table, beyond what can be seen in it."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

from causal_core.errors import InputError

_LAST_LINE = 1 << 40


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. Every choice is found from the data when left out.

    Attributes:
        time: The time column, or "none" to take the rows as they stand.
        series: The column that tells a panel's runs apart, "file" for a run a file, or "none".
        columns: The series to keep, in this order.
        missing: Numbers or words that stand for no value, or "none" to guess no such number.
        resample: A step such as "1h" over which rows are averaged.
        day_first: Whether 01/02/2024 is the first of February.
        decimal: The decimal mark, which settles numbers like 1,234.
        sheet: The sheet of a workbook.
        encoding: The encoding of a text file, such as "shift_jis".
        log: The series to analyse as natural logarithms.
        delimiter: The character between a text file's fields, or "tab" or "space".
        header: The line with the columns' names, from 1; lines such as "1-2"; or "none".
        skip_rows: How many lines to skip at the top, or which lines, such as "2-2,500-".
        time_format: How dates are written, in strptime's codes, such as "%y%j %H%M".
        time_zone: The zone of times that carry none, such as "America/Santiago".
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
    delimiter: str | None = None
    header: int | str | None = None
    skip_rows: int | str | None = None
    time_format: str | None = None
    time_zone: str | None = None

    def __post_init__(self) -> None:
        for field in ("time", "series", "resample", "sheet", "header", "skip_rows"):
            if getattr(self, field) is not None:
                object.__setattr__(self, field, str(getattr(self, field)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        for look_up, value, what, examples in (
            (codecs.lookup, self.encoding, "encoding", "utf-8 or cp1252"),
            (ZoneInfo, self.time_zone, "time zone", "UTC or Europe/Lisbon"),
        ):
            try:
                _ = value and look_up(value)
            except LookupError, ValueError, OSError:
                raise InputError(f"There is no {what} {value!r}; try {examples}.") from None
        if self.columns is not None and not self.columns:
            raise InputError("The list of columns is empty; leave it out to use every column.")
        if self.mark and not re.fullmatch(r"[\t !#-~]", self.mark):
            raise InputError(f"--delimiter {self.mark!r} is not one character, tab or space.")
        _ = self.header_lines, self.skipped_lines

    @property
    def mark(self) -> str | None:
        return {"tab": "\t", r"\t": "\t", "space": " "}.get(self.delimiter or "", self.delimiter)

    @property
    def header_lines(self) -> tuple[range, ...] | None:
        if self.header is None:
            return None
        return () if str(self.header).lower() == "none" else _lines(str(self.header), "--header")

    @property
    def skipped_lines(self) -> tuple[range, ...]:
        text = str(self.skip_rows or 0)
        return (range(1, int(text) + 1),) if text.isdecimal() else _lines(text, "--skip-rows")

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


def _lines(text: str, option: str) -> tuple[range, ...]:
    items = [re.fullmatch(r" *([1-9]\d{0,11})(-?)(\d{0,12}) *", item) for item in text.split(",")]
    lines = [
        range(int(item[1]), int(item[3] or (_LAST_LINE if item[2] else item[1])) + 1)
        for item in filter(None, items)
    ]
    if len(lines) < len(items) or not all(lines):
        raise InputError(f"{option} {text!r} names no lines; count from 1, as in 3 or 2-4.")
    return tuple(lines)
