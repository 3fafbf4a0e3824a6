"""Numbers written as text: decimal commas, thousands marks, currency signs, words for "missing"."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Number

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causal_core.notes import Note, list_names
from causal_core.tables.cells import is_nested
from causal_core.tables.frames import BadCell, as_text, bad_cell, is_number, is_text
from causal_core.tables.options import TableOptions

# These mean "no value" in any column. The rest could be categories, and count among numbers only.
NO_VALUE = r"|na|n/a|n\.a\.?|nan|nat|<na>|null|\\n|#n/a|#na|\?+|\.+|\*+|missing"
NO_NUMBER = (
    rf"{NO_VALUE}|[-+]nan|none|nil|[-–—−_…]+|:|n\.?/?d\.?|k\.? ?a\.?|no ?data|not available|"
    r"#+|#[\pL/0 ]+[!?]|#nv|-?1\.#(ind|qnan)"
).replace(r"\pL", "a-zà-ÿ")
_PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)"
# A number whose mark can only be a decimal one, and which is not a month such as 03.2024.
_EVIDENT = re.compile(
    r"-?(?![1-9]\d{0,2}[.,]\d{3}$|\d\d\.(?:19|20)\d\d$)\d+([.,])\d+(?:e[-+]?\d+)?"
)
_SIGNS = r"[$€£¥₹₩₽₺₪₫฿¢%‰°]|\b(usd|eur|gbp|chf|jpy|cny|cad|aud|inr|us\$|r\$)"
_TESTED_CELLS = 2_000
_EMPTY, _NO_TEXT = pa.scalar("", pa.large_string()), pa.scalar(None, pa.large_string())


@dataclass(frozen=True)
class Spelling:
    """How a column writes its numbers. ``unit`` follows each of them, as in "12 kg"."""

    decimal: str = "."
    unit: str = ""
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Spellings:
    """The spelling of each text column that holds numbers, whether or not words stray into it."""

    columns: dict[str, Spelling] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()


def find_spellings(frame: pd.DataFrame, options: TableOptions) -> Spellings:
    """Columns share their decimal mark, so one that shows it settles those that do not."""
    names = [name for name, kind in frame.dtypes.items() if kind.kind not in "iufbmM"]
    texts = {name: column for name in names if _is_flat_text(column := frame[name])}
    heads = {name: column.array[:20].tolist() for name, column in texts.items()}
    evident = {name: mark for name, head in heads.items() if (mark := _evident_decimal(head))}
    whole = {name for name in heads.keys() - evident.keys() if _only_digits(texts[name])}
    rest = [name for name in heads if name not in evident and name not in whole]
    samples = {name: _sample(texts[name], options) for name in rest}
    units = {name: _shared_unit(cells) for name, cells in samples.items()}
    bare = {name: _bare(cells, units[name]) for name, cells in samples.items()}
    bare = {name: cells for name, cells in bare.items() if _mostly_numbers(cells)}
    shown = evident | {name: _shown_decimal(cells) for name, cells in bare.items()}
    agreed = set(shown.values()) - {None}
    shared = agreed.pop() if len(agreed) == 1 else None
    usual = shared or _likelier_decimal(bare[name] for name in bare if not shown[name])
    found = dict.fromkeys(whole, Spelling(options.decimal or usual, "", options.missing_words))
    for name, own in shown.items():
        decimal = options.decimal or own or usual
        found[name] = Spelling(decimal, units.get(name, ""), options.missing_words)
    unsure = [
        name
        for name, cells in bare.items()
        if not (options.decimal or shown[name] or shared)
        and cells.str.contains("." if found[name].decimal == "," else ",", regex=False).any()
    ]
    return Spellings(found, (_thousands_note(unsure),) if unsure else ())


def _is_flat_text(column: pd.Series) -> bool:
    return is_text(column) and not is_nested(column)


def _evident_decimal(head: list[object]) -> str | None:
    """The mark, if most first cells show it: a short cut for tables of many columns."""
    marks = [
        found[1] for cell in head if isinstance(cell, str) and (found := _EVIDENT.fullmatch(cell))
    ]
    return marks[0] if 2 * len(marks) > len(head) and len(set(marks)) == 1 else None


def _only_digits(column: pd.Series) -> bool:
    return column.dtype != object and bool(column.str.fullmatch(r"-?[0-9]*").all())


def _thousands_note(names: list[str]) -> Note:
    text = (
        f"In {list_names(names)}, the mark before three digits was read as a thousands "
        "separator; --decimal says otherwise."
    )
    return Note("thousands", text, tuple(names))


def _sample(column: pd.Series, options: TableOptions) -> pd.Series:
    """Filled cells from all along a column. Those that are numbers already read as "0"."""
    column = column.dropna()
    column = column if column.dtype == object else column[column != ""]
    column = column.iloc[:: 1 + len(column) // _TESTED_CELLS]
    cells = as_text(column).mask(_true_numbers(column), "0").str.normalize("NFKC").str.lower()
    return cells[~_means_missing(cells, options.missing_words)]


def _true_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype != object:
        return np.zeros(len(column), dtype=bool)
    flags = (isinstance(cell, Number) and not isinstance(cell, bool) for cell in column)
    return np.fromiter(flags, dtype=bool, count=len(column))


def _means_missing(cells: pd.Series, declared: tuple[str, ...]) -> np.ndarray:
    return (cells.str.fullmatch(NO_NUMBER) | cells.isin(declared)).to_numpy()


def _shared_unit(cells: pd.Series) -> str:
    """What follows the number in nearly every cell, such as "kg" or "m3/s"."""
    first = cells.iloc[0] if len(cells) else ""
    ending = re.fullmatch(r"[-+]?[\d.,]+ ?((?:[^\d\s.,:()-]|(?<=[ms])[23]){1,8})", first)
    return ending[1] if ending and cells.str.endswith(ending[1]).mean() > 0.9 else ""


def _bare(cells: pd.Series, unit: str) -> pd.Series:
    """Lower-case cells without units, currency signs or spaces, and with any minus in front."""
    cells = cells.str.removesuffix(unit) if unit else cells
    cells = cells.str.replace(_SIGNS, "", regex=True).str.replace("[−–]", "-", regex=True)
    cells = cells.str.replace(r"[ '’](\d{3})", r"\1", regex=True).str.strip()
    cells = cells.str.replace(r"^\( *(.+?) *\)$|^(.+?) *-$|^- +(.+)$", r"-\1\2\3", regex=True)
    return cells.str.replace(r"^([-+]?\d*\.\d+)d([-+]\d+)$", r"\1e\2", regex=True)


def _mostly_numbers(cells: pd.Series) -> bool:
    """True for a column of numbers with stray words, and for one with no value at all."""
    if len(cells) and cells.str.fullmatch(r"(0[1-9]|1[0-2])\.(19|20)\d\d").all():
        return False  # Months, such as 03.2024.
    like = cells.str.fullmatch(rf"{_PLAIN}|[-+<>]?\d*[.,]?\d+(e[-+]?\d+|[kmb])?|{_grouped('[.,]')}")
    return 2 * like.sum() >= len(cells) or 2 * cells[like].nunique() > max(cells.nunique(), 20)


def _grouped(mark: str) -> str:
    return rf"[-+]?[1-9]\d{{0,2}}({mark}\d{{2}})*({mark}\d{{3}})+([.,]\d+)?"


def _shown_decimal(cells: pd.Series) -> str | None:
    """The decimal mark that more cells can be read with, if that tells the two apart."""
    point, comma = (_with_point(cells, mark).str.fullmatch(_PLAIN).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def _likelier_decimal(columns: Iterable[pd.Series]) -> str:
    """Where every mark comes before three digits: 1.234 beside 987 has a thousands point."""
    pointed = (cells for cells in columns if cells.str.contains(".", regex=False).any())
    return "," if any(cells.str.fullmatch(r"[-+]?\d{3}").any() for cells in pointed) else "."


def _with_point(cells: pd.Series, decimal: str) -> pd.Series:
    """Cells respelled with a decimal point. One that does not fit ``decimal`` is spoiled."""
    thousands = "," if decimal == "." else "."
    marked = cells.str.contains(thousands, regex=False)
    if marked.any():
        fits = cells.str.fullmatch(_grouped(re.escape(thousands)).replace("[.,]", f"[{decimal}]"))
        cells = cells.str.replace(thousands, "", regex=False).mask(marked & ~fits, "x")
    return cells.str.replace(",", ".", regex=False) if decimal == "," else cells


def read_numbers(column: pd.Series, spelling: Spelling, strict: bool = True) -> pd.Series:
    """A column as numbers. A cell that is neither number nor missing is a `BadCell`, or NaN."""
    if is_number(column):
        return column
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    true = _true_numbers(column)
    numbers = _read_text(column.mask(true) if true.any() else column, spelling, strict)
    if true.any():
        numbers = numbers.astype(np.float64)
        numbers[true] = column[true].to_numpy(np.float64)
    return pd.Series(numbers, index=column.index, name=column.name, copy=False)


def _read_text(column: pd.Series, spelling: Spelling, strict: bool) -> np.ndarray:
    if spelling.decimal == "." and column.dtype == "str":
        with suppress(ValueError):
            return _cast(column)
    cells = as_text(column)
    with suppress(ValueError):
        return _cast(_with_point(cells, spelling.decimal))
    cells = cells.str.lower()
    if not cells.str.isascii().all():
        cells = cells.str.normalize("NFKC")
    cells = cells.mask(_means_missing(cells, spelling.missing), "")
    plain = _with_point(_bare(cells, spelling.unit), spelling.decimal)
    bad = ((cells != "") & ~plain.str.fullmatch(_PLAIN)).to_numpy()
    if strict and bad.any():
        complaint = (
            "which is not a number; correct it, declare it with --missing, "
            "or leave the column out with --columns"
        )
        raise bad_cell(column, bad, complaint)
    return _cast(plain.mask(bad, ""))


def _cast(cells: pd.Series) -> np.ndarray:
    """Arrow's parser rounds exactly. Long whole numbers, such as nanoseconds, stay whole."""
    texts = pa.array(cells.array, pa.large_string())
    if len(texts) and re.fullmatch(r"\d{16,19}", str(texts[0])):
        with suppress(ValueError):
            return np.array(texts.cast(pa.int64()))
    return np.array(pc.if_else(pc.equal(texts, _EMPTY), _NO_TEXT, texts).cast(pa.float64()))


def with_numbers(frame: pd.DataFrame, spellings: Spellings) -> pd.DataFrame:
    """The frame with numbers for spelled numbers, and text for any other Python objects.

    A column with stray words stays text: that is an error only if it comes to be used as numbers.
    """
    if not spellings.columns and object not in frame.dtypes.tolist():
        return frame
    columns = dict(frame.items())
    for name, column in columns.items():
        with suppress(BadCell):
            if name in spellings.columns:
                columns[name] = column = read_numbers(column, spellings.columns[name])
        if column.dtype == object and not is_nested(column):
            columns[name] = column.astype("str")
    return pd.DataFrame(columns, copy=False)
