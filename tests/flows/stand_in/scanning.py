"""A profile that scans three times, for a driver that calls `plant`. Workers import its measures.

In the folder named by SCAN_NOTES, it leaves a file for each chunk measured, and the totals.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np

from causal_core.method import Sums
from causal_core.published.var import Var
from causal_core.tables.rows import Rows, Span


@dataclass(frozen=True)
class Moment:
    weights: np.ndarray
    powers: tuple[int, ...]


def count(plan: None, rows: Rows, chunk: Span) -> Sums:
    Path(os.environ["SCAN_NOTES"], f"chunk-{uuid4()}").touch()
    return {"total": np.array([chunk.stop - chunk.start])}


def weigh(plan: Moment, rows: Rows, chunk: Span) -> Sums:
    (size,), (power,) = count(None, rows, chunk)["total"], plan.powers
    return {"total": rows.values[:, -size:] ** power @ plan.weights[slice(*chunk)]}


def plant():
    profile, weights = Var.profile, np.arange(3_750_000.0)  # 30 MB

    def scanning(self, sample, table):
        scans = [table.scan("Rows", count, None)]
        scans += [table.scan("Moments", weigh, Moment(weights, (power,))) for power in (2, 4)]
        np.savez(Path(os.environ["SCAN_NOTES"], "totals"), *(sums["total"] for sums in scans))
        return profile(self, sample, table)

    Var.profile = scanning
