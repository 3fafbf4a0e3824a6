"""The series that stand for a field, with their patterns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_core.fields.grid import Grid
from causal_core.fields.options import Region


@dataclass(frozen=True)
class Mode:
    """A pattern with its ``share`` of the field's variance, or the mean over a ``region``."""

    name: str
    north: float
    east: float
    share: float | None = None
    region: Region | None = None


@dataclass(frozen=True, eq=False)
class Modes:
    """One field's modes. ``series`` has a column for each time, and ``patterns`` for each cell.

    A pattern is the cells' change, in ``units``, for one standard deviation of its series.
    """

    field: str
    units: str
    grid: Grid
    modes: tuple[Mode, ...]
    times: np.ndarray
    series: np.ndarray
    patterns: np.ndarray

    @property
    def names(self) -> list[str]:
        return [mode.name for mode in self.modes]


def modes_dataset(fields: Sequence[Modes]) -> Any:
    """``pattern(mode, …grid)``. The names on a second grid end in "_2", and so on."""
    import xarray

    groups: list[list[Modes]] = []
    for field in fields:
        if (group := next((g for g in groups if g[0].grid.matches(field.grid)), None)) is None:
            groups.append(group := [])
        group.append(field)
    datasets = list(map(_on_one_grid, groups))
    for number, dataset in enumerate(datasets[1:], 2):
        names = {name: f"{name}_{number}" for name in (*dataset.variables, *dataset.dims)}
        datasets[number - 1] = dataset.rename(names)
    return xarray.merge(datasets).assign_attrs(Conventions="CF-1.8", format_version=1)


def _on_one_grid(fields: list[Modes]) -> Any:
    import xarray

    grid, modes = fields[0].grid, [mode for field in fields for mode in field.modes]
    patterns = np.concatenate([field.patterns for field in fields]).reshape(-1, *grid.shape)
    about = {"long_name": "change for one standard deviation of the mode's series"}
    if len(units := {field.units for field in fields}) == 1 and all(units):
        about["units"] = fields[0].units
    series = [
        xarray.DataArray(field.series, {"mode": field.names, "time": field.times})
        for field in fields
    ]
    coords = {name: own for name, own in grid.xarray_coords().items() if own[0] or not fields[1:]}
    variables = {
        "pattern": (("mode", *grid.dims), patterns, about),
        "series": xarray.concat(series, "mode", join="outer"),
        "share": ("mode", np.array([mode.share for mode in modes], dtype=float)),
        "field": ("mode", [field.field for field in fields for _ in field.modes]),
    }
    return xarray.Dataset(variables, coords)
