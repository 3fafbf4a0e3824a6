"""deployments/prefect.yaml, deployed to a process work pool as docs/deployments.md says."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from causal_core.flows.deployments import ON_DEMAND, WATCH, Timetable, deployments
from tests.flows.runs import read_run, search, started, wait_for, write_table

DEFINITIONS = Path(__file__).parents[2] / "deployments" / "prefect.yaml"
PREFECT = [sys.executable, "-m", "prefect"]


def test_the_file_and_the_command_offer_the_same_flows():
    listed = yaml.safe_load(DEFINITIONS.read_text())["deployments"]
    served = [(each.entrypoint, each.name, each.tags) for each in deployments(Timetable())]
    assert [(each["entrypoint"], each["name"], each["tags"]) for each in listed] == served
    assert len({each["name"] for each in listed}) == len(listed)


@pytest.mark.slow
def test_a_process_worker_runs_what_was_deployed(prefect_server, tmp_path):
    write_table(tmp_path / "table.csv")
    here = {
        "cwd": tmp_path,
        "env": {**os.environ, "PWD": str(tmp_path), "GBCAUSAL_WATCH": "table.csv"},
    }

    def prefect(*arguments):
        subprocess.run([*PREFECT, "--no-prompt", *map(str, arguments)], check=True, **here)

    prefect("work-pool", "create", "gbcausal", "--type", "process")
    prefect("deploy", "--name", "on-demand", "--prefect-file", DEFINITIONS)
    (discover,) = search(prefect_server, "deployments")
    fields = discover["parameter_openapi_schema"]["properties"]["settings"]["properties"]
    assert "false discovery" in fields["alpha"]["description"]
    prefect("deploy", "--all", "--prefect-file", DEFINITIONS)
    deployed = search(prefect_server, "deployments")
    assert sorted(each["entrypoint"] for each in deployed) == sorted([*ON_DEMAND, WATCH])
    (watch,) = [each for each in deployed if each["name"] == "scheduled"]
    assert watch["schedules"][0]["active"]

    prefect("deployment", "run", "watch/scheduled")
    worker = [*PREFECT, "worker", "start", "--pool", "gbcausal", "--install-policy", "never"]
    with started(worker, **here):
        wait_for((tmp_path / "gbcausal-out" / "watch" / "changes.csv").exists)
    assert read_run(tmp_path / "gbcausal-out" / "watch")["test_lists"]["computed"] == 12
