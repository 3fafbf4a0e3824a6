"""Finding the table in a grid of cells, below titles, comments and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, takewhile, zip_longest
from typing import Any

import numpy as np

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.dates import MONTHS
from causal_core.tables.frames import numbered_names
from causal_core.tables.names import unique_names
from causal_core.tables.numbers import NO_NUMBER
from causal_core.tables.options import TableOptions
from causal_core.tables.time_names import kind_of
from causal_core.tables.unfolding import periods
from causal_core.tables.width import EDGE_COLUMNS, WIDE

# The header is sought in this many rows.
HEAD_ROWS = 400
_BLANK = re.compile(NO_NUMBER)
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*+"
_DATUM = re.compile(
    rf"[-+−(<>$€£¥ ]*(\.?\d[^a-z]*+(([edqmwt][-+]?\d|z$|[ap]m\b|utc|{_MONTH})[^a-z]*+)*|inf)|"
    rf"({_MONTH}|q[1-4])\W+\d.*|true|false"
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°/²³^].{0,6}|[kmcµ]?(m|g|l|s|w|wh|pa|v|a|hz|bar)|hpa|deg ?[cfk]?|"
    r"pp[mb]|usd|eur|units?|utc|ts|rn|avg|smp|tot|[ymd]{2,4}\W.*|\d+[snd]"
)
_PLAIN = re.compile(r"[-+]?[\d.]*,?\d*(e[-+]?\d+)?")
_PROSE = re.compile(
    r"^(the|these|this|of|and|as|is|are|was|for|from|to|in|by|with|not)\b(?! *[(\[])|[,.:;]$"
)
# How much each kind of cell counts towards a row's being the header.
_WORTH = {"a": 1.0, "unit": 0.72, "9": 0.4, "-": 0.0}
Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    """The columns' names, and the row where the data begin."""

    names: list[str]
    body: int
    notes: list[Note]


def cell_kind(cell: str) -> str:
    """ "-" for no value, "9" for a number or a date, and "a" for words."""
    cell = cell.strip().lower()
    return "-" if _BLANK.fullmatch(cell) else "9" if _DATUM.fullmatch(cell) else "a"


def filled_width(row: Sequence[str]) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)


def is_comment(row: Sequence[str]) -> bool:
    """A column may be named "#", and a cell may hold "#N/A"."""
    first = row[0].strip() if row else ""
    worded = cell_kind(first) == "a" and first != "%"
    return first.startswith(("#", "%")) and (worded or filled_width(row) == 1)


def find_header(name: str, lines: dict[int, Any], options: TableOptions) -> Header:
    """The header of file ``name``, from its first rows by their lines. Without one, x1, x2 and on.

    The notes do not name the file: they are cached by its bytes, which another file may share.
    """
    grid = list(lines.values())
    if not (filled := [at for at, row in enumerate(grid) if filled_width(row)]):
        raise InputError(f"{name} is empty.")
    head, body, widths = _find_rows(grid, filled)
    if options.header_lines is not None:
        told = [at for at, line in enumerate(lines) if any(line in s for s in options.header_lines)]
        if options.header_lines and not (0 < len(told) < 9 and set(told) <= set(filled)):
            raise InputError(f"--header {options.header} names no header line of {name}.")
        head, body = told, max(body, told[-1] + 1) if told else min([body, *head])
    notes = []
    if skipped := [at for at in filled if at < body and at not in head]:
        first = " ".join(cell.strip() for cell in grid[skipped[0]] if cell.strip())
        count = "1 line" if len(skipped) == 1 else f"{len(skipped)} lines"
        notes = [Note("title", f"Skipped {count} above the data, from {first[:60]!r}.")]
    if not head and widths[-1] == 13 and body and grid[body - 1][:-1] == grid[body][:1]:
        return Header(["year", *MONTHS], body, [])  # Years by months, under the first and the last.
    if not head:
        text = "The file has no header, so its columns were named x1, x2 and so on."
        return Header(numbered_names(widths[-1]), body, [*notes, Note("no-header", text)])
    names = _names([grid[at] for at in head])
    firsts = [row[0].strip() for row in grid[body : body + 3] if row]
    counts = all(map(str.isdecimal, firsts)) and set(np.diff([*map(int, firsts)])) == {1}
    if len(names) == widths[len(widths) * 3 // 4] - 1 and counts:
        names.insert(0, "")  # R leaves the row numbers' name out altogether.
    return Header(unique_names(names), body, notes)


def _find_rows(grid: Grid, filled: list[int]) -> tuple[list[int], int, list[int]]:
    """The header's rows, the row where the data begin, and the widths of data rows, sorted."""
    comments = {at for at in filled if is_comment(grid[at])}
    # If the lower rows look like comments too, those are labels.
    labels = all(at in comments for at in filled[len(filled) * 3 // 4 :][:30])
    rows = filled if labels else [at for at in filled if at not in comments]
    lower = rows[len(rows) // 2 :]
    shapes = _shapes(grid, filled, lower)
    lower = [at for at in lower if shapes[at][:1] != "a"] or lower
    widths = sorted(filled_width(grid[at]) for at in lower)
    width, room = widths[len(widths) * 3 // 4], max(len(grid[at]) for at in lower)
    for top, below in pairwise(rows[:20]):
        if len(grid[top]) >= width and periods(grid[top]) and not periods(grid[below]):
            return [top], top + 1, widths
    # The data start where three rows in a row have numbers, and no words, in columns of numbers.
    clean = ["9" in shapes[at] and "a" not in shapes[at] for at in rows]
    whole = (at for i, at in enumerate(rows) if all(clean[i : i + 3]) and 3 * len(grid[at]) > width)
    if (start := next(whole, None)) is None:
        first = next(at for at in rows if filled_width(grid[at]) >= widths[len(widths) // 2])
        return [first], first + 1, widths
    # Programs write their header as a comment: a name for each column, just above the data.
    above = [at for at in reversed(filled) if at < start and not _is_rule(grid[at])]
    fitting = takewhile(lambda at: len(grid[at]) == width and not _is_prose(grid[at]), above)
    for candidates in (rows, fitting):
        at = _best_header(grid, {at: shapes[at] for at in candidates}, start, room, width)
        if at is not None:
            break
    else:
        numbers = _numbers_columns(grid[start], [grid[row] for row in lower])
        return [start] * numbers, start + numbers, widths
    # Under the header may come units, rules, and codes with a word in place of the time.
    time = grid[start][0].strip()
    dated = cell_kind(time) == "9" and (kind_of(grid[at][0]) or not _PLAIN.fullmatch(time))
    body = at + 1
    for row in (row for row in filled if at < row < start):
        wordy = "9" not in shapes[row] and ("a" in shapes[row] or _is_rule(grid[row]))
        codes = (dated and cell_kind(grid[row][0]) == "a") or grid[row][0].endswith(":")
        body = row + 1 if wordy or codes or row in comments else body
    return _header_rows(grid, at, body), body, widths


def _shapes(grid: Grid, filled: list[int], lower: list[int]) -> dict[int, str]:
    """The kinds of each row's cells, in the columns that hold numbers in the ``lower`` rows."""
    cells = {
        at: [re.sub(r"^[#%](?=\d)", "", grid[at][0]), *grid[at][1:EDGE_COLUMNS]] for at in filled
    }
    kind = cache(cell_kind)
    columns = zip_longest(*(map(kind, cells[at]) for at in lower))
    numeric = [at for at, seen in enumerate(columns) if seen.count("9") > seen.count("a")]
    cells = {at: [row[c] for c in numeric if c < len(row)] for at, row in cells.items()}
    # A word that keeps coming among the numbers stands for no value.
    seen = Counter(c for at in filled if kind(grid[at][0]) == "9" for c in set(cells[at]))
    usual = {cell for cell, count in seen.items() if count > 2 and kind(cell) == "a"}
    return {at: "".join("-" if c in usual else kind(c) for c in cells[at]) for at in filled}


def _is_rule(row: Sequence[str]) -> bool:
    return re.fullmatch(r"[#%]|[#%]?[-= ]+", "".join(row)) is not None


def _is_prose(row: Sequence[str]) -> bool:
    """Whether words that happen to be as many as the columns make a sentence."""
    first, *others = [cell.strip("#% ") for cell in row]
    capital = first.istitle() and not kind_of(first) and re.fullmatch("[a-z]{6,}", "".join(others))
    return bool(capital) or first.endswith(":") or any(map(_PROSE.search, others))


def _header_rows(grid: Grid, at: int, body: int) -> list[int]:
    """More rows join the header as pandas writes them, or to tell columns of one name apart."""
    widths = [0, 0, *map(filled_width, grid[:body])]
    if body - 3 <= at < body - 1 and widths[-1] == 1 < min(widths[-3:-1]):
        return [body - 3, body - 2, body - 1]
    for top in range(max(at - 1, 0), min(at + 1, body - 1)):
        if len(grid[top]) == len(grid[top + 1]) and min(widths[top + 2 : top + 4]) > 1:
            names = _names(grid[top : top + 2])[: max(widths[top + 2 : top + 4])]
            if len(set(names)) == len(names) > len(set(grid[at][: len(names)])):
                return [top, top + 1]
    return [at]


def _names(rows: Grid) -> list[str]:
    """Each column's cells, from the top. A merged cell reaches over the blanks after it."""
    cells = [[" ".join(unicodedata.normalize("NFC", cell).split()) for cell in row] for row in rows]
    for row in cells:
        row[0] = row[0].removeprefix("#" if " " in row[0] else "%").lstrip("# ") or row[0]
    index = cells.pop()[0] if len(cells) == 3 and filled_width(cells[2]) == 1 else None
    if len(cells) > 1:
        for at in range(1, len(cells[0])):
            cells[0][at] = cells[0][at] or cells[0][at - 1]
    names = [" ".join(filter(None, column)) for column in zip_longest(*cells)]
    return [index or names[0], *names[1:]]


def _best_header(
    grid: Grid, shapes: dict[int, str], start: int, room: int, width: int
) -> int | None:
    """Of the rows just above the data, the one with most distinct names; the lowest if tied."""
    scores: dict[int, float] = {}
    for at in reversed(range(start)):
        if at not in shapes:
            if any(shapes[row].count("a") > shapes[row].count("9") for row in scores):
                break
            continue
        cells = {cell.strip("#% ").lower() for cell in grid[at]} - {""}
        fits = width / 2 <= len(cells) + 1 and filled_width(grid[at]) <= 2 * room
        fits &= len(grid[at]) >= width or not _is_prose(grid[at])
        if fits and "a" in shapes[at] and (len(cells) > 1 or filled_width(grid[at]) >= width):
            named = (_WORTH["unit" if _UNIT.fullmatch(cell) else cell_kind(cell)] for cell in cells)
            scores[at] = sum(named) / max(len(cells) / room, 1) ** 2
    return max(scores, key=scores.__getitem__, default=None)


def _numbers_columns(row: Sequence[str], lower: Grid) -> bool:
    """Whether a row of numbers is a header: 0, 1, 2, or ids beside a saved index's empty name."""
    cells = [cell.strip() for cell in row[: filled_width(row)]]
    if not cells[0] and "".join(cells).isdigit() and all(other[0].strip() for other in lower):
        return True
    counts = any(cells == [str(first + at) for at in range(len(cells))] for first in (0, 1))
    fractions = [any("." in cell or "," in cell for cell in other) for other in lower]
    whole = all(cell.isdigit() for cell in cells) and len(set(cells)) == len(cells)
    dotted = all("." in cell for other in lower for cell in other if cell.strip())
    return (counts and (len(cells) > 3 or any(fractions))) or (whole and dotted)


def columns_to_read(names: Sequence[str], wanted: Collection[str] | None) -> list[str]:
    """All, unless the table is very wide; and always the first, which show what is a footer."""
    if wanted is None or len(names) <= WIDE:
        return list(names)
    return [name for at, name in enumerate(names) if at < EDGE_COLUMNS or name in wanted]
