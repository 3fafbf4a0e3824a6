"""The best order of the pairs that are no links, among which strength is mostly noise."""

import numpy as np

from causal_core.boost.inference.evidence import Lagged

_ALONE = 0.25


def faint_scores(tests: Lagged, n_rows: int) -> np.ndarray:
    """By their evidence, by what they explain alone, and by their cause's links elsewhere.

    All are below the strength of any significant pair.
    """
    p_value = np.nan_to_num(tests.p_value, nan=1.0)
    hints = 1 - np.log(p_value) + _ALONE * n_rows * tests.alone
    hints *= _hub_odds(p_value < 0.0025)
    return np.where(np.isnan(tests.p_value), 0.0, 0.1 / max(n_rows, 1) * hints / (hints + 100))


def _hub_odds(linked: np.ndarray) -> np.ndarray:
    """How much likelier each cause is than the rest, by its links to the other effects.

    Counts are shrunk to their mean by a gamma-Poisson model, wholly so if there are no hubs.
    """
    counts = linked.sum(axis=0)
    mean, excess = counts.mean() + 1e-9, counts.var() - 1.5 * counts.mean()
    trust = max(excess, 0) / (max(excess, 0) + mean)
    return 1 + trust * ((counts - linked) / mean - 1)
