"""Files at a local path or any fsspec URL. They are written whole or not at all."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO
from uuid import uuid4

from causal_core.data.storage import (
    bucket_of,
    check_writable,
    entry_kind,
    filesystem,
    remote_errors,
    url_beside,
)
from causal_core.redaction import without_secrets


def join_url(folder: str, name: str) -> str:
    return posixpath.join(folder, name)


def make_folder(url: str) -> None:
    """An object store has no folders to make, and asked for one it would make the bucket."""
    if not bucket_of(url):
        fs, path = filesystem(url)
        fs.makedirs(path, exist_ok=True)


def list_folder(url: str) -> set[str]:
    """The names in a folder; none if it is not there."""
    fs, path = filesystem(url)
    with suppress(FileNotFoundError):
        return {posixpath.basename(name) for name in fs.ls(path, detail=False)}
    return set()


def read_file(url: str) -> bytes | None:
    """None if there is no such file."""
    fs, path = filesystem(url)
    with suppress(FileNotFoundError, IsADirectoryError):
        return fs.cat_file(path)
    return None


def remove_file(url: str) -> None:
    fs, path = filesystem(url)
    with suppress(FileNotFoundError):
        fs.rm_file(path)


@contextmanager
def atomic_writer(url: str) -> Iterator[BinaryIO]:
    """A hidden file beside ``url``, which takes its place if the block ends well."""
    fs, path = filesystem(url)
    if fs.isdir(path):
        raise IsADirectoryError(f"{without_secrets(url)} is a folder")
    folder = posixpath.dirname(path)
    make_folder(url_beside(url, folder))
    draft = posixpath.join(folder, f".{uuid4().hex}.tmp")
    try:
        with fs.open(draft, "wb") as file:
            yield file
        fs.mv(draft, path)
    except BaseException:
        with suppress(Exception):
            fs.rm_file(draft)
        raise


def write_atomically(url: str, content: bytes) -> None:
    """A file that a caller of the library has named."""
    with remote_errors("write the file", url):
        check_writable(url, "the call")
        write_together({url: content})


def write_together(contents: Mapping[str, bytes | None]) -> None:
    """Replace several files, in order, but only once all are written. None removes a file."""
    with ExitStack() as drafts:
        # The stack unwinds backwards, so the first file is entered last.
        for url, content in reversed(list(contents.items())):
            if content is not None:
                file = drafts.enter_context(atomic_writer(url))
                file.write(content)
                file.close()
        for url, content in contents.items():
            if content is None and entry_kind(url) == "file":
                remove_file(url)
