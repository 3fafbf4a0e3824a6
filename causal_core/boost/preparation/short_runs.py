"""The deterministic terms of many short runs, which each get few and are fitted all at once."""

from dataclasses import dataclass, replace

import numpy as np

from causal_core.boost.preparation.deterministic import Deterministic
from causal_core.boost.preparation.seasons import waves_at
from causal_core.boost.preparation.trends import typical_length

MOST_WAVES = 4
MOST_POLYNOMIALS = 3


@dataclass(frozen=True)
class ShortRunsFit:
    """The arrays have an entry per segment; ``coefficients`` is (variables, segments, terms)."""

    run: np.ndarray
    first: np.ndarray
    n_rows: np.ndarray
    slow: int
    frequencies: np.ndarray
    coefficients: np.ndarray

    @property
    def n_terms(self) -> int:
        return int(np.minimum(self.n_rows, self.coefficients.shape[2]).sum())

    def columns(self, segment: np.ndarray, tick: np.ndarray) -> np.ndarray:
        since = tick - self.first[segment]
        time = (2 * since + 1) / self.n_rows[segment] - 1
        return np.vstack([time ** np.arange(self.slow)[:, None], waves_at(since, self.frequencies)])

    def at(self, segment: np.ndarray, tick: np.ndarray) -> np.ndarray:
        terms = zip(self.coefficients.transpose(2, 0, 1), self.columns(segment, tick), strict=True)
        return np.asarray(sum(weights[:, segment] * column for weights, column in terms))


def fit_short_runs(
    values: np.ndarray, run: np.ndarray, tick: np.ndarray, lengths: np.ndarray, terms: Deterministic
) -> tuple[np.ndarray, ShortRunsFit]:
    """What is left of the values, and the fit. Segments of these ``lengths`` follow each other."""
    starts, segment = np.cumsum(lengths) - lengths, np.repeat(np.arange(len(lengths)), lengths)
    usual = typical_length(np.r_[starts, len(tick)])
    # The strongest few seasons that a run holds a cycle of, and has rows for.
    waves = [f for f in terms.frequencies if f * usual >= 1][: min(MOST_WAVES, usual // 8)]
    slow = int(np.clip(terms.slow, 1, MOST_POLYNOMIALS))
    fit = ShortRunsFit(run[starts], tick[starts], lengths, slow, np.array(waves), np.empty(0))
    columns = fit.columns(segment, tick)
    products, ridge = columns[:, None] * columns, 1e-9 * np.eye(len(columns))
    whole = np.add.reduceat(products, starts, axis=2)
    coefficients = np.empty((len(values), len(lengths), len(columns)))
    for variable, out in zip(values, coefficients, strict=True):
        seen = ~np.isnan(variable)
        grams = whole if seen.all() else np.add.reduceat(products * seen, starts, axis=2)
        cross = np.add.reduceat(columns * np.where(seen, variable, 0), starts, axis=1)
        if len(columns) == 1:
            out[:] = (cross / (grams[0] + ridge)).T
        else:
            out[:] = np.linalg.solve(grams.T + ridge, cross.T[:, :, None])[:, :, 0]
    fit = replace(fit, coefficients=coefficients)
    return values - fit.at(segment, tick), fit
