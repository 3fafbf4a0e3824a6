"""`explain` names the series whose own equation broke."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from causal_core import InputError, explain
from causal_core.data.synthetic.incidents import FAULTS, make_incident, z_scores

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def chain(rows=440, fault=410):
    """pump -> flow -> level. The fault shows most in the level."""
    noise = np.random.default_rng(0).standard_normal((4, rows))
    pump = noise[0] + 6 * (np.arange(rows) >= fault)
    flow = 2 * np.roll(pump, 1) + noise[1]
    level = np.roll(flow, 2) ** 2 + noise[2]
    frame = pd.DataFrame({"level": level, "flow": flow, "pump": pump, "other": noise[3]})
    frame.iloc[:3, :2] = 0.0
    return frame


def causes(frame, first=400, **options):
    return explain(frame[:first], frame[first:], **options).causes


@pytest.mark.parametrize(("fault", "rows"), [*((fault, 60) for fault in FAULTS), ("shift", 5)])
def test_the_root_comes_first_though_its_symptom_is_larger(fault, rows):
    made = [make_incident(seed, fault, incident_rows=rows, normal_rows=300) for seed in range(10)]
    assert all(z_scores(one.normal, one.incident).idxmax() != one.root for one in made)
    firsts = [explain(one.normal, one.incident, one.target).ranked[0].series for one in made]
    assert sum(first == one.root for first, one in zip(firsts, made, strict=True)) >= 9


def test_it_tells_when_what_and_by_which_path():
    found = causes(chain(), target="Level")
    assert list(found) == ["series", "score", "start", "reason", "path"]
    assert found["score"].is_monotonic_decreasing and found["score"][0] > 0.9
    assert tuple(found.loc[0, ["series", "start", "path"]]) == (
        "pump",
        410,
        "pump -> flow -> level",
    )
    found = found.set_index("series")
    assert found["reason"]["flow"] == "Moved, but pump can account for that."
    assert found["start"]["flow"] == 411 and pd.isna(found["start"]["other"])


def test_units_and_the_order_of_columns_do_not_matter():
    frame = chain()
    changed = (frame * [1e9, -3, 1e-9, 1]).iloc[:, ::-1]
    assert np.allclose(causes(frame)["score"], causes(changed)["score"], atol=1e-3)


def test_normal_rows_accuse_nobody():
    frame = chain(fault=440)
    result = explain(frame[:400], frame[400:], "level")
    assert result.causes["score"].max() < 0.2 and result.causes["start"].isna().all()
    assert "No series clearly broke" in str(result) and "nothing clearly unusual" in str(result)


@pytest.mark.parametrize("as_index", [False, True])
@pytest.mark.parametrize("moved", ["0D", "400D 7min", "-400D"])
def test_starts_are_times_wherever_the_incident_lies(as_index, moved):
    frame = chain().assign(at=pd.date_range("2024-01-01", periods=440, freq="h"))
    frame.loc[400:, "at"] += pd.Timedelta(moved)
    start, frame = frame["at"][410], frame.set_index("at") if as_index else frame
    found = explain(frame[:400], frame[408:413]).causes
    assert (found["series"][0], found["start"][0]) == ("pump", start)


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (100.0, 97.0, "Became 97, which it had never been."),
        (0.0, np.arange(1.0, 6), "having always been 0."),
        (np.nan, np.arange(1.0, 6), "Appeared, having had no readings before."),
        (np.arange(402) % 7.0, np.nan, "Its readings stopped."),
        ("ok", "jammed", "which it had never been."),
        (False, True, "which it had never been."),
    ],
)
def test_series_that_were_constant_or_absent(before, after, reason):
    frame = chain(407, fault=407).assign(steady=0.1 * 3, never=np.nan)
    frame.loc[405, "steady"] = 0.3
    frame["odd"] = [*np.broadcast_to(before, 402), *np.broadcast_to(after, 5)]
    found = causes(frame)
    assert (found["series"][0], found["start"][0]) == ("odd", 402)
    assert reason in found["reason"][0] and found["start"][1:].isna().all()


def test_one_row_will_do():
    frame = chain()
    assert explain(frame[:410], frame[410:411]).ranked[0].series == "pump"


@pytest.mark.parametrize("target", [None, "alarm"])
def test_a_switch_that_fails_to_change(target):
    step = np.arange(300)
    command = (step % 80 >= 30).astype(int)
    arrived = np.where(step >= 260, 0, np.concatenate([[0, 0], command[:-2]]))
    frame = pd.DataFrame(
        {"alarm": (step >= 278).astype(int), "command": command, "arrived": arrived}
    )
    found = causes(frame, 245, target=target)
    assert (found["series"][0], found["start"][0]) == ("arrived", 272)
    assert found["reason"][0] == "Stayed 0, where command pointed to the opposite."


def test_a_sensor_that_turns_noisy():
    frame = chain(500, fault=500)
    frame.loc[420:, "other"] *= 4
    assert causes(frame)["series"][0] == "other"


@pytest.mark.parametrize("link", [("a", "b"), ("b", "a")])
def test_known_links_settle_what_the_rows_cannot(link):
    errors = np.where(np.arange(405) > 401, np.arange(405.0), 0)
    frame = chain(405).assign(a=errors, b=errors)
    for links in ([link], pd.DataFrame([link], columns=["cause", "effect"])):
        assert causes(frame, links=links)["series"][0] == link[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a, b: explain(a, b, "lvl"), "no column 'lvl'"),
        (lambda a, b: explain(a, b, links=[("pump", "x")]), "no column 'x'"),
        (lambda a, b: explain(a, b, links=["pump"]), "pairs"),
        (lambda a, b: explain(a, b.drop(columns="flow")), "two frames has flow"),
        (lambda a, b: explain(a, b[:0]), "no rows"),
        (lambda a, b: explain(a[:5], b), "there are 5"),
        (lambda a, b: explain(a, b.assign(flow="high")), "numbers in one frame"),
    ],
)
def test_bad_input(call, message):
    frame = chain()
    with pytest.raises(InputError, match=message):
        call(frame[:400], frame[400:])


def test_it_loads_no_engine():
    script = (
        "import sys; from causal_core import explain\n"
        "assert not {'prefect', 'dask', 'pyspark'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_code_for_no_value_in_the_normal_rows_is_one_in_the_incident():
    frame = chain()
    holes = np.arange(len(frame)) % 15 == 0
    coded, empty = (frame.assign(other=frame["other"].mask(holes, x)) for x in (-9999, np.nan))
    pd.testing.assert_frame_equal(causes(coded), causes(empty))
    assert causes(coded)["series"][0] == "pump"


def test_a_wild_reading_beside_a_constant_overflows_nothing():
    frame = chain().assign(setting=1.0)
    frame.loc[410:, "other"] = 2.0**40
    assert causes(frame)["series"][0] == "other"
