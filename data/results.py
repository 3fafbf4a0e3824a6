"""The folder of files that a run leaves behind, and reading a result back."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from causal_core.data.archive import FORMAT_VERSION, json_bytes, pack_graph, unpack_graph
from causal_core.data.files import join_url, write_together
from causal_core.data.spreadsheet import csv_bytes
from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.metrics import evaluate

REPORT = "report.html"
ARCHIVE = "result.gbc"
RUN = "run.json"
_OPTIONAL = ("same_time.csv", "stages.csv")
FILES = ("edges.csv", "tests.csv", *_OPTIONAL, "graph.graphml", REPORT, ARCHIVE, RUN)


def check_out(out_url: str, inputs: Iterable[str] = (), names: Iterable[str] = FILES) -> None:
    """Refuse a folder that cannot be made, or where one of ``names`` would replace an input."""
    fs, path = url_to_fs(out_url)
    for folder in (path, *map(str, PurePosixPath(path).parents[:-1])):
        if fs.exists(folder):
            if fs.isfile(folder):
                raise InputError(f"{folder} is a file; give --out a folder.")
            break
    taken = {_identity(join_url(out_url, name)) for name in names}
    for url in inputs:
        if _identity(url) in taken:
            raise InputError(f"The results would replace {url}; give --out another folder.")


def _identity(url: str) -> str:
    fs, path = url_to_fs(url)
    return os.path.realpath(path) if isinstance(fs, LocalFileSystem) else fs.unstrip_protocol(path)


def write_results(
    graph: Graph,
    out_url: str,
    run: dict[str, Any],
    truth: Sequence[tuple[str, str]] | None = None,
) -> None:
    """Write every result file, or leave the folder as it was. ``run`` goes into run.json."""
    from causal_core.data.graphml import graphml_bytes
    from causal_core.data.report.page import render_report

    tables = {"edges.csv": graph.edges, "tests.csv": graph.tests}
    tables |= {name: getattr(graph, name.removesuffix(".csv")) for name in _OPTIONAL}
    files = {name: csv_bytes(table) for name, table in tables.items() if table is not None}
    files["graph.graphml"] = graphml_bytes(graph)
    source = PurePosixPath(str(run.get("input", "")).partition("?")[0]).name
    files[REPORT] = render_report(graph, truth, source).encode()
    files[ARCHIVE] = pack_graph(graph)
    files[RUN] = json_bytes(_describe_run(graph, run, truth) | {"files": [*files, RUN]})
    stale = dict.fromkeys(_written_earlier(out_url).intersection(_OPTIONAL) - set(files))
    write_together({join_url(out_url, name): content for name, content in (stale | files).items()})


def _written_earlier(out_url: str) -> set[str]:
    """The files that the last run here wrote. Any other is the user's own."""
    fs, path = url_to_fs(join_url(out_url, RUN))
    try:
        return set(json.loads(fs.cat_file(path))["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()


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
    fs, path = url_to_fs(url)
    if fs.isdir(path):
        url, path = join_url(url, ARCHIVE), join_url(path, ARCHIVE)
    try:
        content = fs.cat_file(path)
    except FileNotFoundError:
        raise InputError(f"There is no result at {url}.") from None
    return unpack_graph(content, url)
