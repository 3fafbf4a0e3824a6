"""The pairs worth a closer look, and the columns on which each effect is fitted beside them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.sources import RAW
from causal_core.boost.fit.equation import Equation
from causal_core.boost.structure.innovations import delayed

_MOST_LAGGED, _MOST_CLOSE, _MOST_IN_ALL = 8, 10, 40
_RIDGE = 1e-7


@dataclass(frozen=True)
class Pairs:
    """Ordered pairs of the series in hand, sorted by effect and then cause, with every reverse.

    Attributes:
        lagged: Whether the cause's past may act, and ``close`` whether their residuals depend.
        barred: Whether the user has ruled out this direction.
    """

    effect: np.ndarray
    cause: np.ndarray
    lagged: np.ndarray
    close: np.ndarray
    barred: np.ndarray

    @cached_property
    def back(self) -> np.ndarray:
        """The place of each pair's reverse."""
        return np.lexsort((self.effect, self.cause))

    def of(self, effect: int) -> slice:
        return slice(*np.searchsorted(self.effect, [effect, effect + 1]))


def nearest(lagged: np.ndarray, close: np.ndarray) -> np.ndarray:
    """The pairs among either end's strongest, given two symmetric measures that are 0 for none."""

    def strongest(sizes: np.ndarray, count: int) -> np.ndarray:
        if len(sizes) <= count:
            return sizes > 0
        return (sizes > 0) & (sizes >= np.partition(sizes, -count, axis=1)[:, -count, None])

    near = strongest(lagged, _MOST_LAGGED) | strongest(close, _MOST_CLOSE)
    near = strongest((near | near.T) * (lagged + close), _MOST_IN_ALL)
    return near & near.T


class Fitted(NamedTuple):
    """The part of an effect's equation that one series brings, alone or with a partner."""

    series: int
    partner: int
    values: np.ndarray


def split_equation(
    design: Design, equation: Equation, place: np.ndarray, window: int, n_rows: int
) -> list[Fitted]:
    """All of it but the straight lines within a ``window`` of lags, which are fitted anew.

    ``place`` numbers the variables in hand, with -1 for others. A lone series has no partner.
    """
    sources, own = design.basis.sources, place[equation.variable]
    feature, lag, second = equation.terms.T[:3]
    straight = np.isin(feature, np.r_[0, 1 + sources.first[sources.kind != RAW]]) & (second == 0)
    terms = equation.terms[kept := ~straight | (lag > window)]
    of_feature = np.r_[own, place[np.repeat(sources.variable, sources.width)]]
    ends = np.sort(of_feature[terms[:, [0, 2]].clip(0)], axis=1)
    ends = np.where(ends == own, ends[:, ::-1], ends)
    values = (
        design.read(terms, equation.modulations)[:, :n_rows] * equation.coefficients[kept, None]
    )
    return [
        Fitted(b, a if a != b else -1, values[(ends == (a, b)).all(axis=1)].sum(axis=0))
        for a, b in sorted(set(map(tuple, ends.tolist())))
    ]


class Neighbourhood(NamedTuple):
    """An effect's columns in a `Columns.store`, described as `selection` needs."""

    columns: np.ndarray
    owner: np.ndarray
    partner: np.ndarray
    present: np.ndarray


class Columns:
    """One view of the series: each at lag 0 and its near lags, its bends, and the fitted parts."""

    def __init__(
        self,
        windows: np.ndarray,
        bends: np.ndarray,
        fitted: list[list[Fitted]],
        pairs: Pairs,
        drivers: np.ndarray | None = None,
    ) -> None:
        """``windows`` is (series, lags, rows). ``drivers`` is what hidden ones add to each."""
        count, width, n_rows = windows.shape
        parts = [windows.reshape(-1, n_rows), bends.reshape(-1, bends.shape[2])[:, :n_rows]]
        size, self.neighbourhoods = sum(map(len, parts)), []
        for effect in range(count):
            own = pairs.of(effect)
            number = {effect: 0} | {cause: at for at, cause in enumerate(pairs.cause[own], 1)}
            acts = {effect, *pairs.cause[own][pairs.lagged[own]].tolist()}
            listed = [(effect * width + lag, 0, -1, not lag) for lag in range(width)]
            extra = []
            if drivers is not None and drivers[effect].any():
                extra = [delayed(drivers[effect], lag) for lag in range(width)]
                listed += [(size + lag, 0, -1, False) for lag in range(width)]
            for cause, close in zip(pairs.cause[own], pairs.close[own], strict=True):
                now = [cause * width] * bool(close)
                now += [count * width + 2 * cause + at for at in (0, 1)] * bool(close)
                listed += [(column, number[cause], -1, True) for column in now]
                listed += [(cause * width + at, number[cause], -1, False) for at in range(1, width)]
            for part in fitted[effect]:
                if ends := [number[each] for each in part[:2] if each in acts]:
                    listed.append((size + len(extra), ends[0], ends[-1], False))
                    extra.append(part.values[:n_rows])
            parts += [each[None] for each in extra]
            size += len(extra)
            columns, owner, partner, present = np.array(listed).T.copy()
            self.neighbourhoods.append(Neighbourhood(columns, owner, partner, present > 0))
        self.store = np.vstack(parts, dtype=np.float32)

    def gram(self, effect: int, counts: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """The covariances of an effect's columns, with each of some ``rows`` counted so often."""
        counts = counts[rows]
        values, total = self.store[self.neighbourhoods[effect].columns, rows], counts.sum() + 1e-9
        values = values.astype(float)
        values -= (values @ counts / total)[:, None]
        values *= np.sqrt(counts / total)
        return values @ values.T + _RIDGE * np.eye(len(values))
