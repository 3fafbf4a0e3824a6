"""``gbcausal serve``, used through a real browser."""

import os
import signal
import socket
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.data.report.browser import open_browser
from tests.flows.runs import (
    COMMAND,
    PATIENCE,
    all_gone,
    descendants,
    read_run,
    search,
    started,
    the_error,
    wait_for,
    write_table,
)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The process, its folder, and the UI's address."""
    folder = tmp_path_factory.mktemp("serve")
    write_table(folder / "table.csv")
    command = [*COMMAND, "serve", "--port=0", "--watch=table.csv", "--out=watched", "--every=10s"]
    env = {**os.environ, "PREFECT_HOME": str(folder / "home"), "GBCAUSAL_CACHE": "cache"}
    with started(
        [*command, "--", "--method=var"],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        yield process, folder, process.stdout.readline().split()[-1].removesuffix("/deployments")


def finished_runs(ui, flow):
    ended = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
    flows = {"name": {"any_": [flow]}}
    return search(f"{ui}/api", "flow_runs", flows=flows, flow_runs=ended, sort="START_TIME_ASC")


def test_a_run_from_the_form_shows_its_progress_edges_and_graph(served):
    _, folder, ui = served
    (deployment,) = search(f"{ui}/api", "deployments", flows={"name": {"any_": ["discover"]}})
    expect.set_options(timeout=PATIENCE * 1000)
    with open_browser() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{ui}/deployments/deployment/{deployment['id']}/run")
        page.get_by_role("textbox", name="file", exact=True).fill("table.csv")
        page.get_by_role("spinbutton", name="Alpha").fill("0.01")
        page.get_by_role("button", name="Submit").click()
        (run,) = wait_for(lambda: finished_runs(ui, "discover"))
        assert run["state_name"] == "Completed", run["state"]["message"]
        assert read_run(folder / "gbcausal-out")["settings"]["alpha"] == 0.01

        page.goto(f"{ui}/runs/flow-run/{run['id']}?tab=Artifacts")
        expect(page.get_by_role("link").filter(has_text="Test lists")).to_contain_text("PROGRESS")
        page.get_by_role("heading", name="edges").click()
        edges = pd.read_csv(folder / "gbcausal-out" / "edges.csv")
        expect(page.get_by_role("row").filter(has_text="->")).to_have_count(len(edges))
        page.goto(f"{ui}/runs/flow-run/{run['id']}?tab=Artifacts")
        page.get_by_role("heading", name="graph").click()
        picture = page.locator("img[src^='data:image/svg+xml;base64']")
        expect(picture).to_be_visible()
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0


def test_the_schedule_fires_and_then_finds_nothing_to_do(served):
    _, folder, ui = served
    runs = wait_for(lambda: len(found := finished_runs(ui, "watch")) > 1 and found)
    assert [run["state_name"] for run in runs[:2]] == ["Completed", "Unchanged"]
    assert all(run["auto_scheduled"] for run in runs)
    assert read_run(folder / "watched")["settings"]["method"] == "var"


def test_ctrl_c_stops_everything(served):
    process = served[0]
    family = descendants(process)
    assert len(family) >= 4
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    wait_for(lambda: all_gone(family))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--every=1h"], "--watch"),
        (["--watch=table.csv", "--every=often"], "'often'"),
        (["--watch=absent.csv"], "absent.csv"),
        ([], "in use"),
    ],
)
def test_what_cannot_be_served_is_refused(gbcausal, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = gbcausal("serve", f"--port={taken.getsockname()[1]}", *arguments, check=False)
    assert cause in the_error(done, status=2)
