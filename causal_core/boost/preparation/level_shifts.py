"""Level shifts: places where a variable moves to a new level, given its own past and a slope."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from causal_core.boost.preparation.autoregression import LONG_MEMORY, carry_forward
from causal_core.boost.preparation.trends import slow_terms
from causal_core.compiled import kernel
from causal_core.threads import thread_map

_EVIDENCE = 36.0
_CONFIRMED = 12.0
_CURVE = 7
_SUDDEN = 16.0
_FEW_JUMPS = 3
_SHORTEST_SIDE = 15
_SHORTEST_WINDOW = 120
_THREADS_PAY = 3e4


def find_shifts(values: np.ndarray) -> list[int]:
    """The rows at which a new level starts in some variable, in order.

    The whole is searched, then overlapping halves, quarters and so on, since a shift and a later
    return hide each other from a search of the whole.
    """
    n = values.shape[1]
    if n < 2 * _SHORTEST_SIDE:
        return []
    windows, size = [], n
    while size >= min(_SHORTEST_WINDOW, max(n, 4 * _SHORTEST_SIDE)) and size >= n // 8:
        starts = np.linspace(0, n - size, round(2 * n / size) - 1).astype(np.int64)
        windows += [(start, start + size) for start in starts.tolist()]
        size //= 2
    variables = carry_forward(values)
    shifts: list[int] = []
    needed = _EVIDENCE + 2 * np.log(len(values))

    def search(window: tuple[int, int]) -> tuple[float, int, int, int]:
        return *_best_shift(variables, *window), *window

    found = list(thread_map(search, windows, variables.size > _THREADS_PAY))
    while found and len(shifts) < n // 60 + 1:
        evidence, at, _, _ = max(found)
        if evidence < needed:
            break
        shifts.append(at)
        split = [(start, stop) for _, _, start, stop in found if start <= at < stop]
        found = [window for window in found if not window[2] <= at < window[3]]
        sides = {side for start, stop in split for side in ((start, at), (at, stop))}
        found += map(search, sides)
    shifts += [
        row for row in _shared_jumps(variables) if all(abs(row - shift) > 2 for shift in shifts)
    ]
    return _confirm(variables, sorted(shifts)) if shifts else []


def _shared_jumps(variables: np.ndarray) -> list[int]:
    """The rows where several variables jump at once, if such rows are rare.

    In variables with long memory a shift is hard to see in any one of them, yet misleads as much.
    """
    moves = np.diff(variables, axis=1) ** 2
    large = (moves > _SUDDEN * moves.mean(axis=1, keepdims=True)).sum(axis=0)
    rows = np.flatnonzero(large >= max(2, len(variables) // 4)) + 1
    inside = rows[(rows >= _SHORTEST_SIDE) & (rows <= variables.shape[1] - _SHORTEST_SIDE)]
    return inside.tolist() if len(rows) <= _FEW_JUMPS and (np.diff(rows) > 2).all() else []


def _confirm(variables: np.ndarray, shifts: list[int]) -> list[int]:
    """The shifts that hold beside a smooth curve, so that a bending trend is no staircase."""
    n = variables.shape[1]
    curve = slow_terms(np.arange(n), min(n // 40, _CURVE) + 1)
    terms = np.vstack([np.arange(n) >= np.array(shifts)[:, None], curve])
    ridge = 1e-8 * np.eye(len(terms))
    left = variables - np.linalg.solve(terms @ terms.T + ridge, terms @ variables.T).T @ terms
    memories = (left[:, 1:] * left[:, :-1]).sum(axis=1) / ((left**2).sum(axis=1) + 1e-12)
    evidence = np.zeros(len(shifts))
    for variable, memory in zip(variables, memories, strict=True):
        whitened, target = (
            terms[:, 1:] - memory * terms[:, :-1],
            variable[1:] - memory * variable[:-1],
        )
        inverse = np.linalg.inv(whitened @ whitened.T + ridge)
        sizes = inverse @ (whitened @ target)
        squares = uniform_filter1d((target - sizes @ whitened) ** 2, _SHORTEST_SIDE) + 1e-12
        # A shift in a noisy stretch is judged by the noise there.
        variance = np.maximum(
            squares.mean() * inverse.diagonal(), (inverse @ whitened) ** 2 @ squares
        )
        evidence = np.maximum(evidence, (sizes**2 / variance)[: len(shifts)])
    return np.array(shifts)[evidence > _CONFIRMED + 2 * np.log(len(variables))].tolist()


@kernel(error_model="numpy")
def _best_shift(variables: np.ndarray, start: int, stop: int) -> tuple[float, int]:
    """The largest F statistic of a step in rows ``start`` to ``stop`` of any variable, and its row.

    Each value is regressed on a constant, time and the value before. The row of the jump itself is
    left out, so that an outlier is no step. A variable with long memory reaches new levels by
    itself, so there the jump must also be sudden, and unlike its other moves.
    """
    best, best_row = 0.0, start
    n = stop - start - 1
    if n < 2 * _SHORTEST_SIDE + 2:
        return best, best_row
    middle, spread = (n - 1) / 2, n * (n * n - 1) / 12
    for i in range(len(variables)):
        past, now = variables[i, start : stop - 1], variables[i, start + 1 : stop]
        past_mean = now_mean = past_slope = now_slope = 0.0
        for t in range(n):
            past_mean += past[t] / n
            now_mean += now[t] / n
            past_slope += past[t] * (t - middle)
            now_slope += now[t] * (t - middle)
        past_slope, now_slope = past_slope / spread, now_slope / spread
        xx = xy = yy = 0.0
        for t in range(n):
            x = past[t] - past_mean - past_slope * (t - middle)
            y = now[t] - now_mean - now_slope * (t - middle)
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        if xx < 1e-12 * n or yy - xy * xy / xx < 1e-12 * n:
            continue
        memory, rss = xy / xx, yy - xy * xy / xx
        per_n, per_spread, per_xx = 1 / n, 1 / spread, 1 / xx
        top, top_row, top_size, top_jump = 0.0, 0, 0.0, 0.0
        sum_time = sum_x = sum_r = 0.0
        for t in range(n - _SHORTEST_SIDE):
            time = t - middle
            x = past[t] - past_mean - past_slope * time
            r = now[t] - now_mean - now_slope * time - memory * x
            if t >= _SHORTEST_SIDE:
                # The step is the rows before t; the impulse is row t.
                impulse = 1 - per_n - time * time * per_spread - x * x * per_xx
                shared = -t * per_n - sum_time * time * per_spread - sum_x * x * per_xx
                step = t - t * t * per_n - sum_time**2 * per_spread - sum_x**2 * per_xx
                norm = step * impulse - shared * shared
                score = sum_r * impulse - shared * r
                if norm > 1e-9 and impulse > 1e-9:
                    # With the impulse's gain added, the true row of a jump beats its neighbours.
                    gain = score * score / (norm * impulse)
                    both = gain + min(r * r / impulse, gain)
                    if both > top:
                        top = both
                        noise = max(rss - gain - r * r / impulse, 1e-12 * n) / n
                        jump = (r * step - shared * sum_r) / norm
                        top_row = t + (abs(jump - score / norm) < abs(jump))  # if t is still old
                        slope = memory - (score / norm * sum_x + jump * x) * per_xx
                        sudden = jump * jump > _SUDDEN * noise
                        top_size = gain / noise if slope < LONG_MEMORY or sudden else 0.0
                        top_jump = abs(jump) if slope >= LONG_MEMORY else np.inf
            sum_time, sum_x, sum_r = sum_time + time, sum_x + x, sum_r + r
        if (
            top_size > max(best, _EVIDENCE)
            and _count_moves(past, now, 0.7 * top_jump) <= _FEW_JUMPS
        ):
            best, best_row = top_size, start + 1 + top_row
    return best, best_row


@kernel()
def _count_moves(past: np.ndarray, now: np.ndarray, size: float) -> int:
    count = 0
    for t in range(len(now)):
        count += abs(now[t] - past[t]) > size
    return count
