"""Plain tests that say when a direction cannot exist, or cannot be seen."""

import numpy as np
from scipy.special import chdtrc

from causal_core.pairs.estimators import correlation, mid_ranks, standardised
from causal_core.pairs.sample import Column, Sample
from causal_core.pairs.views import waves

_ORDERS = (1, 3, 6)
_MOST_CATEGORIES = 30


def dependence_p_value(sample: Sample) -> float:
    """Test independence by the correlations between smooth functions of ranks, or categories.

    The test is made at three levels of detail, with Bonferroni's correction.
    """
    x, y = _contrasts(sample.x), _contrasts(sample.y)
    links = (x.T @ y) ** 2 * (len(x) - 1)
    blocks = [
        links[: None if sample.x.discrete else order, : None if sample.y.discrete else order]
        for order in _ORDERS
    ]
    tests = {block.shape: chdtrc(block.size, block.sum()) for block in blocks if block.size}
    return min(1.0, len(tests) * float(min(tests.values()))) if tests else 1.0


def _contrasts(column: Column) -> np.ndarray:
    """Orthonormal, centred functions of a column, the simplest first."""
    _, codes, counts = np.unique(column.values, return_inverse=True, return_counts=True)
    if column.discrete:  # rare categories are pooled, as the chi-squared law needs
        common = np.argsort(-counts, kind="stable")[: min(len(counts) - 1, _MOST_CATEGORIES)]
        functions = codes[:, None] == common[counts[common] >= 5]
    else:
        functions = waves(mid_ranks(column.values))[:, : min(len(counts) - 1, max(_ORDERS))]
    centred = functions - functions.mean(axis=0)
    gram = centred.T @ centred + 1e-6 * np.eye(centred.shape[1])
    return centred @ np.linalg.inv(np.linalg.cholesky(gram)).T


def line_p_value(x: Column, y: Column) -> float:
    """Test that y is a straight line in x plus noise that is independent of x."""
    if x.discrete or y.discrete:
        return 0.0
    noise = standardised(y.values) - correlation(x.values, y.values) * standardised(x.values)
    return dependence_p_value(Sample(x, Column(noise, "numeric"), 1))


def normality_p_value(sample: Sample) -> float:
    """Test that the pair is linear with Gaussian noise, by its third and fourth Hermite moments."""
    if sample.x.discrete or sample.y.discrete:
        return 0.0
    x, y = standardised(sample.x.values), standardised(sample.y.values)
    u, v = _hermite(standardised(x + y)), _hermite(standardised(x - y))
    degree = np.add.outer(np.arange(5), np.arange(5))
    moments = (u @ v.T)[(degree == 3) | (degree == 4)]
    return float(chdtrc(len(moments), moments @ moments / len(x)))


def _hermite(z: np.ndarray) -> np.ndarray:
    square = z * z
    powers = [np.ones(len(z)), z, square - 1, z * (square - 3), square * (square - 6) + 3]
    return np.array(powers) / np.sqrt([1, 1, 2, 6, 24])[:, None]
