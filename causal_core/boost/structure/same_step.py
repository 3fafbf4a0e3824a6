"""Whether the residuals of two series depend on each other, and the curve of one on the other."""

import numpy as np
from scipy.special import chdtrc

from causal_core.boost.basis.design import Design
from causal_core.boost.structure.innovations import clipped, standardise

# The fold and the wave among a source's columns. Its value has the straight line.
_BENDS = 1, 3
_LINEAR_WEIGHT = 2 / 3
_WORTH_A_P_VALUE = 5.0
_CURVE_COLUMNS = 4
_CURVED = 14.0


def bends(design: Design, sources: np.ndarray, n_rows: int) -> np.ndarray:
    """Two cosines of each source's present rank, less their last values' share: (sources, 2, rows).

    They are zeros for a source with no curves.
    """
    basis, reach = design.basis, design.reach
    out = np.zeros((len(sources), len(_BENDS), n_rows), np.float32)
    smooth = (basis.sources.width[sources] > max(_BENDS)) & ~basis.variables.discrete[
        basis.sources.variable[sources]
    ]
    columns = 1 + basis.sources.first[sources[smooth], None] + _BENDS
    cosines = design.features[columns, reach - 1 : reach + n_rows].astype(np.float32)
    now, before = cosines[..., 1:], cosines[..., :-1]
    slopes = np.einsum("ijt,ijt->ij", now, before) / (np.einsum("ijt,ijt->ij", before, before) + 1)
    out[smooth] = standardise(now - slopes[..., None] * before)
    return out


def screen_same_step(residuals: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's robust p-value, over a straight line and a curve either way; and correlation.

    ``curves`` are the series' `bends`. A p-value that no correction could leave small is 1.
    """
    errors = clipped(residuals).astype(np.float32)
    squares, seen = errors * errors, ~np.isnan(residuals)

    def evidence(columns: np.ndarray) -> np.ndarray:
        return (errors @ columns.T) ** 2 / (squares @ (columns * columns).T + 1e-6)

    straight = evidence(errors)
    curved = sum(evidence(curves[:, at] * seen) for at in range(len(_BENDS)))
    curved = np.maximum(curved, np.transpose(curved))
    p_value = np.ones(straight.shape, np.float32)
    at = np.nonzero(np.maximum(straight, curved / 2) > _WORTH_A_P_VALUE)
    p_value[at] = np.minimum(
        chdtrc(1, straight[at]) / _LINEAR_WEIGHT,
        chdtrc(len(_BENDS), curved[at]) * 2 / (1 - _LINEAR_WEIGHT),
    ).clip(1e-37, 1)
    np.fill_diagonal(p_value, 1)
    sizes = np.sqrt(squares.sum(axis=1)) + 1e-9
    return np.maximum(p_value, p_value.T), errors @ errors.T / np.outer(sizes, sizes)


def fit_curve(
    design: Design, source: int, cause: np.ndarray, effect: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The coefficients of a source's present columns, and whether they bend, from two residuals.

    The effect's residual follows the cause's columns less what they were expected to be.
    """
    sources = design.basis.sources
    used = np.flatnonzero(~np.isnan(cause + effect))
    value = design.adjusted.values[sources.variable[source], design.reach + used]
    size = min(sources.width[source], _CURVE_COLUMNS)
    present, expected = (
        sources.at(source, each / sources.scale[source])[:size]
        for each in (value, value - cause[used])
    )
    columns = np.vstack([np.ones(len(used)), expected, present, effect[used]])
    gram = columns @ columns.T + 1e-7 * (len(used) + 1) * np.eye(len(columns))

    def fit(count: int) -> tuple[np.ndarray, float]:
        slopes = np.linalg.solve(gram[:count, :count], gram[-1, :count])
        return slopes[1 + size :], max(gram[-1, -1] - slopes @ gram[-1, :count], 1e-12)

    (_, none), (line, straight), (curve, bent) = (fit(1 + size + more) for more in (0, 1, size))
    curved = straight - bent > max(_CURVED * bent / (len(used) + 1), 0.05 * (none - straight))
    slopes = curve if curved else line
    return np.pad(slopes, (0, sources.most_columns - len(slopes))), bool(curved)
