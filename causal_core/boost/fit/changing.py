"""The nomination of links that change. Boosting and the tests then judge them."""

from dataclasses import replace

import numpy as np

from causal_core.boost.basis.modulations import MODULATED
from causal_core.boost.fit.boosting import change_penalties
from causal_core.boost.fit.candidates import Candidates
from causal_core.boost.fit.least_squares import Chosen, Fit
from causal_core.boost.fit.modulation_search import FEWEST_ROWS, ModulationSearch

_MOST_GROUPS, _NOMINEES, _SLACK = 320, 3, 5.0


def screen_changes(
    fit: Fit, residual: np.ndarray, weights: np.ndarray, fixed: Chosen
) -> Candidates:
    """The fit's candidates, and the modulated groups that best match the weighted residual.

    With each come the constant and the effect's first ``fixed`` lag, modulated alike, so that a
    change in the effect itself is not laid at a cause's door.
    """
    candidates = fit.products.candidates
    if np.count_nonzero(weights) < FEWEST_ROWS:
        return candidates
    # A value and a fold match most curves.
    columns = (_likely(fit)[:, None] * fit.width + (0, 1)).ravel()
    columns, own = columns[candidates.starts[columns] >= 0], candidates.kept[max(list(fixed)[:2])]
    held = candidates.flat, candidates.starts[columns]
    search = ModulationSearch(candidates.design, candidates.times, held, residual, weights)
    found = []
    for offer, (evidence, chance, settle) in enumerate(search.offers()):
        profit = evidence - change_penalties(candidates, chance)[1] + _SLACK
        if profit[column := int(profit.argmax())] > 0:
            found.append((-profit[column], offer, column, settle))
    pairs, modulations = [], list(candidates.modulations)
    for _, _, column, settle in sorted(found)[:_NOMINEES]:
        group = columns[column] // fit.width
        modulation, number = settle(column), MODULATED - len(modulations)
        modulations += [modulation, replace(modulation, chance=1.0)]
        pairs += [(candidates.kept[group], number), (0, number - 1), (own, number - 1)]
    return candidates.widened(np.array(pairs), tuple(modulations)) if pairs else candidates


def _likely(fit: Fit) -> np.ndarray:
    """The single-lag groups; among many, those in the fit and those that nearly were."""
    candidates = fit.products.candidates
    singles = np.flatnonzero(candidates.design.groups.lag[candidates.kept])
    if len(singles) <= _MOST_GROUPS:
        return singles
    gain = fit.gains()[0][:, 1]
    gain[list(fit.terms)] = np.inf
    return np.sort(singles[np.argsort(-gain[singles], kind="stable")[:_MOST_GROUPS]])
