"""How often a link would be kept, if the table's blocks of rows were drawn again.

In each draw the link's coefficient is fitted anew, with the rest of its equation held. It is kept
if it has the same sign, is still a discovery, and is still large enough to count.
"""

from functools import lru_cache

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

DRAWS = 200
_FEWEST_BLOCKS = 8


def redraw(sums: np.ndarray, statistic: float) -> np.ndarray:
    """The link's evidence in each draw, as a multiple of what it is; 0 where its sign turns.

    ``sums`` are the first three of `sum_by_block`. With too few blocks to draw from, the score is
    taken to be normal.
    """
    sums = sums[:, sums[2] > 0]
    if sums.shape[1] < _FEWEST_BLOCKS:
        noise = ndtri((np.arange(DRAWS) + 0.5) / DRAWS)
        return np.maximum(1 + noise / np.sqrt(statistic + 1e-9), 0) ** 2
    score, size, error = (sums / (sums.sum(axis=1, keepdims=True) + 1e-300)) @ _counts(
        sums.shape[1]
    )
    return np.maximum(score, 0) ** 2 / (size * error + 1e-300)


def needed(statistic: float, p_value: float, bar: float) -> float:
    """The multiple of a statistic at which its p-value, with all its corrections, meets the bar."""
    slack = 2 * np.log(bar / max(p_value, 1e-300)) if p_value > 1e-30 else np.inf
    least = min(chdtri(1, bar), statistic) if slack >= 0 else 0
    return float(max(statistic - slack, least) / (statistic + 1e-9))


def by_chance(p_values: np.ndarray, bar: float) -> np.ndarray:
    """For pairs far from any link, whose blocks were not kept, the score is taken to be normal."""
    return ndtr(ndtri(bar / 2) - ndtri(p_values / 2)).round(3)


@lru_cache
def _counts(n_blocks: int) -> np.ndarray:
    """How often each block is drawn: (blocks, draws)."""
    shares = np.full(n_blocks, 1 / n_blocks)
    return np.random.default_rng(0).multinomial(n_blocks, shares, DRAWS).T.astype(float)
