"""The choice of lags when ``max_lag`` is "auto"."""

import numpy as np
from scipy.special import chdtri

from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.autoregression import autoregress
from causal_core.threads import thread_map

NEAR_LAGS = 3
FARTHEST = 200
_ROWS_A_LAG = 12
MOST_FAR_LAGS = 40
_MOST_NOMINEES = 100
_WORK = 3e9


def lags_to_search(adjusted: Adjusted) -> int:
    """As far back as the rows allow, with half of them left, and as their number makes quick."""
    rows = adjusted.rows
    affordable = max(int(_WORK / (len(adjusted.values) ** 2 * len(rows))), 30)
    farthest = min(FARTHEST, len(rows) // _ROWS_A_LAG, affordable)
    if adjusted.deterministic.slow:  # A short run that loses its level has few rows to spare.
        farthest = min(farthest, len(rows) // (len(adjusted.bounds) - 1) // 4)
    needed = rows.has_history(1).sum() / 2
    while farthest > 1 and rows.has_history(farthest).sum() < needed:
        farthest = farthest * 7 // 8
    return max(farthest, 1)


def choose_lags(adjusted: Adjusted, farthest: int) -> tuple[int, ...]:
    """The nearest few lags, and each further one at which some variable clearly helps to forecast one.

    A lag is nominated by its robust correlation with what the variable's own past leaves, and must
    then hold its place against the other nominees, so that an echo of a nearer link is not taken.
    Both bars allow for the whole search.
    """
    near = tuple(range(1, min(NEAR_LAGS, farthest) + 1))
    if farthest <= NEAR_LAGS:
        return near
    count, whole = len(adjusted.values), adjusted.rows.has_history(farthest)
    levels, changes = (
        _bounded(adjusted.values),
        np.array([adjusted.changes(i) for i in range(count)]),
    )
    features = np.vstack([levels, _bounded(np.abs(levels)), _bounded(changes)])
    bar = chdtri(1, 0.005 / (count * len(features) * farthest))
    nominees = _nominate(adjusted, features, farthest, 0.6 * bar)

    def confirm(variable: int) -> dict[int, float]:
        own = nominees[nominees[:, 0] == variable]
        best = own[np.argsort(-own[:, 3], kind="stable")[:_MOST_NOMINEES], 1:3].astype(np.int64)
        places = {(variable, lag) for lag in near} | {
            (feature, lag) for feature, lag in best.tolist()
        }
        places |= {(feature % count, lag) for feature, _ in best[:20].tolist() for lag in near}
        return _confirm(adjusted, features, variable, sorted(places), whole, bar)

    evidence: dict[int, float] = {}
    far = np.unique(nominees[nominees[:, 2] > NEAR_LAGS, 0]).astype(np.int64)
    for found in thread_map(confirm, far.tolist()):
        evidence |= {lag: max(value, evidence.get(lag, 0)) for lag, value in found.items()}
    return near + tuple(sorted(sorted(evidence, key=evidence.__getitem__)[-MOST_FAR_LAGS:]))


def _nominate(adjusted: Adjusted, features: np.ndarray, farthest: int, bar: float) -> np.ndarray:
    """Rows of variable, feature, lag and evidence, for the best few of each variable and lag."""
    rows = adjusted.rows
    errors = autoregress(adjusted.values, rows.has_history(NEAR_LAGS), NEAR_LAGS)[1]
    errors = _bounded(np.nan_to_num(errors)) * (rows.has_history(farthest) & ~adjusted.missing)
    targets, variables = errors[:, farthest:].astype(np.float32), features.astype(np.float32)
    squared_targets, squared_variables = targets**2, variables**2

    def at_lag(lag: int) -> np.ndarray:
        part = slice(farthest - lag, len(rows) - lag)
        evidence = (targets @ variables[:, part].T) ** 2
        evidence /= squared_targets @ squared_variables[:, part].T + 1e-30
        least = np.sort(evidence, axis=1)[:, -min(_MOST_NOMINEES // 5, len(variables)), None]
        variable, feature = np.nonzero((evidence > bar) & (evidence >= least))
        return np.c_[variable, feature, np.full(len(variable), lag), evidence[variable, feature]]

    return np.vstack(list(thread_map(at_lag, range(1, farthest + 1))))


def _bounded(variables: np.ndarray) -> np.ndarray:
    """Centred variables of unit variance, with their tails pulled in."""
    variables = variables - variables.mean(axis=1, keepdims=True)
    variables = np.clip(variables / (variables.std(axis=1, keepdims=True) + 1e-9), -4, 4)
    return variables - variables.mean(axis=1, keepdims=True)


def _confirm(
    adjusted: Adjusted,
    features: np.ndarray,
    variable: int,
    places: list[tuple[int, int]],
    whole: np.ndarray,
    bar: float,
) -> dict[int, float]:
    """Forward selection among (feature, lag) places, with the variable's own near lags in first."""
    at = np.flatnonzero(whole & ~adjusted.missing[variable])
    # The values themselves, not their bounded forms, or a sharp linear link would leave an echo.
    count = len(adjusted.values)
    columns = np.array(
        [
            (adjusted.values if f < count else features)[f, at - lag]
            for f, lag in [*places, (variable, 0)]
        ]
    )
    columns -= columns.mean(axis=1, keepdims=True)
    gram = columns @ columns.T
    floor = 1e-9 * len(at)
    first = [
        i for i, (feature, lag) in enumerate(places) if feature == variable and lag <= NEAR_LAGS
    ]
    penalty = np.array([bar if lag > NEAR_LAGS else bar / 3 for _, lag in places])
    found: dict[int, float] = {}
    for _ in range(min(len(places), len(at) // 10)):
        left = np.maximum(gram.diagonal(), floor)
        evidence = len(at) * gram[-1, :-1] ** 2 / (left[:-1] * left[-1])
        best = first.pop() if first else int((evidence - penalty).argmax())
        if places[best][0] != variable or places[best][1] > NEAR_LAGS:
            if evidence[best] < penalty[best] or evidence[best] < 1e-3 * len(at):
                break
            if places[best][1] > NEAR_LAGS:
                found.setdefault(places[best][1], float(evidence[best]))
        gram = gram - np.outer(gram[best], gram[best]) / left[best]
    return found
