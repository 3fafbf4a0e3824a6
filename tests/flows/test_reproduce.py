import pandas as pd
import pytest
from prefect.client.orchestration import get_client

from causal_core.data.paper_plots import timing_plot
from causal_core.data.paper_tables import published_seconds, timing_table
from causal_core.flows.paper_plan import Plan
from causal_core.flows.reproduce import reproduce
from causal_core.flows.reproduce_steps import run_reproduction
from causal_core.tasks.options import CacheOptions

PNG = b"\x89PNG"


def test_the_command_prints_the_papers_table_beside_ours_and_caches_it(gbcausal, tmp_path):
    command = ("reproduce", "--direct", "--only", "accuracy", "--rows", 100_000, "--seeds", 2)
    first = gbcausal(*command, "--out", "paper")
    trials = pd.read_csv(tmp_path / "paper/accuracy.csv")
    assert len(trials) == 3 * 3 * 2
    boosted = trials[trials["method"].str.startswith("gbc")].groupby("system")["jaccard"].mean()
    assert boosted.to_dict() == {"linear": 0.75, "nonlinear": 1, "hybrid": 1}
    linear = next(line.split() for line in first.stdout.splitlines() if " linear " in line)
    assert linear[:3] == ["linear", "100,000", "0.75"]
    assert linear[-1] == "x1->x4"

    again = gbcausal(*command, "--out", "paper")
    assert again.stdout == first.stdout
    assert "Accuracy trials" in first.stderr
    assert "Accuracy trials" not in again.stderr


def test_the_flow_times_jobs_draws_them_and_times_again_only_when_asked(
    prefect_server, tmp_path, capsys
):
    def timings_made(**options):
        plan = Plan(parts=("rows", "workers"), rows=(1_000, 2_000), **options)
        reproduce(str(tmp_path), plan, workers=2)
        return capsys.readouterr().err.splitlines()

    def count(lines):
        return sum(line.startswith("Timing ") for line in lines)

    # Three methods at two sizes, and two methods on one worker.
    assert count(timings_made()) == 3 * 2 + 2
    assert count(timings_made()) == 0
    assert count(timings_made(retime=True)) == 3 * 2 + 2
    assert pd.read_csv(tmp_path / "workers.csv")["workers"].tolist() == [1, 2, 1, 2]
    assert (tmp_path / "rows.png").read_bytes().startswith(PNG)
    with get_client(sync_client=True) as client:
        pages = [each.data for each in client.read_artifacts() if each.key == "paper-tables"]
    assert max(page.count("data:image/png") for page in pages) == 2


def test_without_java_the_levels_are_left_out_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    plan = Plan(parts=("workers", "levels"), rows=(1_000,))
    result = run_reproduction(str(tmp_path), plan, 1, CacheOptions())
    assert set(result.files) == {"workers.csv", "workers.png"}
    assert "not timed. Spark needs Java" in str(result)


def test_levels_have_a_table_and_a_plot():
    timings = published_seconds().query("rows == 100_000")
    assert timing_table(timings, "levels").to_numpy().tolist() == [
        ["100,000", "8", "1", "474.00", "498.00"],
        ["100,000", "8", "2", "131.00", "139.00"],
    ]
    assert timing_plot(timings, "levels").startswith(PNG)


def test_full_goes_to_ten_million_rows():
    assert Plan(full=True).sizes("rows")[-1] == 10_000_000
    assert Plan().sizes("rows")[-1] == 1_000_000


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--only", "speed"), "no part 'speed'"),
        (("--seeds", 0), "number of seeds"),
        (("--rows", 5), "rows must be from 1,000"),
    ],
)
def test_a_bad_request_is_refused_before_any_server(gbcausal, options, words):
    done = gbcausal("reproduce", *options, check=False)
    assert done.returncode == 2
    assert words in done.stderr
    assert "Prefect" not in done.stderr
