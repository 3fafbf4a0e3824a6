"""The leading patterns of a small matrix: how many there are, and their rotation."""

import numpy as np
from scipy.linalg import eigh

MOST_CHOSEN = 30
_NEIGHBOURS = 8
# A clear gap in the spectrum is so many times the usual one below it, and its sampling error.
_CLEAR, _ERRORS = 4.0, 2.5
# With no clear gap, patterns are kept until they hold this share of the variance.
_SHARE, _MOST_WITHOUT_GAP = 0.7, 12
_ROWS_A_PATTERN = 10


def leading_vectors(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to ``count`` shares of the variance, and the left singular vectors that hold them."""
    tall = matrix.shape[0] > matrix.shape[1]
    gram = matrix.T @ matrix if tall else matrix @ matrix.T
    total = np.trace(gram)
    values, vectors = eigh(gram, subset_by_index=[max(len(gram) - count, 0), len(gram) - 1])
    real = np.flatnonzero(values > 1e-10 * total)[::-1]
    values, vectors = values[real], vectors[:, real]
    return values / total, matrix @ vectors / np.sqrt(values) if tall else vectors


def count_patterns(shares: np.ndarray, n_rows: int) -> int:
    """Those above the last clear gap in the spectrum, or else those that hold most of the variance.

    A gap must pass the sampling error of North et al. (1982), and stand out from the steady fall
    that smooth noise gives.
    """
    most = int(np.clip(n_rows // _ROWS_A_PATTERN, 2, MOST_CHOSEN))
    if shares.sum() > 1 - 1e-8 and len(shares) <= most:
        return len(shares)
    gaps = -np.diff(np.log(shares))
    for count in range(min(most, len(gaps) - 2), 1, -1):
        usual = gaps[count : count + _NEIGHBOURS].mean()
        if gaps[count - 1] > max(_CLEAR * usual, _ERRORS * np.sqrt(2 / n_rows)):
            return count
    enough = int(np.searchsorted(np.cumsum(shares), _SHARE)) + 1
    return min(max(enough, 2), most, _MOST_WITHOUT_GAP, len(shares))


def varimax(vectors: np.ndarray) -> np.ndarray:
    """The rotation of orthonormal columns with the largest sum of fourth powers.

    Each comes out as local as can be. Their series may correlate, as those of linked patterns do.
    """
    turned, before = vectors, 0.0
    for _ in range(1_000):
        left, sizes, right = np.linalg.svd(vectors.T @ (turned * turned * turned))
        turned = vectors @ (left @ right)
        if sizes.sum() < before * (1 + 1e-12):
            break
        before = sizes.sum()
    return turned
