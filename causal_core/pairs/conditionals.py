"""Features of one column's shape within the other's bins.

A cause tends to leave its effect's distribution alike from bin to bin, but for its position.
"""

import numpy as np

from causal_core.pairs.estimators import (
    TINY,
    correlation,
    count_table,
    entropies,
    mutual_information,
    spread,
    standardised,
)
from causal_core.pairs.views import View

_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_BAND = np.array([0.03, 0.25, 0.5, 0.75, 0.97])


def bin_count(rows: int) -> int:
    return int(np.clip(np.sqrt(rows) / 2.6, 4, 14))


def table_features(x: View, y: View) -> dict[str, float]:
    """Features of the table of counts, which hold for categories in any order."""
    count = bin_count(x.rows)
    table = count_table(x.bins(count), y.bins(count))
    sizes = table.sum(axis=1)
    weights, given = sizes / x.rows, table / sizes[:, None]
    row_entropy = entropies(table) + ((table > 0).sum(axis=1) - 1) / (2 * sizes)
    profiles = np.sort(given, axis=1)
    margin = weights @ given
    departure = np.abs(given - margin).sum(axis=1)
    return {
        "table.explained": mutual_information(table) / (float(entropies(margin)) + TINY),
        "table.entropy": float(weights @ row_entropy),
        "table.entropy_spread": spread(row_entropy, weights),
        "table.profile_spread": float(weights @ np.abs(profiles - weights @ profiles).sum(axis=1)),
        "table.best_guess": float(weights @ profiles[:, -1]),
        "table.surest": float(profiles[sizes >= np.median(sizes), -1].max()),
        "table.size_entropy": correlation(weights, row_entropy),
        "table.size_departure": correlation(weights, departure),
        "table.flat_input": float(entropies(given.mean(axis=0)) - entropies(margin)),
    }


def binned_features(x: View, y: View) -> dict[str, float]:
    """How y's spread, skew, tails and whole shape vary between bins of x; quantile code length."""
    bins = x.bins(bin_count(x.rows))
    sizes = np.bincount(bins)
    counted = sizes * (sizes >= min(5, int(sizes.max())))
    weights = counted / counted.sum()
    centred = y.target - (np.bincount(bins, y.target) / sizes)[bins]
    spreads = np.sqrt(np.bincount(bins, centred * centred) / sizes) + 1e-3
    scaled = centred / spreads[bins]
    squares = scaled * scaled
    skews = np.bincount(bins, squares * scaled) / sizes
    tails = np.log(np.bincount(bins, squares * squares) / sizes + 0.1)
    shifted, _ = _histogram_spread(bins, standardised(centred), weights)
    rescaled, shape_entropy = _histogram_spread(bins, scaled, weights)
    return {
        "bins.spread": float(weights @ np.log(spreads)),
        "bins.spread_spread": spread(np.log(spreads), weights),
        "bins.skew": float(weights @ np.abs(skews)),
        "bins.skew_spread": spread(skews, weights),
        "bins.skew_trend": correlation(skews, np.bincount(bins, y.target) / sizes),
        "bins.tails": float(weights @ tails),
        "bins.tails_spread": spread(tails, weights),
        "bins.two_peaks": float(weights @ ((skews**2 + 1) / np.exp(tails))),
        "bins.shifted_spread": shifted,
        "bins.rescaled_spread": rescaled,
        "bins.entropy": float(weights @ shape_entropy),
        "bins.entropy_spread": spread(shape_entropy, weights),
        "quantile.cost": quantile_cost(bins, y.target, y.order),
        "quantile.normal_cost": quantile_cost(bins, y.normal_scores, y.order),
    }


def quantile_cost(bins: np.ndarray, target: np.ndarray, order: np.ndarray) -> float:
    """The log of the pinball loss of each bin's quantiles, relative to the whole column's."""

    def loss(predicted: np.ndarray) -> np.ndarray:
        error = target - predicted
        return _QUANTILES * error.sum(axis=1) - np.minimum(error, 0).sum(axis=1) + TINY

    within = target[_quantile_rows(bins, order, _QUANTILES)]
    overall = target[order[(_QUANTILES[:, None] * len(target)).astype(np.intp)]]
    return float(np.log(loss(within.take(bins, axis=1)) / loss(overall)).mean())


def band_features(x: View, y: View) -> dict[str, float]:
    """The band that y fills along x: how wide it is, and which of its edges move."""
    bins = x.bins(bin_count(x.rows))
    weights = np.bincount(bins) / x.rows
    lines = y.target[_quantile_rows(bins, y.order, _BAND)]
    low, first, middle, third, high = lines @ weights
    lower, centre, upper = np.log([spread(line, weights) + 0.01 for line in lines[::2]])
    widths, medians = np.log(lines[3] - lines[1] + 0.02), lines[2]
    travel, rise = np.abs(np.diff(medians)).sum(), abs(medians[-1] - medians[0])
    return {
        "band.lower_edge": lower - centre,
        "band.upper_edge": upper - centre,
        "band.stiller_edge": min(lower, upper) - centre,
        "band.centre": centre,
        "band.cover": (high - low) / (np.ptp(y.target) + TINY),
        "band.skew": (high + low - 2 * middle) / (high - low + 1e-6),
        "band.core": (third - first) / (high - low + 1e-6),
        "band.width": float(widths @ weights),
        "band.waist": float((widths[0] + widths[-1]) / 2 - widths @ weights),
        "band.fan": widths[-1] - widths[0],
        "band.turns": np.log((travel + 0.05) / (rise + 0.05)),
    }


def _quantile_rows(bins: np.ndarray, order: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The row at each level of the column that ``order`` sorts, with a place for each bin."""
    sizes = np.bincount(bins)
    grouped = order[np.argsort(bins[order].astype(np.uint8), kind="stable")]
    return grouped[np.cumsum(sizes) - sizes + (levels[:, None] * sizes).astype(np.intp)]


def _histogram_spread(
    bins: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """How far the bins' histograms lie from their mean (log chi-squared), and their entropies."""
    table = count_table(bins, np.clip(values * 2 + 5.5, 0, 10).astype(np.intp))
    given = table / table.sum(axis=1, keepdims=True)
    usual = weights @ given
    distance = weights @ ((given - usual) ** 2 / (usual + 0.02)).sum(axis=1)
    return float(np.log(distance * len(values) / len(weights) + 0.01)), entropies(table)
