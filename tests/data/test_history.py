import pandas as pd
import pytest

from causal_core.data.history import Seen, is_up_to_date, record_changes
from causal_core.data.out_folder import write_folder
from causal_core.errors import InputError


def test_the_log_grows_by_what_came_and_went(tmp_path):
    for key, edges in enumerate([[("a", "b")], [("a", "b")], [("=1+1", "a,b")]]):
        record_changes(str(tmp_path), Seen(str(key), tuple(edges)))
    log = pd.read_csv(tmp_path / "changes.csv").drop(columns="time").to_numpy().tolist()
    assert log == [["came", "a", "b"], ["came", "'=1+1", "a,b"], ["went", "a", "b"]]


@pytest.mark.parametrize("content", [None, b"of another input"])
def test_lost_or_replaced_results_are_not_up_to_date(tmp_path, content):
    out = str(tmp_path)
    record_changes(out, Seen("key", (), write_folder(out, {"report.html": b"1", "run.json": b"1"})))
    assert is_up_to_date(out, "key")
    assert not is_up_to_date(out, "other")
    write_folder(out, {"report.html": content})
    assert not is_up_to_date(out, "key")


def test_a_state_with_no_digests_keeps_its_edges(tmp_path):
    (tmp_path / "watch.json").write_text('{"key":"k","edges":[["a","b"]],"format_version":1}')
    assert not is_up_to_date(str(tmp_path), "k")
    assert record_changes(str(tmp_path), Seen("k", (("a", "b"),))).empty


def test_a_users_own_changes_file_is_left_alone(tmp_path):
    (tmp_path / "changes.csv").write_text("mine")
    with pytest.raises(InputError, match="no watch wrote"):
        is_up_to_date(str(tmp_path), "key")
