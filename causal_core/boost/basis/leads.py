"""A search of all rows for the lags at which one variable foretells another.

A lag is nominated by its robust correlation with what the variable's own past leaves. A far one
must then hold its place against the other nominees, so that an echo of a nearer link is not taken.
Both bars allow for the whole search.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft
from scipy.special import chdtri

from causal_core.boost.basis.kernels import robust_evidence
from causal_core.boost.basis.lags import NEAR_LAGS
from causal_core.boost.preparation.autoregression import autoregress, bounded
from causal_core.boost.preparation.plan import Preparation
from causal_core.boost.tiles import cut_tiles
from causal_core.method import Sums
from causal_core.selection import Selection
from causal_core.tables.rows import Rows, Span, join_rows
from causal_core.threads import thread_map

_MOST_NOMINEES = 100
_TILES_A_SEARCH = 4
_SPECTRUM_CELLS = 1 << 22
NO_LEADS = np.empty((0, 5))


@dataclass(frozen=True)
class LeadSearch:
    """Lags past ``near``, up to ``farthest``, are confirmed. The table has ``n_rows``."""

    preparation: Preparation
    near: int
    farthest: int
    n_rows: int
    selection: Selection


def scan_leads(plan: LeadSearch, rows: Rows, chunk: Span) -> Sums:
    """`find_leads` in each stretch of a chunk, so that a link in one part of the table shows."""

    def search(tiles: list[tuple[Rows, int]]) -> np.ndarray:
        parts: list[Rows] = []
        missing = []
        for tile, lead in tiles:
            adjusted, kept = plan.preparation.adjust_tile(tile), slice(lead * bool(parts), None)
            weight = plan.selection.weights(tile)
            parts.append(replace(tile, values=adjusted.values, weight=weight).take(kept))
            missing.append(adjusted.missing[:, kept])
        return find_leads(join_rows(parts), np.hstack(missing), plan)

    tiles = [each[:2] for each in cut_tiles(rows, chunk, plan.preparation.tile, plan.farthest)]
    groups = [tiles[at : at + _TILES_A_SEARCH] for at in range(0, len(tiles), _TILES_A_SEARCH)]
    return {str(chunk.start): np.vstack([NO_LEADS, *thread_map(search, groups)])}


def find_leads(adjusted: Rows, missing: np.ndarray, plan: LeadSearch) -> np.ndarray:
    """Rows of effect, cause, lag, evidence, and for a confirmed far lag its evidence then."""
    values, count = adjusted.values, len(adjusted.values)
    used = adjusted.has_history(plan.farthest) & ~missing
    if adjusted.weight is not None:
        used &= adjusted.weight > 0
    levels = bounded(values)
    changes = np.diff(values, prepend=0.0) * adjusted.has_history(1)
    features = np.vstack([levels, bounded(np.abs(levels)), bounded(changes)])
    errors = autoregress(values, adjusted, min(NEAR_LAGS, plan.farthest))[1]
    errors = bounded(errors) * used
    searches = max(plan.n_rows / len(adjusted), 1)
    bar = chdtri(1, 0.005 / (count * len(features) * plan.farthest * searches))

    def examine(nominated: tuple[int, tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        effect, (places, classical) = nominated
        own, counts = errors[effect, plan.farthest :], used[effect, plan.farthest :].astype(float)
        columns = (features[at, plan.farthest - lag : -lag] for at, lag in places)
        robust = np.array(
            [robust_evidence(own, column, counts, own @ column) for column in columns]
        )
        order = np.argsort(-robust, kind="stable")[: np.count_nonzero(robust > 0.6 * bar)]
        places, robust, confirmed = places[order], robust[order], np.zeros(len(order))
        if (places[:, 1] > plan.near).any():
            # Uneven noise raises a nominee's bar as much as it raised its classical statistic.
            bars = bar * np.maximum(classical[order] / robust, 1)
            sources, at = np.vstack([values, features[count:]]), np.flatnonzero(used[effect])
            confirmed = _confirm(sources, effect, places, bars, at, plan.near)
        leads = np.c_[0 * order + effect, places[:, 0] % count, places[:, 1], robust, confirmed]
        return leads[(robust > bar) | (confirmed > 0)]

    nominees = _nominate(errors, features, used.sum(axis=1), plan.farthest, 0.6 * bar)
    return np.vstack([NO_LEADS, *thread_map(examine, nominees.items())])


def cross_products(targets: np.ndarray, features: np.ndarray, farthest: int) -> np.ndarray:
    """Each target times each feature at lags 1 to ``farthest``, in that order of axes."""
    size = 4 << farthest.bit_length()
    step = size - farthest
    count = -(-targets.shape[1] // step)

    def spectra(values: np.ndarray, before: int) -> np.ndarray:
        padded = np.zeros((len(values), before + count * step), np.float32)
        padded[:, before : before + values.shape[1]] = values
        windows = np.lib.stride_tricks.sliding_window_view(padded, before + step, axis=1)
        return np.ascontiguousarray(fft.rfft(windows[:, ::step], size).transpose(2, 0, 1))

    past, present = spectra(features, farthest).transpose(0, 2, 1), spectra(targets, 0).conj()
    products = np.empty((len(targets), len(features), farthest), np.float32)
    at_once = max(_SPECTRUM_CELLS // (size * len(features)), 1)
    for at in range(0, len(targets), at_once):
        circular = fft.irfft(present[:, at : at + at_once] @ past, size, axis=0)
        products[at : at + at_once] = circular[farthest - 1 :: -1].transpose(1, 2, 0)
    return products


def _nominate(
    errors: np.ndarray, features: np.ndarray, n: np.ndarray, farthest: int, bar: float
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each effect, the best few (feature, lag) places by the classical statistic, and that."""
    noise, power = (errors**2).sum(axis=1) / np.maximum(n, 1), (features**2).mean(axis=1)
    found, at_once = {}, max(8 * _SPECTRUM_CELLS // (len(features) * farthest), 1)
    for first in range(0, len(errors), at_once):
        part = cross_products(errors[first : first + at_once], features, farthest)
        for effect, products in enumerate(part, first):
            evidence = products**2 / (n[effect] * noise[effect] * power[:, None] + 1e-9)
            feature, lag = np.nonzero(evidence > bar)
            best = np.argsort(-evidence[feature, lag], kind="stable")[:_MOST_NOMINEES]
            if len(best):
                found[effect] = np.c_[feature[best], lag[best] + 1], evidence[feature, lag][best]
    return found


def _confirm(
    features: np.ndarray,
    effect: int,
    nominees: np.ndarray,
    bars: np.ndarray,
    at: np.ndarray,
    near: int,
) -> np.ndarray:
    """Each far nominee's evidence in a forward selection that has the effect's near lags in first.

    The first ``features`` are the values themselves, or a sharp linear link would leave an echo.
    """
    count, lags = len(features) // 3, range(1, near + 1)
    own = [(effect, lag) for lag in lags]
    nearer = [(feature % count, lag) for feature in nominees[:20, 0].tolist() for lag in lags]
    given = list(map(tuple, nominees.tolist()))
    places = list(dict.fromkeys([*own, *given, *nearer]))
    columns = np.array([features[feature, at - lag] for feature, lag in [*places, (effect, 0)]])
    columns -= columns.mean(axis=1, keepdims=True)
    gram = columns @ columns.T
    bar_of = dict(zip(given, bars, strict=True))
    penalty = np.array([bar_of[place] if place[1] > near else bars.min() / 3 for place in places])
    found = {}
    for step in range(min(len(places), len(at) // 10)):
        left = np.maximum(gram.diagonal(), 1e-9 * len(at))
        evidence = len(at) * gram[-1, :-1] ** 2 / (left[:-1] * left[-1])
        best = step if step < len(own) else int((evidence - penalty).argmax())
        if step >= len(own) and evidence[best] < max(penalty[best], 1e-3 * len(at)):
            break
        found[places[best]] = evidence[best] * (places[best][1] > near)
        gram = gram - np.outer(gram[best], gram[best]) / left[best]
    return np.array([found.get(place, 0.0) for place in given])
