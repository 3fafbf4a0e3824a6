import re
from pathlib import Path

import pytest

from causal_core.data.readers.source import open_source
from causal_core.errors import InputError
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Span

SAVED = Path(__file__).parent / "saved"


def read(path, **options):
    urls = list(map(str, path)) if isinstance(path, list) else str(path)
    source = open_source(urls, TableOptions(**options))
    layout = source.layout()
    return layout, source.read(Span(0, layout.n_rows))


def follow_advice(data, read=read):
    """Read it again, with the option that its refusal gives as an example."""
    with pytest.raises(InputError) as refusal:
        read(data)
    option, value = re.search(r"such as --([\w-]+) ([^)]+)\)", str(refusal.value)).groups()
    return read(data, **{option.replace("-", "_"): value})
