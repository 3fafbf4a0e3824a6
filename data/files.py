"""Writing files whole or not at all, at a local path or any fsspec URL."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO
from uuid import uuid4

from fsspec.core import url_to_fs


def join_url(folder: str, name: str) -> str:
    return posixpath.join(folder, name)


@contextmanager
def atomic_writer(url: str) -> Iterator[BinaryIO]:
    """A hidden file beside ``url``, which takes its place if the block ends well."""
    fs, path = url_to_fs(url)
    if fs.isdir(path):
        raise IsADirectoryError(f"{url} is a folder")
    folder = posixpath.dirname(path)
    fs.makedirs(folder, exist_ok=True)
    draft = posixpath.join(folder, f".{uuid4().hex}.tmp")
    try:
        with fs.open(draft, "wb") as file:
            yield file
        fs.mv(draft, path)
    except BaseException:
        with suppress(OSError):
            fs.rm_file(draft)
        raise


def write_atomically(url: str, content: bytes) -> None:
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
            if content is None:
                fs, path = url_to_fs(url)
                if fs.isfile(path):
                    fs.rm_file(path)
