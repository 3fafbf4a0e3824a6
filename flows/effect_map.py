"""The flow that maps where an index acts."""

from causal_core.data.field_results import PAGE
from causal_core.fields.mapping import EffectMap
from causal_core.fields.options import FieldOptions, MapSettings
from causal_core.flows.artifacts import paragraphs, publish
from causal_core.flows.map_steps import MapJob, run_map
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import CacheOptions, EngineOptions


@flow("map")
def effect_map(
    file: str | list[str],
    cause: str,
    out: str = OUT,
    given: list[str] | None = None,
    settings: MapSettings = MapSettings(),
    fields: FieldOptions = FieldOptions(),
    table: TableOptions = TableOptions(),
    engine: EngineOptions = EngineOptions(),
    cache: CacheOptions = CacheOptions(),
) -> EffectMap:
    """Map where an index acts, by testing every cell of a field as its effect.

    Args:
        file: The field: NetCDF files, a folder of them, or a Zarr store.
        cause: The index: a file, or the name of a variable, a region, a pattern or a given column.
        out: The folder or URL for the results. In the default one, each run gets its own.
        given: Other indices to allow for, as files or names.
        settings: What to test.
        fields: The regions and levels of the field.
        table: How to read the indices.
        engine: Where the work runs.
        cache: Where finished stages are kept.
    """
    result = run_map(MapJob(file, cause, out, given, settings, fields, table, engine, cache))
    blocks = paragraphs([result.scope, *(note.text for note in result.notes)])
    publish("map", result.headline, blocks, source=file, out=out, page=PAGE)
    return result
