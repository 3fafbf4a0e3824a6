"""A folder of results. A run replaces only what an earlier run wrote, and two runs never mix.

A hidden manifest holds the digest of each file written there, which tells ours from the user's.
"""

import os
import posixpath
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import msgspec
import xxhash

from causal_core.data.files import join_url, read_file, write_together
from causal_core.data.leases import sole_writer
from causal_core.data.storage import (
    absolute_url,
    check_writable,
    entry_kind,
    filesystem,
    is_local,
    url_beside,
)
from causal_core.errors import InputError
from causal_core.home import can_write
from causal_core.notes import list_names
from causal_core.redaction import without_secrets

MANIFEST = ".gbcausal.json"
RUN = "run.json"
_OUR_TITLE = " · gbcausal</title>".encode()
_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True)
class _Manifest:
    """Each file's digest; while it is being replaced, the old one and the new."""

    files: dict[str, list[str]] = field(default_factory=dict)
    format_version: int = 1


@dataclass(frozen=True)
class _Run:
    format_version: int
    settings: dict[str, object]
    files: list[str]


def check_out(out: str, names: Collection[str], inputs: Iterable[str] = ()) -> None:
    """Refuse a folder that cannot be made, or where one of ``names`` is not ours to replace."""
    check_writable(out, "--out")
    path = filesystem(out)[1]
    for folder in (path, *map(str, PurePosixPath(path).parents[:-1])):
        if kind := entry_kind(url_beside(out, folder)):
            if kind == "file":
                raise InputError(f"{folder} is a file; give --out a folder.")
            break
    if is_local(out) and not can_write(Path(path)):
        raise InputError(f"{out} cannot be written to; give --out another folder.")
    taken = {_identity(join_url(out, name)) for name in names}
    for url in inputs:
        if _identity(url) in taken:
            raise InputError(f"The results would replace {url}; give --out another folder.")
    _refuse(out, _survey(out, names)[1])


def write_folder(out: str, contents: Mapping[str, bytes | None]) -> dict[str, str]:
    """Write every file, in order, or none, and return their digests.

    None removes the file of that name, if it is ours.
    """
    new = {n: xxhash.xxh3_128_hexdigest(data) for n, data in contents.items() if data is not None}
    with sole_writer(out):
        ours, foreign = _survey(out, contents)
        _refuse(out, [name for name in foreign if name in new])
        others = {n: known for n, known in _manifest(out).files.items() if n not in contents}
        both = {name: [one[name] for one in (ours, new) if name in one] for name in ours | new}
        files = {name: data for name, data in contents.items() if name not in foreign}
        # The first manifest lets the next run mend a folder that this one was killed in.
        for batch in (
            {MANIFEST: _pack(others | both), **files},
            {MANIFEST: _pack(others | {name: [digest] for name, digest in new.items()})},
        ):
            write_together({join_url(out, name): data for name, data in batch.items()})
    return new


def file_digest(url: str) -> str | None:
    """None if there is no such file."""
    if entry_kind(url) != "file":
        return None
    fs, path = filesystem(url)
    digest = xxhash.xxh3_128()
    with suppress(FileNotFoundError), fs.open(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
        return digest.hexdigest()
    return None


def _survey(out: str, names: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Of the ``names`` that are there: the digests of those that a run wrote, and the others."""
    while True:
        manifest, ours, foreign = _manifest(out), {}, []
        for name in filter(lambda name: entry_kind(join_url(out, name)), names):
            digest, known = file_digest(join_url(out, name)), manifest.files.get(name)
            if digest and (digest in known if known else _is_signed(out, name, manifest)):
                ours[name] = digest
            else:
                foreign.append(name)
        # Another run may have written while these were read.
        if not foreign or manifest == _manifest(out):
            return ours, foreign


def _is_signed(out: str, name: str, manifest: _Manifest) -> bool:
    """Results that are in no manifest, as in a copied folder, are known by their record or page."""
    page = f"{posixpath.splitext(name)[0]}.html"
    if page not in manifest.files and _OUR_TITLE in (read_file(join_url(out, page)) or b""):
        return True
    with suppress(msgspec.DecodeError):
        run = msgspec.json.decode(read_file(join_url(out, RUN)) or b"", type=_Run)
        return RUN not in manifest.files and name in run.files
    return False


def _refuse(out: str, foreign: list[str]) -> None:
    if foreign:
        raise InputError(
            f"{without_secrets(out)} holds {list_names(foreign)}, which gbcausal did not write or "
            "someone has changed since; move that away, or give --out another folder."
        )


def _manifest(out: str) -> _Manifest:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(read_file(join_url(out, MANIFEST)) or b"", type=_Manifest)
    return _Manifest()


def _pack(files: dict[str, list[str]]) -> bytes:
    return msgspec.json.encode(_Manifest(files), order="sorted")


def _identity(url: str) -> str:
    return os.path.realpath(absolute_url(url)) if is_local(url) else without_secrets(url)
