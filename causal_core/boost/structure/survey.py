"""The survey of all the series together, once each has its equation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from causal_core.boost.basis.design import Design
from causal_core.boost.blocks import sum_by_block
from causal_core.boost.inference.finding import Change, Finding
from causal_core.boost.structure.changes import changes_within_step
from causal_core.boost.structure.dependence import Dependence, measure_dependence
from causal_core.boost.structure.drivers import Drivers, find_drivers
from causal_core.boost.structure.same_step import fit_curve
from causal_core.boost.structure.screening import Barred, Screened, screen
from causal_core.boost.structure.shape import shape_evidence
from causal_core.boost.structure.views import Viewer

_MOST_FOR_DRIVERS, _FEWEST_FOR_DRIVERS = 8192, 100
_FAINT, _SIZABLE = 0.002, 0.01
_COMPLETE = 0.98
_MEMORY = 0.35


@dataclass(frozen=True)
class Structure:
    """How the series depend on each other where their past alone would mislead.

    Attributes:
        entangled: The series that move with another within a step or are driven, smooth or filled.
        group: The number of each series' group, from 1; or 0 if it was not surveyed.
        effect: With ``cause``, the series of each pair, sorted.
        p_value: Of their dependence within a step.
        shape: The evidence of `shape_evidence`.
        coefficients: Of the cause's present columns, and ``curved`` whether they bend.
        blocks: `sum_by_block` of the dependence within a step.
        step: For each series, the rows over which means were taken to weigh its links.
        driver_lag: With ``driver_strength``, as in `Drivers`, with a place for every series.
        changes: Those of the links within a step, each after the first series of its pair.
    """

    entangled: np.ndarray
    group: np.ndarray
    effect: np.ndarray
    cause: np.ndarray
    p_value: np.ndarray
    dependence: Dependence
    shape: np.ndarray
    coefficients: np.ndarray
    curved: np.ndarray
    blocks: np.ndarray
    step: np.ndarray
    driver_lag: np.ndarray
    driver_strength: np.ndarray
    changes: list[tuple[int, Change]]

    @property
    def driven(self) -> np.ndarray:
        return self.driver_strength.sum(axis=0) > 0


def survey(design: Design, findings: Sequence[Finding], barred: Barred) -> Structure | None:
    """None if the equations tell all."""
    groups = (_survey_group(design, findings, held) for held in screen(design, findings, barred))
    if not (parts := list(filter(None, groups))):
        return None
    order = np.argsort(np.concatenate([part.effect for part in parts]), kind="stable")

    def joined(name: str, of: Sequence[object] = parts) -> np.ndarray:
        return np.concatenate([getattr(each, name) for each in of])

    measures = [part.dependence for part in parts]
    return Structure(
        entangled=np.max([part.entangled for part in parts], axis=0),
        group=np.max([number * part.group for number, part in enumerate(parts, 1)], axis=0),
        effect=joined("effect")[order],
        cause=joined("cause")[order],
        p_value=joined("p_value")[order],
        dependence=Dependence(*(joined(name, measures)[order] for name in vars(measures[0]))),
        shape=joined("shape")[order],
        coefficients=joined("coefficients")[order],
        curved=joined("curved")[order],
        blocks=joined("blocks")[order],
        step=np.max([part.step for part in parts], axis=0),
        driver_lag=joined("driver_lag"),
        driver_strength=joined("driver_strength"),
        changes=[change for part in parts for change in part.changes],
    )


def _survey_group(design: Design, findings: Sequence[Finding], held: Screened) -> Structure | None:
    pairs, every = held.pairs, np.arange(len(findings))
    viewer = Viewer(design, held, [findings[at].equations[0] for at in held.series.tolist()])
    drivers = _drivers(design, viewer, held)
    entangled = held.entangled | (drivers.strength.any(axis=0) if drivers else False)
    if not entangled.any():
        return None
    n_rows = (drivers.pushes if drivers else held.residuals).shape[1]
    views = viewer.views(n_rows, drivers.pushes if drivers else None)
    known = ~viewer.missing[:, design.reach : design.reach + n_rows]
    dependence = measure_dependence(views, pairs, design.counts[:n_rows] * known, -held.leads)

    # Filled values fake both signs of a direction within a step.
    complete = known.mean(axis=1) >= _COMPLETE
    trusted = complete[pairs.effect] & complete[pairs.cause]
    # A cause with a memory passes its past on with its present. Shared noise does not.
    remembers = np.abs(design.adjusted.memory[held.variable]) > _MEMORY
    unfounded = (dependence.order > 0) & remembers[pairs.cause] & ~pairs.lagged
    order = dependence.order * (trusted & ~unfounded & ~unfounded[pairs.back])
    continuous, shocks = ~design.basis.variables.discrete[held.variable], viewer.shocks()
    shape, curved = np.zeros(len(trusted)), np.zeros(len(trusted), bool)
    coefficients = np.zeros((len(trusted), design.basis.sources.most_columns))
    for pair in np.flatnonzero(pairs.close & (dependence.direct > 0)).tolist():
        ends = [pairs.cause[pair], pairs.effect[pair]]
        source = held.source[ends[0]]
        coefficients[pair], curved[pair] = fit_curve(design, source, *held.residuals[ends])
        weighty = trusted[pair] and dependence.direct[pair] > _FAINT
        if weighty and pair < pairs.back[pair] and continuous[ends].all():
            shape[pair] = shape_evidence(*shocks[ends])

    present, firm = viewer.present(), pairs.close & dependence.within & (pairs.effect < pairs.cause)
    firm &= (dependence.direct > _SIZABLE) & (held.step == 1)
    changes = [
        (int(held.series[effect]), change._replace(cause=int(held.series[change.cause])))
        for effect in np.unique(pairs.effect[firm]).tolist()
        for change in changes_within_step(
            design, present, effect, pairs.cause[firm & (pairs.effect == effect)]
        )
    ]

    by_driver = np.zeros((2, len(drivers.lag) if drivers else 0, len(every)))
    if drivers:
        by_driver[:, :, held.series] = drivers.lag, drivers.strength
    return Structure(
        entangled=np.isin(every, held.series[entangled]),
        group=np.isin(every, held.series),
        effect=held.series[pairs.effect],
        cause=held.series[pairs.cause],
        p_value=held.p_value,
        dependence=replace(dependence, order=order),
        shape=shape - shape[pairs.back],
        coefficients=coefficients,
        curved=curved,
        blocks=_blocks(design, held, present, curved),
        step=np.where(np.isin(every, held.series), held.step, 1),
        driver_lag=by_driver[0].astype(np.int64),
        driver_strength=by_driver[1],
        changes=changes,
    )


def _blocks(design: Design, held: Screened, present: np.ndarray, curved: np.ndarray) -> np.ndarray:
    """Where the dependence is curved, the cause is its line and bends as the effect weighs them."""
    pairs, rows = held.pairs, slice(present.shape[1])
    counts, tick, found = design.counts[rows], design.times.tick[rows], []
    for effect in np.unique(pairs.effect).tolist():
        own = pairs.of(effect)
        ends = np.stack([present[pairs.cause[own]], present[pairs.effect[own]]], axis=1)
        for at in np.flatnonzero(curved[own] & (held.step == 1)).tolist():
            columns = np.vstack([ends[at, 0], held.bends[pairs.cause[own][at]]])
            ends[at, 0] = np.nansum(columns * ends[at, 1], axis=1) @ columns
        found.append(sum_by_block(ends, counts, tick))
    return np.concatenate(found)


def _drivers(design: Design, viewer: Viewer, held: Screened) -> Drivers | None:
    """A driver of three series links them all, so it is sought only where there is a triangle.

    The unmeasured values of a series that was filled in would pass for one.
    """
    pairs = held.pairs
    counts = design.counts[: min(held.residuals.shape[1], _MOST_FOR_DRIVERS)]
    linked = sparse.csr_array(
        (np.ones(len(pairs.effect)), (pairs.effect, pairs.cause)), (len(held.series),) * 2
    )
    in_triangle = ((linked @ linked) * linked).sum(axis=1) > 0
    if held.step > 1 or design.basis.variables.filled[held.variable].any():
        return None
    if (
        np.count_nonzero(counts) < _FEWEST_FOR_DRIVERS
        or not (in_triangle & (held.entangled | held.suspect)).any()
    ):
        return None
    return find_drivers(viewer.levels(len(counts)), pairs, counts, -held.leads)
