"""CSV and its kin, as cells of text. What the cells mean is for `causal_core.tables` to say."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from causal_core.data.readers.footers import data_rows
from causal_core.data.readers.grid import HEAD_ROWS, columns_to_read, filled_width, find_header
from causal_core.data.readers.parts import Opened, Part, reading
from causal_core.data.storage import compression, file_name, filesystem, open_file
from causal_core.errors import InputError
from causal_core.tables.options import TableOptions
from causal_core.tables.width import LOOK_ROWS, head_of_rows

PART_BYTES = 1 << 25
_HEAD_BYTES = 1 << 21
# A head with very long lines is read on, to hold a few of them, each of at most this length.
LONGEST_LINE = 1 << 22
# Bytes of text, plain or compressed, that are counted as one value.
_CELL_BYTES, _PACKED_CELL_BYTES = 8, 3
_SPACES = " "
_MARKUP = re.compile(r'\s*+(\[?\s*\{\s*"|<\?xml|<!doctype|<html)', re.IGNORECASE)
csv.field_size_limit(1 << 30)


@dataclass(frozen=True)
class Dialect:
    """``skip`` counts the lines before the data, and ``fields`` the fields in most rows."""

    encoding: str | None
    delimiter: str
    names: tuple[str, ...]
    skip: int
    fields: int


@dataclass(frozen=True)
class TextPart:
    """The lines that begin in ``length`` bytes from ``offset``, or with no length, all lines."""

    url: str
    dialect: Dialect
    cells: int
    offset: int = 0
    length: int | None = None
    is_last: bool = True

    def load(self, wanted: Collection[str] | None) -> pd.DataFrame:
        with reading(self.url, "a text table"), open_file(self.url) as file:
            if self.length is None:
                content = file.read()
            else:
                content = fsspec.utils.read_block(file, self.offset, self.length, b"\n")
        text = _decode(content, self.dialect.encoding)
        del content
        if not self.offset:
            text = re.sub(
                rf"\A(?:[^\r\n]*(?:\r\n?|\n|\Z)){{{self.dialect.skip}}}", "", text, count=1
            )
        columns = columns_to_read(self.dialect.names, wanted)
        return data_rows(_parse(self.url, text, self.dialect, columns), self.is_last)


def open_text(url: str, options: TableOptions) -> Opened:
    start = _first_lines(url)
    head = _decode(start, options.encoding)
    if _MARKUP.match(head) or head.count("\0") > len(head) / 100:
        raise _not_a_table(url)
    lines = list(islice(io.StringIO(head, newline=""), 4 * HEAD_ROWS))
    delimiter = _delimiter(lines)
    grid, ends = [], [0]
    for row, line in islice(_rows(lines, delimiter), HEAD_ROWS):
        grid.append(row)
        ends.append(line)
    header = find_header(file_name(url), grid)
    widths = sorted(len(row) for row in grid[header.body :] if row) or [len(header.names)]
    fields = widths[len(widths) // 2]
    dialect = Dialect(options.encoding, delimiter, tuple(header.names), ends[header.body], fields)
    by_lines = ends[-1] == len(grid) and "\n" in head and b"\0" not in start
    rows = [row for row in grid[header.body :] if row][:LOOK_ROWS]
    return Opened(_parts(url, dialect, by_lines), header.notes, head_of_rows(header.names, rows))


def _first_lines(url: str) -> bytes:
    with reading(url, "a text table"), open_file(url) as file:
        start = more = file.read(_HEAD_BYTES)
        while len(start) >= _HEAD_BYTES and more:
            lines = start.splitlines()
            if max(map(len, lines)) > LONGEST_LINE:
                raise InputError(
                    f"{file_name(url)} has a line of more than {LONGEST_LINE >> 20} MB, which is "
                    "the limit; give a table with a line for each row."
                )
            if len(lines) > LOOK_ROWS:
                start = start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1]
                return start + b"\0" * (start.startswith(b"\xff\xfe") and len(start) % 2)
            start += (more := file.read(_HEAD_BYTES))
    return start


def _parts(url: str, dialect: Dialect, by_lines: bool) -> list[Part]:
    fs, path = filesystem(url)
    size = fs.size(path) or 0
    if compression(url):
        return [TextPart(url, dialect, size // _PACKED_CELL_BYTES)]
    if size <= PART_BYTES or not by_lines:
        return [TextPart(url, dialect, size // _CELL_BYTES)]
    # The last part takes the remainder too, so that a footer is never a part by itself.
    offsets = range(0, size - PART_BYTES + 1, PART_BYTES)
    lengths = [PART_BYTES] * (len(offsets) - 1) + [size - offsets[-1]]
    return [
        TextPart(url, dialect, length // _CELL_BYTES, offset, length, offset == offsets[-1])
        for offset, length in zip(offsets, lengths, strict=True)
    ]


def _decode(content: bytes, encoding: str | None) -> str:
    """As ``encoding`` or a byte-order mark says, or else as UTF-8 or Windows text."""
    if not content.removeprefix(codecs.BOM_UTF8):
        return ""
    told = [encoding] if encoding else []
    decoded = UnicodeDammit(content, told, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return decoded.unicode_markup or ""


def _not_a_table(url: str) -> InputError:
    return InputError(
        f"{file_name(url)} is not a table that can be read; "
        "give a CSV, TSV, Parquet, Excel or NetCDF file."
    )


def _delimiter(lines: list[str]) -> str:
    """The first mark that most lines have outside quotes. Commas come last: numbers hold them."""
    bare = re.sub(r'"[^"]*"', "q", "".join(lines)).splitlines()
    bare = [line for line in bare if line.strip() and not line.startswith("#")]
    lower = bare[len(bare) // 2 :] if len(bare) > 2 * HEAD_ROWS else bare
    shares = {mark: sum(mark in line for line in lower) for mark in "\t;|,"}
    for mark, count in shares.items():
        if count > len(lower) / 2 and count >= 0.8 * max(shares.values()):
            return mark
    return _SPACES if sum(" " in line.strip() for line in lower) > len(lower) / 2 else ","


def _rows(
    lines: Iterable[str], delimiter: str, strict: bool = False
) -> Iterator[tuple[list[str], int]]:
    """Each row's fields, and the lines read by then. A blank line has no fields."""
    tidy = (line.removeprefix("# ").strip() + "\n" for line in lines)
    source = tidy if delimiter == _SPACES else iter(lines)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    for row in reader:
        yield (row if len(row) > 1 or filled_width(row) else []), reader.line_num


def _parse(url: str, text: str, dialect: Dialect, columns: list[str]) -> pd.DataFrame:
    """Arrow reads rows of equal length; the standard library reads the untidy rest."""
    names = list(dialect.names)
    spaced = dialect.delimiter == _SPACES or f'{dialect.delimiter} "' in text[:_HEAD_BYTES]
    if dialect.fields == len(names) and not spaced:
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 23),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter, newlines_in_values='"' in text
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(columns, pa.large_string()), include_columns=columns
                ),
            )
            # Arrow lets a quote that is never closed swallow the lines after it.
            if '"' not in text or table.num_rows >= text.rstrip().count("\n") + 1:
                return table.to_pandas()
    try:
        return _parse_untidy(url, text, dialect, columns)
    except csv.Error:
        raise InputError(
            f'{file_name(url)} has a quote (") that is never closed, or is out of place; '
            "remove it, or double it inside a quoted value."
        ) from None


def _parse_untidy(url: str, text: str, dialect: Dialect, columns: list[str]) -> pd.DataFrame:
    names, rows, wanted = dialect.names, [], set(columns)
    places = [at for at, name in enumerate(names) if name in wanted]
    for row, _ in _rows(io.StringIO(text, newline=""), dialect.delimiter, strict=True):
        if not row or (row[0].startswith("#") and len(row) != len(names)):
            continue
        if len(row) > len(names) and filled_width(row) > len(names):
            line = dialect.delimiter.join(row)
            raise InputError(
                f"A row of {file_name(url)} has {filled_width(row)} fields under a header of "
                f"{len(names)} ({line[:60]!r}); put quotes round any value that holds "
                f"{dialect.delimiter!r}, or name every column."
            )
        rows.append([row[at] if at < len(row) else "" for at in places])
    return pd.DataFrame(rows, columns=columns, dtype="str")
