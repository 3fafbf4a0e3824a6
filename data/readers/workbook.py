"""Excel and OpenDocument workbooks."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from causal_core.data.readers.footers import data_rows
from causal_core.data.readers.grid import HEAD_ROWS, columns_to_read, find_header
from causal_core.data.readers.parts import Opened, reading
from causal_core.data.storage import file_name, filesystem
from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.labels import label_text
from causal_core.tables.names import find_name
from causal_core.tables.options import TableOptions
from causal_core.tables.width import LOOK_ROWS, head_of_rows

# The header of a very wide sheet is sought in fewer rows, as that of a text file is.
_HEAD_CELLS = 1 << 18


@dataclass(frozen=True)
class SheetPart:
    """The rows below a sheet's header. A sheet can only be loaded whole."""

    url: str
    names: list[str]
    rows: list[list[Any]]

    @property
    def cells(self) -> int:
        return len(self.rows) * len(self.names)

    def load(self, wanted: Collection[str] | None) -> pd.DataFrame:
        frame = pd.DataFrame(self.rows, columns=self.names, dtype=object)
        frame = data_rows(frame[columns_to_read(self.names, wanted)])
        return frame.mask(frame == "").infer_objects()


def open_workbook(url: str, options: TableOptions) -> Opened:
    fs, path = filesystem(url)
    with reading(url, "a workbook", CalamineError), fs.open(path) as file:
        book = CalamineWorkbook.from_filelike(file)
        sheets = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        sheet, notes = _choose_sheet(book, sheets, options.sheet)
        area = _sheet(book, sheet)
    top = area.start[0] + 1 if area.start else 1
    skipped = options.skipped_lines
    lines = {n: r for n, r in enumerate(area.to_python(), top) if not any(n in s for s in skipped)}
    first = islice(lines, min(HEAD_ROWS, max(_HEAD_CELLS // max(area.width, 1), 20)))
    header = find_header(file_name(url), {n: [*map(label_text, lines[n])] for n in first}, options)
    rows = list(lines.values())
    cells = [row[: len(header.names)] for row in rows[header.body :]]
    head = head_of_rows(header.names, cells[:LOOK_ROWS])
    return Opened([SheetPart(url, header.names, cells)], [*notes, *header.notes], head)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(
    book: CalamineWorkbook, sheets: list[str], wanted: str | None
) -> tuple[str, list[Note]]:
    """The sheet asked for, or else the first that is not tiny beside the largest."""
    if wanted is not None:
        if not (found := find_name(wanted, sheets)):
            raise InputError(
                f"There is no sheet {wanted!r}; the workbook has {list_names(sheets)}."
            )
        return found[0], []
    if len(sheets) == 1:
        return sheets[0], []
    sizes = {name: (s := _sheet(book, name)).height * s.width for name in sheets}
    sheet = next(name for name in sheets if 4 * sizes[name] >= max(sizes.values()))
    others = list_names([name for name in sheets if name != sheet])
    return sheet, [Note("sheet", f"Read sheet {sheet!r}, not {others}; --sheet picks another.")]
