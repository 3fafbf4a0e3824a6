"""The equations of random systems, in six families."""

from typing import Literal, NamedTuple

import numpy as np

from causal_core.data.synthetic.terms import DEPTH, Shape, Term
from causal_core.errors import InputError

Noise = Literal["normal", "heavy-tailed", "changing-variance"]

# The mean and standard deviation of each shape, for standard normal inputs.
MOMENTS = {
    Shape.LINEAR: (0.0, 1.0),
    Shape.BUMP: (0.7071, 0.2781),
    Shape.SATURATION: (0.0, 0.7970),
    Shape.FOLD: (0.7979, 0.6028),
    Shape.WAVE: (0.0, 0.7001),
    Shape.HINGE: (0.3989, 0.5838),
    Shape.PRODUCT: (0.0, 1.0),
    Shape.GATE: (0.0, 0.7071),
    Shape.XOR: (0.0, 1.0),
    Shape.DISTANCE: (1.1284, 0.8525),
}
_CURVED = (Shape.BUMP, Shape.SATURATION, Shape.FOLD, Shape.WAVE, Shape.HINGE)
_JOINT = (Shape.PRODUCT, Shape.GATE, Shape.XOR, Shape.DISTANCE)
_EFFECT_SIZES = (0.2, 0.5)
# Curved terms see their inputs held within this many deviations. They are then bounded, and no
# cycle of them can run away.
_INPUT_LIMIT = 4.0
_LARGEST_LOOP_GAIN = 0.95


class Family(NamedTuple):
    shapes: tuple[Shape, ...] = _CURVED
    pairing: float = 0.0
    noise: Noise = "normal"
    memory: tuple[float, float] = (0.0, 0.6)


FAMILIES = {
    "linear": Family(shapes=(Shape.LINEAR,)),
    "nonlinear": Family(),
    "joint": Family(pairing=0.75),
    "heavy-tailed": Family(noise="heavy-tailed"),
    "changing-variance": Family(noise="changing-variance"),
    "long-memory": Family(memory=(0.85, 0.97)),
}


def random_terms(
    family: Family, n_series: int, n_edges: int, rng: np.random.Generator
) -> list[Term]:
    """Each series keeps a share of its last value; each edge adds 0.2 to 0.5 of the noise's size.

    In the joint family most of an effect's causes act in twos.
    """
    parents = _draw_parents(n_series, n_edges, rng)
    memory = rng.uniform(*family.memory, n_series)
    added = np.array([len(causes) for causes in parents]) * np.mean(_EFFECT_SIZES) ** 2
    spread = np.sqrt((1 + added) / (1 - memory**2))
    links = []
    for effect, causes in enumerate(parents):
        while causes:
            paired = len(causes) > 1 and rng.random() < family.pairing
            inputs = [causes.pop() for _ in range(2 if paired else 1)]
            shape = rng.choice(_JOINT if paired else family.shapes)
            links.append(_draw_link(effect, inputs, Shape(int(shape)), spread, rng))
    if family.shapes == (Shape.LINEAR,):
        links = _damp_cycles(links, memory)
    return [Term(i, i, share) for i, share in enumerate(memory)] + links


def _draw_parents(n_series: int, n_edges: int, rng: np.random.Generator) -> list[list[int]]:
    n_pairs = n_series * (n_series - 1)
    if not 0 <= n_edges <= n_pairs:
        raise InputError(
            f"{n_series:,} series can have from 0 to {n_pairs:,} edges, not {n_edges:,}."
        )
    parents: list[list[int]] = [[] for _ in range(n_series)]
    for pair in rng.choice(n_pairs, n_edges, replace=False):
        effect, other = divmod(int(pair), n_series - 1)
        parents[effect].append(other + (other >= effect))
    return parents


def _draw_link(
    effect: int, inputs: list[int], shape: Shape, spread: np.ndarray, rng: np.random.Generator
) -> Term:
    mean, deviation = MOMENTS[shape]
    size = rng.uniform(*_EFFECT_SIZES) * np.sqrt(len(inputs))
    lag, partner_lag = rng.integers(1, DEPTH + 1, 2).tolist()
    return Term(
        effect,
        cause=inputs[0],
        weight=rng.choice((-1, 1)) * size / deviation,
        shape=shape,
        lag=lag,
        partner=inputs[1] if len(inputs) == 2 else -1,
        partner_lag=partner_lag,
        scale=spread[inputs[0]],
        partner_scale=spread[inputs[-1]],
        offset=mean,
        limit=np.inf if shape == Shape.LINEAR else _INPUT_LIMIT,
    )


def _damp_cycles(links: list[Term], memory: np.ndarray) -> list[Term]:
    """Weaken linear links, where needed, until the system is sure to be stable.

    It is stable if some positive level for each series exceeds all that its causes could add to
    it while they keep within their own levels. Power iteration finds nearly the best levels.
    """
    effects = np.array([link.effect for link in links], dtype=int)
    causes = np.array([link.cause for link in links], dtype=int)
    gains = np.array([abs(link.weight) / link.scale for link in links]) / (1 - memory[effects])

    def inflow(levels: np.ndarray) -> np.ndarray:
        return np.bincount(effects, gains * levels[causes], len(memory))

    levels = np.ones(len(memory))
    for _ in range(100):
        levels = levels + inflow(levels)
        levels /= levels.max()
    excess = np.maximum(inflow(levels) / levels / _LARGEST_LOOP_GAIN, 1.0)
    return [link._replace(weight=link.weight / excess[link.effect]) for link in links]
