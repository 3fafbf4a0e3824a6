"""The stretch of adjusted rows that a result keeps, from which its answers start."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.tables.rows import Rows

_MOST_CELLS = 1 << 19
_ROWS = 2048, 16384


@dataclass(frozen=True)
class History:
    """The sample's last rows. ``values`` is shaped (variables, rows), with ``missing`` ones filled.

    Every lag up to ``near`` was offered to the equations.
    """

    values: np.ndarray
    missing: np.ndarray
    tick: np.ndarray
    run: np.ndarray
    near: int

    @property
    def rows(self) -> Rows:
        return Rows(self.values, self.tick, self.run)


def keep_history(adjusted: Adjusted, near: int) -> History:
    last = slice(-int(np.clip(_MOST_CELLS // len(adjusted.values), *_ROWS)), None)
    values, rows = adjusted.values[:, last].astype(np.float32), adjusted.rows
    missing, tick, run = (
        each[..., last].copy() for each in (adjusted.missing, rows.tick, rows.run)
    )
    return History(values, missing, tick, run, near)
