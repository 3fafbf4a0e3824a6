import os
import shutil

import pytest

from causal_core.data import fingerprint
from causal_core.data.fingerprint import InputChangedError, take_snapshot


def digest(path):
    return take_snapshot(str(path)).fingerprint()


def test_any_changed_byte_shows_whatever_the_size_and_date(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_BLOCK_BYTES", 2)
    monkeypatch.setattr(fingerprint, "_PIECE_BYTES", 4)
    file, digests = tmp_path / "table.csv", set()
    for at in range(11):
        file.write_text("0" * at + "1" + "0" * (10 - at))
        os.utime(file, (1, 1))
        digests.add(digest(file))
    assert len(digests) == 11


def test_a_copy_elsewhere_has_the_same_fingerprint(tmp_path):
    (tmp_path / "here").mkdir()
    for name in ("a.csv", "b.csv"):
        (tmp_path / "here" / name).write_text(f"x,y\n1,{name}\n")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    assert digest(tmp_path / "here") == digest(tmp_path / "there")
    renamed = (tmp_path / "there" / "a.csv").rename(tmp_path / "renamed.csv")
    assert digest(renamed) == digest(tmp_path / "here" / "a.csv")


@pytest.mark.parametrize(
    ("given", "files"),
    [
        ("", ["site={}/x.csv"]),
        ("", ["{}.csv"]),
        ("", ["site={}/x.csv", "site={}/y.csv"]),
        ("*/*.csv", ["site={}/x.csv", "site={}/y.csv"]),
    ],
)
def test_a_path_that_can_become_a_column_counts(tmp_path, given, files):
    digests = set()
    for site in ("Ulm", "Bonn"):
        for name in files:
            file = tmp_path / "in" / name.format(site)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("x,y\n1,2\n")
        digests.add(digest(tmp_path / "in" / given))
        shutil.rmtree(tmp_path / "in")
    assert len(digests) == 2


def test_a_file_that_joins_a_folder_spoils_only_a_listing(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("x,y\n1,2\n")
    snapshot = take_snapshot(str(tmp_path))
    (tmp_path / "c.csv").write_text("x,y\n1,2\n")
    snapshot.confirm()
    with pytest.raises(InputChangedError):
        snapshot.confirm(no_new_files=True)
    (tmp_path / "a.csv").unlink()
    with pytest.raises(InputChangedError, match="changed while it was being read"):
        snapshot.confirm()
