"""A gridded variable, read lazily: every time of one block of cells at once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Protocol

import numpy as np

from causal_core.fields.grid import Grid
from causal_core.progress import counted
from causal_core.tables.conventions import ValidRange
from causal_core.threads import thread_map

BLOCK_VALUES = 1 << 22
_SAMPLE_VALUES = 1 << 18
# The start and the stop along each dimension of the grid.
Block = tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False)
class Piece:
    """One file's part of a field: an xarray Variable that has not been loaded.

    ``time`` is the dimension of its ``coordinate`` of time, and ``missing`` holds the numbers that
    the user says stand for no value.
    """

    variable: Any
    time: str
    coordinate: str
    times: np.ndarray
    source: str
    missing: tuple[float, ...] = ()

    @cached_property
    def valid(self) -> ValidRange:
        sample = np.empty(0)
        if {"valid_range", "valid_min", "valid_max"} & set(self.variable.attrs):
            steps = np.clip(_SAMPLE_VALUES * len(self.times) // self.variable.size, 1, 12)
            sample = self.variable.isel({self.time: slice(int(steps))}).to_numpy()
        return ValidRange.of(self.variable, sample)

    @property
    def chunks(self) -> dict[str, int]:
        """The sides of the chunks that the file stores it in; none if it is in one run."""
        return self.variable.encoding.get("preferred_chunks", {})

    def read(self, where: dict[str, slice], steps: slice = slice(None)) -> np.ndarray:
        """A row for each cell, with NaN where there is no value."""
        part = self.variable.isel(where | {self.time: steps}).compute()
        values = part.transpose(*where, self.time).to_numpy().reshape(-1, part.sizes[self.time])
        broken = self.valid.breaks(values)
        for code in self.missing:
            broken |= values == code
        return np.where(broken, np.nan, values)


@dataclass(frozen=True, eq=False)
class Field:
    """``variable`` is its name in the file, and ``layered`` its dimensions that are not horizontal.

    It is small, and can be sent to workers, which then open its files themselves.
    """

    name: str
    variable: str
    grid: Grid
    pieces: tuple[Piece, ...]
    layered: tuple[str, ...] = ()

    @cached_property
    def order(self) -> np.ndarray:
        return np.argsort(np.concatenate([piece.times for piece in self.pieces]), kind="stable")

    @cached_property
    def times(self) -> np.ndarray:
        return np.concatenate([piece.times for piece in self.pieces])[self.order]

    @property
    def units(self) -> str:
        return str(self.pieces[0].variable.attrs.get("units", ""))

    def select(self, name: str, where: dict[str, Any]) -> Field:
        """Some positions of the layered dimensions. A single one drops its dimension."""
        pieces = tuple(replace(one, variable=one.variable.isel(where)) for one in self.pieces)
        grid = self.grid.select(where)
        layered = tuple(dim for dim in self.layered if dim in grid.dims)
        return Field(name, self.variable, grid, pieces, layered)

    def blocks(self) -> list[Block]:
        """Blocks of about `BLOCK_VALUES` values, made of the file's own chunks where they fit."""
        shape, most = self.grid.shape, max(BLOCK_VALUES // len(self.times), 1)
        stored = self.pieces[0].chunks
        sides = [min(stored.get(dim, 1), n) for dim, n in zip(self.grid.dims, shape, strict=True)]
        for at in range(len(sides)):
            parts = -(-prod(sides) // most)
            sides[at] = -(-sides[at] // parts)
        for at in reversed(range(len(sides))):
            sides[at] = min(sides[at] * max(most // prod(sides), 1), shape[at])
        cuts = [
            [(start, min(start + side, n)) for start in range(0, n, side)]
            for side, n in zip(sides, shape, strict=True)
        ]
        return list(product(*cuts))

    def cells(self, block: Block) -> np.ndarray:
        ranges = np.ix_(*(np.arange(*ends) for ends in block))
        return np.ravel_multi_index(ranges, self.grid.shape).ravel()

    def read(self, block: Block) -> np.ndarray:
        """A row for each cell, oldest first, with NaN where there is no value."""
        where = {dim: slice(*ends) for dim, ends in zip(self.grid.dims, block, strict=True)}
        return self.in_order([piece.read(where) for piece in self.pieces])

    def in_order(self, parts: list[np.ndarray]) -> np.ndarray:
        """Stretches of time in the order of the files, as one array in the order of time."""
        values = np.empty((len(parts[0]), len(self.times)))
        np.concatenate(parts, axis=1, out=values)
        return values.take(self.order, axis=1) if (np.diff(self.order) < 0).any() else values


class Pass(Protocol):
    """One pass over a field: a dataclass of plain values and arrays, so that it can be stored."""

    def __call__(self, values: np.ndarray, cells: np.ndarray) -> list[np.ndarray]:
        """What it measures of a block, given the block's rows and their cells' numbers."""


# Runs a pass, with a label for its progress, and gives each block's result in order.
Scan = Callable[[Field, str, Pass, list[Block]], Iterable[list[np.ndarray]]]


def scan_here(
    field: Field, label: str, work: Pass, blocks: list[Block]
) -> Iterator[list[np.ndarray]]:
    results = thread_map(lambda block: work(field.read(block), field.cells(block)), blocks)
    return counted(label, results, len(blocks))


def per_cell(field: Field, label: str, work: Pass, scan: Scan) -> np.ndarray:
    """The result of a pass that gives one array with a column for each cell."""
    blocks, whole = field.blocks(), None
    for block, (part,) in zip(blocks, scan(field, label, work, blocks), strict=True):
        if whole is None:
            whole = np.empty((len(part), field.grid.size), part.dtype)
        whole[:, field.cells(block)] = part
    assert whole is not None
    return whole
