"""The findings of all effects as one graph."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_core.boost.curves import response_curves, signs
from causal_core.boost.finding import JOINT, Finding
from causal_core.boost.profile import Profile
from causal_core.boost.remarks import data_notes, fast_effect_notes, power_notes
from causal_core.boost.same_time import find_same_time, standardise
from causal_core.boost.verdicts import WEAK_REASONS, Evidence, judge, rank
from causal_core.correction import false_discovery_rates
from causal_core.graph import Graph
from causal_core.pair_table import FORBIDDEN, build_tests
from causal_core.settings import Settings
from causal_core.tables.rows import Layout

_SIGNS = np.array(["mixed", "+", "-"], dtype=object)
_SHAPES = np.array(["linear", "nonlinear", "joint"], dtype=object)
_VERDICTS = np.array(["none", "weak", "edge", "untestable"], dtype=object)


def merge_findings(
    layout: Layout,
    settings: Settings,
    effects: list[int],
    profile: Profile,
    findings: Sequence[Finding],
) -> Graph:
    encoding, n_rows = profile.encoding, max(finding.n_rows for finding in findings)
    p_value, strength, alone, lag, shape, source = (
        np.array([getattr(finding, field) for finding in findings])
        for field in ("p_value", "strength", "alone", "lag", "shape", "source")
    )
    q_value = false_discovery_rates(p_value.ravel()).reshape(p_value.shape)
    tested, significant = ~np.isnan(p_value), q_value <= settings.alpha
    evidence = Evidence(effects, strength, alone, p_value, q_value, n_rows, profile.within_step)
    weakness = judge(evidence, settings.alpha)
    reason = _why_untested(layout, settings, effects, profile, findings)
    verdict = np.where(tested, significant * (1 + (weakness == 0)), 3 * (reason != FORBIDDEN))
    reason[significant] = np.array(WEAK_REASONS, dtype=object)[weakness[significant]]
    coefficients = np.array([finding.coefficients for finding in findings])
    sign = np.zeros(p_value.shape, np.int8)
    ordered = np.array([len(layout.columns[effect].levels) <= 2 for effect in effects])
    signed = tested & (shape != JOINT) & ordered[:, None]
    sign[signed] = signs(encoding.sources, source[signed], coefficients[signed])
    columns = {
        "lag": lag.astype(np.int64),
        "strength": strength,
        "sign": np.where(tested, _SIGNS[sign], ""),
        "shape": np.where(tested, _SHAPES[shape], ""),
        "p_value": p_value,
        "q_value": q_value,
        "score": rank(evidence),
        "verdict": _VERDICTS[verdict],
        "reason": reason,
    }
    line, cause = np.nonzero(significant)
    effect = np.array(effects)[line]
    names, residuals = _residuals(layout, effects, findings)
    values = standardise(residuals)
    notes = (
        *layout.notes,
        *data_notes(layout, profile, dict(zip(effects, findings, strict=True))),
        *power_notes(n_rows, int(tested.sum()), settings.alpha, int((verdict == 2).sum())),
        *fast_effect_notes(names, _correlation(values), values.shape[1]),
    )
    by_lag = [findings[i].lag_strengths[j] for i, j in np.argwhere(significant).tolist()]
    return Graph(
        tests=build_tests(layout, effects, columns),
        names=layout.names,
        settings=settings,
        max_lag=max(encoding.lags),
        n_rows=n_rows,
        step=layout.step,
        notes=notes,
        lag_profiles=_lag_profiles(layout, encoding.lags, cause, effect, by_lag),
        curves=response_curves(
            layout, encoding, effect, source[significant], coefficients[significant]
        ),
        same_time=find_same_time(names, residuals, settings.alpha) if settings.same_time else None,
    )


def _residuals(
    layout: Layout, effects: list[int], findings: Sequence[Finding]
) -> tuple[list[str], np.ndarray]:
    """The effects that have residuals, and those, a line each."""
    kept = [i for i, finding in enumerate(findings) if len(finding.residual)]
    residuals = np.array([findings[i].residual for i in kept]) if kept else np.empty((0, 0))
    return [layout.names[effects[i]] for i in kept], residuals


def _correlation(values: np.ndarray) -> np.ndarray:
    products = values @ values.T
    norms = np.sqrt(products.diagonal() + 1e-30)
    return products / np.outer(norms, norms)


def _lag_profiles(
    layout: Layout,
    lags: tuple[int, ...],
    cause: np.ndarray,
    effect: np.ndarray,
    strengths: list[np.ndarray],
) -> pd.DataFrame:
    names = pd.array(layout.names, dtype="str")
    table = {
        "cause": names.take(np.repeat(cause, len(lags))),
        "effect": names.take(np.repeat(effect, len(lags))),
        "lag": np.tile(lags, len(cause)),
        "strength": np.array(strengths, dtype=float).ravel(),
    }
    return pd.DataFrame(table, copy=False)


def _why_untested(
    layout: Layout,
    settings: Settings,
    effects: list[int],
    profile: Profile,
    findings: Sequence[Finding],
) -> np.ndarray:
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
