"""``gbcausal serve``, used through a real browser."""

import html
import json
import logging
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import httpx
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
    with_faults,
    write_table,
)
from tests.flows.stores import SECRET, web_server


@contextmanager
def serving(folder, *arguments, env=os.environ):
    """The process, its folder, and the UI's address and password."""
    env = {**env, "PREFECT_HOME": str(folder / "home"), "GBCAUSAL_CACHE": "cache"}
    with started(
        [*COMMAND, "serve", "--port=0", "--out=watched", *arguments, "--", "--method=var"],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        address, login = (process.stdout.readline().split()[-1] for _ in range(2))
        ui = address.removesuffix("/deployments")
        find = partial(search, f"{ui}/api", login=login)
        yield SimpleNamespace(process=process, folder=folder, ui=ui, login=login, find=find)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    write_table(folder / "table.csv")
    with (
        web_server(folder) as site,
        serving(folder, f"--watch={site}/table.csv?sig={SECRET}", "--every=10s") as server,
    ):
        server.signed = f"{site}/table.csv?sig={SECRET}"
        yield server


def finished_runs(server, flow, types=("COMPLETED", "FAILED", "CRASHED")):
    ended = {"state": {"type": {"any_": types}}}
    flows = {"name": {"any_": [flow]}}
    return server.find("flow_runs", flows=flows, flow_runs=ended, sort="START_TIME_ASC")


def start_run(server, flow, **run):
    (deployment,) = server.find("deployments", flows={"name": {"any_": [flow]}})
    url = f"{server.ui}/api/deployments/{deployment['id']}/create_flow_run"
    return httpx.post(url, json=run, auth=tuple(server.login.split(":")), timeout=PATIENCE)


def field(page, label):
    return page.locator("div.group", has=page.get_by_text(f"{label} (Optional)", exact=True)).last


def test_the_api_needs_the_password(served):
    for auth in (None, ("admin", "guess")):
        assert httpx.post(f"{served.ui}/api/deployments/filter", auth=auth).status_code == 401
    lines = [" ".join(member.cmdline()) for member in descendants(served.process)[:4]]
    assert not any(secret in line for line in lines for secret in (served.login, SECRET))


def test_a_run_is_started_from_the_form_and_read_on_its_page(served):
    ui = served.ui
    (deployment,) = served.find("deployments", flows={"name": {"any_": ["discover"]}})
    expect.set_options(timeout=PATIENCE * 1000)
    with open_browser() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{ui}/deployments")
        page.locator("input[type=password]").fill(served.login)
        page.get_by_role("button", name="Login").click()
        expect(page.locator("input[type=password]")).to_have_count(0)
        page.goto(f"{ui}/deployments/deployment/{deployment['id']}/run")
        page.locator("textarea").first.fill(served.signed)
        field(page, "Max lag").get_by_role("spinbutton").fill("3")
        field(page, "Day first").get_by_role("tab", name="no", exact=True).click()
        field(page, "Forbidden").get_by_role("button", name="Add item").click()
        page.get_by_role("textbox", name="Cause").fill("x4")
        page.get_by_role("textbox", name="Effect").fill("x1")
        page.get_by_role("spinbutton", name="Alpha").fill("3")
        page.get_by_role("button", name="Submit").click()
        expect(field(page, "Alpha")).to_contain_text("maximum of 1")
        page.get_by_role("spinbutton", name="Alpha").fill("0.01")
        expect(field(page, "Alpha")).not_to_contain_text("maximum of 1")
        page.get_by_role("button", name="Submit").click()
        (run,) = wait_for(lambda: finished_runs(served, "discover"))
        assert run["state_name"] == "Completed", run["state"]["message"]
        (out,) = (served.folder / "gbcausal-out").glob(f"{run['name']}-*")
        typed = {"max_lag": 3, "alpha": 0.01, "forbidden": [["x4", "x1"]], "same_time": True}
        assert read_run(out)["settings"].items() >= typed.items()
        assert read_run(out)["table"]["day_first"] is False

        page.goto(f"{ui}/runs/flow-run/{run['id']}?tab=Artifacts")
        expect(page.get_by_role("link").filter(has_text="Test lists")).to_contain_text("PROGRESS")
        page.get_by_role("heading", name="links").click()
        edges = pd.read_csv(out / "edges.csv")
        expect(page.get_by_role("row").filter(has_text="->")).to_have_count(len(edges))
        expect(page.get_by_role("listitem").filter(has_text="Input:")).to_contain_text("table.csv")
        picture = page.locator("img[src^='data:image/svg+xml;base64']")
        expect(picture).to_be_visible()
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0

        page.get_by_role("link", name="Open the report").click()
        page.select_option("#series", label="x3")
        expect(page.locator("#picked")).to_contain_text("x2")
        assert httpx.get(page.url).content == (out / "report.html").read_bytes()
        assert page.evaluate("origin") == "null"
        assert httpx.get(page.url[:-1]).status_code == 404


def test_each_run_at_the_default_folder_gets_its_own_and_its_page_names_it(served):
    for _ in range(2):
        start_run(served, "direction", name="../same", parameters={"file": "table.csv"})
    wait_for(lambda: len(finished_runs(served, "direction")) == 2)
    pages = served.find("artifacts", artifacts={"key": {"any_": ["directions"]}})
    named = {html.unescape(page["data"]).partition("Report: ")[2].split("\n")[0] for page in pages}
    written = served.folder.glob("gbcausal-out/same-*/directions.html")
    assert named == set(map(str, written))
    assert len(named) == 2


def test_bad_input_gets_one_sentence_in_the_forms_words(served):
    start_run(served, "explain", parameters={"file": "table.csv", "table": {"time": "when"}})
    (run,) = wait_for(lambda: finished_runs(served, "explain"))
    assert run["state"]["message"].startswith("There is no column 'when' for “Time”;")

    def logged():
        logs = served.find("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
        return any(log["message"].startswith("Finished in state Failed") for log in logs) and logs

    errors = [log["message"] for log in wait_for(logged) if log["level"] >= logging.ERROR]
    assert errors == [run["state"]["message"]]


def test_runs_that_are_submitted_together_are_all_taken(served):
    later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: start_run(served, "demo", state=later), range(12))
    assert [answer.status_code for answer in answers] == [201] * 12


def test_the_schedule_fires_and_then_finds_nothing_to_do(served):
    runs = wait_for(lambda: len(found := finished_runs(served, "watch")) > 1 and found)
    assert [run["state_name"] for run in runs[:2]] == ["Completed", "Unchanged"]
    assert runs[1]["auto_scheduled"]
    assert read_run(served.folder / "watched")["settings"]["method"] == "var"


def test_the_server_keeps_no_secret_of_a_watch_or_a_form(served):
    kinds = ("deployments", "flow_runs", "task_runs", "logs", "artifacts")
    records = json.dumps([served.find(kind) for kind in kinds])
    assert "table.csv" in records
    assert SECRET not in records


def test_ctrl_c_stops_everything(served):
    process = served.process
    family = descendants(process)
    assert len(family) >= 4
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    wait_for(lambda: all_gone(family))


@pytest.mark.slow
def test_a_watch_looks_at_once_and_outlasts_a_kill_during_a_run(tmp_path):
    write_table(tmp_path / "table.csv")
    plan = tmp_path / "plan"
    plan.write_text("hang")
    arguments = "--watch=table.csv", "--every=1d"
    with serving(tmp_path, *arguments, env=with_faults(plan)) as server:
        wait_for(plan.with_suffix(".reached").exists)
        family = descendants(server.process)
    wait_for(lambda: all_gone(family))

    with serving(tmp_path, *arguments) as server:
        wait_for(lambda: finished_runs(server, "watch", ("COMPLETED", "FAILED", "CANCELLED")))
        states = [run["state_name"] for run in finished_runs(server, "watch")]
    assert states == ["Crashed", "Completed"]
    assert (tmp_path / "watched" / "report.html").exists()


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
