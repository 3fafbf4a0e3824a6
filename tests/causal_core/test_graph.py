import subprocess
import sys

import matplotlib
import pandas as pd
import pytest

from tests.data.graphs import HOSTILE_NAMES, full_graph, graph_of, random_graph, same_step_graph

NAMES = ["rain", "river", "pumps", "power"]


@pytest.fixture
def pyplot():
    matplotlib.use("Agg")
    from matplotlib import pyplot

    yield pyplot
    pyplot.close("all")


def test_edges_come_strongest_first():
    edges = graph_of(NAMES, [(2, 3), (0, 1)]).edges
    assert edges[["cause", "effect"]].to_numpy().tolist() == [["pumps", "power"], ["rain", "river"]]


def test_the_summary_shows_edges_in_time_units_and_warnings():
    lines = [" ".join(line.split()) for line in repr(full_graph(NAMES)).splitlines()]
    assert lines[0].startswith("4 arrows and 1 undecided link found among 4 series")
    assert lines[2] == "rain -> river 10 minutes 50% + linear <0.0001"
    assert "pumps -> rain same step 20% <0.0001" in lines
    assert lines[-1] == "Warning: Too few rows for river."


def test_the_summary_says_each_finding_once():
    text = " ".join(repr(same_step_graph()).split())
    assert text.startswith("2 arrows and 1 undecided link found among 5 series")
    assert "river -> pumps same step 35% - nonlinear <0.0001 from the shape of the noise" in text
    assert (
        "pumps and power are linked (same step, 20%); the data do not show which drives which. "
        "Reason: the noise of pumps is Gaussian."
    ) in text
    assert "Something not in the table moves 3 series, price first: price, rain and power." in text
    assert (text.count("->"), text.count("are linked")) == (2, 1)


def test_the_summary_counts_what_it_leaves_out():
    assert "and 25 more; see .edges." in random_graph(10, 30).summary(most=5)


def test_a_name_cannot_steer_the_terminal():
    assert "\x1b" not in repr(full_graph([f"\x1b[2J{name}" for name in NAMES]))


def test_networkx_gets_every_series_and_edge():
    network = graph_of(NAMES, [(0, 1)]).to_networkx()
    assert list(network) == NAMES
    assert list(network.edges) == [("rain", "river")]
    edge = network.edges["rain", "river"]
    assert (edge["lag"], edge["sign"], round(edge["weight"], 2)) == (2, "+", 0.5)


def test_a_truth_may_be_pairs_a_frame_or_a_file(tmp_path):
    graph, pairs = graph_of(["0", "1", "2"], [(0, 1)]), [(0, 1), (1, 2)]
    frame = pd.DataFrame(pairs, columns=["cause", "effect"])
    frame.to_csv(tmp_path / "truth.csv")
    for truth in (pairs, iter(pairs), frame, tmp_path / "truth.csv"):
        metrics = graph.evaluate(truth)
        assert (metrics["precision"], metrics["recall"]) == (1, 0.5)


def test_a_plot_shows_names_as_they_are(pyplot):
    ax = full_graph([*HOSTILE_NAMES[2:], r"$\frac$", "plain"]).plot()
    ax.figure.canvas.draw()
    assert {r"$\frac$", "plain", "10 minutes"} <= {text.get_text() for text in ax.texts}


def test_a_plot_has_a_key_to_undecided_links_and_hidden_drivers(pyplot):
    ax = same_step_graph().plot()
    key = [text.get_text() for text in ax.get_legend().get_texts()]
    assert key[-2:] == ["no head: direction undecided", "hidden driver"]
    assert sum(type(patch).__name__ == "Polygon" for patch in ax.patches) == 2 + 3


def test_a_plot_with_no_edges_fits_the_given_axes(pyplot):
    _, (ax, _) = pyplot.subplots(1, 2)
    assert graph_of(NAMES, []).plot(ax) is ax
    ax.figure.canvas.draw()
    for text, box in zip(ax.texts, ax.patches, strict=True):
        assert text.get_window_extent().width < box.get_window_extent().width


def test_writing_results_loads_no_heavy_library(tmp_path, request):
    program = f"""
import sys
from causal_core.data.results import write_results
from tests.data.graphs import full_graph
write_results(full_graph(), {str(tmp_path)!r}, {{}}, truth=[])
assert not {{"matplotlib", "sklearn", "scipy.stats", "prefect"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=request.config.rootpath)
