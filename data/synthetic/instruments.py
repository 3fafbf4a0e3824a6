"""Systems seen through instruments: with drivers left out, averaged, noisy, or filled in."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from causal_core.data.synthetic.awkward_parts import Rng
from causal_core.errors import InputError

INSTRUMENTS = ("hidden-drivers", "means", "every-third", "within-step", "noise", "filled")
N_SERIES, _N_LINKS, _WARM_UP_ROWS = 8, 9, 200
_STEPS = {"means": 4, "every-third": 3}
_CURVES: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda x: np.tanh(1.5 * x),
    np.abs,
    lambda x: np.sin(1.5 * x),
    lambda x: np.maximum(x, 0),
    lambda x: np.exp(-x * x / 2),
)


def instrument_table(
    kind: str, seed: int, rows: int = 3000
) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """Eight series with memory 0.5 to 0.9, and their nine links, of which half are curved."""
    if kind not in INSTRUMENTS:
        raise InputError(f"There is no kind {kind!r}; choose one of {', '.join(INSTRUMENTS)}.")
    rng, step = np.random.default_rng([seed, INSTRUMENTS.index(kind)]), _STEPS.get(kind, 1)
    links = draw_links(rng)
    noise = _noise(kind, rng, rows * step + _WARM_UP_ROWS)
    values = respond(rng, noise, links, 0.6 * (kind == "within-step"))[:, _WARM_UP_ROWS:]
    if kind == "means":
        values = values.reshape(N_SERIES, rows, step).mean(axis=2)
    elif kind == "every-third":
        values = values[:, ::step]
    elif kind == "noise":
        sizes = rng.uniform(0.2, 0.7, N_SERIES) * values.std(axis=1)
        values += sizes[:, None] * rng.standard_normal(values.shape)
    elif kind == "filled":
        for series in rng.choice(N_SERIES, 2, replace=False):
            values[series] = _fill_in(rng, values[series])
    names = [f"x{at + 1}" for at in rng.permutation(N_SERIES)]
    frame = pd.DataFrame(values.T, columns=names).sort_index(axis=1)
    return frame, [(names[cause], names[effect]) for cause, effect in links]


def draw_links(rng: Rng) -> np.ndarray:
    return rng.choice(np.transpose(np.triu_indices(N_SERIES, 1)), _N_LINKS, replace=False)


def _noise(kind: str, rng: Rng, rows: int) -> np.ndarray:
    if kind == "within-step":
        return _scaled(rng.gamma(rng.uniform(1, 3), size=(N_SERIES, rows)))
    noise = rng.standard_normal((N_SERIES, rows))
    for _ in range(2 * (kind == "hidden-drivers")):
        driver = _scaled(lfilter([1], [1, -rng.uniform(0.5, 0.95)], rng.standard_normal(rows)))
        for series in rng.choice(N_SERIES, rng.integers(3, 6), replace=False):
            size = rng.choice((-1, 1)) * rng.uniform(0.6, 1.2)
            noise[series] += size * np.roll(driver, rng.integers(3))
    return noise


def respond(
    rng: Rng,
    noise: np.ndarray,
    links: np.ndarray,
    share_within: float = 0.0,
    gains: dict[tuple[int, int], np.ndarray] | None = None,
) -> np.ndarray:
    """Causes come before their effects. ``gains`` multiply some links, row by row."""
    values, largest, longest = noise.copy(), rng.choice((0.6, 1.0)), rng.integers(2, 4)
    for effect in range(N_SERIES):
        for cause in links[links[:, 1] == effect, 0]:
            given = _scaled(values[cause])
            if rng.random() < 0.5:
                given = _scaled(_CURVES[rng.integers(len(_CURVES))](given))
            lag = 0 if rng.random() < share_within else rng.integers(1, longest + 1)
            size = rng.choice((-1, 1)) * rng.uniform(0.3, largest)
            values[effect] += size * (gains or {}).get((cause, effect), 1) * np.roll(given, lag)
        values[effect] = lfilter([1], [1, -rng.uniform(0.5, 0.9)], values[effect])
    return values


def _fill_in(rng: Rng, values: np.ndarray) -> np.ndarray:
    """Measured in every third to fifth row or in a random half, and carried or interpolated."""
    time = np.arange(len(values))
    measured = (
        time % rng.integers(3, 6) == 0 if rng.random() < 2 / 3 else rng.random(len(time)) < 0.5
    )
    seen = pd.Series(values).where(measured | (time == 0))
    return (seen.ffill() if rng.random() < 0.5 else seen.interpolate()).to_numpy()


def _scaled(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=-1, keepdims=True)) / values.std(axis=-1, keepdims=True)
