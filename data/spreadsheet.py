"""CSV files that are safe to open in a spreadsheet."""

import re

import pandas as pd
import pyarrow as pa
from pyarrow import csv

# A sign by itself is no formula. Apostrophes in front match too, so that no two texts end up alike.
_FORMULA = re.compile(r"'*(\s*[=+\-@].|[\t\r])", re.DOTALL)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def as_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if _FORMULA.match(text) else text


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV, with numbers in full and an empty cell for a missing value."""
    header = [as_text(str(name)) for name in frame.columns]
    columns, texts = [], list(header)
    for _, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            columns.append(pa.array(column, from_pandas=True))
        else:
            codes, values = pd.factorize(column)
            distinct = [as_text(str(value)) for value in values.tolist()]
            columns.append(pa.array(distinct, pa.string()).take(pa.array(codes, mask=codes < 0)))
            texts += distinct
    # Arrow quotes either all text or none of it.
    quoting = "needed" if any(map(_NEEDS_QUOTES.search, texts)) else "none"
    options = csv.WriteOptions(include_header=False, quoting_style=quoting)
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table([[name] for name in header], names=header), sink, options)
    csv.write_csv(pa.table(columns, names=header), sink, options)
    return sink.getvalue().to_pybytes()
