"""The equation of a binary signal that follows others, as a limit switch follows its command.

A few normal cycles cannot tell which of several such leaders is the cause, so each has a vote.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from causal_core.incidents.equations import Equation, steady_equation
from causal_core.incidents.signals import Signals, delayed

# A leader gets at most this share of the rows of the rarer state wrong.
_MOST_WRONG = 0.25
# When a switch changes along with one of its peers, those that stayed behind are the likelier to be
# stuck, and their votes against it count only this much.
_LEFT_BEHIND = 0.2


class _Peer(NamedTuple):
    """A signal that keeps step with the switch, ``lag`` steps ahead of it."""

    state: np.ndarray
    lag: int
    wrong: float


def fit_switch(
    signals: Signals, effect: int, candidates: Sequence[int], known: Collection[int]
) -> Equation | None:
    """None if no other signal keeps step with it. If a known cause does, no others vote."""
    x = signals.values[effect]
    low, high = np.nanmin(x), np.nanmax(x)
    state = (x - low) / (high - low)
    peers = {j: peer for j in candidates if (peer := _as_peer(signals, j, state))}
    peers = {j: peer for j, peer in peers.items() if j in known} or peers
    leaders = sorted((j for j in peers if peers[j].lag >= 0), key=lambda j: peers[j].wrong)
    if not leaders:
        # Its followers would foretell it by the rhythm of the cycle, and blame it when they fail.
        return steady_equation(signals, effect) if peers else None
    since = _last_change(state)
    seconded = np.zeros(len(x), bool)
    for peer in peers.values():
        ahead = since - _last_change(peer.state)
        seconded |= (peer.state == state) & (ahead >= 0) & (ahead <= signals.max_lag)
    against, voters = np.zeros(len(x)), np.zeros(len(x))
    disputed = {}
    for j in leaders:
        guess, weight = delayed(peers[j].state, peers[j].lag), 1 / (1 + peers[j].wrong)
        left_behind = seconded & (_last_change(guess) < since)
        against += weight * np.nan_to_num(guess - state) * np.where(left_behind, _LEFT_BEHIND, 1)
        voters += weight * np.isfinite(guess)
        disputed[j] = np.nansum(np.abs(guess - state)[signals.first :])
    vote = state + against / np.where(voters, voters, np.nan)
    dissenting = tuple(j for j in leaders if 2 * disputed[j] >= max(disputed.values()))
    return Equation(
        low + (high - low) * vote, np.zeros(len(x)), tuple(leaders), dissenting=dissenting
    )


def _as_peer(signals: Signals, other: int, state: np.ndarray) -> _Peer | None:
    normal = state[: signals.first]
    rarer = min(np.nansum(normal), np.nansum(1 - normal))
    fits = []
    for sign in (1, -1):
        guess = _as_state(signals, other, sign, float(np.nanmean(normal)))
        for lag in range(-signals.max_lag, signals.max_lag + 1):
            wrong = np.nansum(np.abs(delayed(guess[: signals.first], lag) - normal))
            fits.append(_Peer(guess, lag, float(wrong)))
    best = min(fits, key=lambda peer: (peer.wrong, peer.lag < 0, abs(peer.lag)))
    return best if best.wrong < _MOST_WRONG * rarer else None


def _last_change(state: np.ndarray) -> np.ndarray:
    changed = np.abs(state - delayed(state, 1)) > 0
    return np.maximum.accumulate(np.arange(len(state)) * changed)


def _as_state(signals: Signals, cause: int, sign: int, share: float) -> np.ndarray:
    """The cause as on or off. A number is on for the same share of normal rows as the effect."""
    x = sign * signals.latest[cause]
    cut = np.nanmin(x) if signals.binary[cause] else np.nanquantile(x[: signals.first], 1 - share)
    return np.where(np.isnan(x), np.nan, x > cut)
