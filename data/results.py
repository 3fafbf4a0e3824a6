"""The folder of files that a run leaves behind, and reading a result back."""

from collections.abc import Sequence
from typing import Any

from causal_core.data.archive import FORMAT_VERSION, json_bytes, pack_graph, unpack_graph
from causal_core.data.field_results import MODES, modes_bytes
from causal_core.data.files import join_url, read_file
from causal_core.data.out_folder import RUN, write_folder
from causal_core.data.spreadsheet import csv_bytes
from causal_core.data.storage import entry_kind, file_name, remote_errors
from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.metrics import evaluate
from causal_core.settings import Settings

REPORT = "report.html"
ARCHIVE = "result.gbc"
_OPTIONAL = ("same_time.csv", "stages.csv", "parts.csv")
# A watch keeps its log in changes.csv, so `Graph.changes` has another name.
_TABLES = ("edges.csv", "links.csv", "drivers.csv", "link_changes.csv", "tests.csv", *_OPTIONAL)
FILES = (*_TABLES, "graph.graphml", REPORT, ARCHIVE, RUN)


def result_files(settings: Settings) -> list[str]:
    """The files that a run with these settings will write."""
    asked = (
        settings.seeks_same_time,
        settings.method.startswith("gbc-"),
        settings.by or settings.window,
    )
    wanted = dict(zip(_OPTIONAL, asked, strict=True))
    return [name for name in FILES if wanted.get(name, True)]


def write_results(
    graph: Graph,
    out_url: str,
    run: dict[str, Any],
    truth: Sequence[tuple[str, str]] | None = None,
) -> dict[str, str]:
    """Write every result file, or leave the folder as it was, and return the files' digests.

    ``run`` goes into run.json.
    """
    from causal_core.data.graphml import graphml_bytes
    from causal_core.data.report.page import render_report

    tables = {
        name: getattr(graph, name.removesuffix(".csv").removeprefix("link_")) for name in _TABLES
    }
    files = {name: csv_bytes(table) for name, table in tables.items() if table is not None}
    files["graph.graphml"] = graphml_bytes(graph)
    files[REPORT] = render_report(graph, truth, file_name(run.get("input", ""))).encode()
    if graph.patterns:
        files[MODES] = modes_bytes(graph.patterns)
    files[ARCHIVE] = pack_graph(graph)
    files[RUN] = json_bytes(_describe_run(graph, run, truth) | {"files": [*files, RUN]})
    return write_folder(out_url, {**dict.fromkeys([*_OPTIONAL, MODES]), **files})


def _describe_run(
    graph: Graph, run: dict[str, Any], truth: Sequence[tuple[str, str]] | None
) -> dict[str, Any]:
    record = {
        "format_version": FORMAT_VERSION,
        **run,
        "settings": graph.settings,
        "series": graph.names,
        "rows": graph.n_rows,
        "max_lag": graph.max_lag,
        "step": graph.step,
        "verdicts": graph.tests["verdict"].value_counts().to_dict(),
        "notes": graph.notes,
    }
    if truth is not None:
        record["metrics"] = evaluate(graph.tests, truth)
    return record


def read_results(url: str) -> Graph:
    """The graph in a folder of results, or in a file that `Graph.save` wrote."""
    with remote_errors("read the result", url):
        if entry_kind(url) == "directory":
            url = join_url(url, ARCHIVE)
        content = read_file(url)
    if content is None:
        raise InputError(f"There is no result at {url}.")
    return unpack_graph(content, url)
