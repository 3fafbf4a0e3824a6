"""Incidents with a known root cause, whose largest symptom lies downstream of it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Fault = Literal["shift", "ramp", "spike"]
FAULTS: tuple[Fault, ...] = ("shift", "ramp", "spike")
_CURVES = (np.tanh, np.abs, lambda x: x**2 / 2, lambda x: np.logaddexp(0, 2 * x) / 2)
_BURN_IN = 50
_MOST_LAG = 3
_MOST_TRIES = 1000


@dataclass(frozen=True)
class Incident:
    """The fault in ``root`` begins at the row labelled ``start``; ``target`` moves the most."""

    normal: pd.DataFrame
    incident: pd.DataFrame
    root: str
    target: str
    start: int
    links: list[tuple[str, str]]


def make_incident(
    seed: int = 0,
    fault: Fault = "shift",
    *,
    curved: float = 0.5,
    same_step: float = 0.3,
    n_series: int = 8,
    normal_rows: int = 600,
    incident_rows: int = 60,
) -> Incident:
    """A random acyclic system, in which those shares of the links are curved and within a step.

    The fault adds 4 to 8 standard deviations to the noise of one series, or twice that for a spike
    or by the end of a ramp. Systems are drawn until the largest z-score is another series'.
    """
    rng = np.random.default_rng(seed)
    rows, start = normal_rows + incident_rows, normal_rows + incident_rows // 5
    for _ in range(_MOST_TRIES):
        root = int(rng.integers(n_series - 1))
        push = _push(fault, rows, start) * rng.uniform(4, 8) * rng.choice([-1, 1])
        values, links = _simulate(rng, n_series, root, push, curved, same_step)
        names = [f"x{at + 1}" for at in rng.permutation(n_series)]
        frame = pd.DataFrame(dict(zip(names, values, strict=True)))[sorted(names)]
        normal, incident = frame[:normal_rows], frame[normal_rows:]
        target = str(z_scores(normal, incident).idxmax())
        reached = {root}
        for cause, effect in links:
            reached |= {effect} if cause in reached else set()
        if names.index(target) in reached - {root}:
            named = [(names[cause], names[effect]) for cause, effect in links]
            return Incident(normal, incident, names[root], target, start, named)
    raise ValueError("No system of this kind has its largest symptom downstream.")


def z_scores(normal: pd.DataFrame, incident: pd.DataFrame) -> pd.Series:
    """Each series' largest departure, in its normal standard deviations."""
    return ((incident - normal.mean()).abs().max() / (normal.std() + 1e-9)).fillna(0)


def _push(fault: Fault, rows: int, start: int) -> np.ndarray:
    since = np.arange(rows) - start + 1
    shapes = {"shift": since > 0, "ramp": 2 * since.clip(0) / since[-1], "spike": 2 * (since == 1)}
    return np.concatenate([np.zeros(_BURN_IN), shapes[fault]])


def _simulate(
    rng: np.random.Generator,
    n_series: int,
    root: int,
    push: np.ndarray,
    curved: float,
    same_step: float,
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    from scipy.signal import lfilter

    values, links = np.empty((n_series, len(push))), []
    calm = int(np.argmax(push != 0))
    for effect in range(n_series):
        drive = rng.standard_normal(len(push)) + push * (effect == root)
        for cause in rng.permutation(effect)[: rng.integers(1, 3)].tolist():
            lag = 0 if rng.random() < same_step else int(rng.integers(1, _MOST_LAG + 1))
            x = (values[cause] - values[cause, :calm].mean()) / values[cause, :calm].std()
            x = _CURVES[rng.integers(len(_CURVES))](x) if rng.random() < curved else x
            drive[lag:] += rng.uniform(0.8, 2) * rng.choice([-1, 1]) * x[: len(x) - lag]
            links.append((cause, effect))
        values[effect] = lfilter([1], [1, -rng.uniform(0, 0.8)], drive)
    return values[:, _BURN_IN:], links
