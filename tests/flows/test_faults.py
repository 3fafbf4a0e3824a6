"""Runs that are killed, or whose disk fills, as real processes."""

import os
import resource
import signal

import pytest

from tests.flows.runs import (
    COMMAND,
    all_gone,
    assert_same_tests,
    descendants,
    library_tests,
    read_run,
    started,
    the_error,
    wait_for,
    with_faults,
    write_table,
)

VAR = ["discover", "table.csv", "--method=var", "--max-lag=3", "--out=out", "--cache=cache"]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    ("options", "stop"),
    [
        (["--engine=dask"], signal.SIGKILL),
        (["--engine=dask"], signal.SIGTERM),
        (["--engine=spark", "--direct"], signal.SIGKILL),
        (["--engine=spark", "--direct"], signal.SIGTERM),
        (["--direct"], signal.SIGINT),
    ],
)
@pytest.mark.slow
def test_a_stopped_driver_leaves_no_process_and_the_rerun_resumes(
    gbcausal, tmp_path, options, stop
):
    file, plan = write_table(tmp_path / "table.csv"), tmp_path / "plan"
    plan.write_text("hang")
    (tmp_path / "scratch").mkdir()
    env = with_faults(plan) | {"TMPDIR": str(tmp_path / "scratch")}

    def finished():
        return len(list(tmp_path.glob("cache/*/*/finding-*")))

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    # One task hangs; where each effect has its own, the last one finishes meanwhile.
    expected = 2 if options == ["--direct"] else 3
    command = [*COMMAND, *VAR, *options, "--workers=2"]
    with started(command, cwd=tmp_path, env=env, preexec_fn=heed_ctrl_c) as run:
        wait_for(lambda: run.poll() is not None or finished() == expected)
        family = descendants(run)
        run.send_signal(stop)
        assert run.wait() in (-stop, 128 + stop)
        wait_for(lambda: all_gone(family))
    assert family or options == ["--direct"]
    assert not list(tmp_path.glob("scratch/gbcausal-prefect-*"))
    assert not (tmp_path / "out").exists()

    gbcausal(*VAR, "--direct")
    lists = read_run(tmp_path / "out")["test_lists"]
    assert lists == {"total": 12, "computed": 12 - 3 * expected, "cached": 3 * expected}
    assert_same_tests(tmp_path / "out", library_tests(file, "var"))


def test_a_failing_list_fails_the_flow_and_keeps_earlier_results(
    prefect_server, gbcausal, tmp_path
):
    write_table(tmp_path / "table.csv")
    gbcausal(*VAR, "--direct")
    earlier = contents(tmp_path / "out")
    write_table(tmp_path / "table.csv", seed=1)
    (tmp_path / "plan").write_text("fail")
    done = gbcausal(*VAR, env=with_faults(tmp_path / "plan"), check=False)
    assert "The test lists of x3 failed (ZeroDivisionError: planted)" in the_error(done, status=1)
    assert contents(tmp_path / "out") == earlier


def test_a_full_disk_is_named_and_keeps_earlier_results(gbcausal, tmp_path):
    def no_room():
        """The kernel refuses to grow a file, as it does on a full disk."""
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    write_table(tmp_path / "table.csv")
    gbcausal(*VAR, "--direct")
    earlier = contents(tmp_path / "out")
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    for change, place in (("--alpha=0.5", "the results at out"), ("--columns=x1,x2", "the cache")):
        done = gbcausal(*VAR, "--direct", change, check=False, preexec_fn=no_room, env=env)
        error = the_error(done, status=1)
        assert place in error
        assert "free some space" in error
        assert contents(tmp_path / "out") == earlier
    assert not list(tmp_path.rglob("*.tmp"))
