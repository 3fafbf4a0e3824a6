"""A hardened container: only a temporary folder and the one for results can be written to."""

import os
import shlex
import sys
from pathlib import Path

import pytest

import causal_core
from causal_core.home import writable
from tests.container import contained
from tests.flows.runs import COMMAND, read_run, search, the_error, write_table

LIBRARY = """
import sys
import pandas as pd
import causal_core

frame = pd.read_csv(sys.argv[1])
graph = causal_core.discover(frame)
graph.plot().figure.savefig("graph.png")
graph.report("report.html")
print(len(graph.edges), causal_core.direction(frame["x1"], frame["x1"] ** 3).score)
"""


@pytest.fixture
def hardened(tmp_path):
    """Run a command in ``out``. It must leave nothing in the temporary folder."""
    for name in ("out", "temp", "home"):
        (tmp_path / name).mkdir()
    write_table(tmp_path / "table.csv")
    out, temp = tmp_path / "out", tmp_path / "temp"
    shut = ["/", "/tmp", "/dev/shm", Path.home(), sys.prefix, causal_core.__file__, tmp_path]
    mounts = f"""
        for folder in {shlex.join(map(str, [out, temp]))}; do
            mount --bind "$folder" "$folder"
        done
        for path in {shlex.join(map(str, shut))}; do
            mount -o remount,bind,ro "$(stat --format=%m "$path")"
        done
    """

    def run(*command, home, status=0):
        env = {"PATH": os.environ["PATH"], "TMPDIR": str(temp)}
        env |= {"HOME": str(tmp_path / "home")} if home else {}
        done = contained(mounts, command, status, cwd=out, env=env)
        assert "Warning" not in done.stderr
        assert not [*temp.iterdir()]
        return done

    return run


@pytest.mark.parametrize("home", [True, False], ids=["read-only home", "no home"])
@pytest.mark.slow
def test_the_library_runs(hardened, tmp_path, home):
    done = hardened(sys.executable, "-c", LIBRARY, "../table.csv", home=home)
    edges, score = map(float, done.stdout.split())
    assert edges > 0
    assert -1 <= score <= 1
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"graph.png", "report.html"}


@pytest.mark.parametrize(
    ("options", "home"),
    [(["--direct"], True), ([], True), ([], False)],
    ids=["direct", "Prefect", "Prefect and no home"],
)
@pytest.mark.slow
def test_the_command_runs(hardened, tmp_path, options, home):
    hardened(*COMMAND, "discover", "../table.csv", "--out", "results", *options, home=home)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["results"]
    assert read_run(tmp_path / "out" / "results")["test_lists"]["computed"] > 0


@pytest.mark.parametrize(
    ("option", "status", "cause"),
    [
        ("--engine=dask", 1, "/dev/shm"),
        ("--engine=spark", 1, "/etc/passwd"),
        ("--out=../results", 2, "../results cannot be written to"),
    ],
)
def test_what_cannot_run_there_is_said_in_a_sentence(hardened, option, status, cause):
    job = ["discover", "../table.csv", "--method=var", "--workers=1", "--direct", option]
    done = hardened(*COMMAND, *job, home=False, status=status)
    assert cause in the_error(done, status)
    assert "Exception in thread" not in done.stderr


@pytest.mark.slow
def test_a_profile_in_a_read_only_home_still_names_the_server(hardened, tmp_path, prefect_server):
    profiles = tmp_path / "home" / ".prefect" / "profiles.toml"
    profiles.parent.mkdir()
    names = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")
    settings = [f'{name} = "{os.environ[name]}"' for name in names]
    profiles.write_text("\n".join(['active = "lab"', "[profiles.lab]", *settings]))
    before = len(search(prefect_server, "flow_runs"))
    hardened(*COMMAND, "discover", "../table.csv", "--out", "results", home=True)
    assert len(search(prefect_server, "flow_runs")) == before + 1


def test_the_stand_in_for_a_folder_is_private(tmp_path):
    (tmp_path / "file").touch()
    assert writable(tmp_path / "new" / "cache") == tmp_path / "new" / "cache"
    stand_in = writable(tmp_path / "file" / "cache")
    assert not stand_in.is_relative_to(tmp_path)
    assert stand_in.parent.stat().st_mode & 0o077 == 0
