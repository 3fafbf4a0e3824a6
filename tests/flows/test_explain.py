"""The command and the flow that explain an incident."""

import pandas as pd
import pytest

import causal_core
from causal_core.data.synthetic.incidents import make_incident
from causal_core.errors import InputError
from causal_core.flows.explain_steps import ExplainJob, check_explain, run_explain
from causal_core.tables.options import TableOptions
from causal_core.tasks import incident
from tests.flows.runs import search

MADE = make_incident(1, normal_rows=300)
TIMES = pd.date_range("2024-03-01", periods=360, freq="h")
FRAME = pd.concat([MADE.normal, MADE.incident]).assign(time=TIMES)
FROM = str(TIMES[300])


@pytest.fixture
def job(tmp_path):
    def make(frame=FRAME, **options):
        frame.to_csv(tmp_path / "plant.csv", index=False)
        return ExplainJob(str(tmp_path / "plant.csv"), str(tmp_path / "out"), **options)

    return make


def test_the_command_gives_the_librarys_answer(gbcausal, job, tmp_path):
    pd.DataFrame(MADE.links, columns=["cause", "effect"]).to_csv(tmp_path / "links.csv")
    asked = ["--from", FROM, "--target", MADE.target, "--links", "links.csv"]
    done = gbcausal("explain", job().file, *asked, "--out", "out", "--direct")
    assert f"The likeliest root cause is {MADE.root}." in done.stdout
    written = pd.read_csv(tmp_path / "out" / "causes.csv", parse_dates=["start"])
    expected = causal_core.explain(FRAME[:300], FRAME[300:], MADE.target, MADE.links).causes
    pd.testing.assert_frame_equal(written.iloc[:, :4], expected.iloc[:, :4], check_dtype=False)
    assert "Timeline" in (tmp_path / "out" / "causes.html").read_text()


def test_the_flow_shows_its_stages_and_its_answer(prefect_server, job):
    from causal_core.flows.explain import explain

    assert explain(**vars(job())).ranked[0].series == MADE.root
    (page,) = search(prefect_server, "artifacts", artifacts={"key": {"any_": ["causes"]}})
    assert f"root cause is {MADE.root}" in page["data"]


def test_the_incident_is_found_and_then_cached(job, monkeypatch):
    first = run_explain(job()).causes
    assert (first["series"][0], first["start"][0]) == (MADE.root, TIMES[MADE.start])
    for name in ("in_time_order", "find_incident", "explain_rows"):
        monkeypatch.setattr(incident, name, None)
    pd.testing.assert_frame_equal(run_explain(job()).causes, first)


def test_it_says_when_there_is_none(job, tmp_path):
    assert str(run_explain(job(FRAME[:300]))) == "No incident was found."
    assert pd.read_csv(tmp_path / "out" / "causes.csv").empty
    assert "No incident was found" in (tmp_path / "out" / "causes.html").read_text()


@pytest.mark.parametrize(
    ("options", "ends"),
    [
        (
            {"start": "2024-03-13", "end": "2024-03-14"},
            ("2024-03-13 00:00:00", "2024-03-14 23:00:00"),
        ),
        ({"start": "2024-03-13T13:30+02:00"}, (FROM, str(TIMES[-1]))),
        ({"start": "300", "end": "320", "table": TableOptions(time="none")}, ("300", "320")),
    ],
)
def test_times_as_users_type_them(job, options, ends):
    result = run_explain(job(**options))
    assert (result.when(result.first), result.when(-1)) == ends


def test_a_typed_time_is_on_the_tables_clock(job):
    tokyo = TableOptions(time_zone="Asia/Tokyo")
    result = run_explain(job(start=FROM, end="2024-03-14", table=tokyo))
    assert result.when(result.first) == str(TIMES[300] - pd.Timedelta("9h"))
    assert result.when(-1) == "2024-03-14 14:00:00"


def test_times_stay_as_written_where_the_clocks_go_back(job):
    wall = pd.date_range("2024-10-20", periods=360, freq="h", tz="Europe/Berlin").tz_localize(None)
    frame = FRAME.assign(time=wall)
    result = run_explain(job(frame, start=str(wall[300])))
    assert list(result.times[result.first :]) == list(wall[300:])
    assert result.causes["start"][0] == wall[MADE.start]
    apart = causal_core.explain(frame[:300], frame[300:])
    pd.testing.assert_frame_equal(apart.causes, result.causes)


def test_names_stay_text(job, tmp_path):
    run_explain(job(FRAME.rename(columns={MADE.root: "=<script>x</script>"}), start=FROM))
    assert "<script>x" not in (tmp_path / "out" / "causes.html").read_text()
    assert pd.read_csv(tmp_path / "out" / "causes.csv")["series"][0] == "'=<script>x</script>"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "noon"}, "--from takes a time such as 2024-03-08 12:00:00"),
        ({"start": "2025-01-01"}, "No row lies in the incident; the table runs from 2024-03-01"),
        ({"start": "2020-01-01"}, "No row lies before --from"),
        ({"start": "2024-03-01 05:00"}, "there are 5"),
        ({"end": FROM}, "--to needs --from"),
        ({"target": "nope"}, "no column 'nope' for --target"),
        ({"links": "absent.csv"}, "no file absent.csv"),
        ({"frame": pd.concat([FRAME.assign(site=site) for site in "ab"])}, "share their times"),
    ],
)
def test_bad_input_is_refused_before_any_server(job, options, message):
    with pytest.raises(InputError, match=message):
        check_explain(job(**options))


def test_a_users_own_file_is_kept(job, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "causes.csv").write_text("mine")
    with pytest.raises(InputError, match=r"causes\.csv"):
        run_explain(job(start=FROM))
