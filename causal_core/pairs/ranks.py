"""Features of the joint ranks, which no rising curve of either column changes."""

import numpy as np

from causal_core.pairs.estimators import correlation, standardised
from causal_core.pairs.views import View

_WAVE_PAIRS = ((0, 1), (0, 2), (0, 3), (1, 2))


def extreme_features(x: View, y: View) -> dict[str, float]:
    """Where y lies when x is extreme.

    An extreme cause makes an extreme effect, but an effect can be extreme for other reasons.
    """
    along = (y.ranks[x.order] - 0.5) * (1 if correlation(x.ranks, y.ranks) >= 0 else -1)
    features: dict[str, float] = {}
    for name, count in (("far", int(x.rows**0.3)), ("near", int(x.rows**0.6))):
        low, high = along[:count], along[-count:]
        features |= {
            f"extremes.{name}_low": -low.mean(),
            f"extremes.{name}_high": high.mean(),
            f"extremes.{name}_both": high.mean() - low.mean(),
            f"extremes.{name}_low_spread": low.std(),
            f"extremes.{name}_high_spread": high.std(),
        }
    return features


def copula_features(x: View, y: View) -> dict[str, float]:
    """How the ranks depart from those of a straight line with Gaussian noise."""
    links = x.waves.T @ y.waves / x.rows
    scores, target = standardised(x.normal_scores), standardised(y.normal_scores)
    noise = standardised(target - correlation(scores, target) * scores)
    squares, input_squares = noise * noise, scores * scores
    return {
        **{f"copula.wave_{i}{j}": links[i, j] for i, j in _WAVE_PAIRS},
        **{f"copula.size_{i}{j}": abs(links[i, j]) for i, j in _WAVE_PAIRS},
        "copula.skew": float(squares @ noise) / x.rows,
        "copula.skew_size": abs(float(squares @ noise)) / x.rows,
        "copula.tails": np.log(squares @ squares / x.rows + 0.1),
        "copula.bend": float(noise @ input_squares) / x.rows,
        "copula.fan": float(squares @ scores) / x.rows,
        "copula.waist": float(squares @ input_squares) / x.rows,
    }
