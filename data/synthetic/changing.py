"""Systems in which half of the links change over time or with a season."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.synthetic.awkward_parts import Rng
from causal_core.data.synthetic.instruments import N_SERIES, draw_links, respond
from causal_core.errors import InputError

CHANGES = ("steady", "reverses", "swings", "appears", "one-season")
_PERIODS = (12, 24, 50, 100, 365.25)


class Changing(NamedTuple):
    frame: pd.DataFrame
    links: list[tuple[str, str]]
    changed: list[tuple[str, str]]


def changing_table(kind: str, seed: int, rows: int = 3000) -> Changing:
    """The system of `instrument_table`, with no dates. A season shows in the links alone."""
    if kind not in CHANGES:
        raise InputError(f"There is no kind {kind!r}; choose one of {', '.join(CHANGES)}.")
    rng = np.random.default_rng([seed, CHANGES.index(kind), 15])
    links, period = draw_links(rng), rng.choice(_PERIODS)
    changed = links[: (len(links) + seed % 2) // 2 * (kind != "steady")]
    gains = {(cause, effect): _gain(kind, rng, rows, period) for cause, effect in changed.tolist()}
    values = respond(rng, rng.standard_normal((N_SERIES, rows)), links, gains=gains)
    names = [f"x{at + 1}" for at in rng.permutation(N_SERIES)]
    frame = pd.DataFrame(values.T, columns=names).sort_index(axis=1)
    return Changing(frame, *([(names[a], names[b]) for a, b in each] for each in (links, changed)))


def _gain(kind: str, rng: Rng, rows: int, period: float) -> np.ndarray:
    time = np.arange(rows)
    wave = np.sin(2 * np.pi * (time / period + rng.random()))
    return {
        "reverses": np.where(time < rows / 2, 1.0, -1.0),
        "swings": wave,
        "appears": time > rng.uniform(0.3, 0.7) * rows,
        "one-season": wave > 0.25,
    }[kind]
