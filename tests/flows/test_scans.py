"""A method that scans a long table while it settles its profile."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.flows.runs import driver_that_reads_no_rows, search, wait_for, write_long_table

CHUNKS = 3


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_long_table(tmp_path_factory.mktemp("scans") / "long.parquet")


@pytest.fixture
def command(file, tmp_path, monkeypatch):
    """The command's arguments. On Dask and Spark, it fails if the driver reads a chunk."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("stand_in")), prepend=os.pathsep)
    monkeypatch.setenv("SCAN_NOTES", str(tmp_path))

    def arguments(engine, *options):
        script = driver_that_reads_no_rows()[-1]
        if engine == "local":
            script = "from causal_core.flows.cli import main; main()"
        driver = [sys.executable, "-c", f"import scanning; scanning.plant()\n{script}"]
        places = [str(file), f"--out={tmp_path}/out", f"--cache={tmp_path}/cache"]
        how = ["--method=var", "--max-lag=1", f"--engine={engine}", "--workers=2", *options]
        return [*driver, "discover", *places, *how]

    return arguments


def run(arguments):
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr.splitlines()


def assert_totals(folder, file):
    values = pd.read_parquet(file).select_dtypes(float).to_numpy().T
    weights = np.arange(values.shape[1])
    expected = [len(weights), values**2 @ weights, values**4 @ weights]
    with np.load(folder / "totals.npz") as totals:
        for found, wanted in zip(totals.values(), expected, strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-9)


def measured(folder):
    return len(list(folder.glob("chunk-*")))


@pytest.mark.parametrize("engine", ["local", "dask", "spark"])
@pytest.mark.slow
def test_scans_cover_each_chunk_once_and_resume_on_another_engine(command, file, tmp_path, engine):
    said = run(command(engine, "--direct"))
    assert_totals(tmp_path, file)
    assert measured(tmp_path) == 3 * CHUNKS
    assert (said.count(f"Rows ({CHUNKS})..."), said.count(f"Moments ({CHUNKS})...")) == (1, 2)

    (profile,) = tmp_path.glob("cache/*/*/profile-*")
    oldest = min(profile.parent.glob("part-sums-*"), key=os.path.getmtime)
    for lost in (profile, oldest, tmp_path / "totals.npz"):
        lost.unlink()
    said = run(command("local", "--direct"))
    assert_totals(tmp_path, file)
    assert measured(tmp_path) == 3 * CHUNKS + 1
    assert f"Moments ({CHUNKS})..." not in said


@pytest.mark.parametrize("engine", ["local", "dask", "spark"])
@pytest.mark.slow
def test_in_a_flow_scans_are_tasks_of_the_profile(command, prefect_server, file, tmp_path, engine):
    run(command(engine))
    assert_totals(tmp_path, file)
    assert measured(tmp_path) == 3 * CHUNKS

    flows = search(prefect_server, "flow_runs", sort="EXPECTED_START_TIME_DESC")
    ours = [each["id"] for each in flows if each["parameters"].get("out") == f"{tmp_path}/out"]
    this_run = {"flow_runs": {"id": {"any_": ours}}}
    parts = [" on Spark"] if engine == "spark" else [f": batch {at + 1}" for at in range(CHUNKS)]
    labels = ("Moments", "Moments", "Rows")

    def recorded():
        tasks = search(prefect_server, "task_runs", **this_run)
        done = [task for task in tasks if task["state_type"] == "COMPLETED"]
        return done == tasks and "write results" in [task["name"] for task in done] and done

    tasks = wait_for(recorded)
    (profile,) = [task["id"] for task in tasks if task["name"] == "profile"]
    children = [
        task["name"]
        for task in tasks
        if profile in [parent["id"] for parent in task["task_inputs"].get("__parents__", [])]
    ]
    assert sorted(children) == sorted(f"scan for {one}{part}" for one in labels for part in parts)
    bars = search(prefect_server, "artifacts", **this_run)
    assert [bar["data"] for bar in bars if bar["description"] in labels] == [100] * 3


@pytest.mark.slow
def test_a_terminal_shows_each_scans_bar_within_the_profiles(command):
    ours, theirs = pty.openpty()
    env, shown = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}, b""
    with subprocess.Popen(command("local", "--direct"), stderr=theirs, env=env) as process:
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    assert process.returncode == 0
    lines = shown.decode().splitlines()
    for label in ("Rows", "Moments"):
        assert any(label in line and f"{CHUNKS}/{CHUNKS}" in line for line in lines)
