"""What the pass over a long table must gather for each effect."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.basis.groups import Groups
from causal_core.boost.fit.search import Model
from causal_core.boost.fit.weights import Reweighting

_MOST_COLUMNS = 1200
_MOST_LEADS = 6


@dataclass(frozen=True)
class Shortlist:
    """The groups and pairs that one variable may choose from, and how its rows are weighed."""

    variable: int
    kept: np.ndarray
    pairs: np.ndarray
    needed: np.ndarray
    reweighting: Reweighting | None


def has_room_for_all(groups: Groups) -> bool:
    return groups.feature.size <= min(_room(groups.series.max() + 1), _MOST_COLUMNS)


def shortlist(model: Model, allowed: np.ndarray, leads: list[tuple[int, int]]) -> Shortlist:
    """Every group if they are few. Else those in the fit, those of ``leads``, and the nearest.

    ``leads`` are the (series, lag) that foretell the variable in some rows, clearest first.
    """
    fit = model.fit
    candidates = fit.products.candidates
    groups, plain = candidates.design.groups, len(candidates.kept)
    n_series = groups.series.max() + 1
    gains, ranks = fit.gains()
    promise = np.full(n_series, -np.inf)
    merit = (fit.evidence(gains, ranks) - 3 * ranks)[1:plain].max(axis=1)
    np.maximum.at(promise, candidates.series[1:plain], merit)
    chosen = list(fit.terms)[1:]
    promise[candidates.series[chosen]] = promise[candidates.partner[chosen]] = np.inf
    room = _room(n_series) / (groups.width * (len(groups.series) - 1) / n_series)
    count = max(int(room), np.count_nonzero(promise == np.inf))
    listed = np.isin(groups.series, np.r_[-1, np.argsort(-promise, kind="stable")[:count]])
    kept = np.flatnonzero(listed & allowed)
    if len(kept) * groups.width > _MOST_COLUMNS:
        # With many lags, only the fit's groups and the most promising single ones.
        worth = np.full(len(listed), -np.inf)
        worth[candidates.kept[1:]] = np.where(groups.lag[candidates.kept[1:]] > 0, merit, -np.inf)
        worth[candidates.kept[[group for group in fit.terms if group < plain]]] = np.inf
        count = max(_MOST_COLUMNS // 3 // groups.width, len(fit.terms))
        kept = np.sort(kept[np.argsort(-worth[kept], kind="stable")[:count]])
    pairs = candidates.pairs[[group - plain for group in chosen if group >= plain]]
    kept = np.union1d(kept, pairs)
    unlisted = allowed & ~np.isin(np.arange(len(allowed)), kept)
    led = (
        np.flatnonzero(unlisted & (groups.series == s) & (groups.lag == lag)) for s, lag in leads
    )
    kept = np.unique(np.concatenate([kept, *[each for each in led if len(each)][:_MOST_LEADS]]))
    return Shortlist(model.variable, kept, pairs, model.needed, model.reweighting)


def _room(n_series: int) -> float:
    """The columns of a list. The sums of all lists should stay near 16 MB, if the fits allow."""
    return float(np.sqrt(2e6 / n_series))
