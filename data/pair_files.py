"""Read pairs: every two columns of a table, or a list of pairs such as ChaLearn's three files."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from causal_core.data.readers.files import list_files, read_frame
from causal_core.data.readers.parts import reading
from causal_core.data.storage import file_name, filesystem, open_file
from causal_core.errors import InputError
from causal_core.notes import list_names
from causal_core.pairs.columns import check_lengths, read_column
from causal_core.pairs.sample import Column
from causal_core.tables.cells import is_nested
from causal_core.tables.dates import find_date_format, is_blank, read_dates
from causal_core.tables.names import is_unnamed, name_matcher
from causal_core.tables.options import TableOptions
from causal_core.tables.width import Head, check_width

MOST_COLUMNS = 500
_PAIRS_A_SHEET = 200
# The header, then an id and a cell with several values in it.
_CHALEARN = re.compile(
    r'"?(?:sample ?)?id"?([,;\t]) *"?a"?\1 *"?b"?\s*\n[^,;\t]*\1[" ]*[-+.\deE]+ +[-+.\d]', re.I
)
_KINDS = {
    "numerical": "numeric",
    "numeric": "numeric",
    "categorical": "categorical",
    "binary": "binary",
}
_DETAILS = {"1": 1, "2": -1, "3": 0, "4": 0}
_TARGETS = {"1": 1, "-1": -1, "0": 0}


@dataclass(frozen=True)
class Link:
    """A pair, as the places of its columns in a sheet. ``label`` is 1, -1 or 0 if known."""

    id: str
    a: int
    b: int
    label: int | None = None


@dataclass(frozen=True)
class Sheet:
    """Some columns, with NaN for a missing value, and the pairs among them."""

    names: list[str]
    columns: list[Column]
    links: list[Link]


@dataclass(frozen=True)
class PairInput:
    """``files`` are all that were read, and ``notes`` say what was left out."""

    sheets: list[Sheet]
    files: list[str]
    notes: list[str]

    @property
    def links(self) -> list[Link]:
        return [link for sheet in self.sheets for link in sheet.links]


def read_pairs(
    url: str, options: TableOptions = TableOptions(), categorical: Sequence[str] = ()
) -> PairInput:
    """``categorical`` names the columns of a table whose numbers are only labels."""
    files = list(list_files(url))
    lists = [file for file in files if len(files) == 1 or "pairs" in file_name(file).lower()]
    heads = {file: _head(file) for file in lists[:20]}
    if found := {f: match[1] for f, head in heads.items() if (match := _CHALEARN.match(head))}:
        if len(found) > 1:
            names = list_names([file_name(file) for file in found])
            raise InputError(f"{url} holds several files of pairs ({names}); give one of them.")
        frame, files = _read_chalearn(*found.popitem())
    elif len(files) == 1 and heads[files[0]].startswith("PAR1") and _holds_lists(files[0]):
        with reading(url, "Parquet"), open_file(files[0]) as file:
            frame = parquet.read_table(file).to_pandas().reset_index(drop=True)
    else:
        named = replace(options, columns=options.columns and (*options.columns, *categorical))
        frame, read = read_frame(url, named, _check_width)
        sheet, notes = _all_pairs(frame, options, categorical)
        return PairInput([sheet], files, [*(n.text for n in read if n.topic == "footer"), *notes])
    if options.columns or categorical:
        raise InputError("--columns and --categorical are for a table, not for a list of pairs.")
    if frame.empty:
        raise InputError(f"{file_name(url)} holds no pairs.")
    starts = range(0, len(frame), _PAIRS_A_SHEET)
    sheets = [_listed(frame[at : at + _PAIRS_A_SHEET], options) for at in starts]
    return PairInput(sheets, files, [])


def _head(url: str) -> str:
    with reading(url, "a table"), open_file(url) as file:
        return file.read(400).decode("utf-8-sig", "replace")


def _holds_lists(url: str) -> bool:
    with reading(url, "Parquet"), open_file(url) as file:
        nested = {
            field.name for field in parquet.read_schema(file) if pa.types.is_nested(field.type)
        }
    return {"a", "b"} <= nested


def _check_width(head: Head, options: TableOptions) -> None:
    """Before the rows are read. Unnamed columns may yet prove to be padding, and one the index."""
    if not options.columns and sum(not is_unnamed(name) for name in head.names) > MOST_COLUMNS + 1:
        raise _too_many(len(head.names))
    check_width(head, options)


def _too_many(count: int) -> InputError:
    return InputError(
        f"The table has {count:,} columns; choose at most {MOST_COLUMNS} with --columns."
    )


def _all_pairs(
    frame: pd.DataFrame, options: TableOptions, categorical: Sequence[str]
) -> tuple[Sheet, list[str]]:
    names = list(frame.columns)
    labels = set(map(name_matcher(names, "--categorical"), categorical))
    chosen = list(map(name_matcher(names, "--columns"), options.columns or ()))
    names = list(dict.fromkeys(chosen)) or [n for n in names if not _is_padding(frame[n])]
    if len(names) > MOST_COLUMNS:
        raise _too_many(len(names))
    columns, problems = {}, []
    for name in names:
        try:
            values = _without_marks(frame[name], options)
            if name in labels:
                columns[name] = read_column(values, "categorical", name)
            else:
                columns[name] = read_column(_with_dates(values, options), None, name)
        except InputError as error:
            problems.append(error)
    if problems and (chosen or len(columns) < 2):
        raise problems[0]
    if len(columns) < 2:
        raise InputError(
            f"A pair needs two columns, but there is only {list_names(names) or 'none'}."
        )
    kept = list(columns)
    places = combinations(range(len(kept)), 2)
    links = [Link(f"{kept[a]} vs {kept[b]}", a, b) for a, b in places]
    return Sheet(kept, list(columns.values()), links), [f"Left out: {error}" for error in problems]


def _is_padding(column: pd.Series) -> bool:
    """Whether this is the row numbers, or the empty last column, that programs save unasked."""
    if (not is_unnamed(str(column.name)) and column.name != "index") or is_nested(column):
        return False
    counts_rows = column.dtype.kind in "iuf" and column.is_unique and (column % 1 == 0).all()
    return bool(counts_rows or column.nunique() <= 1)


def _without_marks(values: pd.Series, options: TableOptions) -> pd.Series:
    if not options.missing or is_nested(values):
        return values
    if values.dtype.kind in "iuf":
        return values.mask(values.isin(options.missing_numbers))
    return values.mask(values.astype(str).str.strip().str.lower().isin(options.missing_words))


def _with_dates(values: pd.Series, options: TableOptions) -> pd.Series:
    """Text that spells dates, as dates."""
    form = find_date_format(values, options.day_first) if values.dtype == "str" else None
    if form is None:
        return values
    dates = pd.Series(read_dates(values, form, local=False), values.index)
    if len(words := values[dates.isna() & ~is_blank(values.fillna(""))]):
        raise InputError(
            f"Column {values.name!r} has {words.iloc[0][:40]!r} among its dates; "
            "mark such values as missing, or call the column categorical."
        )
    return dates


def _read_chalearn(url: str, separator: str) -> tuple[pd.DataFrame, list[str]]:
    """The pairs, with their kinds and labels if the other two files lie beside them."""
    frame = _text_table(url, separator).set_axis(["a", "b"], axis=1)
    files = [url]
    if info := _sibling(url, "publicinfo"):
        kinds = _lookup(info, separator, frame.index, [_KINDS, _KINDS])
        frame["kind_a"], frame["kind_b"] = kinds[0], kinds[-1]
        files.append(info)
    if target := _sibling(url, "target"):
        # Some releases give -1 to every class but the first, so the details come before the target.
        frame["label"] = _lookup(target, separator, frame.index, [_TARGETS, _DETAILS])[-1]
        files.append(target)
    return frame.reset_index(names="id"), files


def _text_table(url: str, separator: str) -> pd.DataFrame:
    with reading(url, "a ChaLearn file"), open_file(url) as file:
        frame = pd.read_csv(file, sep=separator, dtype=str, keep_default_na=False)
    frame = frame.apply(lambda column: column.str.strip())
    frame = frame[(frame != "").any(axis=1)].set_index(frame.columns[0])
    if frame.index.has_duplicates:
        twice = frame.index[frame.index.duplicated()][0]
        raise InputError(f"{file_name(url)} lists {twice!r} twice; give each pair its own id.")
    return frame


def _sibling(url: str, word: str) -> str | None:
    """The file named like this one, with ``word`` in place of "pairs"."""
    folder, name = posixpath.split(url)
    before, found, after = name.rpartition("pairs")
    other = posixpath.join(folder, before + word + after)
    fs, path = filesystem(other)
    return other if found and fs.isfile(path) else None


def _lookup(url: str, separator: str, ids: pd.Index, meanings: list[dict]) -> list[pd.Series]:
    """A file's first columns for these pairs, each translated by its table of meanings."""
    frame = _text_table(url, separator)
    if len(absent := ids.difference(frame.index)) or frame.columns.empty:
        raise InputError(
            f"{file_name(url)} has nothing for pair {[*absent, *ids][0]!r}; give every pair a row."
        )
    columns = []
    for (_, given), meaning in zip(frame.loc[ids].items(), meanings, strict=False):
        columns.append(given.str.lower().map(meaning))
        if len(odd := given[columns[-1].isna()]):
            raise InputError(
                f"{file_name(url)} gives {odd.iloc[0]!r} for pair {odd.index[0]!r}; "
                f"it must be one of {', '.join(meaning)}."
            )
    return columns


def _listed(frame: pd.DataFrame, options: TableOptions) -> Sheet:
    """A row per pair: ``a`` and ``b``, and perhaps ``id``, ``label``, ``kind_a`` and ``kind_b``."""
    columns, links = [], []
    for number, row in frame.to_dict("index").items():
        name, label = str(row.get("id", number + 1)), row.get("label")
        for side in "ab":
            values = _without_marks(_cell_values(row[side]), options)
            kind = row.get(f"kind_{side}")
            columns.append(read_column(values, kind, f"{side} of {name}"))
        check_lengths(columns[-2], columns[-1], f"The columns of pair {name!r}")
        if not pd.isna(label) and label not in (1, -1, 0):
            raise InputError(f"Pair {name!r} has the label {label!r}; it must be 1, -1 or 0.")
        known = None if pd.isna(label) else int(label)
        links.append(Link(name, len(columns) - 2, len(columns) - 1, known))
    return Sheet(["a", "b"] * len(links), columns, links)


def _cell_values(cell: str | np.ndarray | None) -> pd.Series:
    if not isinstance(cell, str):
        return pd.Series(cell)
    try:
        return pd.Series(np.array(cell.split(), float))
    except ValueError:
        return pd.Series(cell.split()).replace("NA", "")
