"""A long table in tiles of rows, and the sample of them on which the analysis is planned."""

from typing import NamedTuple

import numpy as np

from causal_core.compiled import kernel
from causal_core.method import LEAD_ROWS, Sums, chunk_rows, with_lead
from causal_core.selection import Selection
from causal_core.tables.rows import Layout, Rows, Span

_TILE_ROWS = 8192
_WHOLE_TILES = 3
_FEWEST_TILES, _MOST_TILES = 2, 8
_HELD_CELLS = 5e6
# Enough to see that a reading has been stuck since just before a tile.
_SHORTEST_LEAD = 64
# A tile joins the sample if some series has this many times more there than in any sampled tile.
_FAR_MORE = 4
_LOUD_TILES = 2


class Tile(NamedTuple):
    """The first ``lead`` rows are only its past. ``start`` is the next one's place in the table."""

    rows: Rows
    lead: int
    start: int


def split(span: Span, size: int) -> list[Span]:
    """A remainder of under half a tile joins the one before it."""
    starts = list(range(span.start, span.stop - size // 2, size)) or [span.start]
    return list(map(Span, starts, [*starts[1:], span.stop], strict=True))


def cut_tiles(rows: Rows, chunk: Span, size: int, reach: int) -> list[Tile]:
    """The tiles of a chunk, from the rows of ``with_lead(chunk)``."""
    first, tiles = with_lead(chunk).start, []
    for start, stop in split(chunk, size):
        # A last chunk's few rows are too few to fit their terms by themselves.
        lead = LEAD_ROWS if stop - start < size // 2 else max(reach, _SHORTEST_LEAD)
        lead = min(lead, start - first)
        tiles.append(Tile(rows.cut(Span(start - lead - first, stop - first)), lead, start))
    return tiles


class Sampling:
    """Which tiles are held in memory: all of a short table, and some of a long one."""

    def __init__(self, layout: Layout, lag: int) -> None:
        n_series, self.n_rows = len(layout.columns), layout.n_rows
        affordable = _HELD_CELLS / (n_series * max(lag / 3, 1))
        size = _TILE_ROWS if affordable >= 2 * _TILE_ROWS else _TILE_ROWS // 2
        self.size = min(size, chunk_rows(n_series))
        self._tiles = split(Span(0, layout.n_rows), self.size)
        self._room = int(np.clip(affordable / self.size, 1, _MOST_TILES))
        self.is_long = len(self._tiles) > min(self._room, _WHOLE_TILES)
        count = min(np.clip(len(self._tiles) // 24, _FEWEST_TILES, _MOST_TILES), 2 * self._room)
        self._even = set(_spread_out(len(self._tiles), count).tolist())

    def even_spans(self) -> list[Span]:
        return self._spans(self._even)

    def spans_for(self, census: np.ndarray, selective: bool) -> list[Span]:
        """The even tiles, and those that show what they lack: values, changes, or loud noise.

        If only some rows count, the tiles are spread over those that have many.
        """
        chosen, filled = set(self._even), census[:, 0].max(axis=1)
        if selective:
            # The last tile stays, as a forecast goes on from it.
            full = np.flatnonzero(_FAR_MORE * filled >= filled.max())
            chosen = {*full[_spread_out(len(full), len(chosen))].tolist(), len(filled) - 1}
        room = max(self._room, _LOUD_TILES)
        for counts, most in zip(census.transpose(1, 0, 2), (room, room, _LOUD_TILES), strict=True):
            for _ in range(min(most, len(self._even) + room - len(chosen))):
                lacking = counts.max(axis=0) > _FAR_MORE * counts[list(chosen)].max(axis=0)
                if not lacking.any():
                    break
                shares = counts[:, lacking] / counts[:, lacking].max(axis=0)
                chosen.add(int((shares * (shares > 1 / _FAR_MORE)).sum(axis=1).argmax()))
        return self._spans(chosen)

    def census(self, sums: Sums) -> np.ndarray:
        """The sums of `take_census`, shaped (tiles, 3, series)."""
        census = np.zeros((len(self._tiles), *next(iter(sums.values())).shape))
        for start, counts in sums.items():
            census[min(int(start) // self.size, len(census) - 1)] += counts
        return census

    def _spans(self, chosen: set[int]) -> list[Span]:
        return (
            [self._tiles[at] for at in sorted(chosen)] if self.is_long else [Span(0, self.n_rows)]
        )


def _spread_out(size: int, count: int) -> np.ndarray:
    return np.linspace(0, size - 1, count).round().astype(int)


def take_census(plan: tuple[int, Selection], rows: Rows, chunk: Span) -> Sums:
    """In each tile: each series' count of values and of changes, and its moves' sum of squares.

    ``plan`` holds a tile's size, and the rows that count.
    """
    sums = {}
    for tile in cut_tiles(rows, chunk, plan[0], 1):
        counted = plan[1].counted(tile.rows)
        counted[: tile.lead] = False
        sums[str(tile.start)] = _count(tile.rows.values, tile.rows.has_history(1), counted)
    return sums


@kernel()
def _count(values: np.ndarray, follows: np.ndarray, counted: np.ndarray) -> np.ndarray:
    counts = np.zeros((3, len(values)))
    for i in range(len(values)):
        present, changes, moved, last = 0, 0, 0.0, np.nan
        for t in range(values.shape[1]):
            value = values[i, t]
            if not np.isnan(value):
                move = min(abs(value - last), 1e100) if follows[t] and not np.isnan(last) else 0.0
                if counted[t]:
                    present, changes, moved = present + 1, changes + (move > 0), moved + move * move
                last = value
        counts[0, i], counts[1, i], counts[2, i] = present, changes, moved
    return counts
