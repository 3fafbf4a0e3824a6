from functools import partial

import pandas as pd

from causal_core.data.synthetic.systems import make_system
from causal_core.flows.pipeline import Job, run_job
from causal_core.flows.watch import watch
from causal_core.settings import Settings
from tests.flows.runs import read_run, write_table


def test_a_growing_folder_shows_what_came_and_went(prefect_server, tmp_path):
    folder = tmp_path / "readings"
    folder.mkdir()
    out = folder / "results"

    def look(alpha=1e-6):
        settings = Settings(1, "var", alpha)
        return watch(str(folder), str(out), settings=settings, return_state=True)

    def logged():
        return pd.read_csv(out / "changes.csv")[["change", "cause", "effect"]].to_numpy().tolist()

    noise = make_system("random", n_series=3, n_edges=0).frame(4000)
    noise[:1000].to_csv(folder / "1.csv", index=False)
    assert look().message == "Edges since the last run: 0 came, 0 went."

    written = (out / "run.json").stat().st_mtime_ns
    assert look().name == "Unchanged"
    assert (out / "run.json").stat().st_mtime_ns == written

    linked = noise.assign(x2=noise["x2"] + 0.5 * noise["x1"].shift())
    linked[1000:].to_csv(folder / "2.csv", index=False)
    assert look().message == "Edges since the last run: 1 came, 0 went."
    assert look().name == "Unchanged"

    (folder / "2.csv").unlink()
    look()
    assert logged() == [["came", "x1", "x2"], ["went", "x1", "x2"]]
    assert look(alpha=1e-5).name == "Completed"


def test_results_that_were_lost_or_replaced_are_made_again(prefect_server, tmp_path):
    mine, other = (str(write_table(tmp_path / f"{seed}.csv", seed=seed)) for seed in (0, 1))
    out, settings = tmp_path / "out", Settings(1, "var")
    look = partial(watch, mine, str(out), settings=settings, return_state=True)
    look()
    (out / "report.html").unlink()
    assert look().name == "Completed"
    assert (out / "report.html").exists()
    run_job(Job(other, str(out), settings))
    assert look().message == "Edges since the last run: 0 came, 0 went."
    assert read_run(out)["input"] == mine
    assert look().name == "Unchanged"
