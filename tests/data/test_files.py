from uuid import uuid4

import fsspec
import pytest

from causal_core.data.files import atomic_writer, write_atomically, write_together


@pytest.fixture(params=["local", "memory"])
def folder(request, tmp_path):
    return f"{tmp_path}/new [1]" if request.param == "local" else f"memory://{uuid4().hex}"


def contents(folder):
    fs, path = fsspec.url_to_fs(folder)
    return {file.rpartition("/")[2]: fs.cat_file(file) for file in fs.find(path)}


def test_a_file_is_replaced_only_when_the_new_one_is_whole(folder):
    write_atomically(f"{folder}/a", b"old")
    with atomic_writer(f"{folder}/a") as file:
        file.write(b"new")
        assert contents(folder)["a"] == b"old"
    assert contents(folder) == {"a": b"new"}


def test_an_interrupted_write_leaves_nothing(folder):
    write_atomically(f"{folder}/a", b"old")
    with pytest.raises(KeyboardInterrupt), atomic_writer(f"{folder}/a") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(folder) == {"a": b"old"}


def test_files_change_together_or_not_at_all(folder):
    write_together({f"{folder}/a": b"1", f"{folder}/b": b"2", f"{folder}/c/inside": b"3"})
    before = contents(folder)
    with pytest.raises(IsADirectoryError):
        write_together({f"{folder}/c": b"6", f"{folder}/b": None, f"{folder}/a": b"4"})
    assert contents(folder) == before
    write_together({f"{folder}/a": b"4", f"{folder}/b": None, f"{folder}/absent": None})
    assert contents(folder) == {"a": b"4", "inside": b"3"}
