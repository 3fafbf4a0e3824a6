"""The search for pairs of lagged values that act together."""

import numpy as np

from causal_core.boost.fit.boosting import joint_penalties
from causal_core.boost.fit.candidates import NO_PAIRS
from causal_core.boost.fit.least_squares import Fit
from causal_core.boost.squares import some_squares

_MOST_IN_FULL = 320
_MOST_HIDDEN = 128
_LIKELY = 12
_PAIRS_A_ROUND = 4
_SLACK = 7.0
_SPANNING = 4


def screen_pairs(fit: Fit, residual: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The few pairs of groups whose products of cosines best match the weighted ``residual``.

    Products are taken to have unit variance, which is rough, but only nominates. ``allowed`` marks
    the design's groups. Among many, one of each pair must be a likely one.
    """
    columns, places = fit.products.candidates.design.factors
    residual = (residual / np.sqrt(residual @ residual + 1e-300)).astype(np.float32)
    if len(places) > _MOST_IN_FULL:
        firsts = _likely(fit, residual)
        distinct, at = np.unique(places[firsts], return_inverse=True)
        products = (columns[distinct] * residual) @ columns.T
    else:
        firsts, at = np.arange(len(places)), places
        products = some_squares(columns.T, residual) - some_squares(columns.T, -residual)
    squares, at = products.astype(float) ** 2, at.reshape(-1, 2)
    first = squares[at[:, 0]]
    both, penalty = first + squares[at[:, 1]], joint_penalties(fit.products.candidates)
    all_four = both.take(places[:, 0], axis=1) + both.take(places[:, 1], axis=1)
    profit = np.maximum(first.take(places[:, 0], axis=1) - penalty[1], all_four - penalty[4])
    return _best_new(fit, profit, firsts, allowed)


class HiddenPairs:
    """The same for plain products, by what the fit's first few columns leave of them.

    In a smooth system the effect's own past nearly spans the very product that drives it. Little
    of it is left, yet that little explains much, which `screen_pairs` cannot see.
    """

    def __init__(self, weights: np.ndarray) -> None:
        self._weights = weights
        self._left: dict[bytes, np.ndarray] = {}

    def screen(self, fit: Fit, residual: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        candidates = fit.products.candidates
        if np.count_nonzero(candidates.design.groups.lag) > _MOST_HIDDEN:
            return NO_PAIRS
        values, key = candidates.design.values, fit.columns[:_SPANNING].tobytes()
        if key not in self._left:
            self._left[key] = self._unspanned(fit, values)
        gains = ((values * residual) @ values.T) ** 2 / self._left[key]
        profit = gains * fit.freedom / fit.rss - joint_penalties(candidates)[1]
        return _best_new(fit, profit, np.arange(len(values)), allowed)

    def _unspanned(self, fit: Fit, values: np.ndarray) -> np.ndarray:
        columns = fit.products.candidates.read(fit.columns[:_SPANNING])
        weighted = fit.whitener()[:_SPANNING, :_SPANNING] @ columns * self._weights
        squares = values**2 * np.sqrt(self._weights)
        whole = squares @ squares.T
        left = whole - sum(((values * column) @ values.T) ** 2 for column in weighted)
        return np.maximum(left, 1e-6 * whole + 1e-300)


def _best_new(fit: Fit, profit: np.ndarray, firsts: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The best pairs not yet among the candidates. ``profit`` is (``firsts``, all)."""
    candidates = fit.products.candidates
    singles = np.flatnonzero(candidates.design.groups.lag)
    profit[~allowed[singles[firsts]]] = profit[:, ~allowed[singles]] = -np.inf
    rows, others = np.nonzero(profit > -_SLACK)
    seen = {tuple(pair) for pair in candidates.pairs.tolist()}
    pairs = []
    for i in np.argsort(-profit[rows, others], kind="stable"):
        pair = tuple(sorted((int(singles[firsts[rows[i]]]), int(singles[others[i]]))))
        if pair not in seen:
            seen.add(pair)
            pairs.append(pair)
            if len(pairs) == _PAIRS_A_ROUND:
                break
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def _likely(fit: Fit, residual: np.ndarray) -> np.ndarray:
    """Groups in the fit, those that nearly were, and those that move the residual's size.

    A pure product leaves no trace in the mean of either factor, but does in the variance.
    """
    candidates = fit.products.candidates
    (columns, places), plain = candidates.design.factors, len(candidates.kept)
    singles = np.flatnonzero(candidates.design.groups.lag)
    size = np.abs(residual) - np.abs(residual).mean()
    spread = ((columns @ size)[places] ** 2).sum(axis=1)
    gain = np.zeros(len(candidates.design.groups.lag))
    gain[candidates.kept] = fit.gains()[0][:plain, 1]
    gain[candidates.kept[[group for group in fit.terms if group < plain]]] = np.inf
    tops = np.argsort(-gain[singles], kind="stable")[: _LIKELY + min(len(fit.terms), _LIKELY)]
    return np.union1d(tops, np.argsort(-spread, kind="stable")[:_LIKELY])
