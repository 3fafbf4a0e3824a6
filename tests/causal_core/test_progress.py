import re

import pytest

import causal_core
from causal_core import progress
from causal_core.data.synthetic.systems import make_system


@pytest.fixture
def frame():
    return make_system("linear").frame(300)


def test_a_short_call_says_nothing(frame, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 3600)
    causal_core.discover(frame, 1)
    assert capsys.readouterr() == ("", "")


def test_a_long_call_tells_how_far_it_is(frame, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    causal_core.discover(frame, 1)
    out, err = capsys.readouterr()
    assert not out
    assert re.match(r"gbcausal: \w+, 1 of \d+ \(\d+ s\)\n", err)


def test_it_can_be_silenced(frame, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("GBCAUSAL_QUIET", "1")
    causal_core.discover(frame, 1)
    assert capsys.readouterr() == ("", "")


def test_lines_grow_rarer_and_end_with_the_call(capsys, monkeypatch):
    clock = iter(range(10_000))
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    with progress.reporting():
        assert sum(progress.counted("Series", range(1000), 1000)) == 499_500
    list(progress.counted("Later", range(1000), 1000))
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == [
        "gbcausal: Series, 5 of 1,000 (5 s)",
        "gbcausal: Series, 10 of 1,000 (10 s)",
    ]
    assert len(lines) < 50
    assert all("Series" in line for line in lines)
