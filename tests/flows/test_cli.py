import os
import pty
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path

import pandas as pd
import pytest

from causal_core.flows import run
from causal_core.flows.commands.discover import parse_job
from causal_core.settings import PublishedOptions, Settings
from causal_core.tables.options import TableOptions
from tests.flows.runs import COMMAND, read_run, the_error, write_table

RESULTS = {
    "edges.csv",
    "links.csv",
    "drivers.csv",
    "tests.csv",
    "graph.graphml",
    "report.html",
    "run.json",
}
QUICK = ("--method", "var", "--max-lag", "2")


def imported(done):
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_with_no_arguments_the_whole_pipeline_runs_on_a_server_of_its_own(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    env = {**os.environ, "TMPDIR": str(scratch)}
    done = subprocess.run(
        [sys.executable, run.__file__], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Starting Prefect" in done.stderr
    assert "Jaccard 1.00" in done.stdout
    assert (tmp_path / done.stdout.rpartition("Report: ")[2].strip()).is_file()
    assert not list(scratch.iterdir())


def test_generate_then_discover_directly_without_prefect(gbcausal, tmp_path):
    gbcausal("generate", "hybrid", "--rows", 5000, "--seed", 1, "--out", "h.csv")
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = gbcausal("discover", "h.csv", "-o", "out", "--truth", "h.truth.csv", "--direct", env=env)
    assert not imported(done) & {"prefect", "distributed", "pyspark"}
    assert "causal_core.flows.pipeline" in imported(done)
    assert {file.name for file in (tmp_path / "out").iterdir()} >= RESULTS
    record = read_run(tmp_path / "out")
    assert record["engine"] == "local"
    assert record["test_lists"] == {"total": 12, "computed": 12, "cached": 0}
    assert record["metrics"]["recall"] == 1
    shown = {tuple(line.split()[:3:2]) for line in done.stdout.splitlines() if "->" in line}
    edges = pd.read_csv(tmp_path / "out" / "edges.csv")
    assert shown == set(zip(edges["cause"], edges["effect"], strict=True))


def test_help_loads_nothing_heavy(gbcausal):
    done = gbcausal("--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert not imported(done) & {"numpy", "pandas", "prefect", "pydantic", "fsspec"}
    assert all(name in done.stdout for name in ("discover", "generate", "serve"))


def test_every_setting_has_an_option():
    line = """
        f.csv --max-lag 4 --method gbc-tree --alpha 0.1 --targets a,b --targets c --same-time
        --forbid a,b --forbid b->c --time t --series s --columns a,"b,c" --missing -99.99
        --missing n/a --resample 1h --month-first --decimal , --sheet 2 --encoding cp1252
        --rate 0.2 --depth 3 --leaf-size 5 --bins 16 --threshold 0.01 --stage-error shrunk
        --no-detrend --log a --early-stop --orders 2 --seed 7
        --require a->c --tier a,b --tier c --exogenous a --exogenous d,e
        --delimiter tab --header 3 --skip-rows 4-4 --time-format %y%j --time-zone UTC
    """
    job = parse_job(line.split())
    assert job.settings.targets == ("a", "b", "c")
    assert job.settings.forbidden == (("a", "b"), ("b", "c"))
    assert job.settings.required == (("a", "c"),)
    assert job.settings.tiers == (("a", "b"), ("c",))
    assert job.settings.exogenous == ("a", "d", "e")
    assert (job.table.columns, job.table.missing) == (("a", "b,c"), (-99.99, "n/a"))
    given = {
        Settings: job.settings,
        TableOptions: job.table,
        PublishedOptions: job.settings.published,
    }
    # These go with other methods, and not with each other.
    parted = parse_job(["f.csv", "--when=month=1,2", "--by=year"]).settings
    assert (parted.when, parted.by) == (("month=1,2",), "year")
    assert parse_job(["f.csv", "--window=5years"]).settings.window == "5years"
    for kind, value in given.items():
        unset = {f.name for f in fields(kind) if asdict(value)[f.name] == asdict(kind())[f.name]}
        assert unset <= {"when", "by", "window"}


@pytest.mark.parametrize(
    ("line", "sought"),
    [("", True), ("--same-time", True), ("--no-same-time", False), ("--method var", False)],
)
def test_links_within_a_step_are_sought_where_the_method_can(line, sought):
    assert parse_job(["f.csv", *line.split()]).settings.seeks_same_time is sought


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        (["text.csv"], "x2"),
        (["short.csv", "--max-lag", 5], "rows"),
        (["table.csv", "--max-lag", "many"], "'many'"),
        (["table.csv", "--targets", "x9"], "x9"),
        (["table.csv", "--forbid", "x1"], "CAUSE,EFFECT"),
        (["table.csv", "--require", "x1,x2", "--exogenous", "X2"], "'x2' is exogenous"),
        (["table.csv", "--truth", "absent.csv"], "absent.csv"),
        (["table.csv", "--out", "text.csv"], "is a file"),
        (["nowhere://table.csv"], "nowhere"),
    ],
)
def test_bad_input_gets_one_sentence_before_any_server_starts(gbcausal, tmp_path, arguments, cause):
    frame = pd.read_csv(write_table(tmp_path / "table.csv", 200))
    frame[:6].to_csv(tmp_path / "short.csv", index=False)
    frame.assign(x2=[*frame["x2"][:-1], "oops"]).to_csv(tmp_path / "text.csv", index=False)
    done = gbcausal("discover", *arguments, check=False)
    assert cause in the_error(done, status=2)
    assert "Prefect" not in done.stderr
    assert not (tmp_path / "gbcausal-out").exists()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["discover", "../table.csv", "--out=."], "report.html"),
        (["discover", "../table.csv", "--out=."], "same_time.csv"),
        (["direction", "../table.csv", "--out=."], "directions.csv"),
        (["train-direction", "--out=."], "model.json"),
        (["reproduce", "--out=."], "rows.png"),
        (["generate", "linear", "--out=x.csv"], "x.csv"),
        (["generate", "linear", "--out=x.csv"], "x.truth.csv"),
    ],
)
def test_no_command_replaces_a_users_own_file(tmp_path, command, name):
    write_table(tmp_path / "table.csv")
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("mine")
    done = subprocess.run([*COMMAND, *command], cwd=out, capture_output=True, text=True)
    assert name in the_error(done, status=2)
    assert {file.name: file.read_text() for file in out.iterdir()} == {name: "mine"}


def test_a_terminal_gets_bars_and_names_cannot_steer_it(tmp_path):
    frame = pd.read_csv(write_table(tmp_path / "table.csv"))
    frame.rename(columns={"x1": "[red]a\x1b[2Jb"}).to_parquet(tmp_path / "odd.parquet")
    terminal, child_end = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "discover", "odd.parquet", "--direct", *QUICK],
        cwd=tmp_path,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "100"},
        stdout=subprocess.PIPE,
        stderr=child_end,
    ) as process:
        os.close(child_end)
        drawn = b""
        with suppress(OSError), os.fdopen(terminal, "rb", buffering=0) as screen:
            while piece := screen.read(4096):
                drawn += piece
        printed = process.stdout.read()
    assert b"12/12" in drawn
    assert b"[red]a" in printed
    assert b"\x1b" not in printed


def test_two_runs_at_once_on_one_cache_both_succeed(tmp_path):
    write_table(tmp_path / "table.csv")
    command = [*COMMAND, "discover", "table.csv", "--direct", *QUICK, "--out"]
    runs = [subprocess.Popen([*command, out], cwd=tmp_path) for out in "ab"]
    assert [process.wait() for process in runs] == [0, 0]
    assert len({Path(tmp_path, out, "tests.csv").read_bytes() for out in "ab"}) == 1
