"""Any supported file as a typed frame."""

import fsspec
import pandas as pd

from causal_core.errors import InputError


def list_files(url: str) -> list[str]:
    """The files that make up the input, as URLs."""
    fs, path = fsspec.url_to_fs(url)
    if not fs.exists(path):
        raise InputError(f"There is no file or folder {url}.")
    return [fs.unstrip_protocol(found) for found in fs.find(path)]


def read_frame(url: str) -> pd.DataFrame:
    parts = [
        pd.read_parquet(file) if file.endswith(".parquet") else pd.read_csv(file)
        for file in list_files(url)
    ]
    return pd.concat(parts, ignore_index=True)
