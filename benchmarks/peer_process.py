"""Our end of peer_script.py: the GPL peers run in another process and another environment."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.costs import Timed, peak_memory
from benchmarks.tables import NoFigure

_SCRIPT = Path(__file__).with_name("peer_script.py")


class PeerProcess:
    """A warm peer, which answers one table after another until it fails or is closed."""

    def __init__(self, python: Path, name: str) -> None:
        if not python.exists():
            raise NoFigure("not installed", f"There is no {python}; `make bench` sets it up.")
        self._stack = ExitStack()
        self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self._process = subprocess.Popen(
            [python, "-I", _SCRIPT, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stack.enter_context((self._folder / "log").open("wb")),
            bufsize=0,
            # Their matrices are small, and on a busy machine more threads made them far slower.
            env={"OMP_NUM_THREADS": "1", **os.environ},
        )
        self._stack.enter_context(self._process)
        self._stack.callback(self._process.kill)

    def close(self) -> None:
        self._stack.close()

    def ask(
        self, runs: list[np.ndarray], lag: int, budget: float, limit: float
    ) -> Timed[dict[str, np.ndarray]]:
        process, table = self._process, self._folder / "table.npz"
        assert process.stdin and process.stdout
        np.savez(table, *runs)
        request = {"table": str(table), "lag": lag, "budget": budget, "limit": limit}
        with suppress(BrokenPipeError):
            process.stdin.write(f"{json.dumps(request)}\n".encode())
        if not (line := process.stdout.readline()):
            if process.wait() == -signal.SIGALRM:
                raise NoFigure(f"over {limit:g} s")
            raise NoFigure("failed", (self._folder / "log").read_text(errors="replace"))
        reply = json.loads(line)
        found = {key: np.array(values) for key, values in reply["found"].items()}
        return Timed(found, reply["seconds"], peak_memory(psutil.Process(process.pid)) / 1e6)
