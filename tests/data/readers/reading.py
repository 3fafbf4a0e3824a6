from causal_core.data.readers.source import open_source
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import Span


def read(path, **options):
    source = open_source(str(path), TableOptions(**options))
    layout = source.layout()
    return layout, source.read(Span(0, layout.n_rows))
