"""NetCDF files and Zarr stores: opened lazily, and read as the variables along a time axis."""

import warnings
from importlib.util import find_spec
from typing import Any

from causal_core.data.readers.parts import HeldPart, Opened, reading
from causal_core.data.storage import compression, file_name, filesystem, is_local, open_file
from causal_core.errors import InputError
from causal_core.tables.options import TableOptions
from causal_core.tables.variables import along_time
from causal_core.tables.width import head_of_frame

_PACKAGES = ("xarray", "netCDF4")
_REMOTE_BLOCK_BYTES = 1 << 20


def open_dataset(url: str, zarr: bool = False) -> Any:
    """Times stay numbers, and values are read only when they are asked for.

    A remote file of the classic format, or a compressed one, cannot be read in parts and is held.
    """
    fs, path = filesystem(url)
    lazily = {"decode_times": False, "decode_timedelta": False, "cache": False}
    # xarray warns of all that it mends, such as two values for missing data.
    with reading(url, "NetCDF or Zarr", KeyError), warnings.catch_warnings(action="ignore"):
        if zarr:
            return _xarray("zarr").open_dataset(
                path if is_local(url) else url, engine="zarr", **lazily
            )
        if compression(url):
            with open_file(url) as file:
                return _xarray().open_dataset(file.read(), engine="netcdf4", **lazily)
        if is_local(url):
            return _xarray().open_dataset(path, engine="netcdf4", **lazily)
        if fs.cat_file(path, 0, 3) == b"CDF":
            return _xarray().open_dataset(fs.cat_file(path), engine="netcdf4", **lazily)
        file = fs.open(path, "rb", block_size=_REMOTE_BLOCK_BYTES)
        if not find_spec("h5py"):
            raise InputError("Remote NetCDF-4 needs h5py: install it, or download the file.")
        return _xarray("h5netcdf").open_dataset(file, engine="h5netcdf", **lazily)


def _xarray(*packages: str) -> Any:
    if not all(map(find_spec, (*_PACKAGES, *packages))):
        raise InputError("NetCDF and Zarr need an extra: pip install 'gbcausal[netcdf]'.")
    import xarray

    return xarray


def open_netcdf(url: str, options: TableOptions) -> Opened:
    with open_dataset(url) as dataset, reading(url, "a NetCDF file"):
        frame, notes = along_time(dataset, file_name(url), options)
    return Opened([HeldPart(url, frame)], notes, head_of_frame(frame))
