"""Excel and OpenDocument workbooks."""

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from causal_core.data.readers.grid import HEAD_ROWS, data_rows, find_header
from causal_core.data.readers.parts import HeldPart, Opened, reading
from causal_core.data.storage import file_name, filesystem
from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.labels import label_text
from causal_core.tables.names import find_name
from causal_core.tables.options import TableOptions


def open_workbook(url: str, options: TableOptions) -> Opened:
    fs, path = filesystem(url)
    with reading(url, "a workbook", CalamineError), fs.open(path) as file:
        book = CalamineWorkbook.from_filelike(file)
        sheets = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        sheet, notes = _choose_sheet(book, sheets, options.sheet)
        rows = _sheet(book, sheet).to_python()
    header = find_header(file_name(url), [list(map(label_text, row)) for row in rows[:HEAD_ROWS]])
    cells = [row[: len(header.names)] for row in rows[header.body :]]
    frame = data_rows(pd.DataFrame(cells, columns=header.names, dtype=object))
    return [HeldPart(url, frame.mask(frame == "").infer_objects())], [*notes, *header.notes]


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
