"""The commands, flows and deployments of an effect and a forecast."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_core
from tests.causal_core.boost.tables import one_link
from tests.flows.runs import search


@pytest.fixture
def stored(tmp_path):
    frame = one_link()
    frame["mode"] = np.random.default_rng(1).choice(["off", "on"], len(frame))
    frame["c"] += frame["mode"].shift(1) == "on"
    graph = causal_core.discover(frame, 2)
    graph.save(tmp_path / "result.gbc")
    return graph


def same_figures(file, table):
    columns = ["step", "estimate", "low", "high"]
    np.testing.assert_allclose(pd.read_csv(file)[columns], table[columns], atol=1e-9)


def test_the_commands_give_the_librarys_answers(gbcausal, stored, tmp_path):
    done = gbcausal("effect", "result.gbc", "--cause", "A", "--size", "-2", "--out", "out")
    assert "Lowering a by 2 and keeping it there lowers b by" in done.stdout
    same_figures(tmp_path / "out" / "effect.csv", stored.effect("a", -2))

    done = gbcausal(
        "effect", "result.gbc", "--cause", "mode", "--size", "off,on", "--kind", "pulse"
    )
    assert "Switching mode from off to on once raises c" in done.stdout

    held = ["--set", "a=1,2,3", "--set", "mode=on"]
    gbcausal("forecast", "result.gbc", "--steps", "3", *held, "--out", "out", "--direct")
    expected = stored.forecast(3, {"a": [1, 2, 3], "mode": "on"})
    same_figures(tmp_path / "out" / "forecast.csv", expected)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("effect", "result.gbc", "--cause", "nope"), "There is no column 'nope'"),
        (("forecast", "result.gbc", "--set", "a"), "--set takes NAME=VALUE"),
        (("forecast", Path(__file__).parents[1] / "data" / "format_1.gbc"), "run discover again"),
    ],
)
def test_a_question_that_cannot_be_answered_gets_one_sentence(gbcausal, stored, arguments, said):
    done = gbcausal(*arguments, check=False)
    assert done.returncode == 2
    assert said in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_the_flows_show_their_answers(prefect_server, stored, tmp_path):
    from causal_core.flows.answers import effect, forecast

    results, out = str(tmp_path / "result.gbc"), str(tmp_path / "out")
    table = effect(results, "mode", ("off", "on"), out=out)
    same_figures(tmp_path / "out" / "effect.csv", table)
    table = forecast(results, 2, {"a": [1, 2]}, out=out)
    assert table.query("series == 'a'")["estimate"].tolist() == pytest.approx([1, 2])
    pages = search(prefect_server, "artifacts", artifacts={"key": {"any_": ["effect", "forecast"]}})
    shown = {page["key"]: page["data"] for page in pages}
    assert "Switching mode from off to on" in shown["effect"]
    assert "| series | step |" in shown["forecast"]
