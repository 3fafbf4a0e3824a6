"""CSV and its kin, as cells of text. What the cells mean is for `causal_core.tables` to say."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from causal_core.data.readers.footers import data_rows
from causal_core.data.readers.grid import (
    HEAD_ROWS,
    cell_kind,
    columns_to_read,
    filled_width,
    find_header,
    is_comment,
)
from causal_core.data.readers.parts import Opened, Part, reading
from causal_core.data.storage import compression, file_name, filesystem, open_file
from causal_core.errors import InputError
from causal_core.tables.options import TableOptions
from causal_core.tables.width import LOOK_ROWS, head_of_rows

PART_BYTES = 1 << 25
_HEAD_BYTES, _HEAD_LINES = 1 << 21, 20_000
# A head with very long lines is read on, to hold a few of them, each of at most this length.
LONGEST_LINE = 1 << 22
# Bytes of text, plain or compressed, that are counted as one value.
_CELL_BYTES, _PACKED_CELL_BYTES = 8, 3
_SPACES = " "
_MARKUP = re.compile(r'\s*+(\[?\s*\{\s*"|<\?xml|<!doctype|<html)', re.IGNORECASE)
_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
# Years by months end with the code for no value, on a line of its own above the footnotes.
_CODE_LINE = re.compile(r"(-\d+|9{2,})(\.\d*)?")
csv.field_size_limit(1 << 30)


@dataclass(frozen=True)
class Dialect:
    """``skip`` holds the lines that are not data, and ``first`` is the first row that is."""

    encoding: str | None
    delimiter: str
    names: tuple[str, ...]
    skip: tuple[range, ...]
    first: tuple[str, ...]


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
            text = "".join(_kept_lines(text, self.dialect.skip, 0).values())
        columns = columns_to_read(self.dialect.names, wanted)
        return data_rows(_parse(self.url, text, self.dialect, columns), self.is_last)


def _kept_lines(text: str, skip: tuple[range, ...], count: int) -> dict[int, str]:
    """Lines by their numbers: ``count`` past those to ``skip``, and then the rest as one."""
    lines = _LINE_END.split(text, maxsplit=max(lines.stop for lines in skip) + count)
    return {n: line for n, line in enumerate(lines, 1) if not any(n in some for some in skip)}


def open_text(url: str, options: TableOptions) -> Opened:
    start = _first_lines(url)
    head = _decode(start, options.encoding)
    if _MARKUP.match(head) or head.count("\0") > len(head) / 100:
        raise _not_a_table(url)
    lines = _kept_lines(head, options.skipped_lines, _HEAD_LINES)
    numbers, texts = list(lines)[:_HEAD_LINES], list(lines.values())[:_HEAD_LINES]
    delimiter = options.mark or _delimiter(texts[: 4 * HEAD_ROWS])
    rows = {numbers[read - 1]: row for row, read in islice(_rows(texts, delimiter), HEAD_ROWS)}
    header = find_header(file_name(url), rows, options)
    body = [row for row in list(rows.values())[header.body :] if row][:LOOK_ROWS]
    above = [0, *rows][header.body]
    skip = (*options.skipped_lines, range(above + 1))
    dialect = Dialect(options.encoding, delimiter, tuple(header.names), skip, (*[*body, ""][0],))
    if dialect.first and "a" not in map(cell_kind, dialect.first):
        _refuse_second_table(url, lines, above, dialect.first[0])
    in_head = all(some.stop <= _HEAD_LINES for some in skip)
    by_lines = (
        in_head and numbers[: len(rows)] == list(rows) and "\n" in head and b"\0" not in start
    )
    return Opened(_parts(url, dialect, by_lines), header.notes, head_of_rows(header.names, body))


def _refuse_second_table(url: str, lines: dict[int, str], above: int, first: str) -> None:
    """One that has titles of its own, and goes back to an earlier year or date."""
    titles, latest = list[int](), int(first) if re.fullmatch(r"[12]\d{3}(\d\d){0,2}", first) else 0
    for number, line in lines.items() if latest else ():
        if number <= above or not line.strip():
            continue
        time = re.fullmatch(r"\s*(\d{4,8})[-\s,;|](?:[^a-z]|nan?)*+", line.lower())
        if time and len(titles) > 1 and max(int(time[1]), int(first)) < latest:
            raise InputError(
                f"{file_name(url)} holds a second table from line {titles[0]}; read the first with "
                f"--skip-rows {titles[0]}-, or the second with --skip-rows {titles[0] - 1}."
            )
        titles, latest = ([], int(time[1])) if time else ([*titles, number], latest)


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
    bare = [line for line in bare if line.strip() and not line.startswith(("#", "%"))] or bare
    lower = bare[len(bare) // 2 :] if len(bare) > 2 * HEAD_ROWS else bare
    shares = {mark: sum(mark in line for line in lower) for mark in "\t;|,"}
    commas = [line.count(",") for line in bare]
    top = commas.index(usual) if (usual := mode(commas or [0])) else 0
    for mark, count in shares.items():
        # A mark that the header lacks is within the cells, if commas divide all lines alike.
        within = usual and set(commas[top : top + 9]) == {usual} and mark not in bare[top]
        if count > len(lower) / 2 and count >= 0.8 * max(shares.values()) and not within:
            return mark
    return _SPACES if sum(" " in line.strip() for line in lower) > len(lower) / 2 else ","


def _spaced(line: str) -> str:
    """A comment's mark joins its first word, and numbers that ran together (1.5-99.9) part."""
    if (line := line.strip()).startswith(("#", "%")):
        return line[0] + line[1:].replace('"', "").lstrip() + "\n"
    return re.sub(r"(\.\d+|(?<!\S)\d+)(?=-\d+\.\d+(?![.\d]))", r"\1 ", line) + "\n"


def _rows(
    lines: Iterable[str], delimiter: str, strict: bool = False
) -> Iterator[tuple[list[str], int]]:
    """Each row's fields, and the lines read by then. A blank line has no fields."""
    source = map(_spaced, lines) if delimiter == _SPACES else lines
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    for row in reader:
        yield (row if len(row) > 1 or filled_width(row) else []), reader.line_num


def _parse(url: str, text: str, dialect: Dialect, columns: list[str]) -> pd.DataFrame:
    """Arrow reads rows of equal length; the standard library reads the untidy rest."""
    names = list(dialect.names)
    spaced = dialect.delimiter == _SPACES or f'{dialect.delimiter} "' in text[:_HEAD_BYTES]
    if len(dialect.first) == len(names) and not (spaced or "\n#" in text or "\n%" in text):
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
    spaced, code = dialect.delimiter == _SPACES, None
    numbered = "9" in map(cell_kind, dialect.first[:1])
    for row, _ in _rows(io.StringIO(text, newline=""), dialect.delimiter, strict=True):
        if not row or (is_comment(row) and (numbered or len(row) != len(names))):
            continue
        if spaced and len(row) == 1 < len(names) - 11 and _CODE_LINE.fullmatch(row[0]):
            code = float(row[0])
            break
        if len(row) != len(names) and numbered and cell_kind(row[0]) == "a" and row[0] != names[0]:
            row = [dialect.delimiter.join(row)]
        if len(row) > len(names) and filled_width(row) > len(names):
            line = dialect.delimiter.join(row)
            raise InputError(
                f"A row of {file_name(url)} has {filled_width(row)} fields under a header of "
                f"{len(names)} ({line[:60]!r}); put quotes round any value that holds "
                f"{dialect.delimiter!r}, name every column, or give --delimiter or --header."
            )
        rows.append([row[at] if at < len(row) else "" for at in places])
    frame = pd.DataFrame(rows, columns=columns, dtype="str")
    return (
        frame
        if code is None
        else frame.mask(frame.apply(pd.to_numeric, errors="coerce") == code, "")
    )
