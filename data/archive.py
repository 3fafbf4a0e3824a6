"""A whole result in one file: a ZIP archive of a JSON header, Parquet tables and the model."""

import io
import zipfile
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from causal_core.data.packing import pack, unpack
from causal_core.errors import InputError
from causal_core.fields.modes import Modes
from causal_core.graph import Graph
from causal_core.notes import Note
from causal_core.settings import Settings
from causal_core.tables.rows import TimeStep

if TYPE_CHECKING:
    from causal_core.boost.model import FittedModel

FORMAT_VERSION = 3

_HEADER = "result.json"
_MODEL, _PATTERNS = "model.msgpack", "patterns.msgpack"
_TABLES = (
    "tests",
    "lag_profiles",
    "curves",
    "same_time",
    "stages",
    "drivers",
    "changes",
    "timeline",
    "parts",
)
_FIELDS = ("names", "settings", "max_lag", "n_rows", "step", "notes")


@dataclass
class _Versioned:
    format_version: int


@dataclass
class _Header(_Versioned):
    tables: list[str]
    names: tuple[str, ...]
    settings: Settings
    max_lag: int
    n_rows: int
    step: TimeStep | None
    notes: tuple[Note, ...]
    has_model: bool = False


def json_bytes(value: object) -> bytes:
    """Strict, indented JSON, with null for a number that is not finite."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=_plain_value)) + b"\n"


def _plain_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def pack_graph(graph: Graph) -> bytes:
    """The same graph always gives the same bytes."""
    tables = [name for name in _TABLES if getattr(graph, name) is not None]
    fields = {name: getattr(graph, name) for name in _FIELDS}
    header = _Header(FORMAT_VERSION, tables, **fields, has_model=graph.model is not None)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json_bytes(header))
        for name in tables:
            archive.writestr(zipfile.ZipInfo(f"{name}.parquet"), _pack_table(getattr(graph, name)))
        if graph.model is not None:
            archive.writestr(zipfile.ZipInfo(_MODEL), pack(graph.model), zipfile.ZIP_DEFLATED, 1)
        if graph.patterns:
            archive.writestr(zipfile.ZipInfo(_PATTERNS), pack(graph.patterns))
    return content.getvalue()


def unpack_graph(content: bytes, source: str) -> Graph:
    """The graph that `pack_graph` stored. ``source`` names the file in messages."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            text = archive.read(_HEADER)
            version = msgspec.json.decode(text, type=_Versioned).format_version
            if version <= FORMAT_VERSION:
                header = msgspec.json.decode(text, type=_Header)
                tables = {
                    name: _unpack_table(archive.read(f"{name}.parquet")) for name in header.tables
                }
                if version == 1:  # It names no partners, and holds no model.
                    tables["tests"] = tables["tests"].assign(partner="").astype({"partner": "str"})
                if version < 3:
                    tables["tests"] = tables["tests"].assign(stability=np.nan)
                model = _unpack_model(archive.read(_MODEL)) if header.has_model else None
                fields = {name: getattr(header, name) for name in _FIELDS}
                if _PATTERNS in archive.namelist():
                    fields["patterns"] = unpack(archive.read(_PATTERNS), tuple[Modes, ...])
                return Graph(**tables, **fields, model=model)
    # Between them, zipfile, msgspec and Arrow answer damage with a dozen unrelated exceptions.
    except Exception as error:
        raise InputError(
            f"{source} is damaged or is not a gbcausal result; run the analysis again."
        ) from error
    raise InputError(
        f"{source} has format {version}, and this gbcausal reads up to {FORMAT_VERSION}; "
        "upgrade gbcausal to open it."
    )


def _unpack_model(content: bytes) -> "FittedModel":
    from causal_core.boost.model import FittedModel

    return unpack(content, FittedModel)


def _pack_table(frame: pd.DataFrame) -> bytes:
    sink = pa.BufferOutputStream()
    repeating = [name for name, dtype in frame.dtypes.items() if dtype.kind != "f"]
    parquet.write_table(pa.Table.from_pandas(frame), sink, use_dictionary=repeating)
    return sink.getvalue().to_pybytes()


def _unpack_table(content: bytes) -> pd.DataFrame:
    return parquet.ParquetFile(pa.BufferReader(content)).read().to_pandas()
