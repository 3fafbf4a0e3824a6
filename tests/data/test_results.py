import io
import json
import resource
import zipfile
from dataclasses import fields, replace
from pathlib import Path
from uuid import uuid4

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causal_core
from causal_core.data.archive import pack_graph, unpack_graph
from causal_core.data.out_folder import MANIFEST
from causal_core.data.packing import pack
from causal_core.data.results import FILES, result_files, write_results
from causal_core.data.synthetic.systems import make_system
from causal_core.errors import InputError
from causal_core.graph import TEST_COLUMNS
from tests.data.graphs import HOSTILE_NAMES, ODD_NAMES, full_graph, graph_of, same_step_graph


def assert_same(one, other):
    for field in fields(one):
        a, b = getattr(one, field.name), getattr(other, field.name)
        if isinstance(a, pd.DataFrame):
            pd.testing.assert_frame_equal(a, b, check_exact=True)
        elif field.name == "model":
            assert pack(a) == pack(b)
        else:
            assert a == b


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != MANIFEST}


@pytest.mark.parametrize(
    "graph", [full_graph(), graph_of(["a", "b"], [], step=None)], ids=["full", "bare"]
)
def test_a_result_comes_back_exactly(graph, tmp_path):
    graph.save(tmp_path / "saved.gbc")
    assert_same(graph, causal_core.load(tmp_path / "saved.gbc"))
    for folder in (str(tmp_path / "out"), f"memory://{uuid4().hex}"):
        write_results(graph, folder, {})
        assert_same(graph, causal_core.load(folder))


@pytest.mark.parametrize("method", ["boost", "var", "gbc-linear"])
def test_every_methods_result_comes_back_exactly(method, tmp_path):
    graph = causal_core.discover(make_system("linear").frame(500), 2, method=method)
    assert_same(graph, unpack_graph(pack_graph(graph), "result"))
    assert set(write_results(graph, str(tmp_path), {})) == set(result_files(graph.settings))


def test_a_result_of_format_1_still_opens():
    graph = causal_core.load(Path(__file__).with_name("format_1.gbc"))
    assert graph.names == ODD_NAMES
    assert graph.edges.loc[0, ["cause", "effect", "lag_time"]].tolist() == ["NA", "1", "10 minutes"]
    assert (graph.settings.alpha, graph.settings.published.orders) == (0.01, 3)
    assert graph.step.describe(2) == "10 minutes"
    assert [note.topic for note in graph.warnings] == ["few-rows"]
    tables = (graph.tests, graph.lag_profiles, graph.curves, graph.same_time, graph.stages)
    assert list(map(len, tables)) == [72, 24, 168, 2, 2]
    assert graph.model is None
    assert graph.drivers.empty
    assert graph.links["direction"].value_counts().to_dict() == {
        "a->b": 8,
        "b->a": 1,
        "undecided": 1,
    }
    assert tuple(graph.tests) == TEST_COLUMNS
    assert_same(graph, unpack_graph(pack_graph(graph), "result"))


def test_a_result_of_format_2_still_opens_and_runs():
    graph = causal_core.load(Path(__file__).with_name("format_2.gbc"))
    paths = graph.model.simulate(3, seed=1)
    assert graph.names == tuple(paths)
    assert graph.edges["partner"].any()
    np.testing.assert_allclose(paths["heat"][0], [0.76333, 0.42747, -0.03999], atol=1e-5)


def test_a_newer_format_is_refused():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("result.json", '{"format_version": 99}')
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        unpack_graph(content.getvalue(), "result")


def test_damage_never_gives_another_result():
    graph = full_graph()
    content = pack_graph(graph)
    for at in np.linspace(0, len(content) - 1, 60).astype(int):
        with pytest.raises(InputError, match="damaged"):
            unpack_graph(content[:at], "result")
        try:
            flipped = unpack_graph(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :], "")
        except InputError:
            continue
        assert_same(graph, flipped)


def test_a_folder_with_no_result_is_named(tmp_path):
    with pytest.raises(InputError, match="no result at"):
        causal_core.load(tmp_path)


def test_run_json_is_strict_and_complete(tmp_path):
    run = {"engine": "dask", "test_lists": {"total": np.int64(2)}, "table": {"missing": [np.nan]}}
    write_results(graph_of(["a", "b"], []), str(tmp_path), run, truth=[("a", "b")])
    record = json.loads((tmp_path / "run.json").read_text(), parse_constant=pytest.fail)
    assert (record["format_version"], record["engine"]) == (3, "dask")
    assert record["test_lists"] == {"total": 2}
    assert record["settings"]["max_lag"] == 3
    assert (record["metrics"]["precision"], record["metrics"]["recall"]) == (None, 0)


def test_the_csv_files_hold_the_tables(tmp_path):
    graph = full_graph(["a", "b", "c", "d"])
    write_results(graph, str(tmp_path), {})
    assert set(contents(tmp_path)) == set(FILES) - {"parts.csv"}
    for name in ("edges", "links", "drivers", "tests", "same_time"):
        table = pd.read_csv(tmp_path / f"{name}.csv")
        expected = getattr(graph, name).replace("", np.nan)
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=1e-9, atol=0)


def test_links_and_drivers_are_written_even_if_there_are_none(tmp_path):
    write_results(graph_of(["a", "b"], []), str(tmp_path), {})
    assert (tmp_path / "links.csv").read_text() == "a,b,lag,strength,direction,reason,stability\n"
    assert (tmp_path / "drivers.csv").read_text() == "driver,series,lag,strength\n"


def test_graphml_holds_the_arrows_only(tmp_path):
    write_results(same_step_graph(), str(tmp_path), {})
    lags = nx.get_edge_attributes(nx.read_graphml(tmp_path / "graph.graphml"), "lag")
    assert lags == {("rain", "river"): 2, ("river", "pumps"): 0}


def test_graphml_keeps_names_as_text(tmp_path):
    names = (*HOSTILE_NAMES, *ODD_NAMES)
    write_results(full_graph((*names, "bell\x07")), str(tmp_path), {})
    network = nx.read_graphml(tmp_path / "graph.graphml")
    assert list(nx.topological_sort(network)) == [*names, r"bell\x07"]
    assert network.edges[names[:2]]["lag"] == 2


def test_files_of_an_earlier_run_do_not_linger(tmp_path):
    write_results(full_graph(), str(tmp_path), {})
    write_results(replace(full_graph(), same_time=None, stages=None), str(tmp_path), {})
    assert set(contents(tmp_path)) == set(FILES) - {"same_time.csv", "stages.csv", "parts.csv"}


def test_a_users_own_file_is_not_taken_for_a_stale_one(tmp_path):
    (tmp_path / "stages.csv").write_text("mine")
    for _ in range(2):
        write_results(graph_of(["a", "b"], []), str(tmp_path), {})
    assert (tmp_path / "stages.csv").read_text() == "mine"


def test_running_out_of_room_leaves_the_earlier_results(tmp_path):
    write_results(full_graph(), str(tmp_path), {})
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    # Room for the tables, but not for the report.
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_results(graph_of(["a", "b"], [(0, 1)]), str(tmp_path), {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before
