"""The findings of all effects as one graph."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_core.boost.curves import response_curves, signs
from causal_core.boost.finding import JOINT, Finding
from causal_core.boost.profile import Profile
from causal_core.boost.verdicts import judge
from causal_core.correction import false_discovery_rates
from causal_core.graph import Graph
from causal_core.pair_table import FORBIDDEN, build_tests
from causal_core.settings import Settings
from causal_core.tables.rows import Layout

_SIGNS = np.array(["mixed", "+", "", "-"], dtype=object)
_SHAPES = np.array(["linear", "nonlinear", "joint", ""], dtype=object)
_VERDICTS = np.array(["none", "weak", "edge", "untestable"], dtype=object)


def merge_findings(
    layout: Layout,
    settings: Settings,
    effects: list[int],
    profile: Profile,
    findings: Sequence[Finding],
) -> Graph:
    def stacked(field: str) -> np.ndarray:
        return np.array([getattr(finding, field) for finding in findings])

    encoding = profile.encoding
    p_value, strength, shape = stacked("p_value"), stacked("strength"), stacked("shape")
    source, coefficients = stacked("source"), stacked("coefficients")
    tested = ~np.isnan(p_value)
    q_value = false_discovery_rates(p_value.ravel()).reshape(p_value.shape)
    significant = q_value <= settings.alpha
    reason = _reasons(layout, settings, effects, profile, findings)
    verdict = significant.astype(int) + judge(strength, q_value, settings.alpha)
    verdict[~tested & (reason != FORBIDDEN)] = 3
    sign = np.full(p_value.shape, 2, np.int8)
    sign[tested] = signs(encoding.sources, source[tested], coefficients[tested])
    unordered = [len(layout.columns[effect].levels) > 2 for effect in effects]
    sign[tested & ((shape == JOINT) | np.array(unordered)[:, None])] = 0
    columns = {
        "lag": stacked("lag").astype(np.int64),
        "strength": strength,
        "sign": _SIGNS[sign],
        "shape": _SHAPES[np.where(tested, shape, 3)],
        "p_value": p_value,
        "q_value": q_value,
        "score": strength,
        "verdict": _VERDICTS[verdict],
        "reason": reason,
    }
    line, cause = np.nonzero(significant)
    effect = np.array(effects)[line]
    names, lags = pd.array(layout.names, dtype="str"), encoding.lags
    lag_profiles = {
        "cause": names.take(np.repeat(cause, len(lags))),
        "effect": names.take(np.repeat(effect, len(lags))),
        "lag": np.tile(lags, len(line)),
        "strength": stacked("lag_strengths")[significant].ravel().astype(float),
    }
    return Graph(
        tests=build_tests(layout, effects, columns),
        names=layout.names,
        settings=settings,
        max_lag=max(lags),
        n_rows=max(finding.n_rows for finding in findings),
        step=layout.step,
        notes=layout.notes,
        lag_profiles=pd.DataFrame(lag_profiles),
        curves=response_curves(
            layout, encoding, effect, source[significant], coefficients[significant]
        ),
    )


def _reasons(
    layout: Layout,
    settings: Settings,
    effects: list[int],
    profile: Profile,
    findings: Sequence[Finding],
) -> np.ndarray:
    """Why each pair that was not tested was not."""
    names = layout.names
    reasons = np.full((len(effects), len(names)), "", dtype=object)
    for cause, reason in profile.reasons.items():
        reasons[:, cause] = f"{names[cause]} {reason}"
    for line, (effect, finding) in enumerate(zip(effects, findings, strict=True)):
        if finding.reason:
            reasons[line] = f"{names[effect]} {finding.reason}"
    line_of = {names[effect]: line for line, effect in enumerate(effects)}
    for cause_name, effect_name in settings.forbidden:
        if effect_name in line_of:
            reasons[line_of[effect_name], names.index(cause_name)] = FORBIDDEN
    return reasons
