"""Labelled synthetic pairs of every class and every kind of column, for training pair models."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from causal_core.data.synthetic.pairs_field import field_cause, field_effect
from causal_core.data.synthetic.pairs_mechanisms import (
    MECHANISMS,
    category_count,
    choice_given,
    cut,
    effect_of,
    graded,
    recorded,
)
from causal_core.data.synthetic.pairs_parts import log_uniform, noise, pick, random_sign, variable
from causal_core.pairs.columns import LabelledPair, complete_rows
from causal_core.pairs.estimators import standardised
from causal_core.pairs.sample import Column, Kind

RELATIONS = {"causal": 0.70, "common cause": 0.16, "independent": 0.07, "linear Gaussian": 0.07}
_FIELD_SHARE = 0.45
_KINDS: dict[Kind, float] = {"numeric": 0.77, "categorical": 0.125, "binary": 0.105}
# Groups, sites and treatments are more often causes than effects.
_FIELD_EFFECT_KINDS: dict[Kind, float] = {"numeric": 0.87, "categorical": 0.05, "binary": 0.08}
# The chance that each column is graded. Many causes are evenly spread as it is, and without such
# effects a model would take every rank or decile for a cause.
_GRADED = (0.02, 0.14)
_GRADED_LINE = (0.3, 0.5)
_ROWS = {(50, 100): 0.03, (100, 500): 0.32, (500, 2500): 0.65}


def make_pairs(start: int, stop: int, seed: int = 0) -> Iterator[LabelledPair]:
    """The pairs numbered from ``start`` up to ``stop``. Each depends on its number and the seed."""
    for number in range(start, stop):
        yield make_pair(number, seed)


def make_pair(number: int, seed: int = 0, relation: str | None = None) -> LabelledPair:
    """One pair, of a random relation unless one of ``RELATIONS`` is named."""
    rng = np.random.default_rng([seed, number])
    relation = relation or pick(rng, RELATIONS)
    rows = round(log_uniform(rng, *pick(rng, _ROWS)))
    a, b = complete_rows(*_columns(rng, rows, relation))
    while a.constant or b.constant:
        a, b = complete_rows(*_columns(rng, rows, relation))
    label = int(relation == "causal")
    return LabelledPair(a, b, label) if rng.random() < 0.5 else LabelledPair(b, a, -label)


def _columns(rng: Generator, rows: int, relation: str) -> tuple[Column, Column]:
    if relation == "linear Gaussian":
        a = rng.normal(size=rows)
        b = random_sign(rng) * a + log_uniform(rng, 0.1, 5) * rng.normal(size=rows)
        return _some_graded(rng, Column(a, "numeric"), Column(b, "numeric"), _GRADED_LINE)
    in_field = rng.random() < _FIELD_SHARE
    kinds = (pick(rng, _KINDS), pick(rng, _FIELD_EFFECT_KINDS if in_field else _KINDS))
    care = 0.15 if in_field else pick(rng, {1.0: 1, 0.2: 1})
    if in_field:
        a, b, blur = *_in_the_field(rng, rows, relation, kinds[0]), False
    elif relation == "causal":
        a, b, blur = _cause_and_effect(rng, rows, kinds)
    else:
        a, b, blur = *_without_link(rng, rows, relation == "common cause"), rng.random() < 0.3
    columns = _observed(rng, a, kinds[0], blur, care), _observed(rng, b, kinds[1], blur, care)
    return _some_graded(rng, *columns, _GRADED)


def _some_graded(
    rng: Generator, a: Column, b: Column, chances: tuple[float, float]
) -> tuple[Column, Column]:
    a, b = (
        Column(graded(rng, column.values), "numeric")
        if not column.discrete and rng.random() < chance
        else column
        for column, chance in zip((a, b), chances, strict=True)
    )
    return a, b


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
        cause, x = _as_categories(rng, x, kinds[0])
    elif kinds[0] == "numeric" and rng.random() < 0.08:  # settings, ages, doses
        cause = x = standardised(cut(rng, x, round(log_uniform(rng, 3, 60))).astype(float))
    if np.ptp(x) == 0:
        return x, x, False
    if kinds[1] != "numeric" and rng.random() < 0.3:
        return cause, choice_given(rng, x, category_count(rng, kinds[1])), False
    blur = rng.random() < (0.8 if mechanism == "non-additive" else 0.2)
    return cause, effect_of(rng, x, mechanism, hidden), blur


def _as_categories(rng: Generator, x: np.ndarray, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
    """Categories cut from x, and the value with which each acts."""
    count = category_count(rng, kind)
    codes = cut(rng, x, count)
    values = rng.normal(size=count) if rng.random() < 0.6 else np.arange(count)
    return codes, standardised(values[codes])


def _in_the_field(
    rng: Generator, rows: int, relation: str, kind: Kind
) -> tuple[np.ndarray, np.ndarray]:
    cause, acting = field_cause(rng, rows)
    if relation == "independent":
        return cause, field_effect(rng, field_cause(rng, rows)[1])
    if relation == "common cause":
        return field_effect(rng, acting), field_effect(rng, acting)
    if kind != "numeric":
        cause, acting = _as_categories(rng, rng.normal(size=rows), kind)
    hidden = None
    if rng.random() < 0.25:  # a weak common cause beside the true link
        hidden = standardised(acting * rng.uniform(0.2, 1) + variable(rng, rows))
    return cause, field_effect(rng, acting, hidden) if np.ptp(acting) else acting


def _without_link(rng: Generator, rows: int, shared: bool) -> tuple[np.ndarray, np.ndarray]:
    """Two effects, of one hidden variable or of one each."""
    source = variable(rng, rows)
    if shared and rng.random() < 0.12:
        source = standardised(cut(rng, source, int(rng.integers(2, 8))) + 0.01 * source)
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


def _observed(rng: Generator, x: np.ndarray, kind: Kind, blur: bool, care: float) -> Column:
    if x.dtype.kind == "f":
        if blur:
            x = x + log_uniform(rng, 0.01, 0.4) * rng.normal(size=len(x))
        x = recorded(rng, x, care) if kind == "numeric" else cut(rng, x, category_count(rng, kind))
    return Column(x.astype(float), kind)
