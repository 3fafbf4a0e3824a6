"""Which significant pairs are links, and which are shadows of other links or too small to count.

A pair is judged by its own evidence and that of the links that touch it, so a column that is
unrelated to it changes nothing.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import chdtrc

from causal_core.boost.inference.evidence import CLEAR, Evidence

INDIRECT = "probably indirect: stronger links through other series explain most of it"
HIDDEN = "something that is not in the table explains most of it"
SMALL = "too small to matter, or far smaller than these series' other links"

_EXPLAINED = 0.5
# A detour outdoes a link that is under this share of each of its steps: if entangled, and if not.
_RIVAL, _FAR_WEAKER = 2 / 3, 1 / 5
_FAINT, _LEFT_BY_DRIVERS = 0.02, 0.1
_MINOR, _AMPLE = 1 / 12, 0.05
_NEGLIGIBLE, _NEGLIGIBLE_IF_UNSURE = 0.002, 0.017


def judge(evidence: Evidence, driven: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Why each pair is no link, or "" if it is one; its size; and the size that it needs,
    if its test is clear and if not.

    All are the same either way. ``driven`` marks the series that a hidden driver moves.
    """
    direct, entangled = evidence.direct, evidence.entangled
    lagged = np.maximum(evidence.strength, evidence.strength[evidence.back])
    moved = driven[evidence.effect] | driven[evidence.cause]
    shared = entangled & driven[evidence.effect] & driven[evidence.cause]
    hidden = moved & (direct < np.where(shared, _LEFT_BY_DRIVERS, _FAINT))

    crowded_out = entangled & (evidence.surveyed < 0)
    explained = (direct < _EXPLAINED * evidence.total) | crowded_out
    explained |= entangled & (lagged == 0) & (direct < _FAINT / 4)
    outdone = _has_detour(evidence, _RIVAL) | (direct < _FAINT)
    indirect = explained & np.where(entangled, outdone, _has_detour(evidence, _FAR_WEAKER))

    # The survey sees only a sample, and no rare event; a clear test of all rows stands without it.
    clear = evidence.clear | evidence.clear[evidence.back]
    size = np.where(clear & ~explained & ~moved, np.maximum(direct, lagged), direct)
    bar = _MINOR * evidence.largest_beside(size * ~(indirect | hidden))
    bars = np.maximum(
        bar, np.where(evidence.close | [[True], [False]], _NEGLIGIBLE, _NEGLIGIBLE_IF_UNSURE)
    )
    ample = ~explained & (direct > np.maximum(_AMPLE, 2 * evidence.present))
    # Little is a cause's alone if its own effect can stand in for it, though it explains most.
    ample |= clear & ~entangled & ~moved & (evidence.total > _EXPLAINED)
    small = (size < np.where(clear, *bars)) & ~ample
    reasons = np.array(["", HIDDEN, INDIRECT, SMALL], dtype=object)
    return reasons[np.select([hidden, indirect, small], [1, 2, 3], 0)], size, bars * ~ample


def bar_for_faint(bar: float, n_rows: int) -> float:
    """The p-value at which a pair that is not significant would become a link."""
    return float(np.clip(chdtrc(1, _NEGLIGIBLE_IF_UNSURE * n_rows), CLEAR * bar, bar))


def _has_detour(evidence: Evidence, share: float) -> np.ndarray:
    """Whether the two are joined by a chain, and their link is under ``share`` of each step."""
    order = np.argsort(-evidence.direct, kind="stable")
    sizes = evidence.direct[order].tolist()
    ends = list(zip(evidence.effect[order].tolist(), evidence.cause[order].tolist(), strict=True))
    joined, found, stronger = DisjointSet(np.unique(evidence.effect).tolist()), [], 0
    for size, pair in zip(sizes, ends, strict=True):
        while share * sizes[stronger] > size:
            joined.merge(*ends[stronger])
            stronger += 1
        found.append(joined.connected(*pair))
    return np.array(found, bool)[np.argsort(order)]
