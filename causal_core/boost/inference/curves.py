"""Response curves: the fitted change in an effect against its cause, in their own units."""

import numpy as np
import pandas as pd

from causal_core.boost.basis.plan import Basis
from causal_core.boost.basis.sources import CHANGE, LEVELS, RAW, Sources
from causal_core.tables.rows import Layout

_POINTS = 25
_ONE_WAY = 0.5


def signs(sources: Sources, source: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """+1 where a curve mostly rises, -1 where it mostly falls, and 0 where it does both."""
    out = np.zeros(len(source), np.int8)
    order = np.argsort(source, kind="stable")
    for each in np.split(order, np.flatnonzero(np.diff(source[order])) + 1):
        if len(each) and sources.kind[source[each[0]]] != LEVELS:
            grid = _grid(sources, source[each[0]], 9, 0.04)
            rises = np.diff(coefficients[each] @ sources.at(source[each[0]], grid), axis=1)
            balance = rises.sum(axis=1) / (np.abs(rises).sum(axis=1) + 1e-300)
            out[each] = np.sign(balance) * (np.abs(balance) >= _ONE_WAY)
    return out


def response_curves(
    layout: Layout, basis: Basis, links: list[tuple[int, int, np.ndarray]]
) -> pd.DataFrame:
    """`Graph.curves`, from each link's effect, source and fit. A categorical effect has none."""
    variables, sources, names = basis.variables, basis.sources, pd.array(layout.names, dtype="str")
    sizes = np.bincount(variables.series)
    links = [link for link in links if sizes[link[0]] == 1]
    effect, source = np.array([link[:2] for link in links], dtype=np.int64).reshape(-1, 2).T
    coefficients = np.array([link[2] for link in links]).reshape(-1, sources.most_columns)
    axes = {each: _axis(layout, basis, each) for each in np.unique(source).tolist()}
    parts = [axes[each] for each in source.tolist()]
    sizes = np.array([len(x) for x, _, _ in parts], dtype=np.int64)
    fits = coefficients * variables.scale[np.searchsorted(variables.series, effect), None]
    return pd.DataFrame(
        {
            "cause": names.take(np.repeat(sources.series[source], sizes)),
            "effect": names.take(np.repeat(effect, sizes)),
            "x": np.concatenate([np.empty(0), *(x for x, _, _ in parts)]),
            "level": pd.array([level for _, levels, _ in parts for level in levels], dtype="str"),
            "response": np.concatenate(
                [np.empty(0), *(fit @ part[2] for fit, part in zip(fits, parts, strict=True))]
            ),
            "change": np.repeat(
                (sources.kind[source] == CHANGE) | variables.meter[sources.variable[source]], sizes
            ),
            "raw": np.repeat(sources.kind[source] == RAW, sizes),
        },
        copy=False,
    )


def _grid(sources: Sources, source: int, points: int, tail: float) -> np.ndarray:
    return sources.quantiles[source, np.rint(np.linspace(tail, 1 - tail, points) * 100).astype(int)]


def _axis(layout: Layout, basis: Basis, source: int) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Points along a cause: their values, their categories, and the source's columns there."""
    variables, sources = basis.variables, basis.sources
    variable, width = sources.variable[source], sources.width[source]
    levels = layout.columns[sources.series[source]].levels
    if levels:
        indicators = sources.kind[source] == LEVELS
        codes, own = (
            np.arange(len(levels)),
            slice(variable, variable + (width if indicators else 1)),
        )
        values = (codes == variables.level[own, None]) - variables.centre[own, None]
        values /= variables.scale[own, None] * sources.scale[source]
        columns = np.pad(values, ((0, sources.most_columns - len(values)), (0, 0)))
        columns = columns if indicators else sources.at(source, values[0])
        return codes.astype(float), list(levels), columns
    grid = np.unique(_grid(sources, source, _POINTS, 0.02 * (width > 1)))
    x = grid * sources.scale[source] * variables.scale[variable]
    x += variables.centre[variable] * (sources.kind[source] != CHANGE)
    return x, [""] * len(x), sources.at(source, grid)
