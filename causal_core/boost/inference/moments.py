"""The sums that an equation keeps of its fit, so that answers rest on all rows, as weighted."""

import numpy as np

from causal_core.boost.basis.groups import Terms
from causal_core.boost.fit.candidates import Candidates, KeptCandidates
from causal_core.boost.fit.equation import MOST_TERMS, Equation, Moments, widen
from causal_core.boost.fit.products import SummedProducts
from causal_core.boost.fit.search import Model


def keep_moments(model: Model, equation: Equation) -> Moments | None:
    """None for a plain fit of a short table, which the model's history can repeat."""
    fit, products, rows = model.fit, model.fit.products, model.rows
    candidates, summed = products.candidates, isinstance(products, SummedProducts)
    design, timed = candidates.design, bool(equation.modulations)
    if fit.size > MOST_TERMS or not (summed or timed or design.within or model.reweighting):
        return None
    effect, chosen = design.basis.variables.series[model.variable], equation.standing
    terms = widen(design.basis.sources, effect, chosen.terms, design.basis.near)
    if isinstance(candidates, KeptCandidates):
        columns = _places(candidates, terms)
        # The tails of curves were not summed, and matter more than further rows do.
        if summed and terms[columns < 0, 2].any():
            return None
        terms, columns = terms[columns >= 0], columns[columns >= 0]
        values = candidates.read(columns)
    else:
        values = design.read(terms)
    weights = rows.precision * rows.counts
    if timed:
        values = _beside_changes(model, equation, values, weights)
    if summed:
        gram, scores = products.cross(columns)[:, columns], products.scores[columns]
    else:
        weighted = values * weights
        gram, scores = weighted @ values.T, weighted @ rows.target
    pulls = values * ((rows.target - model.fitted) * rows.precision * np.sqrt(rows.counts))
    meat = pulls @ pulls.T * (rows.total / fit.freedom * max(design.inflation, 1))
    return Moments(terms, gram, scores, meat)


def _places(candidates: Candidates, terms: Terms) -> np.ndarray:
    place = {term: at for at, term in enumerate(map(tuple, candidates.terms.tolist()))}
    return np.array([place.get(term, -1) for term in map(tuple, terms.tolist())])


def _beside_changes(
    model: Model, equation: Equation, values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The columns, less what the links' departures from how they now stand explain of them."""
    fit, candidates = model.fit, model.fit.products.candidates
    timed = fit.columns[candidates.modulated[fit.columns // fit.width] >= 0]
    now = [each.now for each in equation.modulations]
    plain = candidates.read(_places(candidates, candidates.terms[timed] * (1, 1, 0, 0)))
    apart = (
        candidates.read(timed)
        - plain * np.take(now, candidates.modulated[timed // fit.width])[:, None]
    )
    weighted = apart * weights
    return values - values @ weighted.T @ np.linalg.pinv(weighted @ apart.T, hermitian=True) @ apart
