"""Features from regressions: in the causal direction the noise is simple and ignores the input.

Five models of rising freedom are fitted: linear, additive, location-scale, post-nonlinear, and
location-scale on normal scores. Each gives a likelihood and measures of residual dependence.
"""

import numpy as np

from causal_core.pairs.estimators import TINY, correlation, mean_log_slope, standardised
from causal_core.pairs.smoother import Smoother
from causal_core.pairs.views import WAVES, View, bumps, ranks_of, waves

_KNOTS = np.array([0, 0.03, 0.1, 0.22, 0.4, 0.6, 0.78, 0.9, 0.97, 1])
_DECAY = 1 / np.arange(1, WAVES + 1)


def spacing_entropy(ordered: np.ndarray) -> float:
    """Differential entropy of sorted values, from the widths of windows of about √n / 2 rows."""
    reach = max(2, int(np.sqrt(len(ordered)) / 2))
    widths = ordered[reach:] - ordered[:-reach]
    return float(np.log(widths * (len(ordered) / reach) + 1e-4).sum()) / len(widths)


def regression_features(x: View, y: View) -> dict[str, float]:
    """The features for "x causes y"."""
    slope = float(x.values @ y.target) / x.rows
    mean, freedom = x.smoother.fit(y.target)
    error = y.target - mean
    noise, log_scale = _location_scale(x.smoother, y.target, error)
    scores_error = y.normal_scores - x.smoother.fit(y.normal_scores)[0]
    scores_noise, scores_log_scale = _location_scale(x.smoother, y.normal_scores, scores_error)
    warped, log_slope = _unwarped(x, y)
    warped_error = warped - x.smoother.fit(warped)[0]
    input_entropy = spacing_entropy(x.target[x.order])
    features = {
        **_noise_features("linear", x, y.target - slope * x.values, input_entropy),
        **_noise_features("additive", x, error, input_entropy),
        **_noise_features("scale", x, noise, input_entropy + log_scale.mean()),
        **_noise_features("ranks", x, scores_noise, scores_log_scale.mean()),
        **_noise_features("warped", x, warped_error, input_entropy - log_slope),
        **_curve_features(x, y, mean, log_scale),
        **_error_features(x, y, error),
    }
    variance = float(error @ error) / x.rows + TINY
    return features | {
        "linear.tanh_ratio": slope * float(x.values @ np.tanh(y.values)) / x.rows,
        "linear.cumulant_ratio": slope * float(x.values**2 @ y.values) / x.rows,
        "curve.freedom": freedom,
        "curve.gain": np.log((1 - slope**2 + TINY) / variance),
        "curve.range_error": np.log(variance / (np.ptp(y.target) ** 2 + TINY)),
        "scale.gain": np.log(variance) / 2 - log_scale.mean(),
        "scale.variation": log_scale.std(),
        "scale.normal_cost": log_scale.mean(),
        "ranks.variation": scores_log_scale.std(),
        "ranks.normal_cost": scores_log_scale.mean(),
        "warped.normal_cost": np.log(warped_error.std() + TINY) - log_slope,
        "warped.log_slope": log_slope,
        "warped.bend": np.log(1.001 - abs(correlation(warped, y.target))),
    }


def _location_scale(
    smoother: Smoother, target: np.ndarray, error: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The noise and log scale of target = mean(x) + scale(x) · noise, by Fisher scoring."""
    size = np.abs(error) + 1e-4
    log_scale = smoother.fit(np.log(size + 0.1 * size.mean()), caution=2)[0]
    log_scale = _rescored(smoother, size, log_scale)
    weights = np.exp(-2 * log_scale)
    error = target - Smoother(smoother.basis, weights / weights.mean()).fit(target)[0]
    log_scale = _rescored(smoother, np.abs(error) + 1e-4, log_scale)
    noise = error * np.exp(-log_scale)
    spread = np.sqrt(noise @ noise / len(noise)) + TINY
    return noise / spread, log_scale + np.log(spread)


def _rescored(smoother: Smoother, size: np.ndarray, log_scale: np.ndarray) -> np.ndarray:
    """One scoring step of a Laplace likelihood, which outliers sway less than a normal one."""
    ratio = size * np.exp(-log_scale)
    level = ratio.mean()
    working = log_scale + np.log(level) + np.minimum(ratio / level, 6) - 1
    return np.clip(smoother.fit(working, caution=2)[0], -10, 5)


def _unwarped(x: View, y: View) -> tuple[np.ndarray, float]:
    """The likeliest rising, piecewise linear h in h(y) = f(x) + normal noise; its mean log slope.

    With ``rises`` the heights of the pieces, the loss is a quadratic less a sum of logarithms. That
    is convex, so a few Newton steps find its minimum.
    """
    knots = y.target[y.order[(_KNOTS * (y.rows - 1)).astype(np.intp)]]
    widths, shares = np.diff(knots) + 1e-4, np.diff(_KNOTS)
    ramps = np.clip((y.target - knots[:-1, None]) / widths[:, None], 0, 1)
    errors = x.smoother.unexplained(ramps) / y.rows + 1e-6 * np.eye(len(ramps))
    rises = widths / np.sqrt(widths @ errors @ widths)
    for _ in range(8):
        slope = errors @ rises - shares / rises
        step = np.linalg.solve(errors + np.diag(shares / rises**2), slope)
        rises = np.maximum(rises - step, rises / 4)
    warped = rises @ ramps
    return standardised(warped), float(shares @ np.log(rises / widths / (warped.std() + TINY)))


def _noise_features(model: str, x: View, noise: np.ndarray, cost: float) -> dict[str, float]:
    """``cost`` is the rest of the model's code length per row, beside the noise's own entropy."""
    spread = noise.std() + TINY
    noise = standardised(noise)
    order = np.argsort(noise)
    entropy = spacing_entropy(noise[order])
    # Under independence each of these is about chi-squared with one degree of freedom.
    links = (x.waves.T @ waves(ranks_of(order))) ** 2 / x.rows
    by_moment = _DECAY @ links / _DECAY.sum()
    kernel = x.bumps @ bumps(noise).T
    squares = noise * noise
    return {
        f"{model}.cost": cost + entropy + np.log(spread),
        f"{model}.noise_entropy": entropy,
        f"{model}.noise_skew": abs(float(squares @ noise)) / x.rows,
        f"{model}.noise_tails": np.log(squares @ squares / x.rows + 0.1),
        f"{model}.dependence": np.log(by_moment @ _DECAY + 0.01),
        f"{model}.fine_dependence": np.log(links.mean() + 0.01),
        f"{model}.spread_dependence": np.log(by_moment[1] + 0.01),
        f"{model}.shape_dependence": np.log(by_moment[2] + by_moment[3] + 0.01),
        f"{model}.kernel_dependence": np.log((kernel * kernel).sum() / x.rows + 1e-3),
    }


def _error_features(x: View, y: View, error: np.ndarray) -> dict[str, float]:
    """What a smooth curve leaves: offsets that equal inputs share, and its worst misses."""
    sums, levels = np.bincount(x.codes, error), len(x.counts)
    between, repeats = float(sums @ (sums / x.counts)), x.rows - levels
    within = max(float(error @ error) - between, 0) / max(repeats, 1)
    offsets = np.log((between / levels + 1e-4) / (within + 1e-4)) if repeats > 10 else 0.0
    worst = np.argsort(np.abs(error))[-max(3, x.rows // 50) :]
    return {
        "additive.level_offsets": offsets,
        "extremes.miss_input": np.abs(x.ranks[worst] - 0.5).mean(),
        "extremes.miss_target": np.abs(y.ranks[worst] - 0.5).mean(),
    }


def _curve_features(x: View, y: View, mean: np.ndarray, log_scale: np.ndarray) -> dict[str, float]:
    """A mechanism knows nothing of its input's density, but its inverse does."""
    marks = x.order[np.linspace(0.02 * x.rows, 0.98 * x.rows - 1, 25).astype(np.intp)]
    rises, runs = np.diff(mean[marks]), np.diff(x.target[marks]) + 1e-4
    log_slope = np.log(np.abs(rises) / runs + 0.02)
    scales = (log_scale[marks][1:] + log_scale[marks][:-1]) / 2
    return {
        "density.range_slope": mean_log_slope(x.unit_values, y.unit_values),
        "density.normal_slope": mean_log_slope(*(standardised(v.unit_values) for v in (x, y))),
        "curve.monotony": abs(rises.sum()) / (np.abs(rises).sum() + TINY),
        "curve.log_slope": log_slope.mean(),
        "curve.slope_variation": log_slope.std(),
        "density.slope": -correlation(log_slope, np.log(runs)),
        "density.scale": correlation(log_scale, x.log_density),
        "density.target_scale": correlation(log_scale, y.log_density),
        "scale.with_slope": correlation(scales, log_slope),
        "scale.with_mean": correlation(log_scale, mean),
        "scale.with_input": correlation(log_scale, x.values),
    }
