"""The findings of all effects, and the survey of all series, as one graph."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import pandas as pd

from causal_core.boost.courses import build_timeline, list_changes
from causal_core.boost.inference.curves import response_curves
from causal_core.boost.inference.finding import VARIANCE, Finding
from causal_core.boost.inference.outcomes import EDGE, LINKED, NONE, Outcomes, decide
from causal_core.boost.model import fitted_model
from causal_core.boost.notes import (
    LEFT_IN,
    data_notes,
    power_notes,
    structure_notes,
    twin_notes,
    when_note,
)
from causal_core.boost.profile import Profile
from causal_core.boost.structure.survey import Structure
from causal_core.graph import DRIVER_COLUMNS, SAME_TIME_COLUMNS, Graph
from causal_core.notes import Note
from causal_core.pair_table import (
    FORBIDDEN,
    build_lag_profiles,
    build_tests,
    in_blocks,
    typed_table,
)
from causal_core.settings import Settings
from causal_core.tables.rows import Layout

UNEVEN = "looks strong, but rests on a few rows whose noise is large"
MOST_LISTED, _WORTH_A_ROW = 25_000_000, 0.01
_UNLISTED = Note(
    "unlisted",
    f"There are over {MOST_LISTED:,} pairs. All count in the correction, but the table of tests "
    f"leaves out those with no link and a p-value above {_WORTH_A_ROW}.",
)
_SIGNS = np.array(["mixed", "+", "-"], dtype=object)
_SHAPES = np.array(["linear", "nonlinear", "joint", "variance"], dtype=object)
_VERDICTS = np.array(["edge", "linked", "weak", "none", "untestable"], dtype=object)


def merge_findings(
    layout: Layout,
    settings: Settings,
    targets: list[int],
    examined: list[int],
    profile: Profile,
    findings: Sequence[Finding],
    structure: Structure | None,
) -> Graph:
    """The ``targets`` are reported. A series that was not ``examined`` has a blank finding."""
    basis, names = profile.basis, layout.names
    outcomes = decide(layout, settings, basis, examined, findings, structure)
    found, verdict = outcomes.columns, outcomes.columns["verdict"][outcomes.line[targets]]
    every = len(targets) * (len(names) - 1) <= MOST_LISTED
    tests = _list_tests(layout, settings, targets, profile, findings, outcomes, every)
    shown = [
        (targets[at], cause)
        for at, cause in np.argwhere(verdict < NONE).tolist()
        if found["shape"][outcomes.line[targets[at]], cause] != VARIANCE
    ]
    n_rows = max(findings[effect].n_rows for effect in targets)
    n_tests, n_links = np.isfinite(found["p_value"]).sum(), (verdict <= LINKED).sum()
    turning = {(e, each.cause) for e in targets for each in findings[e].changes if each.reverses}
    past = {(e, c): (findings[e].source[c], findings[e].coefficients[c]) for e, c in shown}
    curves = past | outcomes.present_curves
    fits = [(at[0], curves[at][0], curves[at][1]) for at in shown if at not in turning]
    rests = np.flatnonzero(tests["reason"].array == UNEVEN)
    uneven = list(zip(tests["cause"].array[rests], tests["effect"].array[rests], strict=True))
    return Graph(
        tests=tests,
        names=names,
        settings=settings,
        max_lag=max(basis.lags),
        n_rows=n_rows,
        step=layout.step,
        notes=(
            *layout.notes,
            *data_notes(layout, profile, findings, settings.seeks_same_time),
            *([] if profile.places is None else [when_note(settings.when, n_rows)]),
            *basis.selection.notes,
            *([] if every else [_UNLISTED]),
            *([] if settings.detrend else [LEFT_IN]),
            *power_notes(n_rows, int(n_tests), settings.alpha, int(n_links), uneven),
            *twin_notes(names, _twins(targets, findings, verdict)),
            *(structure_notes(layout, structure, settings.seeks_same_time) if structure else ()),
        ),
        lag_profiles=_lag_profiles(layout, basis.lags, shown, findings, outcomes),
        curves=response_curves(layout, basis, fits),
        same_time=_same_time(layout, targets, outcomes) if settings.same_time else None,
        drivers=_drivers(layout, structure),
        changes=list_changes(layout, basis, targets, findings, structure, outcomes, settings.alpha),
        timeline=build_timeline(layout, targets, findings, outcomes),
        model=fitted_model(layout, profile, findings, outcomes)
        if len(examined) == len(names)
        else None,
    )


def _list_tests(
    layout: Layout,
    settings: Settings,
    targets: list[int],
    profile: Profile,
    findings: Sequence[Finding],
    outcomes: Outcomes,
    every: bool,
) -> pd.DataFrame:
    """`Graph.tests`. Without ``every`` pair, it has those of which there is something to say."""
    tables = []
    for some in in_blocks(targets, len(findings)):
        columns = pair_columns(layout, some, profile.reasons, findings, outcomes, settings.alpha)
        listed = every or (
            (columns["verdict"] != "none")
            | (columns["reason"] == UNEVEN)
            | (columns["p_value"] <= _WORTH_A_ROW)
        )
        tables.append(build_tests(layout, some, columns, listed))
    return pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]


def pair_columns(
    layout: Layout,
    targets: list[int],
    reasons: dict[int, str],
    findings: Sequence[Finding],
    outcomes: Outcomes,
    alpha: float,
) -> dict[str, np.ndarray]:
    """The columns of `Graph.tests`, with the shape (targets, causes)."""
    rows = slice(None) if len(targets) == len(findings) else outcomes.line[targets]
    found = {name: each[rows] for name, each in outcomes.columns.items()}
    tested, names, reason = ~np.isnan(found["p_value"]), layout.names, found["reason"]
    for cause, why in reasons.items():
        reason[:, cause] = f"{names[cause]} {why}"
    for at, effect in enumerate(targets):
        if findings[effect].reason:
            reason[at] = f"{names[effect]} {findings[effect].reason}"
    reason[outcomes.barred[rows]] = FORBIDDEN
    classical = np.array([findings[effect].classical for effect in targets])
    n_tests = np.isfinite(outcomes.columns["p_value"]).sum()
    reason[tested & (found["verdict"] == NONE) & (classical * n_tests <= alpha)] = UNEVEN
    return found | {
        "lag": found["lag"].astype(np.int64),
        "sign": np.where(tested, _SIGNS[found["sign"]], ""),
        "shape": np.where(tested, _SHAPES[found["shape"]], ""),
        "verdict": _VERDICTS[found["verdict"]],
    }


def _lag_profiles(
    layout: Layout,
    lags: tuple[int, ...],
    shown: list[tuple[int, int]],
    findings: Sequence[Finding],
    outcomes: Outcomes,
) -> pd.DataFrame:
    """A link within a step has a row for lag 0 too."""
    lag, strength, profiles = outcomes.columns["lag"], outcomes.columns["strength"], []
    for effect, cause in shown:
        at = outcomes.line[effect], cause
        within = np.nan if lag[at] else strength[at]
        profiles.append((cause, effect, np.r_[within, findings[effect].lag_strengths[cause]]))
    return build_lag_profiles(layout, (0, *lags), profiles)


def _twins(
    targets: list[int], findings: Sequence[Finding], verdict: np.ndarray
) -> list[tuple[int, int, int]]:
    """Each effect, cause and stand-in where the two causes hide each other."""
    return [
        (effect, cause, twin)
        for effect, own in zip(targets, verdict, strict=True)
        for cause in np.flatnonzero(findings[effect].stand_in >= 0).tolist()
        if (twin := int(findings[effect].stand_in[cause])) != effect
        and own[cause] == own[twin] == NONE
    ]


def _same_time(layout: Layout, targets: list[int], outcomes: Outcomes) -> pd.DataFrame:
    """`Graph.same_time`: the links that are reported and lie mainly within a step."""
    evidence, found, names, links = outcomes.evidence, outcomes.columns, layout.names, {}
    for pair in np.flatnonzero(outcomes.within & np.isin(evidence.effect, targets)).tolist():
        effect, cause = evidence.effect[pair], evidence.cause[pair]
        at = outcomes.line[effect], cause
        if not found["lag"][at]:
            forward, score = names[cause] < names[effect], float(outcomes.directions.score[pair])
            way = ("b->a", "a->b")[forward] if found["verdict"][at] == EDGE else "undecided"
            figures = found["strength"][at], found["q_value"][at], score if forward else -score
            links[tuple(sorted((names[cause], names[effect])))] = *figures, way
    rows = [(*pair, *rest) for pair, rest in links.items()]
    rows.sort(key=itemgetter(2), reverse=True)
    return typed_table(rows, SAME_TIME_COLUMNS)


def _drivers(layout: Layout, structure: Structure | None) -> pd.DataFrame:
    rows = []
    if structure:
        strength = structure.driver_strength
        for number, driver in enumerate(np.argsort(-strength.sum(axis=1), kind="stable"), 1):
            lag, own = structure.driver_lag[driver], strength[driver]
            moved = sorted(np.flatnonzero(own), key=lambda at: (lag[at], -own[at]))
            rows += [(f"hidden {number}", layout.names[at], lag[at], own[at]) for at in moved]
    return typed_table(rows, DRIVER_COLUMNS)
