"""The files behind a URL, and their rows as frames."""

import glob
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from importlib import import_module
from urllib.parse import unquote

import pandas as pd

from causal_core.data.readers.parts import Opened, Part, reading
from causal_core.data.storage import (
    compression,
    entry_kind,
    file_name,
    filesystem,
    is_local,
    is_web,
    url_beside,
)
from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.frames import plain_frame
from causal_core.tables.limits import MOST_CELLS
from causal_core.tables.names import natural_key
from causal_core.tables.numbers import find_spellings, with_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.width import Head, check_width, needed_columns

# Each reader's module and function, and its extensions. A folder's table is the first kind it has.
_READERS = {
    ("parquet", "open_parquet"): ("parquet", "parq", "pq"),
    ("delimited", "open_text"): ("csv", "tsv", "tab"),
    ("workbook", "open_workbook"): ("xlsx", "xlsm", "xlsb", "xls", "ods"),
    ("netcdf", "open_netcdf"): ("nc", "nc4", "cdf", "netcdf"),
}
_RESULTS = ("edges.csv", "tests.csv", "same_time.csv", "stages.csv", "changes.csv")
_CACHE_FOLDER = "gbcausal-v"
_FILE_COLUMN = "file"
WidthCheck = Callable[[Head, TableOptions], None]


def _extension(path: str) -> str:
    name = file_name(path).lower()
    if compression(name):
        name = name.rpartition(".")[0]
    return name.rpartition(".")[2] if "." in name else ""


def list_files(url: str) -> list[str]:
    """The files that make up the input, as URLs in natural order: part2 before part10."""
    fs, path = filesystem(url)
    kind = entry_kind(url)
    if kind == "file":
        return [fs.unstrip_protocol(path) if is_local(url) else url]
    if kind == "directory":
        found = _of_one_kind(_data_files(fs.find(path), path))
        if not found:
            raise InputError(f"The folder {url} holds no Parquet, CSV, Excel or NetCDF files.")
    else:
        matches = fs.glob(path, detail=True) if glob.has_magic(path) and not is_web(url) else {}
        files = [name for name, about in matches.items() if about["type"] == "file"]
        if not (found := _data_files(files, re.split(r"[*?[]", path)[0].rpartition("/")[0])):
            raise InputError(f"There is no file or folder {url}.")
    return [url_beside(url, file) for file in sorted(found, key=natural_key)]


def _data_files(paths: list[str], folder: str) -> list[str]:
    """Without hidden or half-written files, and this program's own results and cache."""
    places = [path.removesuffix("edges.csv") for path in paths if file_name(path) == "edges.csv"]
    results = {place + name for place in places for name in _RESULTS}
    hidden = (".", "_", "~$", _CACHE_FOLDER)
    return [
        path
        for path in paths
        if not any(name.startswith(hidden) for name in path[len(folder) :].split("/"))
        and not path.endswith(".truth.csv")
        and path not in results
    ]


def _of_one_kind(paths: list[str]) -> list[str]:
    for extensions in (*_READERS.values(), ("txt", "dat"), ("",)):
        if found := [path for path in paths if _extension(path) in extensions]:
            return found
    return []


@dataclass(frozen=True)
class Table:
    """The parts of the input, in order. ``labels`` are the columns that a file's path gives it.

    Of a very wide table, only the ``needed`` columns are read.
    """

    parts: tuple[Part, ...]
    labels: dict[str, dict[str, str]]
    notes: tuple[Note, ...]
    needed: frozenset[str] | None = None

    @property
    def cells(self) -> int:
        return sum(part.cells for part in self.parts)

    def load(self, number: int, wanted: Collection[str] | None = None) -> pd.DataFrame:
        part = self.parts[number]
        frame = part.load(self.needed or wanted)
        if self.needed:
            frame = frame.loc[:, frame.columns.astype(str).isin(self.needed)]
        labels = self.labels.get(part.url, {})
        added = {name: label for name, label in labels.items() if name not in frame.columns}
        return frame.assign(**added) if added else frame

    def join(self, numbers: Sequence[int]) -> tuple[pd.DataFrame, tuple[Note, ...]]:
        """Some parts as one frame, and the notes on how the input was read."""
        frames = {number: self.load(number) for number in numbers}
        frames = {at: frame for at, frame in frames.items() if len(frame)} or frames
        notes = (*self.notes, *[frame.attrs.pop("notes", ()) for frame in frames.values()][-1])
        first, *others = frames
        for other in others:
            if odd := frames[first].columns.symmetric_difference(frames[other].columns).tolist():
                raise unlike_columns(self.parts[other].url, odd)
        counted = all(_counts_rows(frame.index) for frame in frames.values())
        return pd.concat(frames.values(), ignore_index=counted), notes

    def whole(self, why: str = "it is read whole") -> tuple[pd.DataFrame, tuple[Note, ...]]:
        if self.cells > MOST_CELLS:
            raise InputError(
                f"The table is too large to hold (about {self.cells:,} values; the limit is "
                f"{MOST_CELLS:,}), and {why}; save it as Parquet in row groups of a million rows, "
                "a column per series and a row per step, sorted by run and then by time."
            )
        return self.join(range(len(self.parts)))


def _counts_rows(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and index.name is None


def unlike_columns(url: str, names: list[str]) -> InputError:
    return InputError(
        f"{file_name(url)} differs from the other files in its columns "
        f"({list_names(list(map(str, names)))}); give one file, or a folder of like files."
    )


def open_table(url: str, options: TableOptions, check: WidthCheck = check_width) -> Table:
    files = list_files(url)
    if len(files) > 1:
        # A file that is only just being written has nothing in it yet.
        files = [file for file in files if _size(file)] or files
    parts, notes, head = _open_file(files[0], options)
    if len(files) > 1:
        first, last = file_name(files[0]), file_name(files[-1])
        text = f"{len(files):,} files, from {first} to {last}, were read as one table."
        notes.insert(0, Note("files", text))
    folder = filesystem(url)[1]
    labels = {file: found for file in files if (found := _path_labels(file, folder, options))}
    check(head, options)
    needed = needed_columns(head, options)
    parts += [part for file in files[1:] for part in _open_file(file, options).parts]
    filled = [part for part in parts if part.cells] or parts
    return Table(tuple(filled), labels, tuple(notes), needed)


def _size(url: str) -> int:
    fs, path = filesystem(url)
    return fs.size(path)


def _open_file(url: str, options: TableOptions) -> Opened:
    kind = next((kind for kind, ends in _READERS.items() if _extension(url) in ends), None)
    if kind is None:
        fs, path = filesystem(url)
        with reading(url, "a table"):
            parquet = fs.cat_file(path, 0, 4) == b"PAR1"
        kind = list(_READERS)[0 if parquet else 1]
    return getattr(import_module(f"causal_core.data.readers.{kind[0]}"), kind[1])(url, options)


def path_within(url: str, folder: str) -> str:
    """A file's path below the input: all of it under a pattern, and none if it is the input."""
    return filesystem(url)[1].removeprefix(folder).strip("/")


def _path_labels(url: str, folder: str, options: TableOptions) -> dict[str, str]:
    """Partition folders such as site=Ulm, and the file's own name for ``--series file``."""
    within = path_within(url, folder)
    pairs = (name.split("=", 1) for name in within.split("/")[:-1] if "=" in name)
    labels = {name: unquote(label) for name, label in pairs}
    return labels | {_FILE_COLUMN: within} if within and options.series == _FILE_COLUMN else labels


def read_frame(
    url: str, options: TableOptions = TableOptions(), check: WidthCheck = check_width
) -> tuple[pd.DataFrame, tuple[Note, ...]]:
    """Any supported input as a frame with string names, in the file's order, and notes on it.

    Text columns that hold only numbers, however spelled, become numbers; the rest stay text, with
    "" for an empty cell.
    """
    frame, notes = open_table(url, options, check).whole()
    frame, _ = plain_frame(frame)
    return with_numbers(frame, find_spellings(frame, options)), notes
