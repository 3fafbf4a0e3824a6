"""The blocks of rows by which sums are kept, so that a link can be weighed on any draw of them."""

import numpy as np

from causal_core.compiled import kernel

MOST_BLOCKS = 32
_FEWEST_ROWS = 4


def block_of(position: np.ndarray, n_rows: int, n_blocks: int) -> np.ndarray:
    """Blocks are equal stretches of the table."""
    return position * n_blocks // n_rows


def sum_by_block(
    pairs: np.ndarray, weights: np.ndarray, tick: np.ndarray, block: np.ndarray | None = None
) -> np.ndarray:
    """For pairs of columns (u, e): the sums of ue, uu and ee, the rows, and the first tick.

    ``pairs`` is (pairs, 2, rows), and the result (pairs, 5, blocks). Unless they are given, the
    blocks hold equal numbers of the rows that have a weight.
    """
    if block is None:
        used = np.cumsum(weights > 0)
        count = int(np.clip(used[-1] // _FEWEST_ROWS, 1, MOST_BLOCKS))
        block = block_of(np.maximum(used - 1, 0), max(used[-1], 1), count)
    sums = np.zeros((len(pairs), 5, block.max() + 1))
    _add_by_block(np.ascontiguousarray(pairs, float), weights, tick, block, sums)
    return sums


@kernel()
def _add_by_block(
    pairs: np.ndarray, weights: np.ndarray, tick: np.ndarray, block: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(pairs)):
        ue = uu = ee = rows = 0.0
        for t in range(len(weights)):
            u, e = pairs[i, 0, t], pairs[i, 1, t]
            if weights[t] > 0 and not np.isnan(u + e):
                if not rows and not out[i, 3, block[t]]:
                    out[i, 4, block[t]] = tick[t]
                ue, uu, ee = (
                    ue + weights[t] * u * e,
                    uu + weights[t] * u * u,
                    ee + weights[t] * e * e,
                )
                rows += 1
            if t + 1 == len(weights) or block[t + 1] != block[t]:
                for k in range(4):
                    out[i, k, block[t]] += (ue, uu, ee, rows)[k]
                ue = uu = ee = rows = 0.0
