"""NetCDF: the variables that run along a time axis."""

from causal_core.data.readers.parts import HeldPart, Opened, reading
from causal_core.data.storage import file_name, filesystem
from causal_core.errors import InputError
from causal_core.tables.options import TableOptions
from causal_core.tables.variables import along_time
from causal_core.tables.width import head_of_frame


def open_netcdf(url: str, options: TableOptions) -> Opened:
    try:
        import netCDF4  # noqa: F401
        import xarray
    except ImportError:
        raise InputError("NetCDF files need an extra: pip install 'gbcausal[netcdf]'.") from None
    fs, path = filesystem(url)
    with reading(url, "a NetCDF file"):
        content = path if "local" in fs.protocol else fs.cat_file(path)
        with xarray.open_dataset(content, engine="netcdf4", decode_times=False) as dataset:
            frame, notes = along_time(dataset, file_name(url), options)
    return Opened([HeldPart(url, frame)], notes, head_of_frame(frame))
