"""Placing boxes so that linked ones are near, none overlap, and arrows tend to point one way.

Points are complex numbers: x + iy, in pixels, with y growing downwards.
"""

import numpy as np

PAGE_WIDTH = 1000.0
_STRESS_ROUNDS = 120
_SEPARATION_ROUNDS = 200
_PART_GAP = 26.0
_PAGE_HEIGHT = 760.0
_LEAST_REACH = 60.0
_STRAIGHT_HOPS = 12
_FLOW_PULL = 1.2
# Past this many boxes in one part, room counts for more than direction.
_CROWD = 30


def place_boxes(sizes: np.ndarray, links: np.ndarray, reach: float, page: float) -> np.ndarray:
    """The centres of boxes of complex ``sizes``, joined by (from, to) rows of ``links``.

    ``reach`` is the clear length wanted of a link, and ``page`` the width to fit in if it can be
    done. The top left corner of the whole is at zero.
    """
    hops = _count_hops(len(sizes), links)
    first_reached = np.isfinite(hops).argmax(axis=1)
    parts = [np.flatnonzero(first_reached == first) for first in np.unique(first_reached)]
    parts.sort(key=len, reverse=True)
    centres = np.zeros(len(sizes), dtype=complex)
    for part in parts:
        if len(part) > 1:
            inside = np.searchsorted(part, links[np.isin(links[:, 0], part)])
            points = _arrange(hops[np.ix_(part, part)], inside)
            # The more links for each box, the more room they need.
            roomier = np.clip(1.2 * len(inside) / len(part), 1, 3.5 if len(part) <= _CROWD else 1)
            pixels = _stretch(points, sizes[part], reach * roomier, page)
            centres[part] = _separate(pixels, sizes[part], reach)
    return _shelve(centres, sizes, parts, page)


def bounds(centres: np.ndarray, sizes: np.ndarray | complex = 0j) -> tuple[complex, complex]:
    """The top left and bottom right corners round some boxes."""
    low, high = centres - sizes / 2, centres + sizes / 2
    return complex(low.real.min(), low.imag.min()), complex(high.real.max(), high.imag.max())


def _count_hops(n_boxes: int, links: np.ndarray) -> np.ndarray:
    hops = np.full((n_boxes, n_boxes), np.inf)
    hops[links[:, 0], links[:, 1]] = hops[links[:, 1], links[:, 0]] = 1
    np.fill_diagonal(hops, 0)
    for via in range(n_boxes):
        np.minimum(hops, hops[:, via, None] + hops[via], out=hops)
    return hops


def _arrange(hops: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Points about as far apart as ``hops`` says, with links pointing right where they can."""
    # Drawing distant points nearer curls up a long chain.
    hops = np.minimum(hops, _STRAIGHT_HOPS + 0.1 * (hops - _STRAIGHT_HOPS))
    centring = np.eye(len(hops)) - 1 / len(hops)
    values, vectors = np.linalg.eigh(-centring @ hops**2 @ centring / 2)
    points = vectors[:, -2:] * np.sqrt(np.abs(values[-2:])) @ np.array([1j, 1])
    # A nudge parts the points that have the same neighbours.
    points += 0.1 * np.exp(2.4j * np.arange(len(hops)))
    points = _turn_rightwards(_relax(points, hops, pull=0.0), links)
    if len(hops) > _CROWD:
        return _even_out(points)
    flow = np.zeros_like(hops)
    busiest = np.bincount(links.ravel())[links].max(axis=1)
    flow[links[:, 1], links[:, 0]] = _FLOW_PULL / np.maximum(busiest, 3)
    return _relax(points, hops, flow - flow.T)


def _relax(points: np.ndarray, hops: np.ndarray, pull: np.ndarray | float) -> np.ndarray:
    """Stress majorisation. ``pull`` leans the line between two points towards the horizontal."""
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    solve = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)
    for _ in range(_STRESS_ROUNDS):
        directions = _unit(_unit(points[:, None] - points) + pull)
        points = solve @ (weights * hops * directions).sum(axis=1)
    return points


def _unit(steps: np.ndarray) -> np.ndarray:
    return steps / np.maximum(np.abs(steps), 1e-9)


def _even_out(points: np.ndarray) -> np.ndarray:
    """Move points most of the way to even spacing on each axis, which opens a dense middle."""
    x, y = (
        0.4 * axis + 0.6 * np.linspace(axis.min(), axis.max(), len(axis))[axis.argsort().argsort()]
        for axis in (points.real, points.imag)
    )
    return x + 1j * y


def _turn_rightwards(points: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Lay the long axis flat, with causes to the left of their effects as far as can be."""
    points = points - points.mean()
    flow = _unit(points[links[:, 1]] - points[links[:, 0]]).mean()
    length = (points**2).sum() / (np.abs(points) ** 2).sum()
    turn = np.exp(-0.5j * np.angle(length + 0.5 * flow**2))
    return points * (turn if (flow * turn).real >= 0 else -turn)


def _stretch(points: np.ndarray, sizes: np.ndarray, reach: float, page: float) -> np.ndarray:
    """From hops to pixels. What is too wide for a page stands upright, as a page scrolls down."""
    usual = sizes.mean()
    across, down = usual.real + reach, usual.imag + 0.7 * reach
    room = page * (1.25 if len(points) > _CROWD else 1) - usual.real
    if 0.8 * (usual.real + min(reach, 150)) * np.ptp(points.real) > room:
        points = points.imag + 1j * points.real
    width, height = max(np.ptp(points.real), 1), max(np.ptp(points.imag), 1)
    if len(points) > _CROWD:
        area = len(points) * across * (usual.imag + 0.85 * reach)
        return points.real * room / width + 1j * points.imag * area / room / height
    down = min(down, max(_PAGE_HEIGHT / height, usual.imag + _LEAST_REACH))
    return points.real * min(across, room / width) + 1j * points.imag * down


def _separate(centres: np.ndarray, sizes: np.ndarray, reach: float) -> np.ndarray:
    """Push crowded boxes apart, and then grow the whole until no two touch."""
    touching = (sizes[:, None] + sizes) / 2
    roomy = touching + 20 + 20j + reach * (0.35 + 0.2j)
    for _ in range(_SEPARATION_ROUNDS):
        gaps = centres[:, None] - centres
        closeness = _gap_ratio(gaps, roomy)
        if closeness.min() > 0.95:
            break
        crowded = closeness < 1
        pushes = np.zeros_like(gaps)
        pushes[crowded] = gaps[crowded] * (1 / closeness[crowded] - 1)
        centres = centres + 0.4 * pushes.sum(axis=1)
    return centres / min(_gap_ratio(centres[:, None] - centres, touching + 6 + 6j).min(), 1)


def _gap_ratio(gaps: np.ndarray, needed: np.ndarray) -> np.ndarray:
    """How many times the needed gap each two boxes have, along the axis that has more."""
    ratio = np.maximum(np.abs(gaps.real) / needed.real, np.abs(gaps.imag) / needed.imag)
    np.fill_diagonal(ratio, np.inf)
    return np.maximum(ratio, 1e-9)


def _shelve(
    centres: np.ndarray, sizes: np.ndarray, parts: list[np.ndarray], page: float
) -> np.ndarray:
    """Set the unconnected parts in lines, like words on a page. Lone boxes start a new line."""
    corners = [bounds(centres[part], sizes[part]) for part in parts]
    extents = np.array([high - low for low, high in corners]) + _PART_GAP * (1 + 1j)
    width = max(extents.real.max(), page)
    first_lone = sum(len(part) > 1 for part in parts)
    placed, at, bottom = centres.copy(), 0j, 0.0
    for number, (part, (low, _), extent) in enumerate(zip(parts, corners, extents, strict=True)):
        if at.real + extent.real > width or number == first_lone:
            at = 1j * bottom
        placed[part] += at - low
        bottom = max(bottom, at.imag + extent.imag)
        at += extent.real
    return placed
