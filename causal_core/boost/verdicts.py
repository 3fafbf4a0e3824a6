"""From p-values and strengths to verdicts, and to the best order of the pairs."""

import numpy as np

_NEGLIGIBLE = 5e-4


def judge(strength: np.ndarray, q_value: np.ndarray, alpha: float) -> np.ndarray:
    """Which significant pairs are edges. Arrays have a line per effect."""
    significant = q_value <= alpha
    held = np.where(significant, strength, 0.0)
    return significant & (
        strength >= np.maximum(0.1 * held.max(axis=1, keepdims=True), _NEGLIGIBLE)
    )
