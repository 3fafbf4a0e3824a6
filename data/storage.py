"""Reaching a local path or an fsspec URL, and saying in one sentence when that fails."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from tarfile import TarError
from urllib.parse import unquote
from zipfile import BadZipFile

from fsspec import AbstractFileSystem
from fsspec.core import OpenFile, url_to_fs
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import get_protocol, infer_compression

from causal_core.data.errors import RunError
from causal_core.errors import InputError
from causal_core.redaction import without_secrets

# Clients whose errors share no base class with OSError.
_STORAGE_CLIENTS = {
    *("aiobotocore", "aiohttp", "azure", "botocore", "gcsfs", "google"),
    *("ftplib", "paramiko", "smbprotocol", "spnego"),
}
_DENIED = (401, 403)


class StorageError(RunError):
    """A disk or an object store failed. Trying again may help."""


def filesystem(url: str) -> tuple[AbstractFileSystem, str]:
    """The filesystem and the path in it, with no listing remembered: others write there too."""
    try:
        fs, path = url_to_fs(url)
    except (ImportError, TypeError, ValueError, BadZipFile, TarError) as error:
        # A parser quotes the piece that it stumbled on, which may be part of a password.
        garbled = isinstance(error, TypeError | ValueError) and "@" in url
        cause = "check its form, and any / ? or # in its password" if garbled else str(error)
        cause = cause.rstrip(".")
        raise InputError(f"{without_secrets(url)} cannot be opened: {cause}.") from None
    fs.invalidate_cache()
    if "?" not in path:  # FTP's parser takes a pattern's "?" for the start of a query.
        path += "".join(_split_chain(without_secrets(url))[1].partition("?")[1:])
    return fs, path


def is_local(url: str) -> bool:
    return get_protocol(url) in LocalFileSystem.protocol


def is_web(url: str) -> bool:
    return get_protocol(url) in ("http", "https")


def absolute_url(url: str) -> str:
    """The same place, whichever folder a process runs in."""
    return filesystem(url)[1] if is_local(url) else url.rstrip("/")


def url_beside(url: str, path: str) -> str:
    """The URL of ``path`` on the filesystem of ``url``, with the same host and login."""
    fs, own = filesystem(url)
    caches, link, holders = _split_chain(url)
    before, found, after = link.rpartition(own) if own else (link, True, "")
    if is_local(url) or not (found and before):
        return fs.unstrip_protocol(path)
    return caches + before + path + after.lstrip("/") + holders


def _split_chain(url: str) -> tuple[str, str, str]:
    """Around the link with the file's own path: simplecache::, zip://table.csv, ::all.zip."""
    link = re.sub(r"^(\w+::)+", "", url)
    return url.removesuffix(link), link.partition("::")[0], "".join(link.partition("::")[1:])


def entry_kind(url: str) -> str | None:
    """Whether a "file" or a "directory" is there. A store that refuses to say raises its error."""
    fs, path = filesystem(url)
    if is_local(url):
        return "file" if fs.isfile(path) else "directory" if fs.isdir(path) else None
    try:
        return fs.info(path)["type"]
    except FileNotFoundError as error:
        if is_web(url) and getattr(error.__cause__, "status", None) != 404:
            raise
        return None


def file_name(url: str) -> str:
    name = _split_chain(without_secrets(url))[1].rstrip("/").rpartition("/")[2]
    return unquote(name) if is_web(url) else name


def compression(url: str) -> str | None:
    return infer_compression(file_name(url).lower())


def open_file(url: str) -> OpenFile:
    """A file to read in a ``with`` block, unpacked if its name says that it is compressed."""
    return OpenFile(*filesystem(url), compression=compression(url))


def bucket_of(url: str) -> str | None:
    """The bucket, on an object store. Only there does a path begin with a name, not with "/"."""
    if is_local(url) or is_web(url):
        return None
    return filesystem(url)[1].partition("/")[0] or None


def check_writable(url: str, option: str) -> None:
    """Refuse a place that takes no files. A bucket is never made: its name may be a slip."""
    if is_web(url) or not filesystem(url)[1]:
        raise InputError(f"Nothing can be written at {url}; give {option} a path or a bucket.")
    if bucket := bucket_of(url):
        try:
            filesystem(url)[0].info(bucket)
        except FileNotFoundError:
            raise InputError(
                f"There is no bucket {bucket}; check the name in {option}, or create it first."
            ) from None
        except PermissionError:
            pass  # A key may open one folder and not its bucket.


@contextmanager
def storage_errors(action: str, url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        client = type(error).__module__.partition(".")[0]
        if not isinstance(error, OSError | EOFError) and client not in _STORAGE_CLIENTS:
            raise
        cause, remedy = _explain(error, url)
        shown = without_secrets(url)
        # A client's own error may quote the whole URL, and a flow's log would keep it.
        raise StorageError(f"Cannot {action} at {shown} ({cause}); {remedy} and run again.") from (
            error if shown == url else None
        )


def remote_errors(action: str, url: str) -> AbstractContextManager[None]:
    """For the library, whose callers expect a local path to fail with an `OSError`."""
    return nullcontext() if is_local(url) else storage_errors(action, url)


def _explain(error: BaseException, url: str) -> tuple[str, str]:
    """The cause and the remedy."""
    on_web = any(map(is_web, url.split("::")))
    while on_web and error.__cause__:
        error = error.__cause__  # fsspec calls every failure "not found".
    code, status = getattr(error, "errno", None), getattr(error, "status", None)
    if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return os.strerror(code or 0), "free some space"
    said = f"{status} {getattr(error, 'message', '')}" if on_web and status else str(error)
    said = " ".join(said.replace(url, without_secrets(url)).split())
    cause = said.strip(". ") or type(error).__name__
    refused = isinstance(error, PermissionError) or type(error).__name__ == "error_perm"
    if status in _DENIED or (refused and not is_local(url)):
        return cause, "check the password or key, and that it has not expired,"
    return cause, "check that it can be reached"
