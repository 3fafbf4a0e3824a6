"""The blocks of rows by which sums are kept, so that a fit can be made again on any weighting."""

import numpy as np

MOST_BLOCKS = 32


def block_of(position: np.ndarray, n_rows: int, n_blocks: int) -> np.ndarray:
    """Blocks are equal stretches of the table."""
    return position * n_blocks // n_rows
