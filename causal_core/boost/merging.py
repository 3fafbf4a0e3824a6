"""The findings of all effects as one graph."""

import numpy as np
import pandas as pd

from causal_core.boost.inference.curves import response_curves, signs
from causal_core.boost.inference.finding import Finding
from causal_core.boost.inference.same_time import find_same_time, standardise
from causal_core.boost.inference.verdicts import WEAK_REASONS, Evidence, judge, rank
from causal_core.boost.model import fitted_model
from causal_core.boost.notes import LEFT_IN, data_notes, fast_effect_notes, power_notes, twin_notes
from causal_core.boost.profile import Profile
from causal_core.correction import false_discovery_rates
from causal_core.graph import Graph
from causal_core.notes import Note
from causal_core.pair_table import FORBIDDEN, build_lag_profiles, build_tests, forbidden_pairs
from causal_core.settings import Settings
from causal_core.tables.rows import Layout

UNEVEN = "looks strong, but rests on a few rows whose noise is large"
_SIGNS = np.array(["mixed", "+", "-"], dtype=object)
_SHAPES = np.array(["linear", "nonlinear", "joint"], dtype=object)
_VERDICTS = np.array(["edge", "weak", "none", "untestable"], dtype=object)


def merge_findings(
    layout: Layout,
    settings: Settings,
    effects: list[int],
    profile: Profile,
    examined: dict[int, Finding],
) -> Graph:
    """The graph of the ``effects``. For same-time links, other series are ``examined`` too."""
    basis, findings = profile.basis, [examined[effect] for effect in effects]
    n_rows = max(finding.n_rows for finding in findings)
    columns = _test_columns(layout, settings, effects, profile, findings)
    significant = np.argwhere(columns["q_value"] <= settings.alpha).tolist()
    links = [(cause, effects[at], findings[at]) for at, cause in significant]
    n_tests, n_edges = np.isfinite(columns["p_value"]).sum(), (columns["verdict"] == "edge").sum()
    uneven = [
        (layout.names[c], layout.names[effects[e]])
        for e, c in np.argwhere(columns["reason"] == UNEVEN)
    ]
    return Graph(
        tests=build_tests(layout, effects, columns),
        names=layout.names,
        settings=settings,
        max_lag=max(basis.lags),
        n_rows=n_rows,
        step=layout.step,
        notes=(
            *layout.notes,
            *data_notes(layout, profile, examined),
            *([] if settings.detrend else [LEFT_IN]),
            *power_notes(n_rows, int(n_tests), settings.alpha, int(n_edges), uneven),
            *twin_notes(layout.names, _twins(effects, findings, columns["verdict"])),
            *_fast_effects(layout, settings, profile, examined, n_rows),
        ),
        lag_profiles=build_lag_profiles(
            layout, basis.lags, [(c, e, found.lag_strengths[c]) for c, e, found in links]
        ),
        curves=response_curves(
            layout, basis, [(e, found.source[c], found.coefficients[c]) for c, e, found in links]
        ),
        same_time=_same_time(layout, settings, profile, examined) if settings.same_time else None,
        model=fitted_model(layout, profile, examined),
    )


def _test_columns(
    layout: Layout, settings: Settings, effects: list[int], profile: Profile, found: list[Finding]
) -> dict[str, np.ndarray]:
    """The columns of `Graph.tests`, with the shape (effects, causes)."""

    def stacked(name: str) -> np.ndarray:
        return np.array([getattr(finding, name) for finding in found])

    p_value, strength, shape = stacked("p_value"), stacked("strength"), stacked("shape")
    q_value, n_rows = false_discovery_rates(p_value), max(finding.n_rows for finding in found)
    tested, significant = ~np.isnan(p_value), q_value <= settings.alpha
    sign = np.zeros(p_value.shape, np.int8)
    ordered = np.array([len(layout.columns[effect].levels) <= 2 for effect in effects])
    signed = tested & stacked("signed") & ordered[:, None]
    sign[signed] = signs(
        profile.basis.sources, stacked("source")[signed], stacked("coefficients")[signed]
    )
    evidence = Evidence(
        effects,
        strength,
        stacked("alone"),
        p_value,
        q_value,
        n_rows,
        profile.within_step,
        stacked("carried"),
        stacked("free"),
        stacked("leans"),
        sign,
    )
    weakness, forbidden = (
        judge(evidence, settings.alpha),
        forbidden_pairs(layout, effects, settings),
    )
    verdict = np.select(
        [significant & (weakness == 0), significant, tested | forbidden], range(3), 3
    )
    reason = _why_untested(layout, effects, profile, found)
    reason[forbidden] = FORBIDDEN
    reason[tested & (stacked("classical") * tested.sum() <= settings.alpha)] = UNEVEN
    reason[significant] = np.array(WEAK_REASONS, dtype=object)[weakness[significant]]
    return {
        "lag": stacked("lag").astype(np.int64),
        "strength": strength,
        "sign": np.where(tested, _SIGNS[sign], ""),
        "shape": np.where(tested, _SHAPES[shape], ""),
        "p_value": p_value,
        "q_value": q_value,
        "score": rank(evidence),
        "verdict": _VERDICTS[verdict],
        "reason": reason,
        "partner": stacked("partner"),
    }


def _why_untested(
    layout: Layout, effects: list[int], profile: Profile, findings: list[Finding]
) -> np.ndarray:
    names = layout.names
    reasons = np.full((len(effects), len(names)), "", dtype=object)
    for cause, reason in profile.reasons.items():
        reasons[:, cause] = f"{names[cause]} {reason}"
    for at, (effect, finding) in enumerate(zip(effects, findings, strict=True)):
        if finding.reason:
            reasons[at] = f"{names[effect]} {finding.reason}"
    return reasons


def _twins(
    effects: list[int], findings: list[Finding], verdict: np.ndarray
) -> list[tuple[int, int, int]]:
    """Each effect, cause and stand-in where the two causes hide each other."""
    return [
        (effect, cause, twin)
        for effect, finding, own in zip(effects, findings, verdict, strict=True)
        for cause in np.flatnonzero(finding.stand_in >= 0).tolist()
        if (twin := int(finding.stand_in[cause])) != effect and own[cause] == own[twin] == "none"
    ]


def _residuals(examined: dict[int, Finding]) -> tuple[list[int], np.ndarray]:
    """The series that are one variable with residuals, and those, stacked."""
    kept = [series for series, finding in examined.items() if len(finding.residuals) == 1]
    return kept, np.array([examined[i].residuals[0] for i in kept]) if kept else np.empty((0, 0))


def _fast_effects(
    layout: Layout, settings: Settings, profile: Profile, examined: dict[int, Finding], n_rows: int
) -> list[Note]:
    """From the residuals; or, where only some series have them, from the linear autoregression."""
    names = list(layout.names)
    if len(examined) < len(names) and profile.within_step:
        correlation = profile.within_step.correlation
    else:
        series, residuals = _residuals(examined)
        values = standardise(residuals)
        values /= np.sqrt((values**2).sum(axis=1, keepdims=True) + 1e-30)
        names, correlation, n_rows = [names[i] for i in series], values @ values.T, values.shape[1]
    return list(fast_effect_notes(names, correlation, n_rows, settings.same_time))


def _same_time(
    layout: Layout, settings: Settings, profile: Profile, examined: dict[int, Finding]
) -> pd.DataFrame:
    series, residuals = _residuals(examined)
    names, variables = layout.names, profile.basis.variables
    discrete = np.isin(series, variables.series[variables.discrete])
    relayed = np.zeros((len(series), len(series)))
    if profile.within_step:
        relayed = profile.within_step.relayed[np.ix_(series, series)]
    links = find_same_time([names[i] for i in series], residuals, discrete, relayed, settings.alpha)
    return links[links[["a", "b"]].isin(settings.targets or names).any(axis=1)].reset_index(
        drop=True
    )
