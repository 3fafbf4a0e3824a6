"""Somewhere to write for a user with a read-only home or none, as in a hardened container."""

import atexit
import os
import shutil
from functools import cache
from pathlib import Path


def home() -> Path:
    """The user's home. One who has none is lent one, for the libraries that look for it too.

    Prefect would fail to import, and numba would unpickle from ``./~``, whoever had made that.
    """
    try:
        return Path.home()
    except RuntimeError:
        os.environ["HOME"] = str(_temporary_home())
        return Path.home()


def can_write(folder: Path) -> bool:
    """Whether ``folder`` can be made and written to."""
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def writable(folder: Path) -> Path:
    """``folder``, or if it cannot be written to, a stand-in that ends with this process."""
    return folder if can_write(folder) else _temporary_home() / folder.name


@cache
def _temporary_home() -> Path:
    """A new folder, which nobody else can read or could have filled beforehand."""
    from tempfile import mkdtemp

    folder = mkdtemp(prefix="gbcausal-home-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
