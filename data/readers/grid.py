"""Finding the table in a grid of cells, below titles, comments and units."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.frames import numbered_names
from causal_core.tables.names import unique_names
from causal_core.tables.numbers import NO_NUMBER
from causal_core.tables.width import EDGE_COLUMNS, WIDE

# The header is sought in this many rows, judging by this many columns.
HEAD_ROWS, _HEAD_COLUMNS = 400, 60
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


def find_header(name: str, grid: Grid) -> Header:
    """The header of file ``name``, from its first rows. A table without one is numbered.

    The notes do not name the file: they are cached by its bytes, which another file may share.
    """
    filled = [at for at, row in enumerate(grid) if filled_width(row)]
    if not filled:
        raise InputError(f"{name} is empty.")
    kinds = {at: [cell_kind(cell) for cell in grid[at][:_HEAD_COLUMNS]] for at in filled}
    lower = filled[len(filled) // 2 :]
    numeric = [
        column
        for column in range(max(map(len, kinds.values())))
        if (seen := [kinds[at][column] for at in lower if column < len(kinds[at])]).count("9")
        > seen.count("a")
    ]
    shapes = {at: "".join(row[c] for c in numeric if c < len(row)) for at, row in kinds.items()}
    widths = sorted(filled_width(grid[at]) for at in lower)
    start = _first_data_row(filled, shapes)
    if start is None:
        first = next(at for at in filled if filled_width(grid[at]) >= widths[len(widths) // 2])
        return _header(grid, first, first + 1, widths[len(widths) // 2])
    width = widths[len(widths) * 3 // 4]
    at = _best_header(grid, shapes, start, max(len(grid[at]) for at in lower), width)
    if at is None and _numbers_columns(grid[start], [grid[row] for row in lower]):
        at = start
    if at is None:
        text = "The file has no header, so its columns were named x1, x2 and so on."
        notes = [*_skipped(grid, start, None), Note("no-header", text)]
        return Header(numbered_names(widths[-1]), start, notes)
    wordy = (row for row in filled if at < row < start and shapes[row].count("9") == 0)
    body = max((row for row in wordy if "a" in shapes[row] or _is_rule(grid[row])), default=at) + 1
    return _header(grid, at, body, width)


def _is_rule(row: Sequence[str]) -> bool:
    return any(cell.strip().startswith("-") for cell in row)


def _first_data_row(filled: list[int], shapes: dict[int, str]) -> int | None:
    """Where three rows in a row have numbers, and no words, in the columns of numbers."""
    clean = ["9" in shapes[at] and "a" not in shapes[at] for at in filled]
    return next((at for i, at in enumerate(filled) if all(clean[i : i + 3])), None)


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
        cells = {cell.strip().lower() for cell in grid[at]} - {""}
        fits = width / 2 <= len(cells) + 1 and filled_width(grid[at]) <= 2 * room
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


def _header(grid: Grid, at: int, body: int, width: int) -> Header:
    cells = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in grid[at]]
    cells[0] = cells[0].removeprefix("#").lstrip() or cells[0]
    firsts = [row[0].strip() for row in grid[body : body + 3] if row]
    if len(cells) == width - 1 and firsts == ["1", "2", "3"]:
        cells.insert(0, "")  # R leaves the row numbers' name out altogether.
    return Header(unique_names(cells), body, _skipped(grid, body, at))


def _skipped(grid: Grid, body: int, header: int | None) -> list[Note]:
    rows = [at for at in range(body) if at != header and filled_width(grid[at])]
    if not rows:
        return []
    first = " ".join(cell.strip() for cell in grid[rows[0]] if cell.strip())
    lines = "1 line" if len(rows) == 1 else f"{len(rows)} lines"
    return [Note("title", f"Skipped {lines} above the data, from {first[:60]!r}.")]


def columns_to_read(names: Sequence[str], wanted: Collection[str] | None) -> list[str]:
    """All, unless the table is very wide; and always the first, which show what is a footer."""
    if wanted is None or len(names) <= WIDE:
        return list(names)
    return [name for at, name in enumerate(names) if at < EDGE_COLUMNS or name in wanted]
