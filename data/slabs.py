"""A field stored a map at a time, copied into the cache so that a block's times lie together.

Most files hold whole maps in compressed chunks, and each block would unpack them all. So every
stretch of time is read once, and kept as a run of segments, one a block, each with a checksum.
"""

from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
import xxhash

from causal_core.data.storage import filesystem, storage_errors
from causal_core.data.store import Store, content_key
from causal_core.fields.field import BLOCK_VALUES, Block, Field

_SLAB_VALUES = 2 * BLOCK_VALUES
_CHECKSUM_BYTES = 16
# A copy pays once the blocks would read each value more than this many times.
_MOST_READS = 4


class Slab(NamedTuple):
    """Steps ``start`` up to ``stop`` of one of a field's pieces."""

    piece: int
    start: int
    stop: int


def needs_slabs(field: Field, remote: bool) -> bool:
    """A remote file with no chunks is as bad, as every step of a block takes a request."""
    blocks, chunks = field.blocks(), field.pieces[0].chunks
    if not chunks:
        return remote and len(blocks) > _MOST_READS
    sides = zip(field.grid.dims, field.grid.shape, blocks[0], strict=True)
    return prod(-(-min(chunks.get(dim, 1), n) // stop) for dim, n, (_, stop) in sides) > _MOST_READS


@dataclass(frozen=True)
class Slabs:
    """``name`` is a key of the field's content."""

    field: Field
    store: Store
    name: str

    def keys(self) -> dict[str, Slab]:
        slabs = []
        for at, piece in enumerate(self.field.pieces):
            most, count = max(_SLAB_VALUES // self.field.grid.size, 1), len(piece.times)
            size = most - most % piece.chunks.get(piece.time, 1) or most
            slabs += [Slab(at, start, min(start + size, count)) for start in range(0, count, size)]
        return {self._key(slab): slab for slab in slabs}

    def write(self, slab: Slab) -> None:
        everywhere = dict.fromkeys(self.field.grid.dims, slice(None))
        values = self.field.pieces[slab.piece].read(everywhere, slice(slab.start, slab.stop))
        content = bytearray()
        for block in self.field.blocks():
            segment = values[self.field.cells(block)].astype(self._type(slab)).tobytes()
            content += xxhash.xxh3_128_digest(segment) + segment
        self.store.write(self._key(slab), bytes(content))

    def read(self, block: Block) -> np.ndarray:
        """What `Field.read` gives."""
        blocks = self.field.blocks()
        sizes = [prod(stop - start for start, stop in each) for each in blocks]
        at, parts = blocks.index(block), []
        fs = filesystem(self.store.folder)[0]
        for key, slab in self.keys().items():
            row = (slab.stop - slab.start) * self._type(slab).itemsize
            start = at * _CHECKSUM_BYTES + sum(sizes[:at]) * row
            content = b""  # Another task may have found the damage first, and removed the file.
            with storage_errors("read the cache", self.store.folder), suppress(FileNotFoundError):
                content = fs.cat_file(
                    self.store.url(key), start, start + _CHECKSUM_BYTES + sizes[at] * row
                )
            segment = content[_CHECKSUM_BYTES:]
            if xxhash.xxh3_128_digest(segment) != content[:_CHECKSUM_BYTES]:
                self.store.remove(key)
                raise self.store.lost(key)
            parts.append(np.frombuffer(segment, self._type(slab)).reshape(sizes[at], -1))
        return self.field.in_order(parts)

    def _key(self, slab: Slab) -> str:
        return content_key("slab", self.name, slab)

    def _type(self, slab: Slab) -> np.dtype:
        return np.result_type(self.field.pieces[slab.piece].variable.dtype, np.float32)
