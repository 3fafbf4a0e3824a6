"""Labelled synthetic pairs of every class and every kind of column, for training pair models."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from causal_core.data.synthetic.pairs_mechanisms import (
    MECHANISMS,
    category_count,
    choice_given,
    cut,
    effect_of,
    recorded,
)
from causal_core.data.synthetic.pairs_parts import log_uniform, noise, pick, random_sign, variable
from causal_core.pairs.columns import Pair
from causal_core.pairs.estimators import standardised
from causal_core.pairs.sample import Kind

# Raise this when the draws change, so that cached feature tables are rebuilt.
GENERATOR_VERSION = 1

RELATIONS = {"causal": 0.70, "common cause": 0.17, "independent": 0.09, "linear Gaussian": 0.04}
_KINDS: dict[Kind, float] = {"numeric": 0.8, "categorical": 0.11, "binary": 0.09}


def make_pairs(start: int, stop: int, seed: int = 0) -> Iterator[Pair]:
    """The pairs numbered from ``start`` up to ``stop``. Each depends on its number and the seed."""
    for number in range(start, stop):
        yield make_pair(number, seed)


def make_pair(number: int, seed: int = 0, relation: str | None = None) -> Pair:
    """One pair, of a random relation unless one of ``RELATIONS`` is named."""
    rng = np.random.default_rng([seed, number])
    relation = relation or pick(rng, RELATIONS)
    rows = round(
        log_uniform(rng, *pick(rng, {(50, 100): 0.03, (100, 500): 0.3, (500, 2500): 0.67}))
    )
    while True:
        kinds = (pick(rng, _KINDS), pick(rng, _KINDS))
        if relation == "linear Gaussian":
            kinds = ("numeric", "numeric")
        a, b = _columns(rng, rows, relation, kinds)
        if np.ptp(a) > 0 and np.ptp(b) > 0:
            break
    label = int(relation == "causal")
    if rng.random() < 0.5:
        a, b, kinds, label = b, a, (kinds[1], kinds[0]), -label
    return Pair(f"pair{number}", a, b, kinds, label)


def _columns(
    rng: Generator, rows: int, relation: str, kinds: tuple[Kind, Kind]
) -> tuple[np.ndarray, np.ndarray]:
    if relation == "linear Gaussian":
        a = rng.normal(size=rows)
        return a, random_sign(rng) * a + log_uniform(rng, 0.1, 5) * rng.normal(size=rows)
    if relation == "causal":
        a, b, blur = _cause_and_effect(rng, rows, kinds)
    else:
        a, b, blur = *_without_link(rng, rows, relation == "common cause"), rng.random() < 0.3
    care = pick(rng, {1.0: 0.5, 0.2: 0.5})
    return _observed(rng, a, kinds[0], blur, care), _observed(rng, b, kinds[1], blur, care)


def _cause_and_effect(
    rng: Generator, rows: int, kinds: tuple[Kind, Kind]
) -> tuple[np.ndarray, np.ndarray, bool]:
    """A cause, its effect, and whether they are measured with error. Integers are categories."""
    mechanism = pick(rng, MECHANISMS)
    x = variable(rng, rows)
    if mechanism == "non-additive" and rng.random() < 0.5:
        x = effect_of(rng, x, mechanism) if rng.random() < 0.7 else noise(rng, rows)
    hidden = variable(rng, rows) if rng.random() < 0.18 else None
    if hidden is not None:  # a weak common cause beside the true link
        x = standardised(x + log_uniform(rng, 0.1, 0.8) * hidden)
    cause = x
    if kinds[0] != "numeric" and rng.random() < 0.85:
        count = category_count(rng, kinds[0])
        cause = cut(rng, x, count)
        x = standardised(
            (rng.normal(size=count) if rng.random() < 0.6 else np.arange(count))[cause]
        )
    elif kinds[0] == "numeric" and rng.random() < 0.08:  # settings, ages, doses
        cause = x = standardised(cut(rng, x, round(log_uniform(rng, 3, 60))).astype(float))
    if np.ptp(x) == 0:
        return x, x, False
    if kinds[1] != "numeric" and rng.random() < 0.3:
        return cause, choice_given(rng, x, category_count(rng, kinds[1])), False
    blur = rng.random() < (0.8 if mechanism == "non-additive" else 0.2)
    return cause, effect_of(rng, x, mechanism, hidden), blur


def _without_link(rng: Generator, rows: int, shared: bool) -> tuple[np.ndarray, np.ndarray]:
    """Two effects, of one hidden variable or of one each."""
    source = variable(rng, rows)
    if shared and rng.random() < 0.12:
        source = standardised(cut(rng, source, rng.integers(2, 8)) + 0.01 * source)
    columns = []
    for _ in range(2):
        source = source if shared else variable(rng, rows)
        if not shared and rng.random() < 0.5:
            columns.append(source)
            continue
        # Without noise of its own, a column would be the common cause in all but name.
        column = effect_of(rng, source, pick(rng, MECHANISMS))
        columns.append(standardised(column + log_uniform(rng, 0.2, 0.8) * noise(rng, rows)))
    if shared and rng.random() < 0.25:  # the same dependence between other distributions
        columns = [np.sort(variable(rng, rows))[np.argsort(np.argsort(c))] for c in columns]
    return columns[0], columns[1]


def _observed(rng: Generator, x: np.ndarray, kind: Kind, blur: bool, care: float) -> np.ndarray:
    if x.dtype.kind == "i":
        return x
    if blur:
        x = x + log_uniform(rng, 0.01, 0.4) * rng.normal(size=len(x))
    return recorded(rng, x, care) if kind == "numeric" else cut(rng, x, category_count(rng, kind))
