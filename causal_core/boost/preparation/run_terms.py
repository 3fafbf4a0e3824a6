"""Which levels, trends and seasons a panel of many short runs calls for."""

import numpy as np

from causal_core.boost.preparation.autoregression import (
    autoregress,
    carry_forward,
    lagged,
    stack_lags,
)
from causal_core.boost.preparation.short_runs import MOST_POLYNOMIALS, MOST_WAVES
from causal_core.boost.preparation.trends import own_rss, polynomials, tame, typical_length
from causal_core.boost.preparation.within_runs import WithinRuns
from causal_core.tables.rows import Rows

_SHORTEST_FOR_WAVES = 24
_SPECTRUM = 1024
_CLEAR_EXCESS = 4.0
_RUNS_A_VARIABLE = 5


def find_run_frequencies(values: np.ndarray, rows: Rows, bounds: np.ndarray) -> list[float]:
    """Peaks in the runs' mean spectrum, whatever the phase at which each run meets the season."""
    length = typical_length(bounds)
    starts = bounds[:-1][np.diff(bounds) >= length][:200]
    if length < _SHORTEST_FOR_WAVES:
        return []
    places = (starts[:, None] + np.arange(length)).ravel()
    runs, straight = np.nan_to_num(values[:, places]).reshape(-1, length), polynomials(length, 2)
    runs = (runs - runs @ straight.T @ straight).reshape(len(values), -1)
    chosen = Rows(runs, rows.tick[places], np.arange(len(places)) // length)
    errors = np.nan_to_num(autoregress(runs, chosen, 1)[1]).reshape(len(values), -1, length)
    # The mean spectrum is the transform of the runs' mean autocovariance.
    products = errors.transpose(0, 2, 1) @ errors
    covariance = np.stack([np.trace(products, lag, 1, 2) for lag in range(length)], axis=1)
    power = np.maximum(2 * np.fft.rfft(covariance, _SPECTRUM).real - covariance[:, :1], 1e-12)
    cycle = _SPECTRUM // length
    padded = np.pad(power, ((0, 0), (3 * cycle, 3 * cycle)), mode="reflect")
    sides = [padded[:, k * cycle :][:, : power.shape[1]] for k in (0, 1, 5, 6)]
    ratio = (power / np.maximum(sides[0] + sides[1], sides[2] + sides[3]) * 2).max(axis=0)
    ratio[: 2 * cycle] = 0
    found: list[float] = []
    while len(found) < MOST_WAVES and ratio.max() > 1.3 + 7 / np.sqrt(len(starts)):
        at = int(ratio.argmax())
        near = slice(max(at - cycle, 0), at + cycle + 1)
        shares = (power[:, near] / power.mean(axis=1, keepdims=True)).sum(axis=0)
        found.append((near.start + int(shares.argmax())) / _SPECTRUM)
        ratio[max(at - 2 * cycle, 0) : at + 2 * cycle] = 0
    return found


def count_run_terms(values: np.ndarray, rows: Rows, bounds: np.ndarray) -> int:
    """How many polynomial terms each run needs, given the variables' previous values.

    In a short run any term explains much by chance, so each is held against the next one: runs that
    only start from different places gain more from each further term, and need none. A term costs
    much power too, so past the level it must be seen to mislead; and one that misleads far more
    than the last is needed, however small.
    """
    most = int(np.clip(typical_length(bounds) - 2, 1, MOST_POLYNOMIALS + 1))
    if most < 2:
        return 1
    values = tame(values, rows)
    gram, loads, n = _run_loads(values, bounds, most)
    runs = loads.shape[-1]
    removed = np.cumsum(loads @ loads.transpose(0, 1, 3, 2), axis=0)
    grams = np.concatenate([gram[None], gram - removed])
    rss = own_rss(grams, n)
    freedom = np.maximum(n - runs * np.arange(1, most + 1), 1)[:, None]
    ratio = -np.diff(rss, axis=0) / runs / (rss[1:] / freedom)
    excess = np.quantile(ratio[:-1] / np.maximum(ratio[1:], 1), 0.75, axis=1, method="higher")
    excess /= np.array([0.8, 1.0, 2.0])[: most - 1] * (1 + 4 * np.sqrt(2 / runs))
    harm = np.array([_harm(*each) for each in zip(grams, loads, rss / n, strict=False)])
    needed = (harm[:-1] > 5 + 2.5 * harm[-1]) | ((excess > 1) & (harm[:-1] > 2))
    needed[0] |= excess[0] > 1
    return int(np.flatnonzero(np.r_[True, needed])[-1]) or int(_levels_differ(values, rows, runs))


def _levels_differ(values: np.ndarray, rows: Rows, runs: int) -> bool:
    """Whether runs have levels that pass for long memory.

    They show in the noise of an autoregression within runs, once its bias is corrected. With few
    runs to a variable, the errors of its slopes would show in the same way.
    """
    if runs <= _RUNS_A_VARIABLE * len(values):
        return False
    at = np.flatnonzero(rows.has_history(1))
    columns = stack_lags(carry_forward(values), at, (1,))
    within = WithinRuns(rows.run[at], np.ones(len(at), bool), 1)
    if (corrected := within.unbias(columns, (1,))) is None:
        return False
    errors = corrected[0].residuals(columns, corrected[1])
    inside = (within.apply(errors) ** 2).sum(axis=1)
    between = len(at) * errors.var(axis=1) - inside
    return bool((between / runs > _CLEAR_EXCESS * inside / within.freedom).any())


def _run_loads(
    values: np.ndarray, bounds: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each variable and its previous value: their products, loads on each run's terms, and rows.

    The loads are shaped (terms, variables, 2, runs).
    """
    lengths = np.diff(bounds)
    stack, complete = lagged(values, ~np.isin(np.arange(bounds[-1]), bounds), 1)
    loads = np.zeros((most, len(values), 2, len(lengths)))
    for length in np.unique(lengths[lengths > 1]).tolist():
        runs = np.flatnonzero(lengths == length)
        basis = polynomials(length - 1, most)
        found = stack[:, :, bounds[runs, None] + np.arange(1, length)] @ basis.T
        loads[: len(basis), :, :, runs] = found.transpose(3, 0, 1, 2)
    return stack @ stack.transpose(0, 2, 1), loads[..., lengths > 1], int(complete[0].sum())


def _harm(gram: np.ndarray, loads: np.ndarray, noise: np.ndarray) -> float:
    """What one term, left in, would add to a pair's chi-square: the mean, or part of the most."""
    size = gram[:, 1, 1, None] + 1e-12
    errors = (loads[:, 0] - gram[:, 0, 1, None] / size * loads[:, 1]) / np.sqrt(noise)[:, None]
    squares = (errors @ (loads[:, 1] / np.sqrt(size)).T) ** 2
    np.fill_diagonal(squares, 0)
    return float(max(squares.sum() / max(squares.size - len(gram), 1), squares.max() / 20))
