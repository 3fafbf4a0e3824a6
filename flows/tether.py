"""Child processes that cannot outlive this one, even if it is killed outright.

Run as a script, this file sits between the two. It holds one end of a pipe; when the other end
closes, for whatever reason, it stops the child and all that the child started.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import psutil

_GRACE_SECONDS = 8


@contextmanager
def tethered(
    command: Sequence[str],
    env: Mapping[str, str] | None = None,
    log: IO[bytes] | None = None,
    scratch: str = "",
) -> Iterator[subprocess.Popen[bytes]]:
    """Run ``command`` for the length of the block, then remove the folder ``scratch``."""
    # Its own session keeps Ctrl-C from it, so that things stop in the order the parent chooses.
    with subprocess.Popen(
        [sys.executable, "-P", __file__, scratch, *command],
        stdin=subprocess.PIPE,
        stdout=log or sys.__stderr__,
        stderr=log,
        env={**os.environ, **(env or {})},
        start_new_session=True,
    ) as process:
        yield process


def _supervise(scratch: str, command: Sequence[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    over = threading.Event()

    def end_after(wait: Callable[[], object]) -> None:
        wait()
        over.set()

    signal.signal(signal.SIGTERM, lambda *_: over.set())
    for wait in (child.wait, lambda: os.read(0, 1)):
        threading.Thread(target=end_after, args=[wait], daemon=True).start()
    over.wait()
    family = psutil.Process().children(recursive=True)
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(_GRACE_SECONDS)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    return child.wait()


if __name__ == "__main__":
    sys.exit(_supervise(sys.argv[1], sys.argv[2:]))
