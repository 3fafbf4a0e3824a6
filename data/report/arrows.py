"""Routing an arrow from box to box, round the boxes between. Points are complex numbers."""

from typing import NamedTuple

import numpy as np

_COARSE_STEPS, _FINE_STEPS = np.linspace(0, 1, 33), np.linspace(0, 1, 401)
# How far a curve's control point lies off the straight line, as a share of its length.
_BENDS = (0.0, 0.2, -0.2, 0.4, -0.4, 0.65, -0.65)
_CLEARANCE = 4.0


class Route(NamedTuple):
    """A quadratic Bézier curve, and the corners of its head, if it has one."""

    start: complex
    control: complex
    end: complex
    head: tuple[complex, ...]

    def point(self, share: float) -> complex:
        return complex(_trace(self.start, self.control, self.end, np.array(share)))


def route_arrow(
    centres: np.ndarray, sizes: np.ndarray, ends: tuple[int, int], head: float, taken: set[float]
) -> Route:
    """The least bent curve that crosses the fewest boxes, with a head ``head`` pixels long.

    ``taken`` holds the bends of earlier arrows between the same two boxes, and gains this one's.
    """
    source, target = centres[list(ends)]
    facing = 1 if ends[0] < ends[1] else -1
    bends = np.array([bend for bend in _BENDS if bend * facing not in taken])
    controls = (source + target) / 2 + 1j * bends * (target - source)
    curves = _trace(source, controls[:, None], target, _COARSE_STEPS)
    near = np.abs(centres - (source + target) / 2) < abs(target - source) + np.abs(sizes)
    near[list(ends)] = False
    crossed = _inside(curves[..., None], centres[near], sizes[near]).any(axis=1).sum(axis=1)
    best = int(np.argmin(crossed + 1.5 * np.abs(bends)))
    taken.add(bends[best] * facing)
    return _trim(controls[best], centres[list(ends)], sizes[list(ends)], head)


def _trace(
    start: complex, control: np.ndarray | complex, end: complex, at: np.ndarray
) -> np.ndarray:
    return (1 - at) ** 2 * start + 2 * at * (1 - at) * control + at**2 * end


def _inside(points: np.ndarray, centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    gaps = points - centres
    return (np.abs(gaps.real) < sizes.real / 2 + _CLEARANCE) & (
        np.abs(gaps.imag) < sizes.imag / 2 + _CLEARANCE
    )


def _trim(control: complex, centres: np.ndarray, sizes: np.ndarray, head: float) -> Route:
    """Cut a curve back to the edges of its two boxes, leaving room for the head."""
    points = _trace(centres[0], control, centres[1], _FINE_STEPS)
    free = np.flatnonzero(~_inside(points[:, None], centres, sizes).any(axis=1))
    first, last = free[[0, -1]] if len(free) > 1 else (199, 200)
    tip = points[last]
    neck = max(int((np.abs(points[: last + 1] - tip) >= 0.8 * head).sum()) - 1, first)
    start, end = _FINE_STEPS[[first, neck]]
    # The control point of the part of a quadratic curve between two of its steps.
    part_control = (
        (1 - start) * (1 - end) * centres[0]
        + (start + end - 2 * start * end) * control
        + start * end * centres[1]
    )
    back = head * np.exp(1j * np.angle(points[neck] - tip))
    corners = (tip, tip + back * (1 + 0.42j), tip + back * (1 - 0.42j)) if head else ()
    return Route(points[first], part_control, points[neck], corners)
