"""Where a field's cells lie on the globe, and how large they are."""

import re
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from causal_core.fields.options import Region

_UNITS = {"latitude": r"degrees?_?N(orth)?", "longitude": r"degrees?_?E(ast)?"}
_NAMES = {"latitude": r"(nav_|[xtu])?lat(itude|s)?", "longitude": r"(nav_|[xtu])?lon(gitude|g|s)?"}
_KEPT_ATTRIBUTES = ("units", "standard_name", "long_name", "axis", "positive")
# Degrees by which a cell may miss a region's edge, as coordinates are often single precision.
_EDGE = 1e-4


@dataclass(frozen=True)
class Coordinate:
    dims: tuple[str, ...]
    values: np.ndarray
    attrs: dict[str, str]


@dataclass(frozen=True, eq=False)
class Grid:
    """A field's dimensions other than time, in the file's order. Cells count in C order.

    ``latitude``, ``longitude`` and ``area`` name coordinates, and are "" where there is none.
    """

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    coords: dict[str, Coordinate]
    latitude: str = ""
    longitude: str = ""
    area: str = ""

    @staticmethod
    def of(array: Any, time: str) -> Grid:
        dims = tuple(dim for dim in array.dims if dim != time)
        coords = {
            str(name): Coordinate(
                tuple(map(str, own.dims)),
                own.to_numpy() if own.dtype.kind in "fiuM" else own.to_numpy().astype(str),
                {key: str(own.attrs[key]) for key in _KEPT_ATTRIBUTES if key in own.attrs},
            )
            for name, own in array.coords.items()
            if time not in own.dims
        }
        north, east = (find_coordinate(array, kind, time) for kind in _UNITS)
        shape, area = tuple(array.sizes[dim] for dim in dims), area_name(array)
        area = area if area in coords else ""
        return Grid(tuple(map(str, dims)), shape, coords, east and north, north and east, area)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def select(self, where: dict[str, Any]) -> Grid:
        """The grid at a position, or a list of them, along some dimensions."""
        import xarray

        sizes = {dim: range(n) for dim, n in zip(self.dims, self.shape, strict=True)}
        left = xarray.Dataset(coords=sizes | self.xarray_coords()).isel(where)
        attrs = {name: own.attrs for name, own in self.coords.items()}
        attrs |= {dim: {} for dim in where if dim not in attrs}
        coords = {
            name: Coordinate(tuple(map(str, left[name].dims)), left[name].to_numpy(), own)
            for name, own in attrs.items()
        }
        dims = tuple(dim for dim in self.dims if dim in left.dims)
        return replace(self, dims=dims, shape=tuple(left.sizes[dim] for dim in dims), coords=coords)

    def labels(self, dim: str) -> list[str]:
        """A word for each position along a dimension."""
        size = self.shape[self.dims.index(dim)]
        values = self.coords[dim].values.tolist() if dim in self.coords else range(size)
        return [f"{value:g}" if isinstance(value, float) else str(value) for value in values]

    def matches(self, other: Grid) -> bool:
        """Whether they have the same cells. They may lie at different levels."""
        alike = (self.dims, self.shape, self.latitude) == (other.dims, other.shape, other.latitude)
        return alike and all(
            name in other.coords and _are_close(own.values, other.coords[name].values)
            for name, own in self.coords.items()
            if own.dims
        )

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's latitude and longitude; or its row and column, on a grid that has none."""
        if not self.latitude:
            return np.divmod(np.arange(self.size, dtype=float), self.shape[-1])
        north, east = (self._spread(self.coords[name]) for name in (self.latitude, self.longitude))
        known = (np.abs(north) <= 90 + _EDGE) & (np.abs(east) <= 720)
        return np.where(known, north, np.nan), np.where(known, east, np.nan)

    def areas(self) -> np.ndarray:
        """Each cell's area, in any unit; 0 where its place is unknown."""
        north, east = self.places()
        areas = np.ones(self.size)
        if self.area:
            areas = self._spread(self.coords[self.area])
        elif self.latitude:
            rows, columns = self.coords[self.latitude], self.coords[self.longitude]
            if len(rows.dims) == 2:
                areas = self._curved_areas(north, east, rows.dims)
            elif rows.dims != columns.dims:
                sides = [Coordinate(c.dims, _widths(c.values), {}) for c in (rows, columns)]
                areas = np.cos(np.radians(north)) * prod(map(self._spread, sides))
        return np.where(np.isnan(north) | ~(areas > 0), 0, areas)

    def within(self, region: Region) -> np.ndarray:
        north, east = self.places()
        along = (east - region.west + _EDGE) % 360 <= region.width + 2 * _EDGE
        return along & (north >= region.south - _EDGE) & (north <= region.north + _EDGE)

    def xarray_coords(self) -> dict[str, Any]:
        return {name: (own.dims, own.values, own.attrs) for name, own in self.coords.items()}

    def _spread(self, coordinate: Coordinate) -> np.ndarray:
        order = np.argsort([self.dims.index(dim) for dim in coordinate.dims])
        sizes = [
            n if dim in coordinate.dims else 1 for dim, n in zip(self.dims, self.shape, strict=True)
        ]
        values = coordinate.values.astype(float).transpose(order).reshape(sizes)
        return np.broadcast_to(values, self.shape).ravel()

    def _curved_areas(
        self, north: np.ndarray, east: np.ndarray, dims: tuple[str, ...]
    ) -> np.ndarray:
        points = unit_vectors(north, east).reshape(*self.shape, 3)
        sides = [np.gradient(points, axis=self.dims.index(dim)) for dim in dims]
        areas = np.linalg.norm(np.cross(*sides), axis=-1).ravel()
        return np.where(np.isnan(areas), np.nanmedian(areas), areas)


def find_coordinate(holder: Any, kind: str, time: str) -> str:
    """The name of the "latitude" or "longitude": by its units, or else by its name; or ""."""
    variables = getattr(holder, "variables", holder.coords)
    fixed = {str(name): own for name, own in variables.items() if own.ndim and time not in own.dims}
    marked = [
        name
        for name, own in fixed.items()
        if re.fullmatch(_UNITS[kind], str(own.attrs.get("units")), re.I)
        or own.attrs.get("standard_name") == kind
    ]
    named = [name for name in fixed if re.fullmatch(_NAMES[kind], name, re.I)]
    return next((name for name in (*marked, *named) if fixed[name].dtype.kind in "fiu"), "")


def area_name(array: Any) -> str:
    measures = array.attrs.get("cell_measures") or array.encoding.get("cell_measures")
    found = re.search(r"area:\s*(\S+)", str(measures))
    return found[1] if found else ""


def unit_vectors(north: np.ndarray, east: np.ndarray) -> np.ndarray:
    north, east = np.radians(north), np.radians(east)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1)


def _widths(degrees: np.ndarray) -> np.ndarray:
    """The distance to the nearer neighbour, so that neither a seam nor a cut counts as a cell."""
    steps = np.abs((np.diff(degrees.astype(float)) + 180) % 360 - 180)
    return np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]]) if len(steps) else np.ones(1)


def _are_close(one: np.ndarray, other: np.ndarray) -> bool:
    if one.shape != other.shape or {one.dtype.kind, other.dtype.kind} - set("fiu"):
        return np.array_equal(one, other)
    return np.allclose(one, other, rtol=1e-6, atol=1e-6, equal_nan=True)
