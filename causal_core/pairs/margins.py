"""Features of one column by itself.

Causes are often set, bounded or evenly spread. Noise smooths an effect, and gives it tails.
"""

import numpy as np

from causal_core.pairs.estimators import TINY, entropies, gap_entropy, unit_range
from causal_core.pairs.residuals import spacing_entropy
from causal_core.pairs.views import View


def level_features(x: View) -> dict[str, float]:
    """What kind of column this is, and how its rows are spread over its values."""
    return {
        "values.kind": ("numeric", "binary", "categorical").index(x.kind),
        "values.count": np.log(min(len(x.counts), 200)),
        "values.distinct": len(x.counts) / x.rows,
        "values.commonest": (x.counts.max() - 1) / x.rows,
        "values.evenness": float(entropies(x.counts)) / np.log(max(len(x.counts), 2)),
    }


def shape_features(x: View) -> dict[str, float]:
    """The shape of the column's own distribution."""
    ordered = x.target[x.order]
    low, first, middle, third, high = ordered[
        (np.r_[0.03, 0.25, 0.5, 0.75, 0.97] * x.rows).astype(int)
    ]
    entropy = spacing_entropy(ordered)
    heights = x.log_density[x.order[:: max(1, x.rows // 24)]]
    squares = ordered * ordered
    return {
        "shape.entropy": entropy,
        "shape.range_entropy": entropy - np.log(ordered[-1] - ordered[0] + TINY),
        "shape.skew": float(squares @ ordered) / x.rows,
        "shape.tails": np.log(squares @ squares / x.rows + 0.1),
        "shape.quantile_skew": (high + low - 2 * middle) / (high - low + TINY),
        "shape.quantile_tails": (third - first) / (high - low + TINY),
        "shape.peaks": np.abs(np.diff(heights)).sum() - 2 * heights.max() + heights[[0, -1]].sum(),
        "shape.sharp_edge": max(heights[0], heights[-1]) - heights.max(),
        "shape.soft_edge": min(heights[0], heights[-1]) - heights.max(),
    }


def range_features(x: View) -> dict[str, float]:
    """How the values, outliers and all, fill the range from the least to the greatest."""
    ordered = np.repeat(x.levels, x.counts)
    deviation, entropy = np.log(ordered.std() + 1e-6), gap_entropy(x.levels)
    tenths = np.bincount((ordered * 9.999).astype(np.intp))
    return {
        "shape.range_spread": deviation,
        "shape.range_evenness": float(entropies(tenths)),
        "shape.range_gaps": entropy,
        "shape.gaps": entropy - deviation,
        "shape.bottom": ordered[x.rows // 50],
        "shape.top": ordered[-1 - x.rows // 50],
        "shape.bottom_gap": np.log(ordered[3] + 1e-3),
        "shape.top_gap": np.log(1.001 - ordered[-4]),
        "shape.lumps": _roughness(np.bincount((unit_range(x.target) * 23.999).astype(np.intp))),
    }


def grid_features(x: View) -> dict[str, float]:
    """Whether the values lie on an even grid, as settings do, and how they heap on it."""
    gaps = np.diff(x.levels) if len(x.levels) > 1 else np.ones(1)
    step = float(np.median(gaps))
    return {
        "values.even_steps": float(np.mean(np.abs(gaps - step) < 0.02 * step)),
        "values.filled": np.log(len(x.levels) * step / (1 + step)),
        "values.at_floor": (x.counts[0] - 1) / x.rows,
        "values.at_ceiling": (x.counts[-1] - 1) / x.rows,
        "values.heaping": _roughness(x.counts),
        "values.imbalance": x.counts.std() / x.counts.mean(),
        "values.single": float(np.mean(x.counts == 1)),
    }


def _roughness(counts: np.ndarray) -> float:
    """The log of the mean squared bend in the counts' roots, whose noise is alike at any size."""
    bends = np.diff(np.sqrt(counts + 0.375), 2)
    return float(np.log(bends @ bends / max(len(bends), 1) + 0.01))
