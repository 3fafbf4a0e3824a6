"""The files behind a URL, and their rows as frames."""

import glob
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import groupby
from posixpath import commonpath, dirname, relpath
from urllib.parse import unquote

import pandas as pd

from causal_core.data.out_folder import MANIFEST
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
from causal_core.tables.frames import FILE, Noted, plain_frame
from causal_core.tables.limits import MOST_CELLS
from causal_core.tables.names import natural_key, unique_names
from causal_core.tables.numbers import find_spellings, with_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.stacking import stack
from causal_core.tables.width import Head, check_width, needed_columns

# Each reader's module and function, and its extensions. Of one name, a folder's first kind is read.
_READERS = {
    ("parquet", "open_parquet"): ("parquet", "parq", "pq"),
    ("delimited", "open_text"): ("csv", "tsv", "tab", "txt", "dat", "data", "asc", "ascii"),
    ("workbook", "open_workbook"): ("xlsx", "xlsm", "xlsb", "xls", "ods"),
    ("netcdf", "open_netcdf"): ("nc", "nc4", "cdf", "netcdf"),
}
_EXTENSIONS = [extension for extensions in _READERS.values() for extension in extensions]
# A file that marks a folder of results, and the results that may lie beside it.
_RESULTS = {
    "edges.csv": r"(edges|links|drivers|tests|same_time|stages|(link_)?changes|parts)\.csv"
    r"|(effect|forecast)\.csv|(modes|map)\.nc",
    "map.html": r"map\.nc",
    "causes.html": r"causes\.csv",
    "directions.html": r"directions\.csv",
    MANIFEST: r"(effect|forecast)\.csv",
}
# The file at the top of a Zarr store, in formats 3 and 2.
ZARR_MARKS = ("zarr.json", ".zgroup")
_HIDDEN = (".", "_", "~$", "gbcausal-v")
_ABOUT_THE_DATA = re.compile(r"read ?me|licen[cs]e|metadata|notes?\.|citation", re.IGNORECASE)
WidthCheck = Callable[[Head, TableOptions], None]
# A file, a folder or a pattern, or several of them.
Urls = str | Sequence[str]


def _extension(path: str) -> str:
    name = file_name(path).lower()
    if compression(name):
        name = name.rpartition(".")[0]
    return name.rpartition(".")[2] if "." in name else ""


def is_netcdf(url: str) -> bool:
    return _extension(url) in _READERS["netcdf", "open_netcdf"]


def list_files(urls: Urls) -> dict[str, str]:
    """The URLs of the files that make up the input, and each one's path within what was named."""
    return {
        file: filesystem(file)[1].removeprefix(filesystem(url)[1]).strip("/")
        for url in ([urls] if isinstance(urls, str) else urls)
        for file in _files_at(url)
    }


def titles(files: Collection[str]) -> list[str]:
    """The shortest names that tell files apart."""
    stems = [_stem(file_name(file)) for file in files]
    if len(set(stems)) == len(stems):
        return stems
    paths = ["/" + filesystem(file)[1].partition("?")[0] for file in files]
    shared = commonpath(list(map(dirname, paths)))
    return unique_names(relpath(path, shared) for path in paths)


def _stem(path: str) -> str:
    return re.sub(r"(\.[a-z]\w*)?(\.(gz|bz2|xz|zip))?$", "", path, flags=re.IGNORECASE)


def _files_at(url: str) -> list[str]:
    """In natural order: part2 before part10."""
    fs, path = filesystem(url)
    kind = entry_kind(url)
    if kind == "file":
        return [fs.unstrip_protocol(path) if is_local(url) else url]
    if kind == "directory":
        found = fs.find(path)
        if not any(f"{path}/{mark}" in found for mark in ZARR_MARKS):
            found = _tables_among(_data_files(found, path))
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
    every = set(paths)

    def is_result(path: str) -> bool:
        place, slash, name = path.rpartition("/")
        marks = (mark for mark, names in _RESULTS.items() if re.fullmatch(names, name))
        return any(place + slash + mark in every for mark in marks)

    return [
        path
        for path in paths
        if not any(name.startswith(_HIDDEN) for name in path[len(folder) :].split("/"))
        and not path.endswith(".truth.csv")
        and not is_result(path)
    ]


def _tables_among(paths: list[str]) -> list[str]:
    paths = [path for path in paths if not _ABOUT_THE_DATA.match(file_name(path))] or paths
    known = [path for path in paths if _extension(path) in _EXTENSIONS]
    known.sort(key=lambda path: -_EXTENSIONS.index(_extension(path)))
    return [*{_stem(path): path for path in known}.values()] or [
        p for p in paths if not _extension(p)
    ]


@dataclass(frozen=True)
class File:
    """``labels`` are the columns that its path gives it. If very wide, only ``needed`` are read."""

    title: str
    columns: int
    labels: dict[str, str]
    notes: list[Note]
    needed: frozenset[str] | None


@dataclass(frozen=True)
class Table:
    """The parts of the input, in order, and its files by their URLs."""

    parts: tuple[Part, ...]
    files: dict[str, File]

    @property
    def cells(self) -> int:
        return sum(part.cells for part in self.parts)

    def load(self, number: int, wanted: Collection[str] | None = None) -> pd.DataFrame:
        file = self.files[self.parts[number].url]
        frame = self.parts[number].load(file.needed or wanted)
        if file.needed:
            frame = frame.loc[:, frame.columns.astype(str).isin(file.needed)]
        added = {name: label for name, label in file.labels.items() if name not in frame.columns}
        return frame.assign(**added) if added else frame

    def by_file(self, numbers: Iterable[int]) -> dict[str, Noted]:
        """Some parts as a frame for each file, with the notes on how it was read."""
        tables = {}
        for url, own in groupby(numbers, lambda number: self.parts[number].url):
            frames, file = [self.load(number) for number in own], self.files[url]
            notes = [*file.notes, *[frame.attrs.pop("notes", ()) for frame in frames][-1]]
            tables[file.title] = stack([frame for frame in frames if len(frame)] or frames), notes
        return tables

    def whole(self, why: str = "it is read whole") -> dict[str, Noted]:
        if self.cells > MOST_CELLS:
            raise InputError(
                f"The table is too large to hold (about {self.cells:,} values; the limit is "
                f"{MOST_CELLS:,}), and {why}; save it as Parquet in row groups of a million rows, "
                "a column per series and a row per step, sorted by run and then by time."
            )
        return self.by_file(range(len(self.parts)))


def open_table(urls: Urls, options: TableOptions, check: WidthCheck = check_width) -> Table:
    paths = list_files(urls)
    # A file of a folder that is only just being written has nothing in it yet.
    paths = {url: path for url, path in paths.items() if not path or _size(url)} or paths
    parts, files = [], {}
    for (url, path), title in zip(paths.items(), titles(paths), strict=True):
        own, notes, head = _open_file(url, options)
        check(head, options)
        pairs = (name.split("=", 1) for name in path.split("/")[:-1] if "=" in name)
        labels = {name: unquote(label) for name, label in pairs}
        labels |= {FILE: title} if options.series == FILE and (path or len(paths) > 1) else {}
        columns = hash(frozenset(head.names))
        files[url] = File(title, columns, labels, notes, needed_columns(head, options))
        parts += own
    return Table(tuple([part for part in parts if part.cells] or parts), files)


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


def read_frame(
    url: str, options: TableOptions = TableOptions(), check: WidthCheck = check_width
) -> tuple[pd.DataFrame, tuple[Note, ...]]:
    """Any supported input as a frame with string names, in the file's order, and notes on it.

    Text columns that hold only numbers, however spelled, become numbers; the rest stay text, with
    "" for an empty cell.
    """
    tables = open_table(url, options, check).whole()
    frames, notes = zip(*tables.values(), strict=True)
    for title, (other, _) in tables.items():
        if odd := [str(name) for name in frames[0].columns.symmetric_difference(other.columns)]:
            raise InputError(
                f"{title} differs from the other files in its columns ({list_names(odd)}); give "
                "one file, or a folder of like files."
            )
    frame, _ = plain_frame(stack(frames))
    return with_numbers(frame, find_spellings(frame, options)), tuple(notes[-1])
