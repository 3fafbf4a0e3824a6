"""Numbers written as text: decimal commas, thousands marks, currency signs, words for "missing"."""

import re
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
_GROUPED = r"[-+]?[1-9]\d{0,2}(T\d{2})*(T\d{3})+([.,]\d+)?"
_SIGNS_OF_NUMBERS = {
    "number": rf"{_PLAIN}|[-+<>]?\d*[.,]?\d+(e[-+]?\d+|[kmb])?|{_GROUPED.replace('T', '[.,]')}",
    "month": r"(0[1-9]|1[0-2])\.(19|20)\d\d",
    "hundreds": r"[-+]?\d{3}",
    "has .": r".*\..*",
    "has ,": r".*,.*",
}
_SIGNS = r"[$€£¥₹₩₽₺₪₫฿¢%‰°]|\b(usd|eur|gbp|chf|jpy|cny|cad|aud|inr|us\$|r\$)"
# What follows a number, such as "kg" or "m3/s".
_UNIT = r"^[-+]?[\d.,]+ ?((?:[^\d\s.,:()-]|[ms][23]){1,8})$|^.*$"
# So many cells are judged in a column at most and at least, and between those, in a table.
_MOST_TESTED, _FEWEST_TESTED, _TESTED_IN_ALL = 2_000, 20, 20_000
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
    texts = {name: text for name in names if is_text(text := frame[name]) and not is_nested(text)}
    if not texts:
        return Spellings()
    cells, column = _samples(list(texts.values()), options)
    endings = cells.str.replace(_UNIT, r"\1", regex=True)
    alike = endings == endings.groupby(column).transform("first")
    endings = endings.where(alike.groupby(column).transform("mean") > 0.9, "")
    for unit in set(endings.unique()) - {""}:
        cells = cells.mask(endings == unit, cells.str.removesuffix(unit))
    cells = _bare(cells)
    signs = {mark: _with_point(cells, mark).str.fullmatch(_PLAIN) for mark in ".,"}
    signs |= {sign: cells.str.fullmatch(form) for sign, form in _SIGNS_OF_NUMBERS.items()}
    signs |= {"new": ~pd.DataFrame({0: column, 1: cells}).duplicated(), "all": cells.notna()}
    signs["new number"] = signs["new"] & signs["number"]
    seen = pd.DataFrame(signs).groupby(column).sum().reindex(range(len(texts)), fill_value=0)
    seen["unit"] = endings.groupby(column).first()
    # A column of numbers may have stray words, or no value at all. 03.2024 is a month.
    mostly = (2 * seen["number"] >= seen["all"]) | (2 * seen["new number"] > seen["new"].clip(20))
    seen = seen.set_axis(list(texts))[(mostly & (seen["month"] < seen["all"].clip(1))).to_numpy()]
    shown = np.sign(seen["."] - seen[","]).map({1: ".", -1: ",", 0: ""})
    agreed, unsure = set(shown) - {""}, seen[shown == ""]
    # Where every mark comes before three digits, 1.234 beside 987 has a thousands point.
    likely = "," if (unsure["has ."] * unsure["hundreds"]).any() else "."
    usual = min(agreed) if len(agreed) == 1 else likely
    found = {
        name: Spelling(options.decimal or own or usual, unit, options.missing_words)
        for name, own, unit in zip(seen.index, shown, seen["unit"].fillna(""), strict=True)
    }
    names = unsure.index[unsure["has ." if usual == "," else "has ,"] > 0].tolist()
    text = (
        f"In {list_names(names)}, the mark before three digits was read as a thousands "
        "separator; --decimal says otherwise."
    )
    guessed = bool(names) and not options.decimal and len(agreed) != 1
    return Spellings(found, (Note("thousands", text, tuple(names)),) * guessed)


def _samples(columns: list[pd.Series], options: TableOptions) -> tuple[pd.Series, pd.Series]:
    """Filled cells from all along each column, and its position. True numbers read as "0"."""
    most, parts = np.clip(_TESTED_IN_ALL // len(columns), _FEWEST_TESTED, _MOST_TESTED), []
    for column in columns:
        part = np.asarray(column.array[:: 1 + len(column) // (most + 1)], dtype=object)
        if len(part) < len(column) and (pd.isna(part).any() or "" in part):
            filled = column[column.notna() & ~column.isin([""])]
            part = filled.iloc[:: 1 + len(filled) // (most + 1)].to_numpy(object)
        parts.append(part)
    sample = pd.Series(np.concatenate(parts), dtype=object)
    cells = as_text(sample).mask(_true_numbers(sample), "0").str.normalize("NFKC").str.lower()
    kept = ~_means_missing(cells, options.missing_words)
    return cells[kept], pd.Series(np.repeat(range(len(parts)), [*map(len, parts)]))[kept]


def _true_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype != object:
        return np.zeros(len(column), dtype=bool)
    flags = (isinstance(cell, Number) and not isinstance(cell, bool) for cell in column)
    return np.fromiter(flags, dtype=bool, count=len(column))


def _means_missing(cells: pd.Series, declared: tuple[str, ...]) -> np.ndarray:
    return (cells.str.fullmatch(NO_NUMBER) | cells.isin(declared)).to_numpy()


def _bare(cells: pd.Series) -> pd.Series:
    """Lower-case cells without currency signs or spaces, and with any minus in front."""
    cells = cells.str.replace(_SIGNS, "", regex=True).str.replace("[−–]", "-", regex=True)
    cells = cells.str.replace(r"[ '’](\d{3})", r"\1", regex=True).str.strip()
    cells = cells.str.replace(r"^\( *(.+?) *\)$|^(.+?) *-$|^- +(.+)$", r"-\1\2\3", regex=True)
    return cells.str.replace(r"^([-+]?\d*\.\d+)d([-+]\d+)$", r"\1e\2", regex=True)


def _with_point(cells: pd.Series, decimal: str) -> pd.Series:
    """Cells respelled with a decimal point. One that does not fit ``decimal`` is spoiled."""
    thousands = "," if decimal == "." else "."
    marked = cells.str.contains(thousands, regex=False)
    if marked.any():
        fits = cells.str.fullmatch(
            _GROUPED.replace("T", f"[{thousands}]").replace("[.,]", f"[{decimal}]")
        )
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
    plain = _with_point(_bare(cells.str.removesuffix(spelling.unit)), spelling.decimal)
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
