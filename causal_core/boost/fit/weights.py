"""Getting more from noisy rows: weights for changing variance, and a soft loss for heavy tails.

Weights depend on the past alone, so that they cannot make a link. Each is applied only where the
residuals call for it.
"""

import numpy as np

from causal_core.compiled import kernel

_RATES = (0.5, 0.15, 0.03)
_EVIDENCE = 22.0
_SOFTNESS = (2.0, 1.0)
_WORTHWHILE = 1.06
_MOST_ROUNDS = 25


def recent_level(sizes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The log of the running mean of the ``seen`` sizes before each row, an entry for each rate."""
    mean = sizes @ seen / max(seen.sum(), 1) + 1e-300
    out = np.empty((len(_RATES), len(sizes)))
    _running_means(sizes / mean, seen, np.array(_RATES), out)
    return np.log(out + 0.05)


@kernel()
def _running_means(sizes: np.ndarray, seen: np.ndarray, rates: np.ndarray, out: np.ndarray) -> None:
    levels = np.ones(len(rates))
    for t in range(len(sizes)):
        for i in range(len(rates)):
            out[i, t] = levels[i]
            levels[i] += seen[t] * rates[i] * (sizes[t] - levels[i])


def forecast_spread(residual: np.ndarray, seen: np.ndarray, signs: np.ndarray) -> np.ndarray | None:
    """The residual's likely size in each row, or None if the past says little of it.

    A gamma regression on the residual's own recent sizes and on ``signs``, other variables that may
    foretell it.
    """
    sizes = np.abs(residual) * seen
    n = seen.sum()
    sizes *= n / (sizes.sum() + 1e-300)
    terms = np.vstack([recent_level(np.minimum(sizes, 8), seen), signs])
    terms -= (terms @ seen / n)[:, None]
    used = terms * seen
    inverse = np.linalg.inv(used @ terms.T + 5 * np.eye(len(terms)))
    capped = np.minimum(sizes, 4)
    score = used @ capped
    if score @ inverse @ score <= _EVIDENCE * (capped @ capped / n - (capped.sum() / n) ** 2):
        return None
    slopes, spread = np.zeros(len(terms)), np.ones(len(sizes))
    for _ in range(5):
        slopes += inverse @ (used @ np.minimum(sizes / spread, 5))
        spread = np.exp(np.clip(slopes @ terms, -2.0, 3.0))
    return spread


def choose_softness(errors: np.ndarray) -> float | None:
    """The pseudo-Huber scale, in robust deviations, that estimates best; None if squares do."""
    unit = _deviation(errors)
    if not unit > 1e-9:
        return None
    best, least = None, errors @ errors / len(errors) / _WORTHWHILE
    for softness in _SOFTNESS:
        damping = _damp(errors, softness * unit)
        variance = np.mean((errors * damping) ** 2) / np.mean(damping * damping * damping) ** 2
        if variance < least:
            best, least = softness, variance
    return best


def soften(
    columns: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    fitted: np.ndarray,
    softness: float,
) -> np.ndarray:
    """A target on which least squares follows the soft loss: its fit plus the damped residual.

    The fit must have settled, or columns chosen for an outlier would stay in the target.
    """
    root, seen = np.sqrt(weights), weights > 0
    ridge = 1e-10 * np.eye(len(columns))
    errors = (target - fitted) * root
    for _ in range(_MOST_ROUNDS):
        scale = softness * _deviation(errors[seen]) + 1e-12
        used = columns * (weights * _damp(errors, scale))
        gram = used @ columns.T
        fitted = np.linalg.solve(gram + ridge * gram.diagonal(), used @ target) @ columns
        before, errors = errors, (target - fitted) * root
        if ((errors - before) ** 2).sum() < 0.3 * scale**2:
            break
    damping = _damp(errors, scale)
    pulls = errors * damping
    # Centred, or skewed noise would make whatever foretells its size look like a cause.
    pulls -= pulls[seen].mean()
    return fitted + pulls / np.mean((damping * damping * damping)[seen]) / np.where(seen, root, 1.0)


def _damp(errors: np.ndarray, scale: float) -> np.ndarray:
    """The pseudo-Huber loss's weights. Their cube is the loss's curvature."""
    return 1 / np.sqrt(1 + (errors / scale) ** 2)


def _deviation(errors: np.ndarray) -> float:
    middle = len(errors) // 2
    return float(np.partition(np.abs(errors), middle)[middle]) / 0.6745
