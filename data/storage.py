"""Reaching a local path or an fsspec URL, and saying in one sentence when that fails."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from causal_core.data.errors import RunError
from causal_core.errors import InputError

# Object stores' clients raise errors that share no base class with OSError.
_STORAGE_CLIENTS = {"aiobotocore", "aiohttp", "azure", "botocore", "gcsfs"}


class StorageError(RunError):
    """A disk or an object store failed. Trying again may help."""


def filesystem(url: str) -> tuple[AbstractFileSystem, str]:
    """The filesystem and the path in it, with no listing remembered: others write there too."""
    try:
        fs, path = url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot open {without_secrets(url)}: {error}.") from error
    fs.invalidate_cache()
    return fs, path


def absolute_url(url: str) -> str:
    """The same place, whichever folder a process runs in."""
    fs, path = filesystem(url)
    return path if isinstance(fs, LocalFileSystem) else url.rstrip("/")


def without_secrets(url: str) -> str:
    """A URL fit to pass on: no password, and no query, which is where a signed link has its key."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", url) if "://" in url else url


@contextmanager
def storage_errors(action: str, url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        client = type(error).__module__.partition(".")[0]
        if not isinstance(error, OSError) and client not in _STORAGE_CLIENTS:
            raise
        code = getattr(error, "errno", None)
        full = code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cause = os.strerror(code) if full and code else str(error).rstrip(".")
        remedy = "free some space" if full else "check that it can be reached"
        raise StorageError(
            f"Cannot {action} at {without_secrets(url)} ({cause}); {remedy} and run again."
        ) from error
