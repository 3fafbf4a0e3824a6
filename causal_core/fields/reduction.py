"""From a field to a few series, in two passes over its blocks.

The first averages the cells' anomalies within regions, or within boxes so few that their leading
patterns can be found in memory. The second regresses each cell on the series.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from causal_core.errors import InputError
from causal_core.fields.anomalies import anomalies, deterministic_terms, with_cycles
from causal_core.fields.field import Field, Scan, per_cell
from causal_core.fields.grid import Grid, unit_vectors
from causal_core.fields.modes import Mode, Modes
from causal_core.fields.options import Region
from causal_core.fields.rotation import MOST_CHOSEN, count_patterns, leading_vectors, varimax
from causal_core.tables.names import unique_names

_MOST_BOXES, _MOST_BOX_VALUES = 4_096, 1 << 24
_ROWS_A_DEGREE, _HIGHEST_DEGREE = 100, 3
# A step with less than this share of its usual area has no value.
_LEAST_COVER = 0.5
# A pattern's centre is that of the cells round its peak that reach this share of it.
_CORE = 0.7


@dataclass(frozen=True)
class GroupSums:
    """For each group that a block touches: its number, and over time its area and anomalies.

    The groups are the columns of a sparse matrix of areas with a row for each cell. With no
    ``terms``, anomalies are from each cell's mean, and those means are summed too.
    """

    starts: np.ndarray
    groups: np.ndarray
    areas: np.ndarray
    terms: np.ndarray | None

    def __call__(self, values: np.ndarray, cells: np.ndarray) -> list[np.ndarray]:
        members = sparse.csr_array((self.areas, self.groups, self.starts))[cells]
        groups = np.unique(members.indices)
        members = members[:, groups].T
        if self.terms is not None:
            left = anomalies(values, self.terms)
            return [groups, members @ ~np.isnan(left), members @ np.nan_to_num(left, copy=False)]
        # A cell that is away for a while must not move the mean by taking its level with it.
        seen = ~np.isnan(values)
        counts = seen.sum(axis=1, keepdims=True)
        usual = np.nansum(values, axis=1, keepdims=True) / np.maximum(counts, 1)
        moves = members @ np.where(seen, values - usual, 0)
        return [groups, members @ seen, moves, members @ np.hstack([counts > 0, usual])]


@dataclass(frozen=True)
class Loadings:
    """Each cell's anomalies times ``weights``, which has a row for each series."""

    weights: np.ndarray
    terms: np.ndarray

    def __call__(self, values: np.ndarray, cells: np.ndarray) -> list[np.ndarray]:
        left = anomalies(values, self.terms)
        seen = ~np.isnan(left[:, self.weights.any(axis=0)])
        shares = np.where(seen.any(axis=1), seen.sum(axis=1), np.nan) / seen.shape[1]
        return [(self.weights @ np.nan_to_num(left, copy=False).T / shares).astype(np.float32)]


def field_terms(field: Field, detrend: bool) -> np.ndarray:
    degree = int(np.clip(len(field.times) // _ROWS_A_DEGREE, 1, _HIGHEST_DEGREE))
    return deterministic_terms(field.times, degree * detrend, detrend)


def pattern_series(
    field: Field, count: int | None, terms: np.ndarray, scan: Scan
) -> tuple[list[Mode], np.ndarray]:
    """The leading rotated patterns, largest first, and their series in standard deviations."""
    north, east = field.grid.places()
    areas = field.grid.areas()
    cells = np.flatnonzero(areas)
    if not len(cells):
        raise InputError(
            f"No cell of {field.name} has a place and an area; give its latitudes and longitudes "
            "in degrees."
        )
    most = min(_MOST_BOXES, _MOST_BOX_VALUES // len(field.times))
    box = _boxes(north[cells], east[cells], most)
    members = sparse.csr_array((areas[cells], (cells, box)), (len(areas), box.max() + 1))
    cover, sums = _sum_groups(field, "Averaging", members, terms, scan)
    held = cover.max(axis=1)
    if not held.any():
        raise InputError(f"No cell of {field.name} has enough values that vary.")
    kept, weights = held > 0, np.sqrt(held[held > 0])[:, None]
    matrix = sums[kept] / np.where(cover[kept] > 0, cover[kept], np.inf) * weights
    if field.times.dtype.kind != "M" and len(terms) > 1:
        terms = with_cycles(terms, leading_vectors(matrix, 4)[1].T @ matrix, field.times)
        matrix -= (matrix @ terms.T) @ terms
    shares, vectors = leading_vectors(matrix, count or 2 * MOST_CHOSEN)
    if count and count > len(shares):
        raise InputError(f"{field.name} holds only {len(shares)} patterns; give fewer --modes.")
    patterns = varimax(vectors[:, : count or count_patterns(shares, len(field.times))])
    patterns *= np.sign(patterns[np.abs(patterns).argmax(axis=0), np.arange(patterns.shape[1])])
    series = patterns.T @ matrix
    shares = np.square(series).sum(axis=1) / np.vdot(matrix, matrix)
    points = members.T @ np.nan_to_num(_points(field.grid, north, east))
    points = (points / members.sum(axis=0)[:, None])[kept]
    order = np.argsort(-shares, kind="stable")
    centres = [
        _centre(field.grid, points, patterns[:, at] / weights[:, 0], held[kept]) for at in order
    ]
    names = _place_names(field, centres, max(np.ptp(north[cells]), np.ptp(east[cells])))
    total = cover.sum(axis=0)
    series[:, total < _LEAST_COVER * np.median(total[total > 0])] = np.nan
    series = series[order] / np.nanstd(series[order], axis=1, keepdims=True)
    found = zip(names, centres, shares[order].tolist(), strict=True)
    return [Mode(name, *centre, share) for name, centre, share in found], series


def region_series(
    field: Field, regions: tuple[Region, ...], scan: Scan
) -> tuple[list[Mode], np.ndarray]:
    """The area mean of each region in which the field has values, in the field's units."""
    if not field.grid.latitude:
        raise InputError(f"{field.name} has no latitude and longitude, which --region needs.")
    areas = field.grid.areas()
    inside = [sparse.csr_array((areas * field.grid.within(one))[:, None]) for one in regions]
    members = sparse.hstack(inside, format="csr")
    if not members.nnz:
        return [], np.empty((0, len(field.times)))
    cover, moves, levels = _sum_groups(field, "Averaging regions", members, None, scan)
    with np.errstate(invalid="ignore", divide="ignore"):
        series = moves / cover + levels[:, 1:] / levels[:, :1]
    modes = [
        Mode(one.name, (one.south + one.north) / 2, one.west + one.width / 2, region=one)
        for one in regions
    ]
    filled = np.flatnonzero(cover.sum(axis=1))
    return [modes[at] for at in filled], series[filled]


def with_patterns(
    field: Field, modes: list[Mode], series: np.ndarray, terms: np.ndarray, scan: Scan
) -> Modes:
    """Patterns are fitted together, and each region by itself."""
    left = np.nan_to_num(anomalies(series, terms))
    left /= np.maximum(left.std(axis=1, keepdims=True), 1e-300)
    weights = left / left.shape[1]
    if joint := [at for at, mode in enumerate(modes) if mode.region is None]:
        weights[joint] = np.linalg.pinv(left[joint]).T * left[joint].any(axis=0)
    patterns = per_cell(field, "Drawing patterns", Loadings(weights, terms), scan)
    return Modes(field.name, field.units, field.grid, tuple(modes), field.times, series, patterns)


def _sum_groups(
    field: Field, label: str, members: sparse.csr_array, terms: np.ndarray | None, scan: Scan
) -> list[np.ndarray]:
    work = GroupSums(members.indptr, members.indices, members.data, terms)
    belongs = np.diff(members.indptr) > 0
    blocks = [block for block in field.blocks() if belongs[field.cells(block)].any()]
    totals: list[np.ndarray] = []
    for groups, *parts in scan(field, label, work, blocks):
        totals = totals or [np.zeros((members.shape[1], part.shape[1])) for part in parts]
        for total, part in zip(totals, parts, strict=True):
            total[groups] += part
    return totals


def _boxes(north: np.ndarray, east: np.ndarray, most: int) -> np.ndarray:
    """Each cell's box among ``most`` at most: itself, on a small grid."""
    if len(north) <= most:
        return np.arange(len(north))
    side = max(np.ptp(north), 1e-6) / most
    while True:
        row, column = (((x - x.min()) / side).astype(np.int64) for x in (north, east))
        used, box = np.unique(row * (column.max() + 1) + column, return_inverse=True)
        if len(used) <= most:
            return box
        side *= max(np.sqrt(len(used) / most), 1.05)


def _points(grid: Grid, north: np.ndarray, east: np.ndarray) -> np.ndarray:
    return unit_vectors(north, east) if grid.latitude else np.column_stack([north, east])


def _centre(
    grid: Grid, points: np.ndarray, pattern: np.ndarray, areas: np.ndarray
) -> tuple[float, float]:
    """Of two equal lobes it is the middle of one, never a place between them."""
    peak = (pattern * np.sqrt(areas)).argmax()
    distances = np.linalg.norm(points - points[peak], axis=1)
    order = np.argsort(distances, kind="stable")
    core = pattern[order] >= _CORE * pattern[peak]
    # The lobe ends where the core has grown least for the cells passed.
    near = order[: np.argmax(np.cumsum(core - 0.1)) + 1]
    near = near[pattern[near] >= _CORE * pattern[peak]]
    weights = pattern[near] * areas[near]
    centre = np.average(points[near], axis=0, weights=weights)
    if not grid.latitude:
        return float(centre[0]), float(centre[1])
    # The mean of a band round the globe would lie at the pole, so latitudes are averaged alone.
    north = np.average(np.arcsin(points[near, 2].clip(-1, 1)), weights=weights)
    return float(np.degrees(north)), float(np.degrees(np.arctan2(centre[1], centre[0])))


def _place_names(field: Field, centres: list[tuple[float, float]], extent: float) -> list[str]:
    """Such as "sst_2S_138W", with decimals on a small domain."""
    if not field.grid.latitude:
        rows, columns = field.grid.dims[0], field.grid.dims[-1]
        return unique_names(f"{field.name}_{rows}{y:.0f}_{columns}{x:.0f}" for y, x in centres)
    digits = int(np.clip(np.ceil(1 - np.log10(max(extent, 1e-9))), 0, 3))
    rounded = [(round(north, digits), round(east, digits)) for north, east in centres]
    return unique_names(
        f"{field.name}_{abs(y):g}{'S' if y < 0 else 'N'}_{abs(x):g}{'W' if x < 0 else 'E'}"
        for y, x in rounded
    )
