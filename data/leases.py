"""Files that say "a live process is using this folder", on any filesystem that fsspec reaches."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from causal_core.data.files import join_url, list_folder, make_folder, read_file, remove_file
from causal_core.data.storage import filesystem

_WRITER = ".gbcausal-writer-"
_RENEW_SECONDS = 1.0
_DEAD_SECONDS = 20.0
_POLL_SECONDS = 0.1


@contextmanager
def lease(folder: str, name: str, renew_seconds: float) -> Iterator[None]:
    """A file that lasts for the block, and is written anew every so often."""
    url, done = join_url(folder, name), threading.Event()

    def write() -> None:
        make_folder(folder)
        fs, path = filesystem(url)
        fs.pipe_file(path, uuid4().bytes)

    def renew() -> None:
        while not done.wait(renew_seconds):
            # The holder's own work reports a store that fails.
            with suppress(Exception):
                write()

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        write()
        yield
    finally:
        done.set()
        renewer.join()
        with suppress(Exception):  # One that is left behind runs out.
            remove_file(url)


@contextmanager
def sole_writer(folder: str) -> Iterator[None]:
    """Wait for a turn. Each writer signs in before it looks for others, so two never both go on."""
    own = f"{_WRITER}{uuid4().hex}"
    while True:
        with lease(folder, own, _RENEW_SECONDS):
            others = {name for name in list_folder(folder) if name.startswith(_WRITER)} - {own}
            if not others:
                yield
                return
        for other in others:
            _await_change(join_url(folder, other))
        time.sleep(random.uniform(0, 5 * _POLL_SECONDS))


def _await_change(url: str) -> None:
    """Remove a lease that nobody renews. Clocks differ between machines, so it is watched."""
    first, deadline = read_file(url), time.monotonic() + _DEAD_SECONDS
    while first is not None and read_file(url) == first:
        if time.monotonic() > deadline:
            remove_file(url)
        time.sleep(_POLL_SECONDS)
