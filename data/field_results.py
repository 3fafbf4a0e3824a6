"""What fields leave behind: their patterns and maps as NetCDF, and a page with the maps."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from causal_core.data.out_folder import write_folder
from causal_core.fields.mapping import EffectMap
from causal_core.fields.modes import Modes, modes_dataset

MODES, MAP, PAGE = "modes.nc", "map.nc", "map.html"


def modes_bytes(patterns: Sequence[Modes]) -> bytes:
    return _netcdf_bytes(modes_dataset(patterns))


def write_map(result: EffectMap, out: str, source: str) -> None:
    from causal_core.data.report.fields import map_page

    page = map_page(result, source).encode()
    write_folder(out, {MAP: _netcdf_bytes(result.to_xarray()), PAGE: page})


def _netcdf_bytes(dataset: Any) -> bytes:
    """CF allows no missing value in a coordinate that is a dimension."""
    plain = {dim: {"_FillValue": None} for dim in dataset.dims if dim in dataset.coords}
    with TemporaryDirectory(prefix="gbcausal-") as folder:
        path = Path(folder, "draft.nc")
        dataset.to_netcdf(path, engine="netcdf4", encoding=plain)
        return path.read_bytes()
