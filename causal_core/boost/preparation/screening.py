"""Series that cannot be tested, and why."""

from collections.abc import Sequence

import numpy as np

from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.autoregression import OWN_LAGS, autoregress
from causal_core.boost.preparation.filling import GAPS
from causal_core.boost.preparation.readings import WILD_MOVE
from causal_core.boost.preparation.variables import Variables, plan_variables
from causal_core.errors import InputError
from causal_core.notes import list_names
from causal_core.tables.rows import Layout, Rows

FEWEST_VALUES = 15
_COLLINEAR = 1.5e-3
_DETERMINISTIC = 1e-13


def fewest_rows(lag: int) -> int:
    return FEWEST_VALUES + 2 * lag


def screen(
    layout: Layout, sample: Rows, stocks: Sequence[int] = ()
) -> tuple[Variables, dict[int, str]]:
    """The variables of the series that can be tested, and why each of the others cannot."""
    reasons = _find_empty(layout, sample)
    if usable := [i for i in range(len(layout.columns)) if i not in reasons]:
        variables = plan_variables(layout.columns, sample, usable, stocks)
        reasons |= _find_redundant(layout, variables, variables.read(sample), sample)
    if len(reasons) == len(layout.columns):
        causes = [f"{layout.names[i]} {reason}" for i, reason in sorted(reasons.items())]
        raise InputError(f"No series can be tested: {list_names(causes, 4)}.")
    return variables.take(~np.isin(variables.series, list(reasons))), reasons


def find_stuck(variables: Variables, adjusted: Adjusted) -> list[int]:
    """The series that have values in some rows where their variable has none."""
    lost = adjusted.missing & ~np.isnan(adjusted.rows.values[variables.series])
    return variables.series[
        lost.any(axis=1) & ~variables.meter & (variables.filled <= GAPS)
    ].tolist()


def is_constant(values: np.ndarray) -> np.ndarray:
    """Which series have at most one distinct value."""
    return ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))


def _find_empty(layout: Layout, sample: Rows) -> dict[int, str]:
    """Series with too few values or only one."""
    present = (~np.isnan(sample.values)).sum(axis=1)
    reasons = {}
    for i, column in enumerate(layout.columns):
        if present[i] < FEWEST_VALUES:
            unseen = layout.n_rows - column.missing >= FEWEST_VALUES
            reasons[i] = "has too few values" + " in the rows that were sampled" * unseen
        elif not column.high > column.low:
            reasons[i] = "is constant"
    return reasons


def _find_redundant(
    layout: Layout, variables: Variables, values: np.ndarray, sample: Rows
) -> dict[int, str]:
    """Series that follow exactly from their own past, or from earlier series at the same time."""
    changes = np.diff(values, axis=1)[:, sample.has_history(1)[1:]]
    residuals = autoregress(values, sample, OWN_LAGS)[1]
    counts = (~np.isnan(residuals)).sum(axis=1)
    exact = (np.nansum(residuals**2, axis=1) < _DETERMINISTIC * counts) & (counts >= FEWEST_VALUES)
    reasons = {}
    for i, series in enumerate(variables.series.tolist()):
        if np.isnan(changes[i]).all():
            continue
        if not np.nan_to_num(changes[i]).any():
            if layout.n_runs > 1 and np.nanmax(values[i]) > np.nanmin(values[i]):
                reasons[i] = "is constant within each run"
        elif (exact[i] and not variables.discrete[i]) or _repeats(sample.values[series], sample):
            reasons[i] = "is deterministic: it follows exactly from its own past"
    # Indicators go first: a copy of one category is redundant, and the series of categories is not.
    sizes = np.bincount(variables.series)
    left = np.argsort(sizes[variables.series] == 1, kind="stable")
    left = left[~np.isin(left, list(reasons))]
    for i, sources in _collinear(_usual(changes[left])).items():
        if others := sorted(
            set(variables.series[left[sources]].tolist()) - {variables.series[left[i]]}
        ):
            verb = "duplicates" if len(others) == 1 else "is a linear combination of"
            reasons[int(left[i])] = f"{verb} {list_names([layout.names[j] for j in others])}"
    redundant = np.bincount(variables.series[list(reasons)], minlength=len(sizes)) == sizes
    return {
        int(variables.series[i]): why
        for i, why in reasons.items()
        if redundant[variables.series[i]]
    }


def _usual(changes: np.ndarray) -> np.ndarray:
    """Changes about their mean, without the rows of a wild one, which would outweigh the rest."""
    sizes = np.nan_to_num(np.abs(changes))
    usual = np.sort(sizes, axis=1)[:, sizes.shape[1] * 99 // 100, None]
    changes = changes[:, ~((sizes > WILD_MOVE * usual) & (usual > 0)).any(axis=0)]
    counts = np.maximum((~np.isnan(changes)).sum(axis=1, keepdims=True), 1)
    return changes - np.nansum(changes, axis=1, keepdims=True) / counts


def _repeats(values: np.ndarray, sample: Rows) -> bool:
    """Whether the values repeat exactly, several times over, as a weekday or an hour does."""
    first = int(np.argmax(~np.isnan(values)))
    same = np.flatnonzero(
        values[first + 1 : first + 1 + min(len(values) // 5, 800)] == values[first]
    )
    for period in (same[same > 0] + 1).tolist():
        head = values[first : first + 2 * period]
        if len(head) < 2 * period or (np.abs(head[period:] - head[:period]) > 0).any():
            continue
        if not np.nanmax(head) > np.nanmin(head):
            continue
        moved = (values[period:] - values[:-period])[sample.has_history(period)[period:]]
        if np.count_nonzero(moved == 0) >= 2 * period and not (np.abs(moved) > 0).any():
            return True
    return False


def _collinear(changes: np.ndarray) -> dict[int, np.ndarray]:
    """Each variable that earlier variables explain, with those variables.

    Changes are compared rather than levels, which a shared trend makes nearly equal. With too few
    complete rows to judge combinations, variables are compared two at a time.
    """
    complete = ~np.isnan(changes).any(axis=0)
    found = _duplicates(changes)
    left = np.setdiff1d(np.arange(len(changes)), list(found))
    if complete.sum() < 2 * len(left) + FEWEST_VALUES:
        return found
    kept = changes[left][:, complete]
    norms = np.sqrt((kept**2).sum(axis=1, keepdims=True))
    left, kept = left[norms[:, 0] > 0], (kept / np.maximum(norms, 1e-300))[norms[:, 0] > 0]
    gram = kept @ kept.T
    factor = np.linalg.cholesky(gram + 1e-10 * np.eye(len(gram)))
    spanned = np.diag(factor) ** 2 < _COLLINEAR
    for i in np.flatnonzero(spanned):
        free = np.flatnonzero(~spanned[:i])
        weights = np.linalg.solve(gram[np.ix_(free, free)], gram[free, i])
        found[int(left[i])] = left[free[np.abs(weights) > 0.01]]
    return found


def _duplicates(changes: np.ndarray) -> dict[int, np.ndarray]:
    seen = (~np.isnan(changes)).astype(float)
    filled = np.nan_to_num(changes)
    squares = filled**2 @ seen.T
    same = (filled @ filled.T) ** 2 > (1 - _COLLINEAR) * squares * squares.T
    same &= seen @ seen.T >= FEWEST_VALUES
    # Of two copies the fuller is kept, and of two equally full the earlier.
    place = np.argsort(np.argsort(-seen.sum(axis=1), kind="stable"))
    same &= place[:, None] > place
    return {int(i): same[i].argmax(keepdims=True) for i in np.flatnonzero(same.any(axis=1))}
