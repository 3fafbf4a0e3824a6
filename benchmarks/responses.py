"""Responses and forecasts beside the truth, and beside statsmodels' VAR."""

from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.tsa.api import VAR

from benchmarks.costs import best_seconds
from benchmarks.tables import Rows, by_row
from causal_core import discover
from causal_core.data.synthetic.systems import System, make_system
from causal_core.data.synthetic.terms import DEPTH, advance, term_table

FAMILIES = ("linear", "nonlinear", "joint", "heavy-tailed", "changing-variance", "long-memory")
STEPS = 8
# A true response under this share of the effect's standard deviation counts as no effect.
_SOME_EFFECT = 0.02
_PUSHES, _APART = 4000, 20


def responses(seed: int, runs: int = 6, rows: int = 2000) -> pd.DataFrame:
    """Pulses of a standard deviation in each of 6 series with 8 links, over 8 steps."""
    table: Rows = {}
    for family in FAMILIES:
        systems = [
            make_system("random", seed=seed + run, n_series=6, n_edges=8, family=family)
            for run in range(runs)
        ]
        ours, peer, covered, some, inside = map(
            np.concatenate, zip(*(_measure(system, rows) for system in systems), strict=True)
        )
        table[family] = {
            "error, as a share of VAR's": np.sqrt((ours**2).sum() / (peer**2).sum()),
            "the same, where there is an effect": np.sqrt(
                (ours[some] ** 2).sum() / (peer[some] ** 2).sum()
            ),
            "intervals cover": covered[some].mean(),
            "forecast intervals cover": inside.mean(),
        }
    return by_row(table)


def furnace(data: Path) -> pd.DataFrame:
    """Box and Jenkins' gas furnace, and the time of one answer among 30 series."""
    frame = pd.read_csv(data / "classics" / "furnace.csv")
    found = discover(frame).effect(frame.columns[0], 1.0).set_index(["effect", "step"]).loc["CO2"]
    graph = discover(make_system("random", n_series=30, n_edges=60).frame(2000), DEPTH)
    seconds = max(best_seconds(lambda at=name: graph.effect(at), 1) for name in graph.names[:8])
    figures = {
        "furnace: long-run gain": found["estimate"].iloc[-1],
        "furnace: response at step 2": found["estimate"][2],
        "30 series: seconds for the slowest of 8 effects": seconds,
    }
    return by_row({name: {"figure": value} for name, value in figures.items()})


def true_pulse(system: System, cause: int, size: float) -> np.ndarray:
    """Shaped (series, steps 0 to `STEPS`): the mean over many pushes, each on the same noise."""
    plain = System(system.n_series, [], system.seed + 1, system.noise).frame(_PUSHES * _APART)
    noise, terms = np.ascontiguousarray(plain.to_numpy()), term_table(system.terms)
    base = noise.copy()
    advance(base, terms)
    found = np.zeros((STEPS + 1, system.n_series))
    for at in range(_APART, len(noise) - STEPS, _APART):
        window = np.vstack([base[at - DEPTH : at], noise[at : at + STEPS + 1]])
        window[DEPTH, cause] += size
        advance(window, terms)
        found += window[DEPTH:] - base[at : at + STEPS + 1]
    return found.T / (_PUSHES - 1)


def _measure(system: System, rows: int) -> tuple[np.ndarray, ...]:
    """Both errors, whether the interval covers, whether there is an effect; and for forecasts."""
    whole = system.frame(rows + STEPS)
    frame, later = whole[:rows], whole[rows:].to_numpy().T.ravel()
    graph, spread = discover(frame), frame.std().to_numpy()
    peer, parts = VAR(frame.to_numpy()).fit(DEPTH).ma_rep(STEPS), []
    for cause, name in enumerate(system.names):
        truth = true_pulse(system, cause, spread[cause])
        found = graph.effect(name, spread[cause], STEPS, "pulse")
        estimate, low, high = (
            found[["estimate", "low", "high"]].to_numpy().T.reshape(3, *truth.shape)
        )
        figures = (
            (estimate - truth) / spread[:, None],
            (peer[:, :, cause].T * spread[cause] - truth) / spread[:, None],
            (low <= truth) & (truth <= high),
            np.abs(truth) > _SOME_EFFECT * spread[:, None],
        )
        parts.append([np.delete(each, cause, axis=0)[:, 1:].ravel() for each in figures])
    ahead = graph.forecast(STEPS)
    inside = ((ahead["low"] <= later) & (later <= ahead["high"])).to_numpy()
    return *map(np.concatenate, zip(*parts, strict=True)), inside
