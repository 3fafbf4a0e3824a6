"""The cache: values stored under keys made from all that they depend on.

An entry is written atomically and carries a checksum, so one that is missing or damaged reads as
absent and is computed again. Nothing is pickled. Entries are grouped in folders, one per input; a
running job holds a lease on its folder, which keeps other jobs from trimming it.
"""

import posixpath
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from uuid import uuid4

import xxhash

from causal_core.data.errors import RunError
from causal_core.data.files import join_url, list_folder, read_file, remove_file, write_together
from causal_core.data.leases import lease
from causal_core.data.packing import pack, unpack
from causal_core.data.storage import (
    absolute_url,
    check_writable,
    filesystem,
    storage_errors,
    url_beside,
)

_ROOT = "gbcausal-v1"
_OURS = re.compile(r"[a-z-]+-[0-9a-f]{32}(\.parquet|\.lease)?|\.[0-9a-f]{32}\.tmp")
_CHECKSUM_BYTES = 16
_RENEW_SECONDS = 60
_LEASE_SECONDS = 10 * _RENEW_SECONDS


class LostEntryError(RunError):
    """An entry that this run had checked or written is no longer there."""


def content_key(stage: str, *parts: Any) -> str:
    """The name of what ``stage`` (small letters and hyphens) computes from ``parts``."""
    packed = pack(parts, sort=True)
    return f"{stage}-{xxhash.xxh3_128_hexdigest(packed)}"


@cache
def code_digest(*packages: str) -> str:
    """A digest of the packages' source, so that a key changes with the code behind it.

    All but the root package count with the packages inside them.
    """
    digest = xxhash.xxh3_128()
    for package in packages:
        folder = Path(str(files(package)))
        for file in sorted(folder.glob("**/*.py" if "." in package else "*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Store:
    """One folder of the cache. It is small, and can be sent to workers."""

    folder: str

    def url(self, key: str) -> str:
        return join_url(self.folder, key)

    def keys(self) -> set[str]:
        """The entries that are there, whole or not."""
        with storage_errors("read the cache", self.folder):
            return list_folder(self.folder)

    def has(self, key: str) -> bool:
        return self._payload(key) is not None

    def get[Value](self, key: str, kind: type[Value]) -> Value | None:
        payload = self._payload(key)
        if payload is None:
            return None
        return unpack(payload, kind)

    def need[Value](self, key: str, kind: type[Value]) -> Value:
        """An entry that an earlier stage of this run left."""
        value = self.get(key, kind)
        if value is None:
            raise self.lost(key)
        return value

    def lost(self, key: str) -> LostEntryError:
        return LostEntryError(
            f"{self.url(key)} went missing during the run; "
            "check that nothing else clears the cache, and run again."
        )

    def put(self, key: str, value: Any) -> None:
        """Store plain values, arrays, or dataclasses of them."""
        payload = pack(value)
        self.write(key, xxhash.xxh3_128_digest(payload) + payload)

    def write(self, key: str, content: bytes) -> None:
        """Store a file in a format that has checksums of its own."""
        with storage_errors("write to the cache", self.folder):
            write_together({self.url(key): content})

    def remove(self, key: str) -> None:
        with storage_errors("write to the cache", self.folder):
            remove_file(self.url(key))

    def _payload(self, key: str) -> memoryview | None:
        with storage_errors("read the cache", self.folder):
            content = memoryview(read_file(self.url(key)) or b"")
        payload = content[_CHECKSUM_BYTES:]
        return payload if xxhash.xxh3_128_digest(payload) == content[:_CHECKSUM_BYTES] else None


@contextmanager
def open_store(url: str, folder_key: str, most_bytes: float) -> Iterator[Store]:
    """Lease a folder of the cache at ``url``, and trim the cache when done with it."""
    with ExitStack() as stack:
        with storage_errors("write to the cache", url):
            check_writable(url, "--cache")
            root = join_url(absolute_url(url), _ROOT)
            store = Store(join_url(root, folder_key))
            stack.callback(_tidy, root, most_bytes)
            stack.enter_context(lease(store.folder, f"job-{uuid4().hex}.lease", _RENEW_SECONDS))
        yield store


def _tidy(root: str, most_bytes: float) -> None:
    """Tidying must neither hide the run's own error nor cost its result."""
    with suppress(RunError), storage_errors("trim the cache", root):
        _trim(root, most_bytes)


def _trim(root: str, most_bytes: float) -> None:
    """Drop what dead jobs left, then the oldest entries until the cache fits."""
    fs, path = filesystem(root)
    ours = {
        name: info
        for name, info in fs.find(path, detail=True).items()
        if _OURS.fullmatch(posixpath.basename(name))
    }
    written = {name: _written_at(info) for name, info in ours.items()}
    recent = {name for name in ours if time.time() - written[name] < _LEASE_SECONDS}
    leased = {posixpath.dirname(name) for name in recent if name.endswith(".lease")}
    excess = sum(info["size"] for info in ours.values()) - most_bytes
    for name in sorted(ours, key=written.__getitem__):
        abandoned = name.endswith((".lease", ".tmp")) and name not in recent
        if abandoned or (excess > 0 and posixpath.dirname(name) not in leased):
            remove_file(url_beside(root, name))
            excess -= ours[name]["size"]


def _written_at(info: dict[str, Any]) -> float:
    """Each filesystem has its own word for a file's time, and its own type."""
    found = next(filter(None, map(info.get, ("mtime", "LastModified", "last_modified"))), None)
    found = found or info.get("created") or time.time()
    return found.timestamp() if isinstance(found, datetime) else float(found)
