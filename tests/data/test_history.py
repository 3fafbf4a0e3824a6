import numpy as np
import pandas as pd
import pytest

from causal_core import discover
from causal_core.data.history import describe_changes, is_up_to_date, record_changes
from causal_core.data.out_folder import write_folder
from causal_core.errors import InputError
from tests.causal_core.boost.tables import edges, one_link


def look(out, frame, **settings):
    changes = record_changes(str(out), "key", discover(frame, 1, **settings), {})
    return changes.to_numpy()[:, 1:].tolist()


def test_the_log_grows_by_what_came_and_went(tmp_path):
    linked = one_link()
    for frame in (linked, linked, linked.set_axis(["=1+1", "a,b", "c", "a", "b"], axis=1)):
        look(tmp_path, frame)
    log = pd.read_csv(tmp_path / "changes.csv").drop(columns="time").to_numpy().tolist()
    assert log == [["came", "a", "b"], ["came", "'=1+1", "a,b"], ["went", "a", "b"]]


@pytest.mark.parametrize("method", ["boost", "var"])
def test_a_borderline_link_does_not_come_and_go(tmp_path, method):
    frame = one_link(rows=7000, shape=lambda x: 0.085 * x)[["a", "b", "c"]]
    windows = [frame[start : start + 700] for start in range(0, 6300, 350)]
    passes = [("a", "b") in edges(discover(each, 1, method=method)) for each in windows]
    assert np.count_nonzero(np.diff(passes)) >= 4
    assert sum(len(look(tmp_path, each, method=method)) for each in windows) <= 1


def test_a_link_goes_when_it_ends_though_the_whole_table_still_shows_it(tmp_path):
    frame = one_link(rows=3000, shape=lambda x: 0.5 * x * (np.arange(len(x)) < 2000))
    assert look(tmp_path, frame[:2000]) == [["came", "a", "b"]]
    assert look(tmp_path, frame[:2500]) == [["went", "a", "b"]]
    assert edges(discover(frame, 1)) == {("a", "b")}
    assert look(tmp_path, frame) == []


def test_an_undecided_link_gains_a_direction_once(tmp_path):
    frame = one_link(shape=lambda x: 0 * x, memory=0)
    alone = frame.copy()
    frame["b"] += frame["a"]
    assert look(tmp_path, frame) == [["linked", "a", "b"]]
    assert look(tmp_path, frame, exogenous="a") == [["decided", "a", "b"]]
    assert look(tmp_path, frame) == []
    assert look(tmp_path, alone) == [["went", "a", "b"]]
    said = describe_changes(pd.DataFrame({"change": ["decided", "linked"]}))
    assert said.endswith("0 went; 1 gained a direction. Undecided links: 1 came, 0 went.")


@pytest.mark.parametrize("content", [None, b"of another input"])
def test_lost_or_replaced_results_are_not_up_to_date(tmp_path, content):
    out = str(tmp_path)
    files = write_folder(out, {"report.html": b"1", "run.json": b"1"})
    record_changes(out, "key", discover(one_link(), 1), files)
    assert is_up_to_date(out, "key")
    assert not is_up_to_date(out, "other")
    write_folder(out, {"report.html": content})
    assert not is_up_to_date(out, "key")


def test_a_state_with_no_digests_keeps_its_edges(tmp_path):
    (tmp_path / "watch.json").write_text('{"key":"k","edges":[["a","b"]],"format_version":1}')
    assert not is_up_to_date(str(tmp_path), "k")
    assert look(tmp_path, one_link()) == []


def test_a_users_own_changes_file_is_left_alone(tmp_path):
    (tmp_path / "changes.csv").write_text("mine")
    with pytest.raises(InputError, match="no watch wrote"):
        is_up_to_date(str(tmp_path), "key")
