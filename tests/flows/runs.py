"""What the tests of whole runs share."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

import causal_core
from causal_core.data.synthetic.systems import make_system, write_system

COMMAND = [sys.executable, "-m", "causal_core.flows.run"]
FAULTS = Path(__file__).with_name("faults")
PATIENCE = 240


def write_table(path, rows=2000, system="nonlinear", seed=0):
    write_system(make_system(system, seed=seed), rows, str(path))
    return path


def write_long_table(path, seed=0):
    """Three chunks of rows, in row groups that do not line up with them."""
    make_system("random", seed=seed).frame(1_100_000).to_parquet(path, row_group_size=300_000)
    return path


def library_tests(path, method="boost"):
    frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    return causal_core.discover(frame, 3, method=method).tests


def driver_that_reads_no_rows():
    """The command, on a table that it streams, failing if a chunk is read in its own process."""
    script = (
        "import os; os.environ['GBCAUSAL_STREAM_ABOVE'] = '0'\n"
        "from causal_core.data import lag_table\n"
        "from causal_core.data.readers import source, stream\n"
        "lag_table.LagTable.part = source.Source.read = source.Source._hold = None\n"
        "stream.Stream.piece = None\n"
        "from causal_core.flows.cli import main; main()"
    )
    return [sys.executable, "-c", script]


def read_run(out):
    return json.loads((out / "run.json").read_text())


def assert_same_tests(out, expected):
    """The run's tests.csv has the verdicts of ``expected``, and its strengths within 1e-6."""
    found = pd.read_csv(out / "tests.csv")
    for column in ("cause", "effect", "verdict", "lag"):
        assert found[column].tolist() == expected[column].tolist()
    np.testing.assert_allclose(found["strength"], expected["strength"], rtol=0, atol=1e-6)


def the_error(done, status):
    """The one line that a failed command ends on."""
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    assert not done.stdout
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    return line


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def search(api, kind, login=None, **filters):
    """Prefect's records of one kind, such as "task_runs"."""
    auth = tuple((login or os.environ["PREFECT_API_AUTH_STRING"]).split(":", 1))
    answer = httpx.post(f"{api}/{kind}/filter", json=filters, auth=auth, timeout=60)
    return answer.raise_for_status().json()


def with_faults(plan):
    """An environment whose Python processes misbehave as the file ``plan`` says."""
    path = os.pathsep.join(filter(None, [str(FAULTS), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path, "FAULT_PLAN": str(plan)}


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def all_gone(processes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(is_gone, processes))


@contextmanager
def started(command, **options):
    """A process that is ended, with all that it started, when the block ends."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet | options) as process:
        try:
            yield process
        finally:
            for member in [*(descendants(process) if process.poll() is None else ()), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
