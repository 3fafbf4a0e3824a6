"""What an input holds, and whether it has changed since."""

import posixpath
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import xxhash

from causal_core.data.errors import RunError
from causal_core.data.readers.files import Urls, list_files, titles
from causal_core.data.storage import file_name, filesystem, storage_errors
from causal_core.redaction import without_secrets
from causal_core.threads import thread_map

_BLOCK_BYTES = 1 << 22
_PIECE_BYTES = 1 << 28
_STAMP_FIELDS = (
    "size",
    "mtime",
    "created",
    "ETag",
    "LastModified",
    "last_modified",
    "generation",
    "Last-Modified",
    "modify",
)


class InputChangedError(RunError):
    """The input was written to while it was being read."""


@dataclass(frozen=True)
class Snapshot:
    """An input's files at one moment. ``stamp`` covers their sizes and times.

    ``names`` is what counts of their names: an ending chooses the reader, and among several files
    a path can be data.
    """

    urls: tuple[str, ...]
    files: tuple[str, ...]
    names: tuple[str, ...]
    n_bytes: int
    stamp: str

    @property
    def url(self) -> str:
        """For messages."""
        return self.urls[0] if len(self.urls) == 1 else ", ".join(map(without_secrets, self.urls))

    def fingerprint(self) -> str:
        """A digest of every byte: a changed cell shows even if the size and date are as before."""
        digest = xxhash.xxh3_128(repr(self.names).encode())
        with storage_errors("read the input", self.url):
            pieces = [
                (file, start, info.get("ETag"))
                for file, info in zip(self.files, _describe(self.files), strict=True)
                for start in range(0, info.get("size") or 1, _PIECE_BYTES)
            ]
            for piece_digest in thread_map(_digest_piece, pieces):
                digest.update(piece_digest)
        self.confirm()
        return digest.hexdigest()

    def confirm(self, *, no_new_files: bool = False) -> None:
        """Call this after reading and before storing, so that a key never names other rows."""
        with storage_errors("read the input", self.url):
            files = tuple(list_files(self.urls)) if no_new_files else self.files
            if _stamp(_describe(files)) != self.stamp:
                raise InputChangedError(
                    f"{self.url} changed while it was being read; run again once it is written."
                )


def take_snapshot(given: Urls) -> Snapshot:
    urls = (given,) if isinstance(given, str) else tuple(given)
    paths: dict[str, str] = {}
    infos: dict[str, dict[str, Any]] = {}
    for url in urls:
        with storage_errors("read the input", url):
            filesystem(url)  # Forgets the listings of an earlier run.
            paths |= (own := list_files(url))
            infos |= zip(own, _describe(tuple(own)), strict=True)
    names = [path or "".join(PurePosixPath(file_name(url)).suffixes) for url, path in paths.items()]
    names += titles(paths) if len(paths) > 1 else []
    n_bytes = sum(info.get("size") or 0 for info in infos.values())
    return Snapshot(urls, tuple(paths), tuple(names), n_bytes, _stamp(list(infos.values())))


def _digest_piece(piece: tuple[str, int, str | None]) -> bytes:
    url, start, tag = piece
    if tag and url.startswith("s3"):
        # S3 has hashed the object already, which saves a download.
        return tag.encode()
    fs, path = filesystem(url)
    digest = xxhash.xxh3_128()
    with fs.open(path, "rb") as file:
        if start:
            file.seek(start)
        for _ in range(_PIECE_BYTES // _BLOCK_BYTES):
            digest.update(file.read(_BLOCK_BYTES))
    return digest.digest()


def _describe(files: tuple[str, ...]) -> list[dict[str, Any]]:
    """Each file's entry in its folder, or {} if it is gone. A folder is listed only once."""
    places = [filesystem(file) for file in files]
    listed: dict[str, dict[str, Any]] = {}
    folders = Counter((fs, posixpath.dirname(path)) for fs, path in places)
    for (fs, folder), count in folders.items():
        # A web server need not list its folders.
        if count > 1 and "http" not in fs.protocol:
            listed |= {info["name"]: info for info in fs.ls(folder, detail=True)}
    return [listed.get(path) or (fs.info(path) if fs.exists(path) else {}) for fs, path in places]


def _stamp(infos: list[dict[str, Any]]) -> str:
    fields = [[str(info.get(field)) for field in _STAMP_FIELDS] for info in infos]
    return xxhash.xxh3_128_hexdigest(repr(fields).encode())
