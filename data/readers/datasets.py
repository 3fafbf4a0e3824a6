"""Which of an input's files hold fields, and those opened."""

import posixpath
from collections.abc import Iterator
from typing import Any

from causal_core.data.fingerprint import Snapshot
from causal_core.data.readers.files import ZARR_MARKS, is_netcdf, titles
from causal_core.data.readers.netcdf import open_dataset
from causal_core.data.readers.parts import reading
from causal_core.data.storage import file_name, filesystem
from causal_core.fields.finding import Contents, find_fields, holds_fields
from causal_core.fields.options import FieldOptions
from causal_core.tables.options import TableOptions


def split_input(
    snapshot: Snapshot, table: TableOptions, options: FieldOptions, always: bool
) -> tuple[Contents | None, list[str]]:
    """The Zarr stores and the NetCDF files with fields, if any, and the URLs of the other files."""
    marks = [file for file in snapshot.files if file_name(file) in ZARR_MARKS]
    folders = {posixpath.dirname(filesystem(file)[1]) for file in marks}
    stores = [url for url in snapshot.urls if filesystem(url)[1] in folders]
    within = tuple(f"{filesystem(url)[1]}/" for url in stores)
    files = [f for f in snapshot.files if not (stores and filesystem(f)[1].startswith(within))]
    urls, others = [*stores, *files], []

    def datasets() -> Iterator[tuple[str, Any]]:
        for url, title in zip(urls, titles([url.rstrip("/") for url in urls]), strict=True):
            fs, path = filesystem(url)
            if url not in stores and is_netcdf(url) and urls[1:] and not fs.size(path):
                continue  # It is only just being written.
            if url in stores or is_netcdf(url):
                dataset = open_dataset(url, zarr=url in stores)
                with reading(url, "NetCDF or Zarr"):
                    gridded = url in stores or holds_fields(dataset, title, table, always)
                if gridded:
                    yield title, dataset
                    continue
                dataset.close()
            others.append(url)

    contents = find_fields(datasets(), table, options, always)
    return contents if contents.fields or stores else None, others
