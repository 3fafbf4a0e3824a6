import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from causal_core.data import leases
from causal_core.data.files import list_folder, read_file, write_atomically
from causal_core.data.out_folder import MANIFEST, check_out, write_folder
from causal_core.errors import InputError


@pytest.fixture(params=["local", "memory"])
def out(request, tmp_path):
    return f"{tmp_path}/new [1]" if request.param == "local" else f"memory://{uuid4().hex}"


def contents(out):
    return {name: read_file(f"{out}/{name}") for name in list_folder(out) - {MANIFEST}}


@pytest.mark.parametrize("earlier_run", [False, True])
def test_a_users_own_or_edited_file_is_never_replaced(out, earlier_run):
    if earlier_run:
        write_folder(out, {"a.csv": b"1", "b.csv": b"1"})
    write_atomically(f"{out}/b.csv", b"mine")
    before = contents(out)
    with pytest.raises(InputError, match=r"holds b\.csv, which gbcausal did not write"):
        check_out(out, ["a.csv", "b.csv"])
    with pytest.raises(InputError, match=r"holds b\.csv"):
        write_folder(out, {"a.csv": b"2", "b.csv": b"2"})
    assert contents(out) == before
    write_folder(out, {"a.csv": b"2", "b.csv": None})
    assert contents(out) == {"a.csv": b"2", "b.csv": b"mine"}


def test_commands_share_a_folder_and_each_replaces_its_own(out):
    for content in (b"1", b"2"):
        write_folder(out, {"edges.csv": content})
        write_folder(out, {"directions.csv": content})
    assert contents(out) == {"edges.csv": b"2", "directions.csv": b"2"}


def test_results_with_no_manifest_are_known_by_their_record_or_page(out):
    record = {"format_version": 1, "settings": {}, "files": ["edges.csv", "run.json"]}
    found = {"run.json": json.dumps(record), "edges.csv": "1", "tests.csv": "mine"}
    found |= {"directions.html": "<title>Pairs · gbcausal</title>", "directions.csv": "1"}
    for name, text in found.items():
        write_atomically(f"{out}/{name}", text.encode())
    write_folder(out, {"directions.csv": b"2", "directions.html": b"2"})
    write_folder(out, {"edges.csv": b"2", "run.json": b"2"})
    with pytest.raises(InputError, match=r"holds tests\.csv"):
        check_out(out, found)


def test_another_programs_record_vouches_for_nothing(out):
    write_atomically(f"{out}/run.json", b'{"files": ["run.json"]}')
    with pytest.raises(InputError, match=r"holds run\.json"):
        check_out(out, ["run.json"])


def test_writers_at_once_never_leave_a_mix(out):
    names = [f"{at}.csv" for at in range(20)]

    def write(writer):
        for _ in range(3):
            check_out(out, names)
            write_folder(out, dict.fromkeys(names, bytes([writer])))
            with leases.sole_writer(out):
                assert len({read_file(f"{out}/{name}") for name in names}) == 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert set(contents(out)) == set(names)


def test_a_folder_that_a_run_was_killed_in_is_mended(tmp_path, monkeypatch):
    out = str(tmp_path)
    write_folder(out, {"a": b"1", "b": b"1"})
    script = f"""
import os
from fsspec.implementations.local import LocalFileSystem
from causal_core.data.out_folder import write_folder
move = LocalFileSystem.mv
LocalFileSystem.mv = lambda fs, old, new: os._exit(9) if new[-2:] == "/b" else move(fs, old, new)
write_folder({out!r}, dict(a=b"2", b=b"2"))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert [(tmp_path / name).read_text() for name in "ab"] == ["2", "1"]
    monkeypatch.setattr(leases, "_DEAD_SECONDS", 0.2)
    write_folder(out, {"a": b"3", "b": b"3"})
    assert [(tmp_path / name).read_text() for name in "ab"] == ["3", "3"]


def test_results_may_not_replace_an_input(tmp_path):
    write_folder(str(tmp_path), {"tests.csv": b"a,b\n"})
    (tmp_path / "link").symlink_to(tmp_path)
    check_out(str(tmp_path), ["tests.csv"], [str(tmp_path / "data.csv")])
    with pytest.raises(InputError, match="would replace"):
        check_out(str(tmp_path / "link"), ["tests.csv"], [(tmp_path / "tests.csv").as_uri()])
    with pytest.raises(InputError, match="is a file"):
        check_out(str(tmp_path / "tests.csv" / "out"), [])
