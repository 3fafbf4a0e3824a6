"""Finding the table in a grid of cells, among titles, units, totals and footnotes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.frames import as_text, numbered_names
from causal_core.tables.names import unique_names
from causal_core.tables.numbers import NO_NUMBER

# The header is sought in this many rows, judging by this many columns.
HEAD_ROWS, _HEAD_COLUMNS = 400, 60
_FOOT_ROWS = 30
_BLANK = re.compile(NO_NUMBER)
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATUM = re.compile(
    rf"[-+−(<>$€£¥ ]*(\.?\d[^a-z]*(([edqmwt][-+]?\d|z$|[ap]m\b|utc|{_MONTH})[^a-z]*)*|inf)|"
    rf"({_MONTH}|q[1-4])\W+\d.*|true|false"
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°/²³^].{0,6}|[kmcµ]?(m|g|l|s|w|wh|pa|v|a|hz|bar)|hpa|deg ?[cfk]?|"
    r"pp[mb]|usd|eur|units?|utc|ts|rn|avg|smp|tot|[ymd]{2,4}\W.*|\d+[snd]"
)
_TOTAL = re.compile(
    r"(grand )?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|std|count|"
    r"min(imum)?|max(imum)?"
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


def _kind(cell: str) -> str:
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
    kinds = {at: [_kind(cell) for cell in grid[at][:_HEAD_COLUMNS]] for at in filled}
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
            named = (_WORTH["unit" if _UNIT.fullmatch(cell) else _kind(cell)] for cell in cells)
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


def data_rows(frame: pd.DataFrame, is_last: bool = True) -> pd.DataFrame:
    """The frame with any repeats of its header emptied, and without totals and footnotes.

    The first line left off the end is kept for the user, in ``attrs["footer"]``.
    """
    first, *others = frame.columns[:2]
    again = frame[first].isin([first]) & frame[others].isin(others).all(axis=1)
    frame = frame.mask(again, axis=0) if again.any() else frame
    tail = frame.iloc[-2 * _FOOT_ROWS if is_last else len(frame) :, :_HEAD_COLUMNS]
    rows = list(zip(*(as_text(column).tolist() for _, column in tail.items()), strict=True))
    keep = len(rows)
    while keep > 1 and _is_footer(rows[keep - 1], rows[: max(len(rows) // 2, 1)]):
        keep -= 1
    frame = frame.iloc[: len(frame) - len(rows) + keep]
    if footer := [" ".join(filter(None, row)) for row in rows[keep:] if any(row)]:
        frame.attrs["footer"] = footer[0]
    return frame


def _is_footer(row: Sequence[str], data: Grid) -> bool:
    places = [at for at, cell in enumerate(row) if cell]
    if not places:
        return True
    first = row[places[0]]
    above = [other[places[0]] for other in data]
    if first in above or _kind(first) != "a":
        return False
    remark = places[0] == 0 and all(_kind(row[at]) != "9" for at in places)
    remark = remark and (len(places) == 1 or "9" in map(_kind, above))
    return remark or _TOTAL.fullmatch(first.lower().rstrip(":")) is not None
