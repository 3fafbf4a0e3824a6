"""Files on web servers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from causal_core.data.storage import entry_kind, file_name, filesystem, is_web, storage_errors


@contextmanager
def readable(url: str) -> Iterator[str]:
    """Where to read ``url``: itself, or a download if its server sends only whole files."""
    with storage_errors("read the input", url):
        in_place = not is_web(url) or not entry_kind(url) or _serves_ranges(url)
    if in_place:
        yield url
        return
    with TemporaryDirectory(prefix="gbcausal-download-") as folder:
        copy = str(Path(folder, Path(file_name(url)).name.strip(".") or "download"))
        with storage_errors("read the input", url):
            fs, path = filesystem(url)
            fs.get_file(path, copy)
        yield copy


def _serves_ranges(url: str) -> bool:
    fs, path = filesystem(url)
    with fs.open(path, "rb", cache_type="none") as file:
        try:
            return file.seek(1) == len(file.read(1))
        except ValueError:
            return False
