import pandas as pd
import pytest

from causal_core.data.history import Seen, last_seen, record_changes
from causal_core.errors import InputError


def test_the_log_grows_by_what_came_and_went(tmp_path):
    out = str(tmp_path)
    (tmp_path / "run.json").write_text("{}")
    for key, edges in enumerate([[("a", "b")], [("a", "b")], [("=1+1", "a,b")]]):
        record_changes(out, last_seen(out), Seen(str(key), tuple(edges)))
    log = pd.read_csv(tmp_path / "changes.csv").drop(columns="time").to_numpy().tolist()
    assert log == [["came", "a", "b"], ["came", "'=1+1", "a,b"], ["went", "a", "b"]]
    assert last_seen(out) == Seen("2", (("=1+1", "a,b"),))


def test_deleted_results_are_not_taken_as_up_to_date(tmp_path):
    record_changes(str(tmp_path), Seen("", ()), Seen("key", (("a", "b"),)))
    assert last_seen(str(tmp_path)) == Seen("", (("a", "b"),))


def test_a_users_own_changes_file_is_left_alone(tmp_path):
    (tmp_path / "changes.csv").write_text("mine")
    with pytest.raises(InputError, match="no watch wrote"):
        last_seen(str(tmp_path))
