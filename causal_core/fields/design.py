"""What every cell of a map is tested against: the lags of the index, and the controls."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orth

from causal_core.errors import InputError
from causal_core.fields.anomalies import anomalies, deterministic_terms, with_cycles
from causal_core.fields.cell_tests import FEWEST_FREE_ROWS, POWERS, CellTests
from causal_core.fields.options import MapSettings
from causal_core.notes import Note
from causal_core.tables.rows import Rows, TimeStep

_USUAL_LAG, _ROWS_A_LAG = 6, 20
_ROWS_A_DEGREE, _HIGHEST_DEGREE = 250, 4
# The steps over which an index's running mean fades.
_MEMORY = 12
# Powers are taken of the index as it levels off at so many standard deviations.
_REACH = 3.0


@dataclass(frozen=True)
class Indices:
    """The cause and then the other indices, as rows of a table with these ``times``.

    Each row covers the field's steps from ``starts`` to ``stops``.
    """

    names: tuple[str, ...]
    rows: Rows
    times: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    step: TimeStep | None = None
    notes: tuple[Note, ...] = ()


def plan_tests(indices: Indices, counted: np.ndarray, settings: MapSettings) -> CellTests:
    """``counted`` says which rows may be effects. Causes reach back past the others."""
    table = indices.rows
    terms = _terms(indices)
    series = anomalies(table.values, terms)
    for name, line in zip(indices.names, series, strict=True):
        if np.isnan(line).all():
            raise InputError(
                f"{name} has too few values in the field's times, or only a trend and seasons."
            )
    series /= np.nanstd(series, axis=1, keepdims=True)
    usual = _usual_lag(table, counted)
    longest = usual if settings.max_lag == "auto" else settings.max_lag
    lags = np.arange(0 if settings.same_time else 1, longest + 1)
    order = max(longest, usual)
    rows = np.flatnonzero(table.has_history(order) & counted)
    cause, *given = map(_powers, series)
    basis = _lagged(_recent(cause), rows, lags)
    controls = np.vstack([terms[:, rows], *(_lagged(own, rows, lags) for own in given)])
    whole = ~np.isnan(basis).any(axis=0) & ~np.isnan(controls).any(axis=0)
    rows, basis, controls = rows[whole], basis[:, whole], controls[:, whole]
    controls = orth(controls.T, 1e-7).T if len(rows) else controls
    if len(rows) < len(controls) + order + 3 + FEWEST_FREE_ROWS:
        raise InputError(
            f"Only {len(rows):,} steps have all their lags, which is too few; "
            "give a smaller --max-lag, fewer indices or a longer record."
        )
    basis, controls = np.ascontiguousarray(basis), np.ascontiguousarray(controls)
    return CellTests(indices.starts, indices.stops, terms, rows, order, controls, basis, lags)


def _terms(indices: Indices) -> np.ndarray:
    degree = int(np.clip(len(indices.times) // _ROWS_A_DEGREE, 1, _HIGHEST_DEGREE))
    terms = deterministic_terms(indices.times, degree)
    return with_cycles(terms, indices.rows.values[:1], indices.times)


def _usual_lag(table: Rows, counted: np.ndarray) -> int:
    most = int(np.clip(counted.sum() // _ROWS_A_LAG, 1, _USUAL_LAG))
    affordable = (lag for lag in range(1, most + 1) if table.has_history(lag).mean() >= 0.5)
    return max(affordable, default=1)


def _recent(functions: np.ndarray) -> np.ndarray:
    """Each less its own fading mean.

    Two series that both wander, or whose levels both shift, would otherwise seem linked. Any
    function of the index's past gives a valid test, and these have no slow part to match by chance.
    """
    return functions - pd.DataFrame(functions.T).ewm(com=_MEMORY).mean().to_numpy().T


def _powers(series: np.ndarray) -> np.ndarray:
    bounded = np.tanh(series / _REACH) * _REACH
    return np.array([series, *(bounded**power for power in range(2, POWERS + 1))])


def _lagged(functions: np.ndarray, rows: np.ndarray, lags: np.ndarray | list[int]) -> np.ndarray:
    return np.vstack([np.empty((0, len(rows))), *(functions[:, rows - lag] for lag in lags)])
