"""The flow on a live Prefect server."""

import os

import pandas as pd
import pytest

from causal_core.data.errors import RunError
from causal_core.flows.artifacts import as_text
from causal_core.flows.discover import demo, discover
from causal_core.flows.server import Api, prefect_api
from causal_core.flows.withheld import restore, withhold
from causal_core.settings import Settings
from causal_core.tasks.prefect_api import flush_reports
from tests.data.readers.reading import SAVED
from tests.flows.runs import free_port, read_run, search, the_error, wait_for, write_table


def run_flow(api, flow=discover, **parameters):
    """The names of the run's tasks, and its artifacts."""
    state = flow(**parameters, return_state=True)
    assert state.is_completed(), state
    flush_reports()
    this_run = {"flow_runs": {"id": {"any_": [str(state.state_details.flow_run_id)]}}}

    def recorded():
        names = [run["name"] for run in search(api, "task_runs", **this_run)]
        return "write results" in names and names

    return wait_for(recorded), search(api, "artifacts", **this_run)


def test_several_files_are_joined(prefect_server, tmp_path):
    files = sorted(map(str, (SAVED / "join_daily_monthly").iterdir()))
    graph = discover(files, str(tmp_path / "out")).graph
    assert graph.edges[["cause", "effect"]].to_numpy().tolist() == [["a", "b"]]


def test_no_secret_of_several_files_is_stored(monkeypatch):
    given = {"file": ["a.csv", "http://127.0.0.1/b.csv?key=hush"]}
    stored, secrets = withhold(given)
    assert "hush" not in str(stored)
    monkeypatch.setenv(*secrets.popitem())
    assert restore(stored) == given


def test_each_effect_is_a_task_and_a_rerun_maps_none(prefect_server, tmp_path):
    job = {"file": str(write_table(tmp_path / "table.csv")), "out": str(tmp_path / "out")}
    tasks, artifacts = run_flow(prefect_server, **job)
    mapped = {f"test lists: causes of x{at}" for at in range(1, 5)}
    always = {"read", "merge edges", "evaluate", "write results"}
    assert set(tasks) == mapped | always | {"lag table: batch 1", "profile", "survey"}
    shown = {artifact["description"]: artifact["data"] for artifact in artifacts}
    assert shown["Test lists"] == 100
    (page,) = [data for title, data in shown.items() if title.endswith("found among 4 series")]
    assert "![Graph](data:image/svg+xml" in page
    assert f"| x2 | {as_text('->')} | x3 |" in page
    assert f"Input: {as_text(job['file'])}" in page

    tasks, _ = run_flow(prefect_server, **job, settings=Settings(alpha=0.01))
    assert set(tasks) == always


def test_prior_knowledge_may_come_as_a_forms_lists(prefect_server, tmp_path):
    job = {"file": str(write_table(tmp_path / "table.csv")), "out": str(tmp_path / "out")}
    known = {"required": [["x4", "x3"]], "tiers": [["x1"], ["x2", "x3"]], "exogenous": ["x1"]}
    _, artifacts = run_flow(prefect_server, **job, settings={"method": "var", **known})
    assert read_run(tmp_path / "out")["settings"].items() >= known.items()
    assert any("required by prior knowledge" in str(artifact["data"]) for artifact in artifacts)


def test_many_series_share_tasks_and_odd_names_stay_text(prefect_server, tmp_path):
    from causal_core.data.synthetic.systems import make_system

    frame = make_system("random", n_series=40, n_edges=60, family="linear").frame(1000)
    frame.columns = [f"<b>{{{name}}}|![a](b)" for name in frame.columns]
    frame.to_parquet(tmp_path / "wide.parquet")
    out = tmp_path / "out"
    tasks, artifacts = run_flow(
        prefect_server,
        file=str(tmp_path / "wide.parquet"),
        out=str(out),
        settings=Settings(3, "var"),
        engine={"workers": 2},
    )
    assert sum(name.startswith("test lists") for name in tasks) == 2
    assert len(pd.read_csv(out / "tests.csv")) == 40 * 39
    (page,) = [artifact["data"] for artifact in artifacts if artifact["key"] == "links"]
    assert not set("<>![]") & set(page[page.index("| cause") :])


def test_the_demo_shows_its_result_on_its_own_page(prefect_server, tmp_path):
    _, artifacts = run_flow(prefect_server, demo, out=str(tmp_path))
    (page,) = [artifact["data"] for artifact in artifacts if artifact["key"] == "links"]
    assert "Against the truth" in page


def test_a_configured_server_that_is_down_is_named():
    from prefect.settings import PREFECT_API_URL, temporary_settings

    url = f"http://127.0.0.1:{free_port()}/api"
    with (
        temporary_settings({PREFECT_API_URL: url}),
        pytest.raises(RunError, match=f"{url} does not answer"),
        prefect_api(),
    ):
        pass


@pytest.mark.parametrize("login", ["", "admin:guess"])
def test_a_login_that_is_missing_or_wrong_is_named(prefect_server, gbcausal, tmp_path, login):
    write_table(tmp_path / "table.csv")
    env = {**os.environ, "PREFECT_API_AUTH_STRING": login}
    done = gbcausal("discover", "table.csv", env={k: v for k, v in env.items() if v}, check=False)
    assert "set PREFECT_API_AUTH_STRING" in the_error(done, status=1)


def test_the_address_of_the_ui_is_not_taken_for_the_api(prefect_server):
    with (
        Api(prefect_server.removesuffix("/api")).in_use(),
        pytest.raises(RunError, match="ends in /api"),
        prefect_api(),
    ):
        pass
