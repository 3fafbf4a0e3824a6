"""Boosted trees as four flat arrays, which NumPy alone can store, load and evaluate.

Features are first cut into at most 256 bins. Nodes lie level by level over the whole forest: first
every root, then the two children of each splitting node in turn. That order implies every pointer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

LEAF = 255  # no bin lies above this threshold, so a walk that reaches a leaf stays there
_NODES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Forest:
    """``value`` times ``unit`` is a node's output, kept for inner nodes too to explain scores."""

    trees: int
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray
    unit: float

    @cached_property
    def _left(self) -> np.ndarray:
        splits = self.threshold != LEAF
        children = self.trees + 2 * (np.cumsum(splits, dtype=np.int32) - 1)
        return np.where(splits, children, np.arange(len(splits), dtype=np.int32))

    def _walk(self, bins: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each level, the node of every row in every tree, and the node that comes next."""
        offsets = np.arange(0, bins.size, bins.shape[1])[:, None]
        nodes = np.tile(np.arange(self.trees), (len(bins), 1))
        while True:
            thresholds = self.threshold.take(nodes)
            after = self._left.take(nodes) + (
                bins.take(offsets + self.feature.take(nodes)) > thresholds
            )
            yield nodes, after
            if thresholds.min() == LEAF:
                return
            nodes = after

    def margins(self, bins: np.ndarray) -> np.ndarray:
        """The log odds of each row."""
        step = max(1, _NODES_AT_ONCE // self.trees)
        sums = []
        for start in range(0, len(bins), step):
            *_, (_, leaves) = self._walk(bins[start : start + step])
            sums.append(self.value.take(leaves).sum(axis=1))
        return np.concatenate(sums) * self.unit

    def contributions(self, bins: np.ndarray) -> np.ndarray:
        """How far the splits on each feature moved the log odds, summed over the rows."""
        total = np.zeros(bins.shape[1])
        for nodes, after in self._walk(bins):
            moves = self.value.take(after).astype(float) - self.value.take(nodes)
            total += np.bincount(self.feature.take(nodes).ravel(), moves.ravel(), len(total))
        return total * self.unit

    def well_formed(self, features: int) -> bool:
        """Whether every walk ends at a leaf without leaving the arrays."""
        types = (self.feature.dtype, self.threshold.dtype, self.value.dtype)
        if types != (np.uint16, np.uint8, np.int16) or self.trees < 1 or self.value.ndim != 1:
            return False
        splits = np.flatnonzero(self.threshold != LEAF)
        return bool(
            self.feature.shape == self.threshold.shape == (self.trees + 2 * len(splits),)
            and self.value.shape == self.feature.shape
            and self.feature.max() < features
            and np.all(self._left[splits] > splits)
        )


def bin_edges(rows: np.ndarray, count: int) -> np.ndarray:
    """For each feature, ``count - 1`` quantiles."""
    levels = np.arange(1, count) / count
    return np.quantile(rows[:: max(1, len(rows) // 20_000) | 1], levels, axis=0, method="lower").T


def binned(rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many of its feature's edges each value exceeds."""
    blocks = np.split(rows, range(1000, len(rows), 1000))
    return np.concatenate([(b[:, :, None] > edges).sum(axis=2, dtype=np.uint8) for b in blocks])


def from_lightgbm(dump: dict[str, Any]) -> Forest:
    """Convert the ``dump_model()`` of a LightGBM model that was trained on bins."""
    nodes = [tree["tree_structure"] for tree in dump["tree_info"]]
    for node in nodes:  # The list grows as it is read, level by level.
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    value = np.array([node.get("internal_value", node.get("leaf_value")) for node in nodes])
    unit = max(float(np.abs(value).max()) / 32_000, 1e-4)
    return Forest(
        len(dump["tree_info"]),
        np.array([node.get("split_feature", 0) for node in nodes], np.uint16),
        np.floor([node.get("threshold", LEAF) for node in nodes]).astype(np.uint8),
        np.round(value / unit).astype(np.int16),
        unit,
    )
